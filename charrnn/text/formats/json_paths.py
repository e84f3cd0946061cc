"""Dotted paths into JSON: following one, and listing those that a file has."""

from collections import Counter
from itertools import islice
from typing import Any

from charrnn import limits
from charrnn.printable import one_line
from charrnn.text.formats.fields import folded
from charrnn.text.formats.json_stream import ANY_KEY, JsonStream, Parents, Path, extended, too_deep
from charrnn.text.formats.json_values import ABSENT, as_text, holds_objects
from charrnn.text.skipped import Skipped
from charrnn.text.source import Source

_MOST_LISTED, _VALUES_FOR_THE_LIST = 40, 2000
_MOST_NAMES = 150  # an object with more keys is keyed by ids


def ends_with(path: Path, name: str) -> bool:
    keys = (folded(key) for key in path if key != ANY_KEY)
    return f".{'.'.join(keys)}".endswith(f".{folded(name)}")


def look_up(record: dict[str, Any], name: str, path: Path) -> Any:
    """The start of a dotted name may be the end of the path that led to the record."""
    if name in record:
        return record[name]
    wanted = folded(name)
    for key, value in record.items():
        key = folded(key)
        if key == wanted or (wanted.endswith(f".{key}") and ends_with((*path, key), wanted)):
            return value
        leads_there = isinstance(value, dict) and f".{key}." in f".{wanted}"
        if leads_there and (found := look_up(value, name, (*path, key))) is not ABSENT:
            return found
    return ABSENT


def look_around(record: dict[str, Any], name: str, path: Path, parents: Parents) -> Any:
    """A label or a condition may also lie a level within the record, or in what holds it."""
    if (found := look_up(record, name, path)) is not ABSENT:
        return found
    inner = [(value, (*path, key)) for key, value in record.items() if isinstance(value, dict)]
    outer = [(each, path[:depth]) for depth, each in enumerate(parents) if len(each) < _MOST_NAMES]
    for other, its_path in inner + outer[::-1]:
        if (found := look_up(other, name, its_path)) is not ABSENT:
            return found
    return ABSENT


def paths_with_examples(source: Source, encoding: str | None) -> str:
    """A line for each. Those with the most words come first."""
    examples: dict[str, str] = {}
    words: Counter[str] = Counter()

    def note(value: Any, path: Path, depth: int) -> None:
        if depth > limits.MAX_JSON_DEPTH:
            raise too_deep(source)
        if isinstance(value, dict):
            for key, member in value.items():
                note(
                    member, extended(path, key if len(value) < _MOST_NAMES else ANY_KEY), depth + 1
                )
        elif holds_objects(value) and not any(isinstance(member, str) for member in value):
            for member in value:
                note(member, path, depth + 1)
        elif path:
            name = ".".join(path).removesuffix(f".{ANY_KEY}").rpartition(f"{ANY_KEY}.")[2]
            text = as_text(value) or ""
            examples[name] = examples.get(name) or text
            words[name] += len(text.split())
        elif isinstance(value, list):
            for number, cell in enumerate(value[:_MOST_LISTED], 1):
                note(cell, (str(number),), depth + 1)

    for found in islice(JsonStream(source, encoding, Skipped()), _VALUES_FOR_THE_LIST):
        note(found.value, found.path, 0)
    listed = [name for name, _ in words.most_common(_MOST_LISTED)]
    width = min(max(map(len, listed), default=0), 36)
    lines = (
        f"\n  {one_line(name, 100):{width}}  {one_line(examples[name], 40)}" for name in listed
    )
    return "".join(map(str.rstrip, lines))
