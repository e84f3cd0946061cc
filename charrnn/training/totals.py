"""Sums over the steps since the last report. They stay on the device, so no step waits for them."""

from typing import NamedTuple

import torch
from torch import Tensor


class Means(NamedTuple):
    loss: float | None  # both are None if every step was skipped
    grad_norm: float | None
    steps: int  # that were not skipped


class Totals:
    def __init__(self, device: torch.device) -> None:
        self.sums = torch.zeros(4, device=device)  # loss, characters, gradient norm, steps

    def add(self, loss: Tensor, chars: int, grad_norm: Tensor, finite: Tensor) -> None:
        step = torch.stack([loss, torch.full_like(loss, chars), grad_norm, torch.ones_like(loss)])
        self.sums += step.where(finite, 0)

    def take_means(self) -> Means:
        loss, chars, grad_norm, steps = self.sums.tolist()
        self.sums.zero_()
        return (
            Means(loss / chars, grad_norm / steps, round(steps)) if steps else Means(None, None, 0)
        )
