"""Some keys of JSON or JSON Lines, as items."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.decoding import clean, read_text
from charrnn.text.formats.fields import has, joined, no_such_field, place_of
from charrnn.text.skipped import Skipped
from charrnn.text.source import Source

_ALL_BUT_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^][{}"]++)++')
_SPACE = re.compile(r"\s*")


def read_json(
    source: Source, encoding: str | None, fields: Sequence[str], skipped: Skipped
) -> Iterator[str]:
    keys: dict[str, None] = {}
    found: set[str] = set()  # the fields that some record has
    has_items = False
    for record in _records(source, read_text(source, encoding), fields):
        values = [record]
        if isinstance(record, dict):
            names, present = list(record), [field for field in fields if has(record, field)]
            values = [record[names[place_of(field, names, source)]] for field in present]
            keys |= dict.fromkeys(names)
            found.update(present)
        if values:
            has_items = True
            yield joined([_as_text(value, source) for value in values])
        else:
            skipped.counts[f"records with no {' or '.join(map(repr, fields))}"] += 1
    missing = [field for field in fields if field not in found]
    if keys and (not has_items or (found and missing)):
        raise no_such_field(source, missing, keys)


def _as_text(value: Any, source: Source) -> str:
    lines = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) for line in lines):
        raise InputError(
            f"{source.name}: a record holds {json.dumps(value)[:60]}, which is not text. "
            "Give a --field that holds a string or a list of strings."
        )
    return clean("\n".join(lines))  # escapes such as \r are decoded only now


def _records(source: Source, text: str, fields: Sequence[str]) -> Iterator[Any]:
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
        if alone and isinstance(value, dict) and not any(has(value, f) for f in fields):
            arrays = [v for v in value.values() if isinstance(v, list) and v]
            value = [row for v in arrays if isinstance(v[0], dict) for row in v] or value
        yield from value if isinstance(value, list) else [value]
        start = end


def _after_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start
