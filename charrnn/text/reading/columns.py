"""From the rows of any table to labelled texts, by `--field`, `--label` and `--where`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from charrnn.config import Settings
from charrnn.display.printable import one_line
from charrnn.errors import InputError
from charrnn.text.files.file_types import opens_like_json
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import read_chunks
from charrnn.text.reading.formats.fields import Row, folded
from charrnn.text.reading.formats.json.records import JsonReader
from charrnn.text.reading.formats.table import read_table

Labelled = tuple[str, str]  # a text, and its label's name, which is empty for none

_MOST_VALUES_KEPT = 1000


class Records:
    def __init__(self, settings: Settings, skipped: Skipped, files: Sequence[Source]) -> None:
        self._settings, self._skipped = settings, skipped
        self._wanted: dict[str, set[str]] = {}
        spellings: dict[str, str] = {}
        for name, _, value in (condition.partition("=") for condition in settings.where):
            name = spellings.setdefault(folded(name), name.strip())
            self._wanted.setdefault(name, set()).add(folded(value))
        self._seen: dict[str, Counter[str]] = {name: Counter() for name in self._wanted}
        self._kept = 0
        fields, label = settings.fields, settings.label
        self._names = [*fields, *([label] if label else []), *self._wanted] if fields else []
        self._json_files = dict.fromkeys(filter(self._is_json, files))
        self._json = JsonReader(
            list(self._json_files), settings.encoding, self._names, len(fields), skipped
        )

    def of(self, file: Source) -> Iterator[Labelled]:
        fields, label, names = self._settings.fields, self._settings.label, self._names
        count, first_condition = len(fields) or 1, len(names) - len(self._wanted)
        for row in self._rows(file, names):
            if len(row) < len(names) or ((label or self._wanted) and not fields):
                raise InputError(
                    f"{file.name} is a plain list, with no columns to label or pick by."
                )
            if not self._wanted or self._holds(row[first_condition:]):
                text = row[0] if count == 1 else "\n".join(map(str.strip, row[:count]))
                yield text, row[count].strip() if label else ""

    def _rows(self, file: Source, names: list[str]) -> Iterator[Row]:
        settings = self._settings
        if file.format == "xlsx":
            from charrnn.text.reading.formats.xlsx import read_xlsx  # its library is slow to import

            return read_xlsx(file, names, self._skipped)
        if file in self._json_files:
            return self._json.rows(file)
        return read_table(file, settings.encoding, names, settings.delimiter)

    def _is_json(self, file: Source) -> bool:
        if file.format == "text" and not self._settings.delimiter:
            return opens_like_json(next(read_chunks(file, self._settings.encoding)))
        return file.format == "json"

    def _holds(self, values: Row) -> bool:
        """A value of several lines, such as a list of tags, may match by any one."""
        holds = True
        for (name, wanted), value in zip(self._wanted.items(), values, strict=True):
            holds &= not wanted.isdisjoint(map(folded, value.split("\n")))
            if not self._kept and len(self._seen[name]) < _MOST_VALUES_KEPT:
                self._seen[name][one_line(value, 30)] += 1
        self._kept += holds
        if not holds:
            self._skipped.counts["rows that --where leaves out"] += 1
        return holds

    def check_some_were_kept(self) -> None:
        if any(self._seen.values()) and not self._kept:
            lines = [
                f"  {name}: {', '.join(repr(value) for value, _ in values.most_common(8))}"
                for name, values in self._seen.items()
            ]
            raise InputError("\n".join(["No row fits --where. The commonest values are:", *lines]))
