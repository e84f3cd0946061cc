"""Labels: the name of the author, subject or style that each part of the text belongs to."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charrnn.errors import InputError
from charrnn.text.decoding import clean

NO_LABEL = 0  # its name is empty

# Each name, in the order of the ids, with its items or its characters. Empty if there are none.
Labels = Mapping[str, int]


@dataclass(frozen=True)
class Marks:
    """From each start on, up to the next, the text has that label's id."""

    starts: NDArray[np.int64]
    ids: NDArray[np.int32]

    def at(self, places: NDArray[np.integer]) -> NDArray[np.int32]:
        return self.ids[np.searchsorted(self.starts, places, "right") - 1]


def commonest_first(labels: Labels) -> list[str]:
    return sorted(filter(None, labels), key=lambda name: -labels[name])


def label_id(labels: Labels, name: str) -> int:
    """Spelled exactly or, failing that, in any letter case."""
    if not labels:
        raise InputError("This model has no labels. Train one with --label or --label-by-file.")
    if name in labels:
        return list(labels).index(name)
    name, known = clean(name).strip(), commonest_first(labels)
    by_case = {each.casefold(): each for each in reversed(known)}
    if found := name if name in labels else by_case.get(name.casefold()):
        return list(labels).index(found)
    close = difflib.get_close_matches(name.casefold(), by_case, 5, 0.5)
    nearest = [by_case[each] for each in close]
    nearest = nearest or [each for each in known if name.casefold() in each.casefold()][:5]
    kind = "nearest" if nearest else "commonest"
    raise InputError(f"There is no label {name!r}. The {kind}: {', '.join(nearest or known[:8])}")
