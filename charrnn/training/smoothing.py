"""Smoothing: early targets include what follows the same few characters elsewhere in the text.

After "th", one place teaches only "e", though "a" and "i" follow it often too. Learning from
similar places as well steadies the first steps, and draws on text that the run has not yet read.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from charrnn.text.batches import Batch
from charrnn.text.corpus import Corpus
from charrnn.text.vocabulary import Ids
from charrnn.training.schedule import Position, smoothing_share

_MOST_PLACES, _PIECES = 3_000_000, 300  # of a longer text, pieces that are quick to sort will do
_LONGEST_CONTEXT = 8
_VOTERS = 24


class Smoother:
    def __init__(self, corpus: Corpus, peak: float, steps_per_epoch: int) -> None:
        self._neighbours = Neighbours(corpus.train.ids, len(corpus.vocabulary))
        self._peak, self._steps_per_epoch = peak, steps_per_epoch

    def smooth(self, batch: Batch, position: Position, spent: float) -> Batch:
        if not self._peak:
            return batch
        share = smoothing_share(self._peak, position, spent, self._steps_per_epoch)
        return self._neighbours.smooth(batch, share)


class Neighbours:
    def __init__(self, ids: Ids, vocab_size: int) -> None:
        self._ids, self._base = ids, vocab_size + 1
        fits_in_a_key = int(62 / math.log2(self._base))
        self._depth = min(_LONGEST_CONTEXT, fits_in_a_key, len(ids) - 1)

    def smooth(self, batch: Batch, share: float) -> Batch:
        """Put each target to a vote, in which like places have this share of the voices."""
        others = round(_VOTERS * share)
        if not others or batch.places is None:
            return batch
        places = batch.places[:, None] + np.arange(batch.inputs.shape[1])
        own = self._ids.take(places[..., None] + 1, mode="wrap").repeat(_VOTERS - others, axis=-1)
        return replace(batch, votes=np.concatenate([own, self.followers(places, others)], axis=-1))

    def followers(self, places: Ids, count: int) -> Ids:
        """For each place, the ids that follow `count` places whose last characters are like its."""
        keys, starts, followers = self._index
        contexts = self._ids.take(places[..., None] + np.arange(1 - self._depth, 1), mode="wrap")
        run = keys.searchsorted(self._keys_of(contexts)).clip(max=len(keys) - 1)
        middle = starts[run] + places % (starts[run + 1] - starts[run])
        return followers.take(middle[..., None] + np.arange(count) - count // 2, mode="clip")

    @cached_property
    def _index(self) -> tuple[Ids, Ids, Ids]:
        """With the places sorted by key: the distinct keys, where each starts, and the next ids."""
        ids = self._ids
        if len(ids) > _MOST_PLACES:
            pieces = np.array_split(ids, _PIECES)
            ids = np.concatenate([piece[: _MOST_PLACES // _PIECES] for piece in pieces])
        windows = sliding_window_view(ids, self._depth + 1)
        keys = self._keys_of(windows[:, :-1])
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
        return keys[order[starts[:-1]]], starts, windows[:, -1][order]

    def _keys_of(self, contexts: Ids) -> NDArray[np.int64]:
        """A number whose leading digit is the latest id, so that sorting brings like to like."""
        keys = np.zeros(contexts.shape[:-1], np.int64)
        for back in range(1, self._depth + 1):
            keys *= self._base
            keys += contexts[..., -back]
        return keys
