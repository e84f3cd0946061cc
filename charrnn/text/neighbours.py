"""What follows the same few characters elsewhere in the text.

After "th", one place teaches only "e", though "a" and "i" follow it often too. Learning from
similar places as well steadies the first steps, and draws on text that the run has not yet read.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from charrnn.text.vocabulary import Ids

_MOST_PLACES = 3_000_000  # a fraction of a second to sort
_LONGEST_CONTEXT = 8


class Neighbours:
    def __init__(self, ids: Ids) -> None:
        self._ids, self._base = ids, int(ids.max()) + 2
        fits_in_a_key = int(62 / math.log2(self._base))
        self._depth = min(_LONGEST_CONTEXT, fits_in_a_key, len(ids) - 1)
        known = sliding_window_view(ids, self._depth + 1)[:: math.ceil(len(ids) / _MOST_PLACES)]
        keys = self._keys_of(known[:, :-1])
        order = np.argsort(keys)
        keys, self._followers = keys[order], known[:, -1][order]
        self._starts = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))  # of each run of equals
        self._keys = keys[self._starts[:-1]]

    def followers(self, places: Ids, count: int) -> Ids:
        """For each place, the ids that follow `count` places whose last characters are like its."""
        contexts = self._ids.take(places[..., None] + np.arange(1 - self._depth, 1), mode="wrap")
        run = self._keys.searchsorted(self._keys_of(contexts)).clip(max=len(self._keys) - 1)
        middle = self._starts[run] + places % (self._starts[run + 1] - self._starts[run])
        return self._followers.take(middle[..., None] + np.arange(count) - count // 2, mode="clip")

    def _keys_of(self, contexts: Ids) -> NDArray[np.int64]:
        """A number whose leading digit is the latest id, so that sorting brings like to like."""
        keys = np.zeros(contexts.shape[:-1], np.int64)
        for back in range(1, self._depth + 1):
            keys *= self._base
            keys += contexts[..., -back]
        return keys
