"""In fp16 small gradients round to zero, so the loss is scaled up as far as it can go."""

import torch
from torch import Tensor

from charrnn.training.hardware.backend import Backend


class LossScaler:
    """It does nothing in other precisions. `factor` changes in place, as CUDA graphs need."""

    def __init__(self, backend: Backend) -> None:
        self._is_used = backend.precision == "fp16"
        self.factor = torch.tensor(1024.0, device=backend.device)

    def scale(self, loss: Tensor) -> Tensor:
        return loss * self.factor if self._is_used else loss

    def unscale(self, gradient: Tensor) -> None:
        if self._is_used:
            gradient /= self.factor

    def update(self, finite: Tensor) -> None:
        if self._is_used:
            self.factor.mul_(torch.where(finite, 1.001, 0.5)).clamp_(1, 2**16)
