"""JSON's values as text."""

from typing import Any

from charrnn.text.reading.formats.json.stream import LISTS, OBJECTS

# A text; a list of them; a column, numbered as pandas writes it; or None for what is not text.
Cell = str | list[str] | dict[str, str] | None


def is_numbered(value: Any) -> bool:
    return next(iter(value), "").isdecimal() if isinstance(value, dict) else value.is_numbered


def as_cell(value: Any) -> Cell:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and set(map(type, value)) <= {str}:
        return value
    if isinstance(value, OBJECTS):
        if not is_numbered(value):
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
