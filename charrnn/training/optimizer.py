"""AdamW, which on a CPU works in a rotated basis (one-sided SOAP, Vyas et al. 2024).

Adam gives each weight a step size of its own, and so cannot see that a matrix's inputs move
together. Rotating the gradient G onto the eigenvectors of GᵀG makes those inputs nearly
independent. Adam takes its step there, and the step is rotated back.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.optim.adamw import adamw  # the class of that name spends 1.5 s importing a compiler

from charrnn.training.machine import Machine, thread_count

_BETAS = 0.8, 0.99
_OBSERVE_EVERY, _OBSERVATION_DECAY = 4, 0.9
_TURN_EVERY, _EARLY_TURNS = 40, (3, 9, 20)
_WIDEST = 1024  # past this, the eigenvectors take too long to find

Agree = Callable[[Tensor], None]  # gives every process the first one's tensor


class Plain:
    """Adam's running means for one parameter. `target` is what the fused kernel moves."""

    saved: tuple[str, ...] = ("mean", "square", "steps")

    def __init__(self, parameter: Tensor) -> None:
        self.parameter = self.target = parameter
        self.mean, self.square = torch.zeros_like(parameter), torch.zeros_like(parameter)
        self.steps = parameter.new_zeros(())

    @property
    def gradient(self) -> Tensor:
        assert self.parameter.grad is not None
        return self.parameter.grad

    def change_basis(self, change: Tensor) -> None:
        self.mean, self.square = self.mean @ change, self.square @ change.square()


class Rotated(Plain):
    """A matrix whose means are kept in the rotated basis, where `target` receives the step."""

    saved = (*Plain.saved, "basis", "covariance")

    def __init__(self, parameter: Tensor, dtype: torch.dtype) -> None:
        super().__init__(parameter)
        self._dtype = dtype
        self.target = torch.zeros_like(parameter)
        self.basis = torch.eye(parameter.shape[1])
        self.covariance = torch.zeros_like(self.basis)

    def rotate_gradient(self, step: int, agree: Agree) -> None:
        gradient = self.gradient.to(self._dtype)
        if step < _EARLY_TURNS[-1] or step % _OBSERVE_EVERY == 0:
            self.covariance.mul_(_OBSERVATION_DECAY).add_(gradient.T @ gradient)
        if step in _EARLY_TURNS or step % _TURN_EVERY == 0:
            basis = _eigenvectors(self.covariance)
            agree(basis)  # eigenvectors differ from one machine to the next
            self.change_basis(self.basis.T @ basis)
            self.basis = basis
        self.gradient.copy_(gradient @ self.basis.to(self._dtype))

    def apply_step(self, shrink: float) -> None:
        step = self.target.to(self._dtype) @ self.basis.to(self._dtype).T
        self.parameter.mul_(shrink).add_(step.float())
        self.target.zero_()


class Optimizer:
    def __init__(
        self, network: torch.nn.Module, machine: Machine, weight_decay: float, agree: Agree
    ) -> None:
        self._weight_decay, self._agree = weight_decay, agree
        rotates = machine.device.type == "cpu"  # on a GPU, finding eigenvectors stalls the host
        self._all = {
            name: Rotated(p, machine.dtype)
            if rotates and p.ndim == 2 and p.shape[1] <= _WIDEST
            else Plain(p)
            for name, p in network.named_parameters()
        }
        self._rotated = [p for p in self._all.values() if isinstance(p, Rotated)]
        self._matrices = [p for p in self._all.values() if type(p) is Plain and p.mean.ndim == 2]
        self._vectors = [p for p in self._all.values() if p.mean.ndim == 1]

    @torch.no_grad()
    def step(self, step: int, lr: float, skip: Tensor) -> None:
        """`skip` is 1 if the gradient is not finite. CUDA's kernel heeds it with no host read."""
        if not skip.is_cuda and skip.item():
            return
        for matrix in self._rotated:
            matrix.rotate_gradient(step, self._agree)
        _adamw(self._matrices, lr, self._weight_decay, skip)
        _adamw([*self._rotated, *self._vectors], lr, 0.0, skip)
        for matrix in self._rotated:
            matrix.apply_step(shrink=1 - lr * self._weight_decay)

    def tensors(self) -> dict[str, Tensor]:
        """All that resuming needs, by name."""
        return {f"{part}/{n}": getattr(p, part) for n, p in self._all.items() for part in p.saved}

    def restore(self, saved: dict[str, Tensor]) -> None:
        """A run may come from a device that rotates to one that does not, or the other way."""
        for name, parameter in self._all.items():
            basis = saved.get(f"basis/{name}")
            for part in Plain.saved if basis is None else parameter.saved:
                getattr(parameter, part).copy_(saved[f"{part}/{name}"])
            if basis is not None and not isinstance(parameter, Rotated):
                parameter.change_basis(basis.T)


def _eigenvectors(covariance: Tensor) -> Tensor:
    with thread_count(1):  # on a busy machine, its many tiny parallel steps take seconds
        scaled = covariance / (covariance.norm() + 1e-30) + 1e-6 * torch.eye(len(covariance))
        return torch.linalg.eigh(scaled)[1].contiguous()


def _adamw(parameters: list[Plain], lr: float, weight_decay: float, skip: Tensor) -> None:
    adamw(
        params=[p.target for p in parameters],
        grads=[p.gradient for p in parameters],
        exp_avgs=[p.mean for p in parameters],
        exp_avg_sqs=[p.square for p in parameters],
        max_exp_avg_sqs=[],
        state_steps=[p.steps for p in parameters],
        fused=True,
        found_inf=skip if skip.is_cuda else None,
        amsgrad=False,
        beta1=_BETAS[0],
        beta2=_BETAS[1],
        lr=lr,
        weight_decay=weight_decay,
        eps=1e-8,
        maximize=False,
    )
