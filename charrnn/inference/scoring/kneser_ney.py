"""The baseline: a model that only counts n-grams, with modified Kneser-Ney smoothing.

It is hard to beat on little text (Chen and Goodman 1998), so it tells whether a loss is good.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from charrnn.text.corpus import Corpus
from charrnn.text.vocabulary import END, Ids

MOST_CHARS = 12_000_000  # of a longer text, passages from all over are counted
_LONGEST_NGRAM, _PASSAGE = 12, 10_000

Numbers = NDArray[np.int32]
Probabilities = NDArray[np.float64]


class _Level(NamedTuple):
    """The n-grams of one length."""

    grams: Numbers  # at each place, a number for the n-gram that ends there
    firsts: Numbers  # where each first ends
    contexts: Numbers  # at each place, a number for all of it but its last character


def counting_loss(corpus: Corpus) -> float:
    """Nats per character on the validation part, at the length of n-gram that does best there."""
    train, val = _thinned(corpus.train.targets()), _thinned(corpus.val.targets())
    ids, cut = np.concatenate([train, val]), len(train)
    opens_item = np.roll(ids == END, 1) & corpus.vocabulary.items

    level = _numbered(np.zeros(len(ids), np.int32), ids)
    shorter, best = np.full(len(val), 1 / len(level.firsts)), math.inf
    for length in range(1, _LONGEST_NGRAM + 1):
        counts = np.bincount(level.grams[:cut], minlength=len(level.firsts))
        loss = -np.log(_interpolated(counts, level, cut, shorter)).mean()
        if loss > best and length > 3:
            break
        best = min(best, loss)
        contexts = np.roll(level.grams, 1)
        contexts[opens_item] = len(level.firsts)  # an item does not see the one before
        longer = _numbered(contexts, ids)
        # Below the longest, an n-gram counts the different characters that were seen before it.
        counts = np.bincount(level.grams[longer.firsts[longer.firsts < cut]], minlength=len(counts))
        shorter, level = _interpolated(counts, level, cut, shorter), longer
    return float(best)


def _interpolated(
    counts: NDArray[np.intp], level: _Level, cut: int, shorter: Probabilities
) -> Probabilities:
    """Take a discount off every count, and share it out as the shorter n-grams suggest."""
    # How many n-grams were seen once, twice and so on says what to take off each count.
    _, n1, n2, n3, n4 = np.bincount(counts.clip(max=5), minlength=6)[:5].clip(min=1)
    y = n1 / (n1 + 2 * n2)
    d1, d2, d3 = 1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3
    discounts = np.array([0, *np.clip([d1, d2, d3], 0.1, [1, 2, 3])])[counts.clip(max=3)]

    gram, context, context_of = (
        level.grams[cut:],
        level.contexts[cut:],
        level.contexts[level.firsts],
    )
    total = np.bincount(context_of, counts)[context]
    spare = np.bincount(context_of, discounts)[context]
    mixed = (counts[gram] - discounts[gram] + spare * shorter) / total.clip(min=1)
    return np.where(total > 0, mixed, shorter)


def _numbered(contexts: Numbers, ids: Ids) -> _Level:
    """As `np.unique` would, but with each place packed into its key, for a far quicker sort."""
    bits = len(ids).bit_length()
    keys = contexts.astype(np.uint64) * np.uint64(int(ids.max()) + 1) + ids.astype(np.uint64)
    keys = keys << bits | np.arange(len(ids), dtype=np.uint64)
    keys.sort()
    places = (keys & 2**bits - 1).astype(np.int32)
    keys >>= bits
    is_first = np.append(True, keys[1:] != keys[:-1])
    grams = np.empty(len(ids), np.int32)
    grams[places] = is_first.cumsum(dtype=np.int32) - 1
    return _Level(grams, places[is_first], contexts)


def _thinned(ids: Ids) -> Ids:
    if len(ids) <= MOST_CHARS:
        return ids
    starts = np.linspace(0, len(ids) - _PASSAGE, MOST_CHARS // _PASSAGE, dtype=int)
    return np.concatenate([ids[start : start + _PASSAGE] for start in starts])
