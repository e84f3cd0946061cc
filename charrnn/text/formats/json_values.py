"""JSON's values as text, and the list of a file's fields that helps a user to choose one."""

from collections import Counter
from itertools import islice
from typing import Any

from charrnn import limits
from charrnn.printable import one_line
from charrnn.text.decoding import clean, without_half_characters
from charrnn.text.formats.json_stream import ANY_KEY, JsonStream, Path, extended, too_deep
from charrnn.text.skipped import Skipped
from charrnn.text.source import Source

ABSENT = object()
_MOST_LISTED, _VALUES_FOR_THE_LIST = 40, 2000


def holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(member, dict | list) for member in value)


def as_text(value: Any) -> str | None:
    """None for what is not text."""
    if isinstance(value, str):
        return clean(without_half_characters(value))  # escapes such as \r are decoded only now
    if value is None or value is ABSENT:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, list):
        return None
    # Lines; or, as Telegram has it, plain and styled stretches of one message.
    parts: list[Any] = [
        part.get("text") if isinstance(part, dict) else part or "" for part in value
    ]
    if not all(isinstance(part, str) for part in parts):
        return None
    return as_text(("" if holds_objects(value) else "\n").join(parts))


def paths_with_examples(source: Source, encoding: str | None) -> str:
    """Those with the most text come first."""
    examples: dict[str, str] = {}
    sizes: Counter[str] = Counter()

    def note(value: Any, path: Path, depth: int) -> None:
        if depth > limits.MAX_JSON_DEPTH:
            raise too_deep(source)
        if isinstance(value, dict):
            for key, member in value.items():
                note(member, extended(path, key), depth + 1)
        elif holds_objects(value) and not any(isinstance(member, str) for member in value):
            for member in value:
                note(member, path, depth + 1)
        elif path:
            name = ".".join(path).removesuffix(f".{ANY_KEY}").rpartition(f"{ANY_KEY}.")[2]
            text = as_text(value) or ""
            examples[name] = examples.get(name) or text
            sizes[name] += len(text.split())

    for found in islice(JsonStream(source, encoding, Skipped()), _VALUES_FOR_THE_LIST):
        note(found.value, found.path, 0)
    listed = [name for name, _ in sizes.most_common(_MOST_LISTED)]
    width = min(max(map(len, listed), default=0), 36)
    return "".join(
        f"\n  {one_line(n, 100):{width}}  {one_line(examples[n], 40)}".rstrip() for n in listed
    )
