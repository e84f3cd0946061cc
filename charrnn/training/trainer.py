"""One step of truncated backpropagation through time."""

import math
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from charrnn.inference.cells import CELLS
from charrnn.text.batches import IGNORE, Batch, Batches
from charrnn.training.engine import predict
from charrnn.training.machine import Machine
from charrnn.training.network import Dropout, Network, to_array
from charrnn.training.optimizer import Optimizer
from charrnn.training.recipe import Recipe
from charrnn.training.replay import Replayer
from charrnn.training.schedule import averaging_rate
from charrnn.training.team import Team
from charrnn.weights import Floats, Weights


class Trainer:
    def __init__(
        self, weights: Weights, recipe: Recipe, batches: Batches, machine: Machine, team: Team
    ) -> None:
        self._recipe, self._batches, self.machine, self._team = recipe, batches, machine, team
        self.network = Network(weights).to(machine.device)
        self.average = Network(weights).to(machine.device)  # the model that is scored and saved
        self._parameters: list[Tensor] = list(self.network.parameters())
        self._averages: list[Tensor] = list(self.average.parameters())
        self._shared_network = team.wrap(self.network, machine.device)
        self._optimizer = Optimizer(
            self.network, machine, recipe.weight_decay, team.copy_from_leader
        )
        self._generator = torch.Generator(machine.device)
        self._dropout = Dropout(recipe.dropout, self._generator)
        alone_on_cuda = machine.device.type == "cuda" and team.size == 1
        self._replayer = Replayer(self._generator) if alone_on_cuda else None

        # What a step leaves for later stays on the device, so that the host need not wait for it.
        size, rows = recipe.architecture, math.ceil(batches.rows / team.size)
        parts = len(CELLS[size.cell].state_names)
        with machine.device:
            self._state = torch.zeros(size.layers, parts, 1, rows, size.hidden_size)
            self._sums = torch.zeros(4)  # since the last report: loss, characters, norm, steps
            self._skip = torch.zeros(())
            self._loss_scale = torch.tensor(1024.0)

    def step(self, batch: Batch, step: int, lr: float) -> None:
        batch = batch.share(self._team.rank, self._team.size)
        inputs, targets = self.machine.ids(batch.inputs), self.machine.ids(batch.targets)
        if batch.fresh:
            self._state.zero_()
        self._seed_dropout(step)
        if self._replayer:
            self._replayer(self._find_gradient, inputs, targets)
        else:
            self._find_gradient(inputs, targets)
        self._optimizer.step(step, lr, self._skip)
        self._update_average(step)

    def _find_gradient(self, inputs: Tensor, targets: Tensor) -> None:
        carried = self._state[..., : len(inputs), :]
        state = [tuple(layer) for layer in carried]
        logits, targets, state = predict(
            self._shared_network, self.machine, inputs, targets, state, self._dropout
        )
        loss = cross_entropy(logits, targets, reduction="sum", ignore_index=IGNORE)

        self.network.zero_grad(set_to_none=not self._replayer)
        # Dividing by the usual count, not this batch's, weighs all characters alike.
        self._backward(loss * (self._team.size / self._batches.chars_per_step))
        norm = torch.nn.utils.clip_grad_norm_(self._parameters, self._recipe.clip)

        with torch.no_grad():
            # The state carries on to the next window. The gradient stops here: hence "truncated".
            carried.copy_(torch.stack([torch.stack(layer) for layer in state]).nan_to_num(0, 0, 0))
            self._keep_count(loss, (targets != IGNORE).sum(), norm)

    def _backward(self, loss: Tensor) -> None:
        """In fp16 small gradients round to zero, so the loss is scaled up as far as it can go."""
        if self.machine.precision != "fp16":
            return loss.backward()
        (loss * self._loss_scale).backward()
        torch._foreach_div_([cast(Tensor, p.grad) for p in self._parameters], self._loss_scale)

    def _keep_count(self, loss: Tensor, chars: Tensor, norm: Tensor) -> None:
        finite = norm.isfinite()
        self._skip.copy_(~finite)
        self._sums += torch.stack([loss, chars, norm, finite]).where(finite, 0)
        if self.machine.precision == "fp16":
            self._loss_scale.mul_(torch.where(finite, 1.001, 0.5)).clamp_(1, 2**16)

    def _seed_dropout(self, step: int) -> None:
        """Masks follow from the seed and the step, so a resumed run drops the same units."""
        if self._recipe.dropout:
            entropy = np.random.SeedSequence([self._recipe.seed, step, self._team.rank])
            self._generator.manual_seed(int(entropy.generate_state(1)[0]))

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        rate = averaging_rate(step, self._batches.steps_per_epoch)
        torch._foreach_lerp_(self._averages, self._parameters, rate)

    def take_means(self) -> tuple[float | None, float | None, int]:
        """Since the last call: the mean loss, the mean gradient norm, and the steps not skipped."""
        loss, chars, norm, steps = self._team_sums().tolist()
        self._sums.zero_()
        return (loss / chars, norm / steps, round(steps)) if steps else (None, None, 0)

    def _team_sums(self) -> Floats:
        sums = np.array(self._team.gather(to_array(self._sums)))
        return np.concatenate([sums[:, :2].sum(axis=0), sums[0, 2:]])  # all have the same norm

    def snapshot(self) -> dict[str, Floats]:
        """All that resuming needs beside the averaged weights, whatever the number of processes."""
        arrays = {name: to_array(tensor) for name, tensor in self._optimizer.tensors().items()}
        arrays |= {f"weights/{name}": array for name, array in self.network.arrays().items()}
        arrays |= {"sums": self._team_sums(), "loss_scale": to_array(self._loss_scale)}
        shares = self._team.gather(to_array(self._state[:, :, 0]))
        layers, parts, _, units = shares[0].shape
        # Processes take the rows in turn.
        return arrays | {"state": np.stack(shares, axis=3).reshape(layers, parts, -1, units)}

    def restore(self, arrays: dict[str, Floats]) -> None:
        saved = {name: torch.tensor(a, device=self.machine.device) for name, a in arrays.items()}
        self._optimizer.restore(saved)
        self.network.load_state_dict({n: saved[f"weights/{n}"] for n in self.network.state_dict()})
        self._sums.copy_(saved["sums"])[:2] *= self._team.leads
        self._loss_scale.copy_(saved["loss_scale"])
        if "state" in saved:  # which may lack the rows that had ended, or hold spare ones
            mine = saved["state"][:, :, self._team.rank :: self._team.size]
            rows = min(mine.shape[2], self._state.shape[3])
            self._state[:, :, 0, :rows] = mine[:, :, :rows]
