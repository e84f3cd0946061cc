"""Adam in a better basis (one-sided SOAP, Vyas et al. 2024).

Adam gives each weight a step size of its own, and so cannot see that a matrix's inputs move
together. Rotating the gradient G onto the eigenvectors of GᵀG makes those inputs nearly
independent. Adam takes its step there, and the step is rotated back.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from charrnn.training.hardware.machine import Hardware
from charrnn.training.optim.adam import Adam, Slot
from charrnn.training.recipe import Recipe

_WIDEST = 1024  # past this, the eigenvectors take too long to find
_OBSERVE_EVERY, _OBSERVATION_DECAY = 4, 0.9
_TURN_EVERY, _EARLY_TURNS = 40, (3, 9, 20)


class Soap(Adam):
    def __init__(self, network: torch.nn.Module, recipe: Recipe, hardware: Hardware) -> None:
        super().__init__(network, recipe, hardware)
        self._dtype = hardware.backend.dtype
        self._matrices = list(filter(_rotates, self._slots))
        self._bases = {slot.name: torch.eye(slot.weights.shape[1]) for slot in self._matrices}
        self._covariances = {name: torch.zeros_like(basis) for name, basis in self._bases.items()}

    def step(self, step: int, lr: float, skip: Tensor) -> None:
        if skip.item():
            return
        if step < _EARLY_TURNS[-1] or step % _OBSERVE_EVERY == 0:
            self._for_each_matrix(self._observe)
        if step in _EARLY_TURNS or step % _TURN_EVERY == 0:
            self._turn()
        super().step(step, lr, skip)

    @torch.no_grad()
    def _update(self, block: list[Slot], lr: float, found_inf: Tensor | None = None) -> None:
        """In the basis, Adam moves a matrix of zeros. That move is then rotated back."""
        moving = [self._in_its_basis(s) if s.name in self._bases else s for s in block]
        super()._update(moving, lr)
        for slot, moved in zip(block, moving, strict=True):
            if moved is not slot:
                slot.weights.mul_(1 - slot.gain * lr * slot.weight_decay)
                slot.weights.add_(self._product(moved.weights, self._bases[slot.name].T))

    def _in_its_basis(self, slot: Slot) -> Slot:
        gradient = self._product(slot.gradient, self._bases[slot.name])
        return replace(slot, weights=torch.zeros_like(slot.weights), gradient=gradient)

    def _observe(self, slot: Slot) -> None:
        gradient = slot.gradient.to(self._dtype)
        self._covariances[slot.name].mul_(_OBSERVATION_DECAY).add_(gradient.T @ gradient)

    def _turn(self) -> None:
        bases = self._for_each_matrix(lambda slot: _eigenvectors(self._covariances[slot.name]))
        for slot, basis in zip(self._matrices, bases, strict=True):
            self._world.broadcast(basis)  # eigenvectors differ from one machine to the next
            slot.change_basis(self._bases[slot.name].T @ basis)
            self._bases[slot.name] = basis

    def _for_each_matrix(self, work: Callable[[Slot], Any]) -> list[Any]:
        if len(self._blocks) == 1:  # small matrices are quicker to work through than to hand out
            return list(map(work, self._matrices))
        return self._workers.map(work, self._matrices)

    def _product(self, a: Tensor, b: Tensor) -> Tensor:
        if self._dtype == torch.float32:  # on small matrices even idle casts take time
            return a @ b
        return (a.to(self._dtype) @ b.to(self._dtype)).float()

    def state_dict(self) -> dict[str, Tensor]:
        bases = {f"basis/{name}": tensor for name, tensor in self._bases.items()}
        covariances = {f"covariance/{name}": tensor for name, tensor in self._covariances.items()}
        return super().state_dict() | bases | covariances


def _rotates(slot: Slot) -> bool:
    """The pointer's matrices have too few rows in use to find a steady basis by."""
    is_matrix = slot.weights.ndim == 2 and slot.weights.shape[1] <= _WIDEST
    return is_matrix and not slot.name.startswith("pointer.")


def _eigenvectors(covariance: Tensor) -> Tensor:
    scaled = covariance / (covariance.norm() + 1e-30)
    return torch.linalg.eigh(scaled + 1e-6 * torch.eye(len(scaled)))[1].contiguous()
