"""Dropout: each step hides some units, so that none can be relied on to memorise."""

import numpy as np
import torch
from torch import Tensor

from charrnn.model.weights import Architecture


class Dropout:
    def __init__(self, share: float, size: Architecture, seed: int, device: torch.device) -> None:
        self._share, self._size, self._seed = share, size, seed
        self._generator, self._device = torch.Generator(device), device

    def masks(self, step: int, lanes: int) -> Tensor | None:
        """Layers × lanes × units: 0 for a hidden unit, and enough more than 1 to keep the mean.

        A lane keeps its mask through the window, which is as good as one for each character and
        far cheaper. Masks follow from the seed and the step, so a resumed run has the same.
        """
        if not self._share:
            return None
        entropy = np.random.SeedSequence([self._seed, step])
        self._generator.manual_seed(int(entropy.generate_state(1)[0]))
        shape = self._size.layers, lanes, self._size.hidden_size
        kept = torch.rand(shape, generator=self._generator, device=self._device) >= self._share
        return kept / (1 - self._share)
