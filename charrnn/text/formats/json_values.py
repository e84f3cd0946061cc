"""JSON's values as text."""

from typing import Any

from charrnn.text.decoding import clean, without_half_characters

ABSENT = object()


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


def as_column(value: Any) -> list[Any] | None:
    """A list of plain values, or an object whose keys number them, as pandas writes it."""
    if isinstance(value, dict) and all(map(str.isdecimal, value)):
        value = list(value.values())
    return value if isinstance(value, list) and not holds_objects(value) else None
