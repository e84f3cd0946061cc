"""Cut sequences into batches. In training, the batch follows from the seed and the step alone."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

import numpy as np

from charrnn.text.encoder import Sequences
from charrnn.text.labels import Marks
from charrnn.text.split.spans import Places, Spans
from charrnn.text.vocabulary import Ids

IGNORE = -100  # a target that torch's losses skip: padding, or context that is only read
_STRETCH_WINDOWS, _SHORTEST_STRETCH = 8, 256
_SECTION_CHARS = 2**22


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
    # These are for the pointer.
    places: Array = None  # of the inputs, in the text
    chars_so_far: Array = None  # for each time, the characters since the lanes started
    spans: Array = None  # of the text: all that this batch and its neighbours read
    candidates: Any = None  # a pointer.Candidates of lanes × time × slots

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
    return Batch(
        ids[:, :-1],
        targets,
        offset == 0,
        labels=labels,
        places=places[:, :-1],
        chars_so_far=times[:-1],
    )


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
        in_sections: bool = False,
    ) -> None:
        """`in_sections` has it finish a few million characters before it goes on to others."""
        self._labels = labels
        self._ids, self._seed, self._put = put(ids), seed, put
        self.lanes = min(batch_size, len(ids))
        self._lane_length = len(ids) // self.lanes
        self._width = min(seq_len, self._lane_length)
        self.steps_per_epoch = self._lane_length // self._width
        self.chars_per_step = float(self.lanes * self._width)
        self._stretch = max(_STRETCH_WINDOWS, _SHORTEST_STRETCH // self._width)
        self._stretch_starts = np.arange(0, self.steps_per_epoch, self._stretch)
        sections = math.ceil(len(ids) / _SECTION_CHARS) if in_sections else 1
        self._sections = min(sections, len(self._stretch_starts))
        self._whole = np.array([[0, len(ids)]])

    def starting_at(self, step: int) -> Iterator[Batch]:
        first_epoch, first = divmod(step, self.steps_per_epoch)
        for epoch in count(first_epoch):
            # The text is a ring, turned anew each epoch, so that windows break in new places.
            rng, size = np.random.default_rng([self._seed, epoch]), len(self._ids)
            starts = rng.integers(size) + self._lane_length * np.arange(self.lanes)
            on_host = starts[:, None] + np.arange(self._width + 1)
            on_device = self._put(on_host)
            for number, (index, spans) in islice(
                enumerate(self._windows(starts, rng)), first, None
            ):
                offset, in_stretch = index * self._width, index % self._stretch
                ids, places = (
                    self._ids[(on_device + offset) % size],
                    (on_host[:, :-1] + offset) % size,
                )
                yield Batch(
                    ids[:, :-1],
                    ids[:, 1:],
                    fresh=in_stretch == 0,
                    padded=False,
                    opens_epoch=not number,
                    labels=self._labels and self._labels.at(places),
                    places=places,
                    chars_so_far=in_stretch * self._width + np.arange(self._width),
                    spans=spans,
                )
            first = 0

    def _windows(self, starts: Places, rng: np.random.Generator) -> Iterator[tuple[int, Spans]]:
        """Each window's number in its lane, and the spans of its section."""
        sections = np.array_split(self._stretch_starts, self._sections)
        for section in (sections[index] for index in rng.permutation(self._sections)):
            spans = self._whole
            if self._sections > 1:
                windows = [section[0], section[-1] + self._stretch]
                ring = (starts % len(self._ids))[:, None] + self._width * np.array(windows)
                spans = np.concatenate([ring - turns * len(self._ids) for turns in range(3)])
                spans = spans.clip(0, len(self._ids))
            for start in rng.permutation(section).tolist():
                for index in range(start, min(start + self._stretch, self.steps_per_epoch)):
                    yield index, spans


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
            for number, (lanes, offset, spans) in islice(enumerate(self._plan(epoch)), first, None):
                yield replace(
                    window(lanes, offset, self._width), opens_epoch=not number, spans=spans
                )
            first = 0

    def _plan(self, epoch: int) -> Iterator[tuple[Sequences, int, Spans]]:
        rng = np.random.default_rng([self._seed, epoch])
        shuffled = rng.permutation(len(self._items))
        order = shuffled[np.argsort(-self._items.lengths[shuffled], kind="stable")]
        for start in rng.permutation(np.arange(0, len(order), self._size)):
            lanes = self._items.select(order[start : start + self._size])
            section = max(_SECTION_CHARS // len(lanes) // self._width, 1) * self._width
            for offset in range(0, lanes.lengths[0], self._width):
                if offset % section == 0:  # of very long items, this section and the last
                    spans = lanes.starts[:, None] + np.array([offset - section, offset + section])
                    spans = spans.clip(lanes.spans[:, :1], lanes.spans[:, 1:])
                yield lanes, offset, spans


Batches = TextBatches | ItemBatches
