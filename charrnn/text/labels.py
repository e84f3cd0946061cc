"""Labels: the name of the author, subject or style that each part of the text belongs to."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charrnn.errors import InputError
from charrnn.text.reading.decoding import clean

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
    found = name if name in labels else _by_case(labels).get(clean(name).strip().casefold())
    if found is None:
        raise InputError(f"There is no label {name!r}. {nearest(labels, name)}")
    return list(labels).index(found)


def nearest(labels: Labels, name: str) -> str:
    by_case, name = _by_case(labels), clean(name).strip().casefold()
    close = difflib.get_close_matches(name, by_case, len(labels), 0.5)
    # Of equally near ones, as short Chinese names often are, the commonest come first.
    close.sort(key=lambda each: (-_likeness(each, name), -labels[by_case[each]]))
    if close := close or [each for each in by_case if name in each]:
        return f"The nearest: {', '.join(by_case[each] for each in close[:5])}"
    return f"The commonest: {', '.join(commonest_first(labels)[:8])}"


def _likeness(a: str, b: str) -> float:
    return difflib.SequenceMatcher(None, a, b).ratio()


def _by_case(labels: Labels) -> dict[str, str]:
    return {name.casefold(): name for name in reversed(commonest_first(labels))}
