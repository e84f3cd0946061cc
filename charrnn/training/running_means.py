"""Sums over the steps since the last report. They stay on the device, so no step waits for them."""

from typing import NamedTuple

import torch
from torch import Tensor


class Means(NamedTuple):
    steps: int = 0  # that were not skipped. With none, the rest are None
    loss: float | None = None
    grad_norm: float | None = None
    clipped: float | None = None


class RunningMeans:
    def __init__(self, device: torch.device) -> None:
        self.sums = torch.zeros(5, device=device)  # as `take` names them

    def add(self, loss: Tensor, chars: int, norm: Tensor, max_norm: float, finite: Tensor) -> None:
        one = torch.ones_like(loss)
        step = torch.stack([loss, chars * one, norm, one, (norm > max_norm) * one])
        self.sums += step.where(finite, 0)

    def take(self) -> Means:
        loss, chars, norm, steps, clipped = self.sums.tolist()
        self.sums.zero_()
        return (
            Means(round(steps), loss / chars, norm / steps, clipped / steps) if steps else Means()
        )
