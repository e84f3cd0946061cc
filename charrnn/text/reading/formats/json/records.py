"""Some keys of JSON, as rows. A record is any object that has the field, wherever it lies."""

import html
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from charrnn.display.printable import one_line
from charrnn.text.files.file_types import is_from_twitter
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import clean, without_half_characters
from charrnn.text.reading.formats.fields import NoSuchField, Row, no_such_field
from charrnn.text.reading.formats.json.paths import paths_with_examples
from charrnn.text.reading.formats.json.plan import Plan, is_repeated
from charrnn.text.reading.formats.json.stream import LISTS, OBJECTS, JsonStream
from charrnn.text.reading.formats.json.survey import EACH, Place, Survey
from charrnn.text.reading.formats.json.values import Cell, as_cell, as_text

# A record's place, then a cell for each name. Until a cell has been read, its place stands in.
Record = list[Any]
Cells = dict[Place, Cell]


class JsonReader:
    def __init__(
        self,
        sources: Sequence[Source],
        encoding: str | None,
        names: Sequence[str],
        field_count: int,
        skipped: Skipped,
    ) -> None:
        """The first `field_count` of `names` are fields. With none, a file is a list of strings."""
        self._encoding, self._skipped = encoding, skipped
        self._names, self._fields = names, names[:field_count]
        self._survey = survey = Survey(sources, encoding, names)
        self._is_lone = all(s in survey.documents and not s.has_siblings for s in sources)
        self._plan = plan = Plan(survey.root, names, field_count, self._is_lone)
        self._ends: defaultdict[Place | None, set[Place]] = defaultdict(set)  # by their readers
        for end in (end for ends in plan.records.values() for end in ends if end):
            self._ends[plan.reader_of(end)].add(end)
        self._all_ends = {end for ends in self._ends.values() for end in ends}
        self._leading_to_ends = {place for end in self._all_ends for place in end.lineage()}
        self._last_keys = {name.rpartition(".")[2] for name in names}
        self._account_for_paths()

    def rows(self, source: Source) -> Iterator[Row]:
        escapes_html = is_from_twitter(source)
        for number, cells in enumerate(self._records(source), 1):
            row = list(map(as_text, cells))
            if None in row[: len(self._fields) or 1]:
                self._skipped.add_record(
                    "records whose field is not text", source, number, "record"
                )
            else:
                # Escapes such as \r have been decoded only now.
                texts = (clean(without_half_characters(text or "")) for text in row)
                yield list(map(html.unescape, texts) if escapes_html else texts)

    def _records(self, source: Source) -> Iterator[list[Cell]]:
        stream, survey = JsonStream(source, self._encoding, self._skipped), self._survey
        is_document, missing = source in survey.documents, self._plan.missing
        by_number = self._fields and self._fields[0].isdecimal() and not self._plan.records
        if source not in survey.with_objects or by_number:
            for value in stream:
                for member in value if is_document and isinstance(value, LISTS) else [value]:
                    yield self._plain(member, source)
            return
        if missing or not self._names:
            raise self._no_such_field(source, missing)
        has_records, self._lacking = False, 0
        for place, *cells in (r for value in stream for r in self._within(value, survey.root, {})):
            has_records = True
            may_be_table = is_document and not is_repeated(place)
            yield from self._by_columns(place, cells) if may_be_table else [cells]
        if not has_records:
            raise self._no_such_field(source, self._fields)
        if self._lacking:
            fields = " or ".join(map(repr, self._fields))
            self._skipped.counts[f"records with no {fields}"] += self._lacking

    def _plain(self, value: Any, source: Source) -> list[Cell]:
        """A string, or a row whose columns have only numbers."""
        if self._fields and isinstance(value, LISTS):
            if unnumbered := [name for name in self._names if not name.isdecimal()]:
                raise self._no_such_field(source, unnumbered)
            cells = {str(number): as_cell(cell) for number, cell in enumerate(value, 1)}
            return [cells.get(name, "") for name in self._names]
        is_wanted = not self._fields or (len(self._names) == 1 and not source.in_folder)
        if isinstance(value, OBJECTS) or not is_wanted:
            raise self._no_such_field(source, self._fields)
        return [as_cell(value)]

    def _within(self, value: Any, place: Place, cells: Cells) -> Iterator[Record]:
        """`cells` is shared by the objects that have no list between them."""
        if isinstance(value, OBJECTS):
            yield from self._within_object(value, place, cells)
        elif not isinstance(value, LISTS):
            self._lacking += place in self._plan.records and value is not None
        elif (each := place.children.get(EACH)) and each in self._plan.leading_to_records:
            for member in value:
                yield from self._within(member, each, {})

    def _within_object(self, value: Any, place: Place, cells: Cells) -> Iterator[Record]:
        ends, is_record = self._ends[place], place in self._plan.records
        waiting: deque[Record] = deque()  # for a label that may yet come, or for their parent

        def filled(record: Record) -> Record:
            return [cells.get(c, "") if isinstance(c, Place) and c in ends else c for c in record]

        for key, member in value.items():
            if (child := self._survey.child(place, key)) is None:
                continue
            if child in self._all_ends or child not in self._plan.leading_to_records:
                self._collect(member, key, child, cells)
                continue
            inner = self._within(member, child, {} if child.step == EACH else cells)
            if is_record or not ends <= cells.keys():
                waiting += inner
            else:
                yield from map(filled, inner)
        if is_record and getattr(value, "is_sound", True):
            own = self._plan.records[place]
            if not any(each in cells for each in own[: len(self._fields)]):
                self._lacking += 1
            else:
                yield filled([place, *(end or "" for end in own)])
        while waiting:
            yield filled(waiting.popleft())

    def _collect(self, value: Any, key: str, place: Place, cells: Cells) -> None:
        if place not in self._leading_to_ends:
            return
        if self._leading_to_ends.isdisjoint(place.children.values()):
            if place not in cells or key in self._last_keys:  # the exact letter case wins
                cells[place] = as_cell(value)
        elif isinstance(value, OBJECTS):
            for key, member in value.items():
                if child := self._survey.child(place, key):
                    self._collect(member, key, child, cells)

    def _by_columns(self, place: Place, cells: list[Cell]) -> Iterable[list[Cell]]:
        """Among other records, though, lists are more likely to be a poem's lines and its tags."""
        first, lengths = cells[0], [e.members for e in self._plan.records[place] if e and e.members]
        are_parallel = len(lengths) > 1 and len(set(lengths)) == 1
        are_columns = len(self._plan.records) == 1 and (self._is_lone or are_parallel)
        is_table = all(isinstance(cell, list | dict) for cell in cells[: len(self._fields)])
        if isinstance(first, dict) and is_table:
            return ([c.get(key, "") if isinstance(c, dict) else c for c in cells] for key in first)
        if isinstance(first, list) and is_table and are_columns:
            length = len(first)
            whole = (c if isinstance(c, list) and len(c) == length else [c] * length for c in cells)
            return map(list, zip(*whole, strict=True))
        return [cells]

    def _account_for_paths(self) -> None:
        for ends, reason in [
            (self._plan.passed_over, "are not records' own"),
            (self._plan.pieces, "repeat a part of their record's text"),
        ]:
            for end in sorted(ends, key=_whole):
                self._skipped.counts[f"values of {_whole(end)}, which {reason}"] += end.texts
        read: Counter[str] = Counter()
        for end in sorted(self._plan.read, key=_whole):
            read[_whole(end)] += end.values
        if len(read) > len(self._fields):
            listed = ", ".join(f"{path} ({count:,})" for path, count in read.most_common(5))
            more = f" and {len(read) - 5:,} more" if len(read) > 5 else ""
            self._skipped.remarks.append(f"Read {listed}{more}. --field can name just one of them.")

    def _no_such_field(self, source: Source, missing: Sequence[str]) -> NoSuchField:
        choices = paths_with_examples(source, self._encoding)
        return no_such_field(source, missing, self._fields, choices)


def _whole(end: Place) -> str:
    return one_line(f".{end.path}", 100)
