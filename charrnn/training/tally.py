"""What is kept count of from step to step. It stays on the device, so no step waits to read it."""

import numpy as np
import torch
from torch import Tensor

from charrnn.training.machine import Machine
from charrnn.training.network import to_array
from charrnn.training.team import Team
from charrnn.weights import Floats


class Tally:
    def __init__(self, machine: Machine, team: Team) -> None:
        self._team, self._scales = team, machine.precision == "fp16"
        with machine.device:
            self.skip = torch.zeros(())  # 1 if the latest gradient is not finite
            self._sums = torch.zeros(4)  # since the last report: loss, characters, norm, steps
            self._loss_scale = torch.tensor(1024.0)

    def backward(self, loss: Tensor, parameters: list[Tensor]) -> None:
        """In fp16 small gradients round to zero, so the loss is scaled up as far as it can go."""
        if not self._scales:
            return loss.backward()
        (loss * self._loss_scale).backward()
        torch._foreach_div_([p.grad for p in parameters if p.grad is not None], self._loss_scale)

    def add(self, loss: Tensor, chars: Tensor, norm: Tensor) -> None:
        finite = norm.isfinite()
        self.skip.copy_(~finite)
        self._sums += torch.stack([loss.detach(), chars, norm, finite]).where(finite, 0)
        if self._scales:
            self._loss_scale.mul_(torch.where(finite, 1.001, 0.5)).clamp_(1, 2**16)

    def take_means(self) -> tuple[float | None, float | None, int]:
        """Since the last call: the mean loss, the mean gradient norm, and the steps not skipped."""
        loss, chars, norm, steps = self._team_sums().tolist()
        self._sums.zero_()
        return (loss / chars, norm / steps, round(steps)) if steps else (None, None, 0)

    def snapshot(self) -> dict[str, Floats]:
        return {"sums": self._team_sums(), "loss_scale": to_array(self._loss_scale)}

    def restore(self, saved: dict[str, Tensor]) -> None:
        self._sums.copy_(saved["sums"])[:2] *= self._team.leads
        self._loss_scale.copy_(saved["loss_scale"])

    def _team_sums(self) -> Floats:
        sums = np.array(self._team.gather(to_array(self._sums)))
        return np.concatenate([sums[:, :2].sum(axis=0), sums[0, 2:]])  # all have the same norm
