"""One column of CSV or TSV, or one key of JSON or JSON Lines, as items."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice
from typing import Any

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.decoding import clean, read_lines, read_text
from charrnn.text.sources import Source

_HEAD_LINES = 50  # the header and the dialect are looked for in these
_NO_DELIMITER = "\ud800"  # cannot occur in decoded text
_ALL_BUT_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^][{}"]++)++')
_SPACE = re.compile(r"\s*")


def read_csv(source: Source, encoding: str | None, field: str | None) -> Iterator[str]:
    lines = (line + "\n" for line in read_lines(source, encoding))
    head = list(islice(lines, _HEAD_LINES))
    dialect = _dialect("".join(head)[:20_000].replace("\0", ""))
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ITEM_CHARS))
    rows = csv.reader(head, **dialect)
    try:
        above = [(rows.line_num, row) for row in rows]
        line, header = _find_header(above, field, source)
        column = _find_name(header, field, source)
        if len(header) == 1:  # then a comma in a row is a part of its text
            dialect["delimiter"] = _NO_DELIMITER
        rows = csv.reader(chain(head, lines), strict=True, **dialect)
        for row in rows:
            if rows.line_num <= line:
                continue
            if _filled(row[len(header) :]):
                raise csv.Error(f"{len(row)} cells, but the header has {len(header)}")
            yield row[column] if column < len(row) else ""
    except csv.Error as error:
        raise InputError(
            f"{source.name}, line {rows.line_num}: {error}. A cell that holds a separator or "
            "a quote needs quotes around it; saving from a spreadsheet adds them."
        ) from None


def _dialect(sample: str) -> dict[str, Any]:
    import clevercsv  # slow to import, and seldom needed

    found = clevercsv.Detector().detect(sample, delimiters=list(",;\t|"))
    delimiter, quote = (found.delimiter or ",", found.quotechar) if found else (",", '"')
    quotes_are_text = delimiter == "\t" and '"' in sample and quote != '"'
    quoting = csv.QUOTE_NONE if quotes_are_text else csv.QUOTE_MINIMAL
    return {"delimiter": delimiter, "quoting": quoting, "skipinitialspace": True}


def _find_header(
    rows: list[tuple[int, list[str]]], field: str | None, source: Source
) -> tuple[int, list[str]]:
    """The header and its line. Titles above it are narrower, or end at an empty row."""
    candidates, widest_above = [], 0
    for line, row in rows:
        if _filled(row) > widest_above:
            candidates.append((line, row))
        widest_above = max(widest_above, _filled(row)) if _filled(row) else 0
    if named := [(line, row) for line, row in candidates if _key(field) in map(_key, row)]:
        return max(named, key=lambda entry: _filled(entry[1]))
    enough = max((_filled(row) for _, row in candidates), default=0) * 2 / 3
    # The header that pandas writes leaves its first cell empty.
    likely = (row for _, row in candidates if _filled(row) + (not row[0]) >= enough)
    raise _no_field(source, field, next(likely, []))


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def read_json(
    source: Source, encoding: str | None, field: str | None, skipped: Counter[str]
) -> Iterator[str]:
    keys: dict[str, None] = {}
    found = False
    for record in _records(source, read_text(source, encoding), field):
        if isinstance(record, dict):
            if field not in record and _key(field) not in map(_key, record):
                keys |= dict.fromkeys(record)
                skipped[f"records with no {field!r}"] += 1
                continue
            names = list(record)
            record = record[names[_find_name(names, field, source)]]
        found = True
        lines = [] if record is None else record if isinstance(record, list) else [record]
        if not all(isinstance(line, str) for line in lines):
            raise InputError(
                f"{source.name}: {field or 'a record'} holds {json.dumps(record)[:60]}, which is "
                "not text. Give a --field that holds a string or a list of strings."
            )
        yield clean("\n".join(lines))  # escapes such as \r are decoded only now
    if keys and not found:
        raise _no_field(source, field, keys)


def _records(source: Source, text: str, field: str | None) -> Iterator[Any]:
    """The values of JSON Lines, or of an array, which may be wrapped as in {"data": [...]}."""
    brackets = _ALL_BUT_BRACKETS.sub("", text)
    if max(accumulate(1 if b in "[{" else -1 for b in brackets), default=0) > limits.MAX_JSON_DEPTH:
        raise InputError(f"{source.name} nests deeper than the limit of {limits.MAX_JSON_DEPTH}.")
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    start = first = _after_space(text, 0)
    while start < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source.name}, line {error.lineno}, column {error.colno}: "
                f"not valid JSON ({error.msg})."
            ) from None
        end = _after_space(text, end)
        alone = start == first and end == len(text)
        if alone and isinstance(value, dict) and _key(field) not in map(_key, value):
            arrays = [v for v in value.values() if isinstance(v, list) and v]
            value = [row for v in arrays if isinstance(v[0], dict) for row in v] or value
        yield from value if isinstance(value, list) else [value]
        start = end


def _after_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start


def _key(name: str | None) -> str | None:
    return name if name is None else clean(name).strip().casefold()


def _find_name(names: list[str], field: str | None, source: Source) -> int:
    """Where `field` is: spelled exactly or, failing that, in any letter case."""
    places = [index for index, name in enumerate(names) if name.strip() == field]
    places = places or [index for index, name in enumerate(names) if _key(name) == _key(field)]
    if len(places) > 1:
        raise InputError(f"{source.name} has {len(places)} columns named {field!r}. Rename one.")
    return places[0]


def _no_field(source: Source, field: str | None, names: Iterable[str]) -> InputError:
    columns = ", ".join(islice((name.strip()[:40] for name in names if name.strip()), 40))
    if not columns:
        return InputError(f"{source.name} is empty.")
    problem = f"has no column {field!r}" if field else "is a table"
    return InputError(f"{source.name} {problem}. Choose one with --field: {columns}")
