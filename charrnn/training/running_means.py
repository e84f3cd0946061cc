"""Sums over the steps since the last report. They stay on the device, so no step waits for them."""

from typing import NamedTuple

import torch
from torch import Tensor

from charrnn.training.stateful import Stateful


class Means(NamedTuple):
    steps: int
    skipped_in_all: int
    loss: float | None = None  # these are None if every step was skipped
    grad_norm: float | None = None
    clipped: float | None = None


class RunningMeans(Stateful):
    SAVED = "steps", "skipped_in_all", "clipped_in_all"

    def __init__(self, device: torch.device) -> None:
        self.sums = torch.zeros(5, device=device)  # as `take` names them
        self.steps = self.skipped_in_all = self.clipped_in_all = 0

    def add(self, loss: Tensor, chars: int, norm: Tensor, max_norm: float, finite: Tensor) -> None:
        one = torch.ones_like(loss)
        step = torch.stack([loss, chars * one, norm, one, (norm > max_norm) * one])
        self.sums += step.where(finite, 0)
        self.steps += 1

    def take(self) -> Means:
        loss, chars, norm, finite, clipped = self.sums.tolist()
        steps, self.steps = self.steps, 0
        self.sums.zero_()
        self.skipped_in_all += steps - round(finite)
        self.clipped_in_all += round(clipped)
        means = (loss / chars, norm / finite, clipped / finite) if finite else ()
        return Means(steps, self.skipped_in_all, *means)
