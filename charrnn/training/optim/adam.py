"""Adam, with decoupled weight decay. A GPU uses it as it is, and a CPU through soap.py."""

from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor
from torch.optim.adamw import adamw  # the class of that name spends 1.5 s importing a compiler

from charrnn.training.hardware.machine import Hardware
from charrnn.training.recipe import Recipe

BETAS, EPSILON = (0.8, 0.99), 1e-8
_SMALLEST_BLOCK = 60_000  # weights: fewer are not worth a thread


@dataclass(frozen=True)
class Slot:
    """A parameter, or some of its rows, with Adam's running means of its gradient and square."""

    name: str
    weights: Tensor
    gradient: Tensor
    mean: Tensor
    square: Tensor
    steps: Tensor
    gain: float  # its rate, over the run's
    weight_decay: float

    def split(self, count: int) -> list[Slot]:
        if count == 1:
            return [self]
        whole = self.weights.detach(), self.gradient, self.mean, self.square
        parts = zip(*(tensor.tensor_split(count) for tensor in whole), strict=True)
        counters = [self.steps, *(self.steps.clone() for _ in range(count - 1))]
        return [
            replace(self, weights=weights, gradient=gradient, mean=mean, square=square, steps=steps)
            for (weights, gradient, mean, square), steps in zip(parts, counters, strict=True)
        ]

    def change_basis(self, change: Tensor) -> None:
        self.mean.copy_(self.mean @ change)
        self.square.copy_(self.square @ change.square())


class Adam:
    """It reads `gradient`, one vector for all the parameters. Only matrices decay."""

    def __init__(self, network: torch.nn.Module, recipe: Recipe, hardware: Hardware) -> None:
        backend, self._workers, self._world = hardware
        parameters = dict(network.named_parameters())
        sizes = [parameter.numel() for parameter in parameters.values()]
        self.gradient = torch.zeros(sum(sizes), device=backend.device)
        self._slots = [
            Slot(
                name,
                weights,
                gradient.view_as(weights),
                mean=torch.zeros_like(weights),
                square=torch.zeros_like(weights),
                steps=weights.new_zeros(()),
                gain=recipe.label_gain if name == "labels.weight" else 1.0,
                weight_decay=recipe.weight_decay if weights.ndim == 2 else 0.0,
            )
            for (name, weights), gradient in zip(
                parameters.items(), self.gradient.split(sizes), strict=True
            )
        ]
        # Rows are updated independently, so each thread can take a block of every parameter.
        count = min(recipe.shards // self._world.size, sum(sizes) // _SMALLEST_BLOCK)
        self._blocks = self._cut_into_blocks(max(count, 1))

    def step(self, step: int, lr: float, skip: Tensor) -> None:
        """`skip` says that the gradient is not finite. CUDA's kernel heeds it with no host read."""
        if skip.is_cuda:
            self._update(self._slots, lr, skip.float())
        elif not skip.item():
            self._workers.map(partial(self._update, lr=lr), self._blocks)

    @torch.no_grad()
    def _update(self, block: list[Slot], lr: float, found_inf: Tensor | None = None) -> None:
        for gain, weight_decay in {(slot.gain, slot.weight_decay) for slot in block}:
            alike = [s for s in block if (s.gain, s.weight_decay) == (gain, weight_decay)]
            adamw(
                params=[slot.weights for slot in alike],
                grads=[slot.gradient for slot in alike],
                exp_avgs=[slot.mean for slot in alike],
                exp_avg_sqs=[slot.square for slot in alike],
                max_exp_avg_sqs=[],
                state_steps=[slot.steps for slot in alike],
                fused=True,
                found_inf=found_inf,
                amsgrad=False,
                beta1=BETAS[0],
                beta2=BETAS[1],
                lr=gain * lr,
                weight_decay=weight_decay,
                eps=EPSILON,
                maximize=False,
            )

    def _cut_into_blocks(self, count: int) -> list[list[Slot]]:
        return [list(block) for block in zip(*(s.split(count) for s in self._slots), strict=True)]

    def state_dict(self) -> dict[str, Tensor]:
        parts = "mean", "square", "steps"
        return {f"{part}/{s.name}": getattr(s, part) for s in self._slots for part in parts}

    def load_state_dict(self, saved: dict[str, Tensor]) -> None:
        """A run may come from a device that uses SOAP to one that does not, or the other way."""
        own = self.state_dict()
        for name, tensor in own.items():
            if name in saved or not name.startswith(("basis/", "covariance/")):
                tensor.copy_(saved[name])
        for slot in self._slots:
            if (basis := f"basis/{slot.name}") in saved and basis not in own:
                slot.change_basis(saved[basis].T)
        self._blocks = self._cut_into_blocks(len(self._blocks))  # each counts the steps for itself
