"""Choose what validates. It must be like what trains, and be no part of it."""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charrnn.errors import InputError
from charrnn.text.encoder import Sequences
from charrnn.text.labels import Marks
from charrnn.text.split import duplicates, spans
from charrnn.text.split.spans import Places, Spans
from charrnn.text.vocabulary import LARGE_ALPHABET, Ids, Vocabulary

VAL_FRACTION = 0.1
VAL_CAP = 200_000  # characters: enough to tell losses 0.003 apart, and quick to score

_SHORTEST_END = 10_000  # a shorter end of a file would be too much signature and footer
_PARTS = 16
_GOLDEN = (5**0.5 - 1) / 2
_NOT_A_LETTER = re.compile(r"[\W_]+")

# A hash that an item shares with its other spellings, and a number in [0, 1) from its CRC-32.
ITEM_KEY = np.dtype([("spelling", "i8"), ("place", "f8")])


@dataclass(frozen=True)
class Split:
    train: Sequences
    val: Sequences
    fraction: float | None  # None with a validation file
    copied_chars: int = 0  # left out, as they stand elsewhere in the text


def item_keys(items: Sequence[str]) -> NDArray[np.void]:
    keys = np.empty(len(items), ITEM_KEY)
    bare = (_NOT_A_LETTER.sub("", item.casefold()) or "".join(item.split()) for item in items)
    keys["spelling"] = list(map(hash, bare))
    crc = np.array([zlib.crc32(item.encode()) for item in items], np.int64)
    keys["place"] = (crc % 10 + crc / 2**32) / 10  # under 0.1: a multiple of ten
    return keys


def held_out_items(keys: NDArray[np.void], fraction: float, name: str) -> NDArray[np.bool]:
    """Items that differ only in case, spacing or punctuation go where the first of them does."""
    if not fraction:
        return np.zeros(len(keys), bool)
    places, parts = keys["place"], keys["spelling"].astype(np.uint8) % _PARTS
    for part in range(_PARTS):  # sorting them all at once would take five times their memory
        (members,) = np.nonzero(parts == part)
        spellings = keys["spelling"][members]
        _, first, group = np.unique(spellings, return_index=True, return_inverse=True)
        places[members] = places[members[first]][group]
    if places.min() == places.max():
        raise InputError(
            f"{name} has only one distinct item, and the minimum is 2, so that one can "
            "validate. Add more, or give another --split, or --val-fraction 0."
        )
    return ((places < fraction) | (places == places.min())) & (places < places.max())


def split_text(files: Sequences, vocabulary: Vocabulary, fraction: float | None) -> Split:
    """Keep one copy of what is repeated, hold some out, and cut what still echoes that."""
    ids, ends = files.ids, np.append(files.starts[1:], len(files.ids))
    if fraction == 0:
        return Split(Sequences.of_text(ids, files.labels), Sequences.of_text(ids[:0]), 0.0)

    shingles = duplicates.Shingles.of(ids, vocabulary)
    repeats = _to_whole_lines(duplicates.repeats(shingles, ends), ids, vocabulary, shingles.spacing)
    ids, shingles = spans.cut_out(ids, repeats), shingles.after_cutting(repeats)
    # A file that mostly repeats what came before is a later draft of it, and not a new document.
    kept_ends = spans.after_cutting(ends, repeats)
    is_new = np.diff(kept_ends, prepend=0) > np.diff(ends, prepend=0) / 2
    document_ends = np.append(np.append(0, kept_ends[:-1])[is_new][1:], len(ids))

    fraction = or_default(fraction, len(ids), vocabulary)
    held_out = _held_out(ids, vocabulary, document_ends, max(fraction, 2 / len(ids)))
    val = np.concatenate([ids[start:end] for start, end in held_out])
    echoes = duplicates.copies_of(shingles, held_out)
    echoes = _to_whole_lines(echoes, ids, vocabulary, shingles.spacing)
    labels = _after_cutting(files.labels, repeats)
    not_val = spans.without(np.array([[0, len(ids)]]), held_out)
    not_train = spans.union(held_out, echoes)
    train = spans.cut_out(ids, not_train)
    copied = len(files.ids) - len(train) - len(val)
    return Split(
        Sequences.of_text(train, _after_cutting(labels, not_train)),
        Sequences.of_text(val, _after_cutting(labels, not_val)),
        fraction,
        copied,
    )


def _after_cutting(labels: Marks | None, cut: Spans) -> Marks | None:
    return labels and Marks(spans.after_cutting(labels.starts, cut), labels.ids)


def or_default(fraction: float | None, chars: int, vocabulary: Vocabulary) -> float:
    cap = VAL_CAP * min(LARGE_ALPHABET / len(vocabulary), 1)
    return min(VAL_FRACTION, cap / chars) if fraction is None else fraction


def _held_out(ids: Ids, vocabulary: Vocabulary, document_ends: Places, fraction: float) -> Spans:
    """The ends of long documents, or else passages from all over."""
    tails = np.diff(np.ceil(np.round(document_ends * fraction, 6)).astype(np.int64), prepend=0)
    if len(tails) == 1 or tails.min() >= _SHORTEST_END:
        return spans.union(np.stack([document_ends - tails, document_ends], axis=1))

    count = max(1, round(math.sqrt(tails.sum() / 500)))
    length, stride = tails.sum() / count, len(ids) / count
    # Staggered, or in files of one size the passages would all fall on the same part of a file.
    setbacks = np.arange(count)[::-1] * _GOLDEN % 1 * (stride - length)
    ends = stride * np.arange(1, count + 1) - setbacks
    passages = np.stack([ends - length, ends], axis=1).round().astype(np.int64)
    reach = int(min(length, stride - length) / 8)
    return _snapped(passages, ids, vocabulary, reach, reach)


def _to_whole_lines(copied: Spans, ids: Ids, vocabulary: Vocabulary, spacing: int) -> Spans:
    """A sample of the shingles misses the edges of a copy, and any miss the spaces at its end."""
    return _snapped(copied, ids, vocabulary, 8 * (spacing - 1), 8 * spacing)


def _snapped(passages: Spans, ids: Ids, vocabulary: Vocabulary, back: int, on: int) -> Spans:
    """Widened to begin and end with a line, where one is within so many characters."""
    newline, widened = vocabulary.ids.get("\n", -1), passages.copy()
    for index, (start, end) in enumerate(passages.tolist()):
        (before,) = np.nonzero(ids[max(start - back - 1, 0) : start][::-1] == newline)
        (after,) = np.nonzero(ids[end - 1 : end + on] == newline)
        if len(before):
            widened[index, 0] -= before[0]
        if len(after):
            widened[index, 1] += after[0]
        elif end + on >= len(ids):
            widened[index, 1] = len(ids)
    return spans.union(widened)
