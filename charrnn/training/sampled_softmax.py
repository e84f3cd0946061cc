"""A cheaper head for large alphabets, such as Chinese (Jean et al. 2015).

A step scores only the common characters, those that it must predict or may point at, and a random
few of the rest. One that had a chance of 1 in 16 to be drawn counts 16 times, so the softmax's
total is right on average. Validation and sampling always use the whole alphabet.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import linear

from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import LARGE_ALPHABET

_SURE_SHARE = 1 / 2000  # a character that makes up this much of the text is always scored
_LEAST_PROB = 1 / 16


def symbols_scored(vocab_size: int, on_cpu: bool) -> int:
    """Roughly how many a training step scores. A GPU takes them all: its shapes must not vary."""
    return min(vocab_size, LARGE_ALPHABET) if on_cpu else vocab_size


class Subset(NamedTuple):
    ids: Tensor
    corrections: Tensor  # added to their logits
    columns: Tensor  # each id's place among them


class SymbolSampler:
    def __init__(self, counts: NDArray[np.int64], seed: int, on_cpu: bool) -> None:
        self._is_used = symbols_scored(len(counts), on_cpu) < len(counts)
        self._probs = (counts / counts.sum() / _SURE_SHARE).clip(_LEAST_PROB, 1)
        self._seed = seed

    def narrow(self, batch: Batch, step: int) -> tuple[Batch, Subset | None]:
        """This step's symbols, and the batch with its targets as places among them."""
        if not self._is_used:
            return batch, None
        probs, scored = self._probs.copy(), batch.targets != IGNORE
        probs[batch.targets[scored]] = 1
        if batch.candidates:
            probs[batch.candidates.ids] = 1
        drawn = np.random.default_rng([self._seed, step]).random(len(probs)) < probs
        places = drawn.cumsum() - 1
        targets = np.where(scored, places.take(batch.targets, mode="clip"), IGNORE)
        corrections = torch.tensor(-np.log(probs[drawn]), dtype=torch.float32)
        subset = Subset(torch.tensor(np.flatnonzero(drawn)), corrections, torch.tensor(places))
        return replace(batch, targets=targets), subset


def logits(head: nn.Linear, features: Tensor, subset: Subset | None) -> Tensor:
    """The head's logits: for every symbol, or for the subset if there is one."""
    if subset is None:
        return head(features)
    weight = head.weight.index_select(0, subset.ids)
    bias = head.bias.index_select(0, subset.ids) + subset.corrections
    return linear(features, weight, bias)
