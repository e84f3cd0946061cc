"""Text held as 16-bit ids, before the vocabulary is known."""

import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.vocabulary import END, Ids, Vocabulary, code_points

BLOCK = 2**20  # work on long arrays goes in blocks, so that temporaries stay small


@dataclass(frozen=True)
class Sequences:
    """Stretches of `ids`. From `ids[start]` on, each predicts its next `length` ids."""

    ids: Ids
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def chars(self) -> int:
        return int(self.lengths.sum())

    def select(self, which: NDArray[np.bool | np.integer] | slice) -> "Sequences":
        return Sequences(self.ids, self.starts[which], self.lengths[which])

    def excerpts(self, count: int, length: int, items: bool) -> "Sequences":
        """From all over. Items give their beginnings, and being short, four times as many."""
        if items:
            chosen = self.select(np.linspace(0, len(self) - 1, 4 * count, dtype=int))
            return Sequences(self.ids, chosen.starts, chosen.lengths.clip(max=length // 4))
        length = min(length, self.chars)
        starts = np.linspace(0, self.chars - length, count, dtype=np.int64)
        return Sequences(self.ids, starts, np.full(count, length))

    def targets(self) -> Ids:
        """All the ids that are to be predicted. The stretches lie in order."""
        ends = self.starts + self.lengths
        ids = self.ids[self.starts[0] + 1 : ends[-1] + 1]
        if len(ids) > self.chars:
            gaps = np.append(self.starts[1:] - ends[:-1], 0)
            ids = ids[np.tile([True, False], len(self)).repeat(np.ravel([self.lengths, gaps], "F"))]
        return ids

    def counts(self, vocab_size: int) -> NDArray[np.int64]:
        return _count(self.targets(), vocab_size)

    @staticmethod
    def of_text(ids: Ids) -> "Sequences":
        return Sequences(ids, np.array([0]), np.array([max(len(ids) - 1, 0)]))


class Tape:
    """Gives each character an id when it first appears, so that files are read only once."""

    def __init__(self) -> None:
        self._ids = array("H")
        self._id_by_code_point = np.zeros(sys.maxunicode + 1, np.uint16)
        self._chars = ""  # their ids follow END
        self._spans = array("q")  # each sequence's start and length

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def sequence_count(self) -> int:
        return len(self._spans) // 2

    def add_text(self, chunks: Iterable[str]) -> None:
        start = len(self)
        for chunk in chunks:
            self._ids.frombytes(self._encode(chunk).tobytes())
        self._spans.extend([start, max(len(self) - start - 1, 0)])

    def add_items(self, items: Sequence[str]) -> None:
        """Lay items out as END a b END c END: one END closes an item and opens the next."""
        if not self._ids:
            self._ids.append(END)
        lengths = np.fromiter(map(len, items), np.int64)
        starts = len(self) - 1 + np.cumsum(lengths + 1) - (lengths + 1)
        self._spans.frombytes(np.stack([starts, lengths + 1], axis=1).tobytes())
        ids = np.insert(self._encode("".join(items)), np.cumsum(lengths), END)
        self._ids.frombytes(ids.tobytes())

    def _encode(self, text: str) -> NDArray[np.uint16]:
        points = code_points(text)
        ids = self._id_by_code_point.take(points)
        if ids.all():
            return ids
        new = np.flatnonzero(np.bincount(points[ids == 0]))
        if len(self._chars) + len(new) > limits.MAX_VOCABULARY:
            raise InputError(
                f"The text has more than the limit of {limits.MAX_VOCABULARY:,} distinct "
                "characters. Is it text, in the encoding given?"
            )
        self._id_by_code_point[new] = END + 1 + len(self._chars) + np.arange(len(new))
        self._chars += "".join(map(chr, new))
        return self._id_by_code_point.take(points)

    def counts(self) -> Counter[str]:
        totals = _count(np.frombuffer(self._ids, np.uint16), END + 1 + len(self._chars))
        return Counter(dict(zip(self._chars, totals[END + 1 :].tolist(), strict=True)))

    def finish(self, vocabulary: Vocabulary) -> Sequences:
        """Rewrite the ids, in place, as those of `vocabulary`."""
        renumber = np.concatenate([np.arange(END + 1, dtype="u2"), vocabulary.encode(self._chars)])
        ids = np.frombuffer(self._ids, np.uint16)
        for start in range(0, len(ids), BLOCK):
            ids[start : start + BLOCK] = renumber.take(ids[start : start + BLOCK])
        spans = np.frombuffer(self._spans, np.int64)
        return Sequences(ids, spans[0::2], spans[1::2])


def _count(ids: Ids, size: int) -> NDArray[np.int64]:
    totals = np.zeros(size, np.int64)
    for start in range(0, len(ids), BLOCK):
        totals += np.bincount(ids[start : start + BLOCK], minlength=size)
    return totals


def in_groups(items: Iterable[str], size: int = 20_000) -> Iterator[list[str]]:
    iterator = iter(items)
    while group := list(islice(iterator, size)):
        yield group
