"""AdamW. On a CPU, a matrix takes its step in the basis that soap.py finds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw  # the class of that name spends 1.5 s importing a compiler

from charrnn.training.hardware.machine import Hardware
from charrnn.training.optim import soap
from charrnn.training.optim.soap import Rotation

BETAS, EPSILON = (0.8, 0.99), 1e-8
_SMALLEST_BLOCK = 60_000  # weights: fewer are not worth a thread


@dataclass(frozen=True)
class _Slot:
    """A parameter, or some of its rows, with Adam's running means of its gradient and square."""

    weights: Tensor
    gradient: Tensor
    mean: Tensor
    square: Tensor
    steps: Tensor
    rotation: Rotation | None
    gain: float  # its rate, over the run's
    weight_decay: float

    def split(self, count: int) -> list["_Slot"]:
        if count == 1:
            return [self]
        whole = self.weights.detach(), self.gradient, self.mean, self.square
        parts = zip(*(tensor.tensor_split(count) for tensor in whole), strict=True)
        counters = [self.steps, *(self.steps.clone() for _ in range(count - 1))]
        return [
            replace(self, weights=weights, gradient=gradient, mean=mean, square=square, steps=steps)
            for (weights, gradient, mean, square), steps in zip(parts, counters, strict=True)
        ]

    def in_its_basis(self) -> "_Slot":
        if not self.rotation:
            return self
        zeros, gradient = torch.zeros_like(self.weights), self.rotation.forth(self.gradient)
        return replace(self, weights=zeros, gradient=gradient, rotation=None)

    def change_basis(self, change: Tensor) -> None:
        self.mean.copy_(self.mean @ change)
        self.square.copy_(self.square @ change.square())


class AdamW:
    """It reads `gradient`, one vector for all the parameters. Only matrices decay."""

    def __init__(
        self,
        network: torch.nn.Module,
        weight_decay: float,
        shards: int,
        hardware: Hardware,
        label_gain: float = 1.0,
    ) -> None:
        backend, self._workers, self._world = hardware
        parameters = dict(network.named_parameters())
        sizes = [parameter.numel() for parameter in parameters.values()]
        self.gradient = torch.zeros(sum(sizes), device=backend.device)
        self._slots: dict[str, _Slot] = {}
        for (name, weights), gradient in zip(
            parameters.items(), self.gradient.split(sizes), strict=True
        ):
            # On a GPU, finding eigenvectors would stall the host.
            rotates = backend.is_cpu and weights.ndim == 2 and weights.shape[1] <= soap.WIDEST
            self._slots[name] = _Slot(
                weights,
                gradient.view_as(weights),
                mean=torch.zeros_like(weights),
                square=torch.zeros_like(weights),
                steps=weights.new_zeros(()),
                rotation=Rotation(weights.shape[1], backend.dtype) if rotates else None,
                gain=label_gain if name == "labels.weight" else 1.0,
                weight_decay=weight_decay if weights.ndim == 2 else 0.0,
            )
        # Rows are updated independently, so each thread can take a block of every parameter.
        self._block_count = max(1, min(shards // self._world.size, sum(sizes) // _SMALLEST_BLOCK))
        self._blocks = self._cut_into_blocks()

    def step(self, step: int, lr: float, skip: Tensor) -> None:
        """`skip` says that the gradient is not finite. CUDA's kernel heeds it with no host read."""
        if not skip.is_cuda and skip.item():
            return
        self._adapt_rotations(step)
        found_inf = skip.float() if skip.is_cuda else None
        self._workers.map(partial(self._update, lr=lr, found_inf=found_inf), self._blocks)

    @torch.no_grad()
    def _update(self, block: list[_Slot], lr: float, found_inf: Tensor | None) -> None:
        # In a rotated basis, Adam moves a matrix of zeros, and that move is then rotated back.
        moving = [slot.in_its_basis() for slot in block]
        for gain, decay in {(slot.gain, slot.weight_decay) for slot in block}:
            alike = [slot for slot in moving if (slot.gain, slot.weight_decay) == (gain, decay)]
            _adamw(alike, gain * lr, decay, found_inf)
        for slot, moved in zip(block, moving, strict=True):
            if slot.rotation:
                slot.weights.mul_(1 - slot.gain * lr * slot.weight_decay)
                slot.weights.add_(slot.rotation.back(moved.weights))

    def _adapt_rotations(self, step: int) -> None:
        slots = {slot.rotation: slot for slot in self._slots.values() if slot.rotation}
        if soap.observes_at(step):
            self._for_each(lambda turning: turning.observe(slots[turning].gradient), list(slots))
        if soap.turns_at(step):
            bases = self._for_each(Rotation.eigenvectors, list(slots))
            for (turning, slot), basis in zip(slots.items(), bases, strict=True):
                self._world.broadcast(basis)  # eigenvectors differ from one machine to the next
                slot.change_basis(turning.basis.T @ basis)
                turning.basis = basis

    def _for_each(self, work: Callable[[Rotation], Any], rotations: list[Rotation]) -> list[Any]:
        if len(self._blocks) == 1:  # small matrices are quicker to work through than to hand out
            return list(map(work, rotations))
        return self._workers.map(work, rotations)

    def _cut_into_blocks(self) -> list[list[_Slot]]:
        parts = [slot.split(self._block_count) for slot in self._slots.values()]
        return [list(block) for block in zip(*parts, strict=True)]

    def tensors(self) -> dict[str, Tensor]:
        """All that resuming needs, by name."""
        tensors: dict[str, Tensor] = {}
        for name, slot in self._slots.items():
            parts = {"mean": slot.mean, "square": slot.square, "steps": slot.steps}
            if slot.rotation:
                parts |= {"basis": slot.rotation.basis, "covariance": slot.rotation.covariance}
            tensors |= {f"{part}/{name}": tensor for part, tensor in parts.items()}
        return tensors

    def restore(self, saved: dict[str, Tensor]) -> None:
        """A run may come from a device that rotates to one that does not, or the other way."""
        for name, tensor in self.tensors().items():
            if not name.startswith(("basis/", "covariance/")) or name in saved:
                tensor.copy_(saved[name])
        for name, slot in self._slots.items():
            if not slot.rotation and f"basis/{name}" in saved:
                slot.change_basis(saved[f"basis/{name}"].T)
        self._blocks = self._cut_into_blocks()  # each counts the steps for itself


def _adamw(slots: list[_Slot], lr: float, weight_decay: float, found_inf: Tensor | None) -> None:
    adamw(
        params=[slot.weights for slot in slots],
        grads=[slot.gradient for slot in slots],
        exp_avgs=[slot.mean for slot in slots],
        exp_avg_sqs=[slot.square for slot in slots],
        max_exp_avg_sqs=[],
        state_steps=[slot.steps for slot in slots],
        fused=True,
        found_inf=found_inf,
        amsgrad=False,
        beta1=BETAS[0],
        beta2=BETAS[1],
        lr=lr,
        weight_decay=weight_decay,
        eps=EPSILON,
        maximize=False,
    )
