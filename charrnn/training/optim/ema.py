"""An exponential moving average of the weights. It is the model that is validated and saved.

It cancels the noise of a high rate, so a model from mid-run is nearly as good as one whose rate
has decayed. That is why a budget far too long for a text does it no harm.
"""

import math

import torch

from charrnn.model.torch_network import Network


class EMA:
    def __init__(self, trained: Network, average: Network, steps_per_epoch: int) -> None:
        self.network, self._steps_per_epoch = average, steps_per_epoch
        self._latest: list[torch.Tensor] = list(trained.parameters())
        self._averages: list[torch.Tensor] = list(average.parameters())

    @torch.no_grad()
    def update(self, step: int) -> None:
        """Span the last 3% of the steps, and up to 15% once the data has been read many times."""
        repeats = math.log2(max(step / self._steps_per_epoch, 1))
        span = max(1, min(0.03 * (1 + repeats), 0.15) * step)
        torch._foreach_lerp_(self._averages, self._latest, 1 / span)
