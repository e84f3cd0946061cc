"""A better basis for Adam's step on a matrix (one-sided SOAP, Vyas et al. 2024).

Adam gives each weight a step size of its own, and so cannot see that a matrix's inputs move
together. Rotating the gradient G onto the eigenvectors of GᵀG makes those inputs nearly
independent. Adam takes its step there, and the step is rotated back.
"""

import torch
from torch import Tensor

WIDEST = 1024  # past this, the eigenvectors take too long to find
_OBSERVE_EVERY, _OBSERVATION_DECAY = 4, 0.9
_TURN_EVERY, _EARLY_TURNS = 40, (3, 9, 20)


def observes_at(step: int) -> bool:
    return step < _EARLY_TURNS[-1] or step % _OBSERVE_EVERY == 0


def turns_at(step: int) -> bool:
    return step in _EARLY_TURNS or step % _TURN_EVERY == 0


class Rotation:
    def __init__(self, width: int, dtype: torch.dtype) -> None:
        self.basis, self.covariance = torch.eye(width), torch.zeros(width, width)
        self._dtype = dtype

    def observe(self, gradient: Tensor) -> None:
        gradient = gradient.to(self._dtype)
        self.covariance.mul_(_OBSERVATION_DECAY).add_(gradient.T @ gradient)

    def eigenvectors(self) -> Tensor:
        scaled = self.covariance / (self.covariance.norm() + 1e-30)
        return torch.linalg.eigh(scaled + 1e-6 * torch.eye(len(scaled)))[1].contiguous()

    def forth(self, rows: Tensor) -> Tensor:
        return self._product(rows, self.basis)

    def back(self, rows: Tensor) -> Tensor:
        return self._product(rows, self.basis.T)

    def _product(self, a: Tensor, b: Tensor) -> Tensor:
        if self._dtype == torch.float32:  # on small matrices even idle casts take time
            return a @ b
        return (a.to(self._dtype) @ b.to(self._dtype)).float()
