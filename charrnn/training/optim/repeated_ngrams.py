"""Which n-grams recur in the training text. Only those may train the table.

One that occurs once would teach nothing but its own place, and let the model recite it.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from charrnn.model import ngrams
from charrnn.text.corpus import Corpus
from charrnn.text.split import spans
from charrnn.text.vocabulary import END, UNKNOWN
from charrnn.training.hardware.machine import Hardware
from charrnn.training.hardware.threads import Workers

_MOST_COUNTED, _PIECES = 6_000_000, 300  # of a longer text, pieces from all over will do
_BLOCK = 2**15
_BITS_FOR_A_REPEAT = 128  # so at most one lone n-gram in this many passes for a repeated one
# Two or three letters recur by chance even in a password, so they must do so more often.
_LEAST_COUNTS = {2: 12, 3: 4}


class RepeatedNgrams:
    """A set of hashes, as one bit for each value of their low bits."""

    def __init__(
        self, corpus: Corpus, orders: list[int], hardware: Hardware, by_label: bool = False
    ) -> None:
        found = _count(corpus, orders, by_label, hardware.workers)
        bits = np.zeros(1 << (_BITS_FOR_A_REPEAT // 8 * len(found)).bit_length(), np.uint8)
        np.bitwise_or.at(bits, (found >> 3) % len(bits), (1 << (found & 7)).astype(np.uint8))
        self._bits = torch.from_numpy(bits).to(hardware.backend.device)

    def include(self, hashes: Tensor) -> Tensor:
        its_byte = self._bits.index_select(0, (hashes >> 3) & (len(self._bits) - 1))
        return ((its_byte >> (hashes & 7)) & 1).bool()


def _count(
    corpus: Corpus, orders: list[int], by_label: bool, workers: Workers
) -> NDArray[np.int32]:
    train, items, labels = corpus.train, corpus.vocabulary.items, None
    ids = train.targets()
    pieces = np.array([[0, len(ids)]])
    if len(ids) > _MOST_COUNTED:
        lengths = [len(piece) for piece in np.array_split(ids, _PIECES)]
        pieces = (np.cumsum(lengths) - lengths)[:, None] + [0, _MOST_COUNTED // _PIECES]
        ids = np.concatenate([ids[start:end] for start, end in pieces])
    if by_label and train.labels:
        numbers, ends = spans.places(pieces), np.cumsum(train.lengths)
        shifts = train.starts + train.lengths - ends  # from a target's number to its input's place
        its_ids = train.labels.at(numbers + shifts[ends.searchsorted(numbers, "right")])
        labels = np.array([ngrams.label_key(name) for name in corpus.labels])[its_ids]
    keys, reach = ngrams.keys(corpus.vocabulary), orders[-1] - 1
    hashes = np.empty((len(orders) * (1 + by_label), len(ids)), np.int32)
    ids = np.concatenate([np.full(reach, END if items else UNKNOWN, ids.dtype), ids])

    def hash_block(start: int) -> None:
        block = keys.take(ids[start : start + _BLOCK + reach])
        latest_first = [block[reach - back : len(block) - back] for back in range(reach + 1)]
        if items:  # an item is read from an empty history, not after the one before it
            has_begun = np.zeros(len(block) - reach, bool)
            for back in range(1, reach + 1):
                has_begun |= latest_first[back - 1] == keys[END]
                latest_first[back] = np.where(has_begun, keys[UNKNOWN], latest_first[back])
        label = None if labels is None else labels[start : start + _BLOCK]
        hashes[:, start : start + _BLOCK] = ngrams.hashes(latest_first, orders, label)

    def recurring(index: int) -> NDArray[np.int32]:
        ranked, gap = hashes[index], _LEAST_COUNTS.get(orders[index % len(orders)], 2) - 1
        ranked.sort()
        again = ranked[gap:][ranked[gap:] == ranked[:-gap]]
        return again[np.diff(again, prepend=np.int32(-1)) != 0]

    workers.map(hash_block, range(0, hashes.shape[1], _BLOCK))
    return np.concatenate(workers.map(recurring, range(len(hashes))))
