"""List the dotted paths that a JSON file has, for the user to choose from."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from charrnn.display.printable import one_line
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import clean, without_half_characters
from charrnn.text.reading.formats.json.stream import LISTS, OBJECTS, JsonStream
from charrnn.text.reading.formats.json.survey import MOST_KEYS
from charrnn.text.reading.formats.json.values import as_cell, as_text, is_id

_MOST_LISTED, _MOST_VALUES = 40, 100_000


def paths_with_examples(source: Source, encoding: str | None) -> str:
    """A line for each. Those with the most words come first."""
    examples: dict[str, str] = {}
    words: Counter[str] = Counter()
    values = (pair for top in JsonStream(source, encoding, Skipped()) for pair in _texts(top, ""))
    for path, text in islice(values, _MOST_VALUES):
        examples[path] = examples.get(path) or clean(without_half_characters(text))
        words[path] += len(text.split())
    listed = [path for path, _ in words.most_common() if path][:_MOST_LISTED]
    width = min(max(map(len, listed), default=0), 36)
    lines = (
        f"\n  {one_line(path, 100):{width}}  {one_line(examples[path], 40)}" for path in listed
    )
    return "".join(map(str.rstrip, lines))


def _texts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, OBJECTS):
        is_keyed_by_ids = isinstance(value, dict) and len(value) > MOST_KEYS
        for number, (key, member) in enumerate(value.items()):
            if is_id(key):
                yield from _texts(member, path)
            elif (is_keyed_by_ids or number > MOST_KEYS) and isinstance(member, OBJECTS):
                yield from _texts(member, "")
            else:
                yield from _texts(member, f"{path}.{key}" if path else key)
    elif isinstance(value, LISTS):
        for number, member in enumerate(value, 1):
            is_cell = not path and not isinstance(member, (*LISTS, *OBJECTS))
            yield from _texts(member, str(number) if is_cell and number <= _MOST_LISTED else path)
    else:
        yield path, as_text(as_cell(value)) or ""
