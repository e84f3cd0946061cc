"""Some keys of JSON, as rows. A record is any object that has the field, wherever it lies."""

import html
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.formats.fields import Row, no_such_field
from charrnn.text.formats.json_paths import ends_with, look_around, look_up, paths_with_examples
from charrnn.text.formats.json_stream import Found, JsonStream, Parents, Path, extended, too_deep
from charrnn.text.formats.json_values import ABSENT, as_column, as_text, holds_objects
from charrnn.text.kinds import is_from_twitter
from charrnn.text.skipped import Skipped
from charrnn.text.source import Source

_MOST_PATHS = 10_000

Values = list[Any]  # one for each name that was asked for


def read_json(
    source: Source, encoding: str | None, names: Sequence[str], field_count: int, skipped: Skipped
) -> Iterator[Row]:
    """The first `field_count` of `names` are fields. With none, the file is a list of strings."""
    records = _Records(source, names, field_count)
    escapes_html, missing, has_text = is_from_twitter(source), list(names), False
    for number, values in enumerate(records.of(JsonStream(source, encoding, skipped)), 1):
        row = list(map(as_text, values))
        if None in row[: field_count or 1]:
            skipped.add_record("records whose field is not text", source, number, "record")
            continue
        has_text = True
        if missing:  # by the record that lacks fewest: the names must lie together in one
            lacks = [n for i, n in enumerate(names) if values[i] is ABSENT or row[i] is None]
            missing = min(lacks, missing, key=len)
        yield [html.unescape(text or "") if escapes_html else text or "" for text in row]

    # In a folder, another file may yet have the label.
    if (records.has_others and not has_text) or (has_text and missing and not source.in_folder):
        choices = paths_with_examples(source, encoding)
        raise no_such_field(source, missing, names[:field_count], choices)
    if records.lacking:
        fields = " or ".join(map(repr, names[:field_count]))
        skipped.counts[f"records with no {fields}"] += records.lacking


class _Records:
    def __init__(self, source: Source, names: Sequence[str], field_count: int) -> None:
        self._source, self._names = source, names
        self._fields, self._extras = names[:field_count], names[field_count:]
        self.has_others = False  # something besides plain strings
        self._record_paths: set[Path] = set()
        self._without_field: Counter[Path] = Counter()

    @property
    def lacking(self) -> int:
        return sum(self._without_field[path] for path in self._record_paths)

    def of(self, stream: JsonStream) -> Iterator[Values]:
        values = iter(stream)
        first = list(islice(values, 2))
        if len(first) == 1 and (rows := self._of_lone_object(first[0])):
            yield from rows
            return
        for found in chain(first, values):
            if isinstance(found.value, dict) or holds_objects(found.value):
                self.has_others = True
                if not self._fields:
                    return  # all that is left to do is to list them
                yield from self._within(*found, 0)
            elif row := self._of_plain_value(found):
                yield row

    def _of_lone_object(self, found: Found) -> list[Values]:
        """A file that is one object may be a table kept column by column, or wrap its records."""
        if found.path or not isinstance(found.value, dict) or not self._fields:
            return []
        values = [look_up(found.value, name, ()) for name in self._names]
        columns = list(map(as_column, values))
        lists = [column for column in columns if column is not None]
        # Among other files, though, one list is more likely to be the lines of one poem.
        is_poem = self._source.has_siblings and len(lists) == 1 and isinstance(values[0], list)
        if None not in columns[: len(self._fields)] and not is_poem:
            length = len(lists[0])
            filled = (
                column if column is not None and len(column) == length else [value] * length
                for column, value in zip(columns, values, strict=True)
            )
            return list(map(list, zip(*filled, strict=True)))
        if self._source.has_siblings or values[0] is ABSENT:
            return []
        return list(self._inside(found.value, (), (), 0))

    def _of_plain_value(self, found: Found) -> Values | None:
        """A member of a top array, or of a list that is the field but is too long to read whole."""
        value, path, _ = found
        if any(ends_with(path, name) for name in self._names):
            if len(self._names) > 1:
                raise InputError(
                    f"{self._source.name} holds a large table column by column. Save it as CSV, "
                    "or as a list of records."
                )
            return [value]
        if path or self.has_others:
            return None
        if self._fields and isinstance(value, list):  # a row, whose columns have only numbers
            cells = {str(number): cell for number, cell in enumerate(value, 1)}
            if self._fields[0] in cells:
                return [cells.get(name, ABSENT) for name in self._names]
        elif not self._fields or (len(self._names) == 1 and not self._source.in_folder):
            return [value]
        self.has_others = not self._fields[0].isdecimal()
        return None

    def _within(self, value: Any, path: Path, parents: Parents, depth: int) -> Iterator[Values]:
        if depth > limits.MAX_JSON_DEPTH:
            raise too_deep(self._source)
        if isinstance(value, list):
            for member in value:
                if isinstance(member, dict | list):
                    yield from self._within(member, path, parents, depth + 1)
        elif values := self._as_record(value, path, parents):
            if len(self._record_paths) < _MOST_PATHS:
                self._record_paths.add(path)
            yield values
            for reply in _replies(value):
                yield self._as_record(reply, path, parents) or [ABSENT] * len(values)
        elif path in self._record_paths:
            self._without_field[path] += 1
        else:
            if len(self._without_field) < _MOST_PATHS:
                self._without_field[path] += 1
            yield from self._inside(value, path, parents, depth)

    def _inside(
        self, outer: dict[str, Any], path: Path, parents: Parents, depth: int
    ) -> Iterator[Values]:
        for key, member in outer.items():
            if isinstance(member, dict | list):
                yield from self._within(member, extended(path, key), (*parents, outer), depth + 1)

    def _as_record(self, record: dict[str, Any], path: Path, parents: Parents) -> Values | None:
        values = [look_up(record, name, path) for name in self._fields]
        if values.count(ABSENT) == len(values):
            return None
        return values + [look_around(record, name, path, parents) for name in self._extras]


def _replies(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Objects with most of a record's keys that lie in lists within it, as a thread's do."""
    waiting: list[tuple[Any, bool]] = [(record, False)]
    while waiting:
        value, in_list = waiting.pop()
        is_list = isinstance(value, list)
        if in_list and not is_list and 2 * len(value.keys() & record.keys()) > len(record):
            yield value
        members = reversed(value if is_list else value.values())
        waiting += [(each, in_list or is_list) for each in members if isinstance(each, dict | list)]
