"""The pointer: wherever the last few characters have stood before, what came next is a candidate.

An LSTM's state cannot hold a name that it read a page ago, but the page can. So the model keeps its
recent text, and learns how far to trust each candidate against its own guess. This is the pointer
sentinel of Merity et al. (2016), with exact matches in place of attention.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from charrnn.text.vocabulary import UNKNOWN

LENGTHS = 2, 3, 5, 8, 16
DEPTH = 2  # the latest so many matches of each length count
SLOTS = len(LENGTHS) * DEPTH
FADING = 0.3  # a match counts for less by this power of its distance
MOST_TRUST = 70  # as a logarithm, so that exp cannot overflow

_SLOTS_OF_LENGTHS = [(n, range(i * DEPTH, (i + 1) * DEPTH)) for i, n in enumerate(LENGTHS)]


class Candidates(NamedTuple):
    """A value for each slot: the shortest matches first, and of one length the latest first."""

    ids: Any  # the unknown symbol where there is no match
    distances: Any  # back to the match's end, or 0 where there is none

    def at(self, index: Any) -> Candidates:
        """A part of them, where they are arrays with the slots last."""
        return Candidates(self.ids[index], self.distances[index])


def extended(text: str, id: int, reach: int) -> str:
    """The recent text holds each id as that code point, so that it can be searched as a string."""
    return (text + chr(id))[-reach:]


def candidates(text: str) -> Candidates:
    ids, distances = found = Candidates([UNKNOWN] * SLOTS, [0] * SLOTS)
    first, size = 0, len(text)
    for length, slots in _SLOTS_OF_LENGTHS:
        context, place = text[-length:], size
        for slot in slots:
            if (start := text.rfind(context, first, place - 1)) >= 0:
                place = start + length
                ids[slot], distances[slot] = ord(text[place]), size - place
            elif place == size:  # no longer one can match either
                return found
            else:  # those were all, and a longer one must end where one of them does
                first = max(place - LENGTHS[-1], 0)
                break
    return found


def longest(found: Candidates) -> tuple[int, int]:
    """What the LSTM is told: how many of the lengths match, and what the longest foretells."""
    count = len(LENGTHS) - found.distances[::DEPTH].count(0)
    return count, found.ids[(count - 1) * DEPTH] if count else UNKNOWN


def votes(trust: NDArray[Any], probs: NDArray[Any], distances: NDArray[Any]) -> NDArray[Any]:
    """Each candidate's weight, where the model's own guess weighs 1 and gives it `probs`.

    A near match counts for more. A candidate that the model finds absurd counts for little, or
    the pointer would make up words.
    """
    nearness = (distances > 0) * distances.clip(1).astype(np.float32) ** -FADING
    return np.exp(trust.clip(max=MOST_TRUST)) * nearness * np.sqrt(probs)
