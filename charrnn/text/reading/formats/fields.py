"""Finding a named column among a table's columns or a record's keys."""

import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

from charrnn.errors import InputError
from charrnn.text.files.source import Source

Row = list[str]


class NoSuchField(InputError):
    """In a folder, a file that lacks the field is skipped, so long as another has it."""


def has(names: Collection[str], field: str) -> bool:
    return field in names or folded(field) in map(folded, names)


def place_of(field: str, names: Sequence[str], source: Source) -> int:
    """Where `field` is: spelled exactly or, failing that, in any letter case."""
    places = [index for index, name in enumerate(names) if name.strip() == field]
    places = places or [i for i, name in enumerate(names) if folded(name) == folded(field)]
    if len(places) > 1:
        raise InputError(f"{source.name} has {len(places)} columns named {field!r}. Rename one.")
    return places[0]


def no_such_field(
    source: Source, missing: Sequence[str], fields: Sequence[str], choices: str
) -> NoSuchField:
    if not choices:
        return NoSuchField(f"{source.name} has no columns, or is empty.")
    problem = f"has no column {missing[0]!r}" if missing else "is a table"
    advice = (
        "Its columns are" if missing and missing[0] not in fields else "Choose one with --field"
    )
    return NoSuchField(f"{source.name} {problem}. {advice}:{choices}")


@lru_cache(maxsize=4096)  # the same keys come in every record
def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()
