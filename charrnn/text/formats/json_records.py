"""Some keys of JSON, as rows. A record is any object that has the field, wherever it lies."""

import html
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from charrnn import limits
from charrnn.text.formats.fields import Row, folded, no_such_field
from charrnn.text.formats.json_stream import (
    ANY_KEY,
    Found,
    JsonStream,
    Parents,
    Path,
    extended,
    too_deep,
)
from charrnn.text.formats.json_values import ABSENT, as_text, holds_objects, paths_with_examples
from charrnn.text.kinds import is_from_twitter
from charrnn.text.skipped import Skipped
from charrnn.text.source import Source

_MOST_PATHS = 10_000


def read_json(
    source: Source, encoding: str | None, names: Sequence[str], field_count: int, skipped: Skipped
) -> Iterator[Row]:
    """The first `field_count` of `names` are fields. With none, the file is a list of strings."""
    choices = partial(paths_with_examples, source, encoding)
    records = _Records(source, names, field_count, choices)
    fields = " or ".join(map(repr, names[:field_count]))
    escapes_html, has_text = is_from_twitter(source), False
    for number, values in enumerate(records.of(JsonStream(source, encoding, skipped)), 1):
        row = list(map(as_text, values))
        if None in row[: field_count or 1]:
            skipped.add_record("records whose field is not text", source, number, "record")
            continue
        has_text = True
        yield [html.unescape(text or "") if escapes_html else text or "" for text in row]
    missing = [name for name in names if name not in records.names_found]
    if records.has_objects and (not has_text or (missing and records.names_found)):
        raise no_such_field(source, missing or names, choices())
    if records.lacking:
        skipped.counts[f"records with no {fields}"] += records.lacking


class _Records:
    def __init__(
        self, source: Source, names: Sequence[str], field_count: int, choices: Callable[[], str]
    ) -> None:
        self._choices = choices
        self._source, self._names, self._field_count = source, names, field_count
        self.names_found: set[str] = set()
        self.has_objects = False
        self._record_paths: set[Path] = set()
        self._others: Counter[Path] = Counter()  # objects with none of the fields

    @property
    def lacking(self) -> int:
        return sum(self._others[path] for path in self._record_paths)

    def of(self, stream: JsonStream) -> Iterator[list[Any]]:
        records = chain.from_iterable(map(self._at_top, stream))
        first = list(islice(records, 2))
        if len(first) == 1 and self._field_count == 1 and not self._source.has_siblings:
            # A lone record with a list is that list, as in {"names": [...]}.
            value, *rest = first[0]
            is_numbered = isinstance(value, dict) and all(map(str.isdecimal, value))
            members = list(value.values()) if is_numbered else value
            if isinstance(members, list) and all(isinstance(m, str | None) for m in members):
                first = [[member, *rest] for member in members]
        return chain(first, records)

    def _at_top(self, found: Found) -> Iterator[list[Any]]:
        value, path, parents = found
        is_plain = not isinstance(value, dict) and not holds_objects(value)
        if is_plain and (not path or self._field_count == 1) and self._takes_plain_values(path):
            return iter([[value, *(ABSENT for _ in self._names[1:])]])
        if not self._field_count and not is_plain:  # no need to read on, only to list its fields
            raise no_such_field(self._source, [], self._choices())
        return self._within(value, path, parents, 0)

    def _takes_plain_values(self, path: Path) -> bool:
        """Those of a top array, or of a list that is the field but is too long to read whole."""
        if path and _ends_with(path[:-1] if path[-1] == ANY_KEY else path, self._names[0]):
            self.names_found.add(self._names[0])
            return True
        return not path and not self.has_objects and len(self._names) == self._field_count

    def _within(self, value: Any, path: Path, parents: Parents, depth: int) -> Iterator[list[Any]]:
        if depth > limits.MAX_JSON_DEPTH:
            raise too_deep(self._source)
        if isinstance(value, list):
            for member in value:
                if isinstance(member, dict | list):
                    yield from self._within(member, path, parents, depth + 1)
        elif isinstance(value, dict):
            self.has_objects = True
            if record := self._as_record(value, path, parents):
                yield record
                return
            if len(self._others) < _MOST_PATHS or path in self._others:
                self._others[path] += 1
            if path not in self._record_paths:  # or it is one that lacks the field
                for key, member in value.items():
                    if isinstance(member, dict | list):
                        yield from self._within(
                            member, extended(path, key), (*parents, value), depth + 1
                        )

    def _as_record(self, record: dict[str, Any], path: Path, parents: Parents) -> list[Any] | None:
        fields = self._names[: self._field_count]
        values = [_look_up(record, name, path) for name in fields]
        if all(value is ABSENT for value in values):
            return None
        values += [_look_around(record, name, path, parents) for name in self._names[len(fields) :]]
        if len(self._record_paths) < _MOST_PATHS:
            self._record_paths.add(path)
        if len(self.names_found) < len(values):
            self.names_found.update(
                n for n, v in zip(self._names, values, strict=True) if v is not ABSENT
            )
        return values


def _look_up(record: dict[str, Any], name: str, path: Path) -> Any:
    """The start of a dotted name may be the end of the path that led to the record."""
    if name in record:
        return record[name]
    wanted = folded(name)
    for key, value in record.items():
        if folded(key) == wanted:
            return value
        if "." in wanted and _ends_with((*path, key), wanted):
            return value
    for key, value in record.items() if "." in wanted else ():
        leads_there = isinstance(value, dict) and f".{folded(key)}." in f".{wanted}"
        if leads_there and (found := _look_up(value, name, (*path, key))) is not ABSENT:
            return found
    return ABSENT


def _look_around(record: dict[str, Any], name: str, path: Path, parents: Parents) -> Any:
    """A label or a condition may also lie a level within the record, or in what holds it."""
    if (found := _look_up(record, name, path)) is not ABSENT:
        return found
    inner = [(value, (*path, key)) for key, value in record.items() if isinstance(value, dict)]
    outer = [(parent, path[:depth]) for depth, parent in enumerate(parents)]
    for other, its_path in inner + outer[::-1]:
        if (found := _look_up(other, name, its_path)) is not ABSENT:
            return found
    return ABSENT


def _ends_with(path: Path, name: str) -> bool:
    return f".{'.'.join(map(folded, path))}".endswith(f".{folded(name)}")
