"""Find the passages that a text holds more than once, as drafts and compilations do.

The text is reduced to hashes of short stretches, its shingles (Broder 1997), with no regard to case
or spacing. A passage is a copy if its shingles match an earlier passage's, in the same order. That
bridges small edits, and ignores stock phrases, whose matches lie all over the place.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from charrnn.text.split import spans
from charrnn.text.split.spans import NO_SPANS, Places, Spans
from charrnn.text.vocabulary import Ids, Vocabulary

_SHINGLE, _LONGEST_SHINGLE = 16, 64  # characters, not counting spaces. Powers of two
_LEAST_BITS = 28  # in a shingle, or many would match by chance
_ALL_SHINGLES_UP_TO, _MOST_SHINGLES = 250_000, 2_000_000  # then a sample, picked by their hashes
_BLOCK = 2**16
_LONGEST_EDIT = 200  # characters: a longer change ends a passage

_PHRASE, _SHORT_PASSAGE, _LONG_PASSAGE = 36, 200, 1000
_LEAST_LIKENESS = 0.2  # the share of a passage's shingles that must match its original
# What is short and recurs more often than this, like a footer, will recur in new text as well.
_MOST_COPIES = 8
_LIGHT_EDITING = 0.15  # the share of a draft's shingles that are new
_MOST_ADDED = 3  # times a passage's length, by all its heavily edited drafts together
_NEW_TEXT = 30  # characters in a row
_STRAY_SHARE = 0.01  # any text repeats a phrase here and there


@dataclass(frozen=True)
class Shingles:
    starts: Places
    lengths: NDArray[np.int32]
    kinds: NDArray[np.int32]  # equal shingles have the same number
    spacing: int  # about one in this many is kept

    @staticmethod
    def of(ids: Ids, vocabulary: Vocabulary) -> Shingles:
        folded = [char.strip().casefold()[:1] for char in vocabulary.symbols]
        codes = np.array([ord(char) + 1 if char else 0 for char in folded], np.uint64)
        spacing = math.ceil(
            max(math.sqrt(len(ids) / _ALL_SHINGLES_UP_TO), len(ids) / _MOST_SHINGLES)
        )
        length = _shingle_length(ids[:: len(ids) // _BLOCK + 1])
        firsts = range(0, len(ids), _BLOCK)
        blocks = [_hash_block(ids, first, codes, length, spacing) for first in firsts]
        starts, lengths, hashes = map(np.concatenate, zip(*blocks, strict=True))
        del blocks
        return Shingles(starts, lengths, _numbered(hashes), spacing)

    def after_cutting(self, cuts: Spans) -> Shingles:
        kept = ~spans.inside(self.starts, cuts)
        starts = spans.after_cutting(self.starts[kept], cuts)
        return replace(self, starts=starts, lengths=self.lengths[kept], kinds=self.kinds[kept])

    @cached_property
    def counts(self) -> NDArray[np.int32]:
        """How often each occurs in all."""
        return np.bincount(self.kinds).astype(np.int32)[self.kinds]


@dataclass(frozen=True)
class _Passages:
    spans: Spans
    lengths: Places  # without any part that overlaps its original
    copies: NDArray[np.float64]  # how often it occurs in all
    novelty: NDArray[np.float64]  # the share of its shingles that match nothing


def repeats(shingles: Shingles, file_ends: Places) -> Spans:
    """The long passages, and the whole files, that stand earlier in the text already."""
    order = np.sort(shingles.kinds.astype(np.int64) << 32 | np.arange(len(shingles.kinds)))
    same = np.diff(order >> 32) == 0
    previous = np.full(len(order), -1, np.int32)
    previous[order[1:][same] & 2**32 - 1] = order[:-1][same] & 2**32 - 1
    del order
    found = _passages(shingles, previous)

    distinct_chars = np.count_nonzero(previous < 0) * shingles.spacing
    is_long = found.lengths >= np.clip(distinct_chars / 2, _SHORT_PASSAGE, _LONG_PASSAGE)
    file_sizes = np.diff(file_ends, prepend=0)[file_ends.searchsorted(found.spans[:, 0], "right")]
    is_file = found.lengths > np.where(found.copies > _MOST_COPIES, 0.9, 0.7) * file_sizes
    # Drafts add little to one another. A form that is filled in many times does add up.
    adds_little = (found.novelty < _LIGHT_EDITING) | (found.novelty * found.copies < _MOST_ADDED)
    copied = spans.union(found.spans[(is_long | is_file) & adds_little])
    return spans.without(copied, _new_text(shingles, previous, copied))


def _new_text(shingles: Shingles, previous: NDArray[np.int32], copied: Spans) -> Spans:
    """Within copies, what is more than an edit: a reply amid quotations, a body between footers."""
    (matches,) = np.nonzero((previous >= 0) & spans.inside(shingles.starts, copied))
    starts = shingles.starts[matches]
    # A phrase that a new sentence shares with some other place must not cut it in two.
    distances = starts - shingles.starts[previous[matches]]
    heads = np.flatnonzero(np.diff(matches, prepend=-2) > 1)
    tails = np.append(heads, len(matches))[1:] - 1
    runs = np.stack([starts[heads], starts[tails] + shingles.lengths[matches[tails]]], axis=1)
    in_step = np.abs(np.diff(distances[heads], prepend=distances[:1])) < _NEW_TEXT
    runs = runs[(np.diff(runs)[:, 0] >= _NEW_TEXT) | in_step]
    gaps = np.stack([runs[:-1, 1], runs[1:, 0]], axis=1)
    return spans.union(gaps[np.diff(gaps)[:, 0] >= _NEW_TEXT + 4 * (shingles.spacing - 1)])


def copies_of(shingles: Shingles, passages: Spans) -> Spans:
    """Where the rest of the text repeats a part of these passages."""
    within = spans.inside(shingles.starts, passages)
    place_of_kind = np.full(shingles.kinds.max(initial=0) + 1, -1, np.int32)
    place_of_kind[shingles.kinds[within]] = np.flatnonzero(within)
    originals = np.where(within, -1, place_of_kind[shingles.kinds])
    # Two stock phrases that meet in the same order twice are no copy either.
    stock = shingles.starts[shingles.counts > _most_copies(shingles)]
    (matches,) = np.nonzero(originals >= 0)
    start, length = shingles.starts[matches], shingles.lengths[matches]
    originals[matches[stock.searchsorted(start - length) < stock.searchsorted(start + length)]] = -1

    found = _passages(shingles, originals)
    is_copy = (found.copies <= _MOST_COPIES) | (found.lengths >= _SHORT_PASSAGE / 2)
    if spans.size(spans.union(found.spans[is_copy])) < _STRAY_SHARE * spans.size(passages):
        is_copy &= found.lengths >= _SHORT_PASSAGE
    return spans.union(found.spans[is_copy])


def _most_copies(shingles: Shingles) -> float:
    """Where most of a long text recurs many times, as in many anthologies, that is not stock."""
    counts = np.bincount(shingles.kinds)
    counts = counts[counts > 0]
    is_long = len(counts) * shingles.spacing > 5 * _LONG_PASSAGE
    return max(_MOST_COPIES, 2 * float(np.quantile(counts, 0.75))) if is_long else _MOST_COPIES


def _passages(shingles: Shingles, originals: NDArray[np.int32]) -> _Passages:
    """Chain up matches that follow one another at about one distance from their originals."""
    (matches,) = np.nonzero(originals >= 0)
    if not len(matches):
        return _Passages(NO_SPANS, NO_SPANS[:, 0], *np.empty((2, 0)))
    here = shingles.starts[matches]
    distances = here - shingles.starts[originals[matches]]
    log_counts = np.log(shingles.counts[matches], dtype=np.float32)
    found = []
    for shift in 0, _LONGEST_EDIT // 2:  # a distance at the edge of one band is amid another
        bands = (distances + shift) // _LONGEST_EDIT
        order = np.argsort(bands, kind="stable")
        far = np.diff(here[order]) > _LONGEST_EDIT + 8 * shingles.spacing
        heads = np.flatnonzero(np.append(True, far | (np.diff(bands[order]) != 0)))
        links = np.diff(heads, append=len(order))
        first, last = order[heads], order[heads + links - 1]

        start, end = here[first], here[last] + shingles.lengths[matches[last]]
        lengths = np.minimum(end - start, np.abs(distances[first]))
        counts = np.exp(np.add.reduceat(log_counts[order], heads) / links)
        copies = np.maximum(counts, (end - start) / lengths)
        shingles_in_it = matches[last] - matches[first] + 1
        novelty = 1 - (last - first + 1) / shingles_in_it
        is_real = (lengths >= _PHRASE) & (links >= _LEAST_LIKENESS * shingles_in_it)
        columns = np.stack([start, end], axis=1), lengths, copies, novelty
        found.append([column[is_real] for column in columns])
    return _Passages(*map(np.concatenate, zip(*found, strict=True)))


def _shingle_length(sample: Ids) -> int:
    shares = np.unique(sample, return_counts=True)[1] / len(sample)
    bits_per_char = -(shares * np.log2(shares)).sum()
    return _SHINGLE if bits_per_char * _SHINGLE >= _LEAST_BITS else _LONGEST_SHINGLE


def _hash_block(
    ids: Ids, first: int, codes: NDArray[np.uint64], length: int, spacing: int
) -> tuple[Places, NDArray[np.int32], NDArray[np.uint64]]:
    """The start, length and hash of each shingle that is kept of those that start in a block."""
    hashes = codes.take(ids[first : first + _BLOCK + 8 * length])
    (places,) = (hashes != 0).nonzero()
    hashes, covered = hashes[places], 1
    multiplier = np.array([0x9E3779B97F4A7C15], np.uint64)
    while covered < length:  # two neighbours make the hash of a stretch twice as long
        hashes = hashes[:-covered] * multiplier + hashes[covered:]
        covered, multiplier = 2 * covered, multiplier * multiplier
    hashes = hashes[: places.searchsorted(_BLOCK)] * multiplier
    (kept,) = (hashes <= np.uint64((2**64 - 1) // spacing)).nonzero()
    lengths = places[kept + length - 1] + 1 - places[kept]
    return first + places[kept], lengths.astype(np.int32), hashes[kept]


def _numbered(hashes: NDArray[np.uint64]) -> NDArray[np.int32]:
    """`np.unique`'s inverse, in half its memory."""
    order = np.argsort(hashes)
    hashes = hashes[order]
    numbers = np.zeros(len(hashes), np.int32)
    numbers[order[1:]] = np.cumsum(hashes[1:] != hashes[:-1], dtype=np.int32)
    return numbers
