"""JSON's values as text."""

import re
from typing import Any

from charrnn.text.reading.formats.json.stream import LISTS, OBJECTS

# A text; a list of them; a column, indexed as pandas writes it; or None for what is not text.
Cell = str | list[str] | dict[str, str] | None
_ID = re.compile(r"\d+|\d{4}-\d\d.*|(?=(?:\D*+\d){4})\S{8,}")  # a number, a date or a code


def is_id(key: str) -> bool:
    return _ID.fullmatch(key) is not None


def is_column(value: Any) -> bool:
    return is_id(next(iter(value), "") if isinstance(value, dict) else value.first_key)


def as_cell(value: Any) -> Cell:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and set(map(type, value)) <= {str}:
        return value
    if isinstance(value, OBJECTS):
        if not is_column(value):
            return None
        column = {key: as_text(as_cell(member)) for key, member in value.items()}
        return {key: text for key, text in column.items() if text is not None} or None
    if not isinstance(value, LISTS):
        return "" if value is None else str(value).lower()
    parts, has_objects = [], False
    for member in value:
        if isinstance(member, LISTS):
            return None
        if isinstance(member, OBJECTS):  # a styled stretch of a message, or a picture in it
            has_objects, texts = True, [text for key, text in member.items() if key == "text"]
            parts += [as_cell(text) for text in texts if isinstance(text, str)]
        else:
            parts.append(as_cell(member))
    texts = [part for part in parts if isinstance(part, str)]
    return texts if not has_objects else "".join(texts) if texts else None


def as_text(cell: Cell) -> str | None:
    """A list is the lines of one text."""
    return "\n".join(cell) if isinstance(cell, list) else None if isinstance(cell, dict) else cell
