"""Cut sequences into batches. In training, the batch follows from the seed and the step alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

import numpy as np

from charrnn.text.encoder import Sequences
from charrnn.text.labels import Marks
from charrnn.text.vocabulary import Ids

IGNORE = -100  # a target that torch's losses skip: padding, or context that is only read
_STRETCH_WINDOWS, _SHORTEST_STRETCH = 8, 256


Array = Any  # NumPy's, or torch's where the corpus is kept on a GPU


@dataclass(frozen=True)
class Batch:
    """A window on some lanes. A later window keeps the first of them, and their state."""

    inputs: Array  # lanes × time
    targets: Array  # each input's next id, or IGNORE
    fresh: bool  # the lanes start here, from an empty state
    padded: bool = True  # False promises that no target is IGNORE
    opens_epoch: bool = False
    labels: Array = None  # the id of each input's label, if the text has any

    @property
    def chars(self) -> int:
        if self.padded:
            return int(np.count_nonzero(self.targets != IGNORE))
        return math.prod(self.targets.shape)

    def as_padding(self) -> Batch:
        """The same inputs, with nothing to learn from them."""
        return replace(self, targets=np.full(self.targets.shape, IGNORE), padded=True)


def shard_lanes(lanes: int, count: int) -> list[slice]:
    """Deal lanes out in turn, to threads or processes, leaving out any shard that gets none.

    Lanes that are sorted by length then make shards of like work. And as a batch of items loses
    its last lanes, the others stay in their shards.
    """
    return [slice(first, lanes, count) for first in range(min(count, lanes))]


def window(lanes: Sequences, offset: int, width: int) -> Batch:
    """`width` characters of each lane from `offset` on. The lanes come longest first."""
    # The fused kernels are compiled for each shape, so sizes are rounded up to a few values.
    unfinished = int(np.count_nonzero(lanes.lengths > offset))
    lanes = lanes.select(slice(1 << (unfinished - 1).bit_length()))
    left = int(lanes.lengths[0]) - offset
    times = offset + np.arange(min(width, left if left < 16 else 4 * math.ceil(left / 4)) + 1)
    places = lanes.starts[:, None] + times
    ids = lanes.ids.take(places, mode="clip").astype(np.int64)
    labels = lanes.labels and lanes.labels.at(places[:, :-1])
    targets = np.where(times[:-1] < lanes.lengths[:, None], ids[:, 1:], IGNORE)
    return Batch(ids[:, :-1], targets, fresh=offset == 0, labels=labels)


class TextBatches:
    """Running text, read in contiguous lanes so that the state carries from window to window.

    After a stretch of some windows, the lanes jump elsewhere and start afresh. Read straight
    through, a lane would stay in one chapter or file for long, and the model would learn its whims.
    """

    def __init__(
        self,
        ids: Ids,
        batch_size: int,
        seq_len: int,
        seed: int,
        put: Callable[[Ids], Array] = np.asarray,
        labels: Marks | None = None,
    ) -> None:
        self._labels = labels
        self._ids, self._seed, self._put = put(ids), seed, put
        self.lanes = min(batch_size, len(ids))
        self._lane_length = len(ids) // self.lanes
        self._width = min(seq_len, self._lane_length)
        self.steps_per_epoch = self._lane_length // self._width
        self.chars_per_step = float(self.lanes * self._width)
        self._stretch = max(_STRETCH_WINDOWS, _SHORTEST_STRETCH // self._width)

    def starting_at(self, step: int) -> Iterator[Batch]:
        first_epoch, first = divmod(step, self.steps_per_epoch)
        for epoch in count(first_epoch):
            # The text is a ring, turned anew each epoch, so that windows break in new places.
            rng = np.random.default_rng([self._seed, epoch])
            starts = rng.integers(len(self._ids)) + self._lane_length * np.arange(self.lanes)
            on_host = starts[:, None] + np.arange(self._width + 1)
            places = self._put(on_host)
            for number, index in islice(enumerate(self._windows(rng)), first, None):
                offset, fresh = index * self._width, index % self._stretch == 0
                ids = self._ids[(places + offset) % len(self._ids)]
                labels = self._labels and self._labels.at(
                    (on_host[:, :-1] + offset) % len(self._ids)
                )
                yield Batch(
                    ids[:, :-1],
                    ids[:, 1:],
                    fresh,
                    padded=False,
                    opens_epoch=not number,
                    labels=labels,
                )
            first = 0

    def _windows(self, rng: np.random.Generator) -> Iterator[int]:
        for start in rng.permutation(np.arange(0, self.steps_per_epoch, self._stretch)).tolist():
            yield from range(start, min(start + self._stretch, self.steps_per_epoch))


class ItemBatches:
    """Items of about one length go together, so that little of a batch is padding."""

    def __init__(self, items: Sequences, batch_size: int, seq_len: int, seed: int) -> None:
        self._items, self._size, self._width, self._seed = items, batch_size, seq_len, seed
        self.lanes = min(batch_size, len(items))
        longest_in_batch = np.sort(items.lengths)[::-batch_size]
        self.steps_per_epoch = int(np.ceil(longest_in_batch / seq_len).sum())
        self.chars_per_step = items.chars / self.steps_per_epoch

    def starting_at(self, step: int) -> Iterator[Batch]:
        first_epoch, first = divmod(step, self.steps_per_epoch)
        for epoch in count(first_epoch):
            for number, (lanes, offset) in islice(enumerate(self._plan(epoch)), first, None):
                yield replace(window(lanes, offset, self._width), opens_epoch=not number)
            first = 0

    def _plan(self, epoch: int) -> Iterator[tuple[Sequences, int]]:
        rng = np.random.default_rng([self._seed, epoch])
        shuffled = rng.permutation(len(self._items))
        order = shuffled[np.argsort(-self._items.lengths[shuffled], kind="stable")]
        for start in rng.permutation(np.arange(0, len(order), self._size)):
            lanes = self._items.select(order[start : start + self._size])
            for offset in range(0, lanes.lengths[0], self._width):
                yield lanes, offset


Batches = TextBatches | ItemBatches
