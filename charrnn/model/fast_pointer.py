"""The candidates of pointer.py for a text that is known in full, as in training and scoring.

Sorting the places by a hash of their last n characters puts each beside its latest match. That
match has a latest match of its own, and so on back.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from charrnn.model.pointer import DEPTH, LENGTHS, SLOTS, Candidates
from charrnn.text.split import spans as text_spans
from charrnn.text.split.spans import Places, Spans
from charrnn.text.vocabulary import Ids

_BLOCK = 2**18
_PLACE_BITS = np.uint64(21)  # of a key, which leaves 43 to the hash
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SLOT_LENGTHS = np.repeat(LENGTHS, DEPTH).astype(np.int32)

Map = Callable[[Any, Any], Iterable[Any]]


class Matches:
    """It takes 11 bytes for each character of the `spans`, which are all that it can see."""

    def __init__(self, ids: Ids, spans: Spans, reach: int, map: Map = map) -> None:
        self.spans, self._reach = spans, reach
        self._starts, ends = text_spans.union(spans).T
        self._offsets = np.cumsum(ends - self._starts) - (ends - self._starts)
        self._ids = np.concatenate([ids[a:b] for a, b in zip(self._starts, ends, strict=True)])
        # How far back each place's latest match of each length lies, or `reach` if no nearer.
        self._distances = np.empty((len(self._ids), len(LENGTHS)), np.min_scalar_type(reach))
        list(map(self._find, range(0, len(self._ids), _BLOCK)))

    def _find(self, first: int) -> None:
        start = max(first - self._reach, 0)
        ids = self._ids[start : first + _BLOCK].astype(np.uint64) + np.uint64(1)
        count, hashes = len(ids), np.zeros(len(ids), np.uint64)
        order, distances = np.arange(count, dtype=np.uint64), np.empty(count, self._distances.dtype)
        for length in range(1, LENGTHS[-1] + 1):
            hashes[length - 1 :] += ids[: max(count - length + 1, 0)]
            hashes *= _MULTIPLIER
            if length in LENGTHS:
                keys = hashes >> _PLACE_BITS << _PLACE_BITS | order
                keys.sort()
                # Between two places with one hash, the keys differ by just their distance.
                places = (keys & np.uint64(2**_PLACE_BITS - 1)).view(np.int64)
                distances[places[1:]] = np.minimum(keys[1:] - keys[:-1], np.uint64(self._reach))
                distances[places[0]] = self._reach
                self._distances[first : first + _BLOCK, LENGTHS.index(length)] = distances[
                    first - start :
                ]

    def candidates(self, places: Places, behind: Places) -> Candidates:
        """For each place in `ids`, from which it may look back over so many characters."""
        span = self._starts.searchsorted(places, "right") - 1
        into_span = places - self._starts[span]
        here = (self._offsets[span] + into_span).clip(max=len(self._ids) - 1)
        here = here[..., None]
        visible = np.minimum(np.minimum(behind, into_span) + 1, self._reach).astype(np.int32)

        distances = np.empty((*places.shape, len(LENGTHS), DEPTH), np.int32)
        match, columns = here, np.arange(len(LENGTHS))
        for depth in range(DEPTH):
            match = match - self._distances.take(match * len(LENGTHS) + columns, mode="clip")
            distances[..., depth] = here - match
        distances = distances.reshape(*places.shape, SLOTS)
        distances *= (
            distances <= visible[..., None] - _SLOT_LENGTHS
        )  # a match must lie wholly in sight
        following = self._ids.take(here + 1 - distances, mode="clip")
        return Candidates(following * (distances > 0), distances)
