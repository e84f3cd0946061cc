"""Finding a `--field` among a table's columns or a record's keys."""

from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from charrnn.errors import InputError
from charrnn.text.decoding import clean
from charrnn.text.source import Source


def has(names: Collection[str], field: str) -> bool:
    return field in names or _folded(field) in map(_folded, names)


def place_of(field: str, names: Sequence[str], source: Source) -> int:
    """Where `field` is: spelled exactly or, failing that, in any letter case."""
    places = [index for index, name in enumerate(names) if name.strip() == field]
    places = places or [i for i, name in enumerate(names) if _folded(name) == _folded(field)]
    if len(places) > 1:
        raise InputError(f"{source.name} has {len(places)} columns named {field!r}. Rename one.")
    return places[0]


def joined(values: Sequence[str]) -> str:
    """One item from the values of several fields."""
    return "\n".join(map(str.strip, values))


def no_such_field(source: Source, missing: Sequence[str], names: Iterable[str]) -> InputError:
    columns = ", ".join(islice((name.strip()[:40] for name in names if name.strip()), 40))
    if not columns:
        return InputError(f"{source.name} is empty.")
    problem = f"has no column {missing[0]!r}" if missing else "is a table"
    return InputError(f"{source.name} {problem}. Choose one with --field: {columns}")


def _folded(name: str) -> str:
    return clean(name).strip().casefold()
