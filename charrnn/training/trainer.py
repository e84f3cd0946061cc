"""One step of truncated backpropagation through time."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from charrnn.text.batches import Batch, Batches
from charrnn.training.engine import predict
from charrnn.training.machine import Machine
from charrnn.training.network import Dropout, Network, State, map_state, to_array
from charrnn.training.optimizer import Optimizer
from charrnn.training.recipe import Recipe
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
        self.state: State | None = None
        self._parameters: list[Tensor] = list(self.network.parameters())
        self._averages: list[Tensor] = list(self.average.parameters())
        self._shared_network = team.wrap(self.network, machine.device)
        self._optimizer = Optimizer(
            self.network, machine, recipe.weight_decay, team.copy_from_leader
        )
        self._generator = torch.Generator(machine.device)
        # Sums since the last report, kept on the device so that no step waits to read them.
        self._sums = torch.zeros(4, device=machine.device)
        self._loss_scale = torch.tensor(1024.0, device=machine.device)

    def step(self, batch: Batch, step: int, lr: float) -> None:
        batch = batch.share(self._team.rank, self._team.size)
        state = None
        if self.state and not batch.fresh:
            state = map_state(lambda part: part[:, : len(batch.inputs)], self.state)

        logits, targets, state = predict(
            self._shared_network, self.machine, batch, state, self._dropout(step)
        )
        loss = cross_entropy(logits, targets, reduction="sum")
        # Dividing by the usual count, not this batch's, weighs all characters alike.
        self._backward(loss * (self._team.size / self._batches.chars_per_step))
        norm = torch.nn.utils.clip_grad_norm_(self._parameters, self._recipe.clip)
        finite = norm.isfinite()
        self._optimizer.step(step, lr, skip=(~finite).float())
        self._update_average(step)

        # The state carries on to the next window. The gradient stops here: hence "truncated".
        self.state = map_state(lambda part: part.detach().nan_to_num(0, 0, 0), state)
        sums = torch.stack([loss.detach(), finite * batch.chars, norm, finite])
        self._sums += sums.where(finite, 0)

    def _dropout(self, step: int) -> Dropout:
        """Masks follow from the seed and the step, so a resumed run drops the same units."""
        if self._recipe.dropout:
            entropy = np.random.SeedSequence([self._recipe.seed, step, self._team.rank])
            self._generator.manual_seed(int(entropy.generate_state(1)[0]))
        return Dropout(self._recipe.dropout, self._generator)

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        rate = averaging_rate(step, self._batches.steps_per_epoch)
        torch._foreach_lerp_(self._averages, self._parameters, rate)

    def _backward(self, loss: Tensor) -> None:
        """In fp16 small gradients round to zero, so the loss is scaled up as far as it can go."""
        for parameter in self._parameters:
            parameter.grad = None
        if self.machine.precision != "fp16":
            return loss.backward()
        (loss * self._loss_scale).backward()
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        overflowed = ~torch.nn.utils.get_total_norm(gradients).isfinite()
        for gradient in gradients:
            gradient /= self._loss_scale
        self._loss_scale.mul_(torch.where(overflowed, 0.5, 1.001)).clamp_(1, 2**16)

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
        if self.state:
            mine = np.array([[to_array(part[0]) for part in layer] for layer in self.state])
            shares = self._team.gather(mine)  # each is layers × parts × rows × units
            layers, parts, _, units = mine.shape
            rows = self._team.size * max(share.shape[2] for share in shares)
            arrays["state"] = np.zeros((layers, parts, rows, units), np.float32)
            for rank, share in enumerate(shares):
                arrays["state"][:, :, rank :: self._team.size][:, :, : share.shape[2]] = share
        return arrays

    def restore(self, arrays: dict[str, Floats]) -> None:
        saved = {name: torch.tensor(a, device=self.machine.device) for name, a in arrays.items()}
        self._optimizer.restore(saved)
        self.network.load_state_dict({n: saved[f"weights/{n}"] for n in self.network.state_dict()})
        self._sums, self._loss_scale = saved["sums"], saved["loss_scale"]
        self._sums[:2] *= self._team.leads
        if "state" in saved:
            first = min(self._team.rank, saved["state"].shape[2] - 1)
            mine = saved["state"][:, :, None, first :: self._team.size].contiguous()
            self.state = [tuple(layer) for layer in mine]
