"""Text held as ids, of a byte each where they fit, before the vocabulary is known."""

import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.labels import Marks
from charrnn.text.vocabulary import END, Ids, Vocabulary, code_points

BLOCK = 2**18  # work on long arrays goes in blocks, so that temporaries stay small
_GROUP, _GROUP_CHARS = 20_000, 400_000  # and so does work on items


@dataclass(frozen=True)
class Sequences:
    """Stretches of `ids`. From `ids[start]` on, each predicts its next `length` ids."""

    ids: Ids
    starts: NDArray[np.integer]
    lengths: NDArray[np.integer]
    labels: Marks | None = None

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def chars(self) -> int:
        return int(self.lengths.sum())

    @property
    def spans(self) -> NDArray[np.int64]:
        """The start and the end of what each reads."""
        return np.stack([self.starts, self.starts + self.lengths], axis=1, dtype=np.int64)

    def select(self, which: NDArray[np.bool | np.integer] | slice) -> Sequences:
        return replace(self, starts=self.starts[which], lengths=self.lengths[which])

    def holding(self, places: NDArray[np.integer]) -> NDArray[np.integer]:
        """For each place in `ids`, the number of the stretch that it lies in, or -1."""
        if not len(self):
            return np.full(len(places), -1)
        numbers = self.starts.searchsorted(places.astype(self.starts.dtype), "right") - 1
        return np.where(places <= self.starts[numbers] + self.lengths[numbers], numbers, -1)

    def excerpts(self, count: int, length: int, items: bool) -> Sequences:
        """From all over. Items give their beginnings, and being short, four times as many."""
        if items:
            chosen = self.select(np.linspace(0, len(self) - 1, 4 * count, dtype=int))
            return replace(chosen, lengths=chosen.lengths.clip(max=length // 4))
        length = min(length, self.chars)
        starts = np.linspace(0, self.chars - length, count, dtype=np.int64)
        return replace(self, starts=starts, lengths=np.full(count, length))

    def lines(self, newline: int | None) -> Sequences:
        """Each line, without its end."""
        edges = []
        for start, end in zip(self.starts, self.starts + self.lengths + 1, strict=True):
            breaks = start + np.flatnonzero(self.ids[start:end] == newline)
            edges.append([np.append(start, breaks + 1), np.append(breaks, end)])
        starts, ends = np.concatenate(edges, axis=1)
        return replace(self, starts=starts, lengths=ends - starts - 1).select(ends > starts)

    def targets(self) -> Ids:
        """All the ids that are to be predicted. The stretches lie in order."""
        ends = self.starts + self.lengths
        ids = self.ids[self.starts[0] + 1 : ends[-1] + 1]
        if len(ids) > self.chars:
            gaps = np.pad(self.starts[1:] - ends[:-1], (0, 1))
            ids = ids[np.tile([True, False], len(self)).repeat(np.ravel([self.lengths, gaps], "F"))]
        return ids

    def counts(self, vocab_size: int) -> NDArray[np.int64]:
        parts = (self.select(slice(first, first + _GROUP)) for first in range(0, len(self), _GROUP))
        return sum(
            (_count(part.targets(), vocab_size) for part in parts), np.zeros(vocab_size, int)
        )

    @staticmethod
    def of_text(ids: Ids, labels: Marks | None = None) -> Sequences:
        return Sequences(ids, np.array([0]), np.array([max(len(ids) - 1, 0)]), labels)


class Tape:
    """Gives each character an id when it first appears, so that files are read only once."""

    def __init__(self, items: bool) -> None:
        self._items = items
        self._ids = array("B", [END] if items else [])
        self._id_by_code_point = np.zeros(sys.maxunicode + 1, np.uint16)
        self._chars = ""  # their ids follow END
        self._sizes = array("i" if items else "q")  # of each sequence
        self._label_starts, self._label_ids = array("q"), array("i")

    def __len__(self) -> int:
        return len(self._ids) - self._items

    @property
    def sequence_count(self) -> int:
        return len(self._sizes)

    def add_text(self, chunks: Iterable[tuple[str, int | None]]) -> None:
        """One sequence. Each chunk comes with its label's id, if the text has labels."""
        start = len(self)
        for chunk, label in chunks:
            if label is not None:
                self._label_starts.append(len(self))
                self._label_ids.append(label)
            self._append(self._encode(chunk))
        self._sizes.append(len(self) - start)

    def add_items(self, items: Sequence[str], labels: Sequence[int] | None = None) -> None:
        """Lay items out as END a b END c END: one END closes an item and opens the next."""
        lengths = np.fromiter(map(len, items), np.int64)
        if labels is not None:
            starts = len(self) + np.cumsum(lengths + 1) - (lengths + 1)
            self._label_starts.frombytes(starts.tobytes())
            self._label_ids.extend(labels)
        self._sizes.frombytes((lengths + 1).astype("i").tobytes())
        self._append(np.insert(self._encode("".join(items)), np.cumsum(lengths), END))

    def _append(self, ids: NDArray[np.uint16]) -> None:
        self._make_room(END + 1 + len(self._chars))
        self._ids.frombytes(ids.astype(self._ids.typecode).tobytes())

    def _make_room(self, symbols: int) -> None:
        if symbols > 256 and self._ids.typecode == "B":
            narrow, self._ids = np.asarray(self._ids), array("H")
            for start in range(0, len(narrow), BLOCK):
                self._ids.frombytes(narrow[start : start + BLOCK].astype("H").tobytes())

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
        totals = _count(np.asarray(self._ids), END + 1 + len(self._chars))
        return Counter(dict(zip(self._chars, totals[END + 1 :].tolist(), strict=True)))

    def finish(self, vocabulary: Vocabulary) -> Sequences:
        """Rewrite the ids, in place, as those of `vocabulary`."""
        renumber = np.concatenate([np.arange(END + 1, dtype="u2"), vocabulary.encode(self._chars)])
        self._make_room(len(vocabulary))
        ids = np.asarray(self._ids)
        for start in range(0, len(ids), BLOCK):
            ids[start : start + BLOCK] = renumber.take(ids[start : start + BLOCK])
        sizes = np.asarray(self._sizes)
        starts = np.cumsum(sizes, dtype=sizes.dtype if len(ids) < 2**30 else np.int64)
        starts -= sizes
        marks = Marks(np.asarray(self._label_starts), np.asarray(self._label_ids))
        lengths = sizes if self._items else np.maximum(sizes - 1, 0)
        return Sequences(ids, starts, lengths, marks if self._label_ids else None)


def _count(ids: Ids, size: int) -> NDArray[np.int64]:
    totals = np.zeros(size, np.int64)
    for start in range(0, len(ids), BLOCK):
        totals += np.bincount(ids[start : start + BLOCK], minlength=size)
    return totals


def in_groups(items: Iterable[tuple[str, str]]) -> Iterator[list[tuple[str, str]]]:
    """Texts, each with its label, by the thousand; or fewer, if they are long."""
    group, length = [], 0
    for item in items:
        group.append(item)
        if (length := length + len(item[0]) + _GROUP_CHARS // _GROUP) > _GROUP_CHARS:
            yield group
            group, length = [], 0
    if group:
        yield group
