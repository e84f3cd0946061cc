"""A cheaper head for large alphabets, such as Chinese (sampled softmax, Jean et al. 2015).

A step scores only the common characters, those that it must predict, and a random few of the rest.
One that had a chance of 1 in 16 to be drawn counts 16 times, so the softmax's total is right on
average. Validation and sampling always use the whole alphabet.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from charrnn.text.batches import IGNORE, Batch

LARGE_ALPHABET = 2000  # under this, little would be saved
_SURE_SHARE = 1 / 2000  # a character that makes up this much of the text is always scored
_LEAST_CHANCE = 1 / 16


class Shortlist(NamedTuple):
    ids: Tensor
    boosts: Tensor  # added to their logits


class Shortlister:
    def __init__(self, counts: NDArray[np.int64], seed: int, device: torch.device) -> None:
        self._pays = len(counts) > LARGE_ALPHABET and device.type == "cpu"
        self._chances = (counts / counts.sum() / _SURE_SHARE).clip(_LEAST_CHANCE, 1)
        self._seed = seed

    def narrow(self, batch: Batch, step: int) -> tuple[Batch, Shortlist | None]:
        """This step's shortlist, and the batch with its targets as places in that list."""
        if not self._pays:
            return batch, None
        chances, scored = self._chances.copy(), batch.targets != IGNORE
        chances[batch.targets[scored]] = 1
        if batch.votes is not None:
            chances[batch.votes] = 1
        drawn = np.random.default_rng([self._seed, step]).random(len(chances)) < chances
        places = drawn.cumsum() - 1
        targets = np.where(scored, places.take(batch.targets, mode="clip"), IGNORE)
        votes = None if batch.votes is None else places[batch.votes]
        boosts = torch.tensor(-np.log(chances[drawn]), dtype=torch.float32)
        shortlist = Shortlist(torch.tensor(np.flatnonzero(drawn)), boosts)
        return replace(batch, targets=targets, votes=votes), shortlist
