"""One step of training: forward, loss, backward, clipping and update."""

import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from charrnn.model.torch_network import Network, to_array
from charrnn.model.weights import Floats, Weights
from charrnn.text.batches import Batch
from charrnn.text.corpus import Corpus
from charrnn.training import sampled_softmax
from charrnn.training.ema import EMA
from charrnn.training.hardware import Hardware
from charrnn.training.hardware.cuda_graph import CudaGraphs
from charrnn.training.hardware.loss_scale import LossScaler
from charrnn.training.lanes import Lanes, Shard, without_padding
from charrnn.training.optimizer import AdamW
from charrnn.training.recipe import Recipe
from charrnn.training.totals import Totals

Result = tuple[Tensor, Tensor, Tensor]


class Trainer:
    def step(self, batch: Batch, step: int, lr: float) -> None:
        """Each shard of the batch gets a thread. Their gradients add up to the whole batch's."""
        shards = self.lanes.shard(batch, step)
        gradients, losses, states = zip(*self._forward_backward_on(shards), strict=True)
        self.lanes.carry(states)

        gradient = self.optimizer.gradient  # the vector that the optimiser reads
        self.workers.sum(gradients, out=gradient)
        self.world.sum(gradient)  # over the processes, if there are several
        self.scaler.unscale(gradient)
        norm = clip_by_norm(gradient, self.max_norm)
        finite = norm.isfinite()
        self.optimizer.step(step, lr, skip=~finite)
        self.ema.update(step)

        self.scaler.update(finite)
        self.totals.add(self.world.sum(torch.stack(losses).sum()), batch.chars, norm, finite)

    def forward_backward(self, shard: Shard) -> Result:
        """The gradient as one vector, the summed loss, and the state after the window."""
        with self.device.autocast():
            features, state = self.network(shard.inputs, shard.state, shard.dropout)
            features, targets = without_padding(features, shard.targets)
            logits = sampled_softmax.logits(self.network.head, features, shard.candidates)
        log_probs = logits.float().log_softmax(dim=1)
        loss = nll_loss(log_probs, targets, reduction="sum")
        objective = loss if shard.votes is None else smoothed_loss(log_probs, shard.votes)

        # Dividing by the usual count, not this batch's, weighs all characters alike.
        objective = self.scaler.scale(objective / self.batches.chars_per_step)
        gradients = torch.autograd.grad(objective, self.parameters)
        # The state goes on into the next window, but the gradient stops here: hence "truncated".
        return torch.cat([each.flatten() for each in gradients]), loss.detach(), state.detach()

    def __init__(
        self, weights: Weights, recipe: Recipe, corpus: Corpus, hardware: Hardware
    ) -> None:
        self.device, self.workers, self.world = hardware
        self.max_norm = recipe.clip
        self.network = Network(weights).to(self.device.place)
        self.parameters = list(self.network.parameters())
        for parameter in self.parameters:
            self.world.broadcast(parameter.detach())
        self.lanes = Lanes(corpus, recipe, self.network, self.device, self.world)
        self.batches = self.lanes.batches
        self.optimizer = AdamW(self.network, recipe.weight_decay, recipe.shards, hardware)
        average = Network(weights).to(self.device.place)
        self.ema = EMA(self.network, average, self.batches.steps_per_epoch)
        self.scaler = LossScaler(self.device)
        self.totals = Totals(self.device.place)
        replays = self.device.is_cuda and self.world.size == 1
        self.graphs = CudaGraphs() if replays else None

    def _forward_backward_on(self, shards: list[Shard]) -> list[Result]:
        if self.graphs:
            return [self.graphs(self.forward_backward, shard) for shard in shards]
        return self.workers.map(self.forward_backward, shards)

    def snapshot(self) -> dict[str, Floats]:
        """All that resuming needs beside the averaged weights, however the work is shared out."""
        self.lanes.gather_state()
        return {name: to_array(tensor) for name, tensor in self._tensors().items()}

    def restore(self, arrays: dict[str, Floats]) -> None:
        saved = {name: torch.tensor(a, device=self.device.place) for name, a in arrays.items()}
        self.network.load_state_dict({n: saved[f"weights/{n}"] for n in self.network.state_dict()})
        self.optimizer.restore(saved)
        self.lanes.restore(saved["state"])
        self.scaler.factor.copy_(saved["loss_scale"])
        self.totals.sums.copy_(saved["sums"])

    def _tensors(self) -> dict[str, Tensor]:
        weights = {f"weights/{name}": value for name, value in self.network.state_dict().items()}
        rest = {
            "state": self.lanes.state,
            "loss_scale": self.scaler.factor,
            "sums": self.totals.sums,
        }
        return weights | self.optimizer.tensors() | rest


def clip_by_norm(gradient: Tensor, max_norm: float) -> Tensor:
    """Shorten a gradient that is too long, keeping its direction. Gives its length before."""
    norm = gradient.norm()
    gradient *= (max_norm / norm).clamp(max=1)
    return norm


def smoothed_loss(log_probs: Tensor, votes: Tensor) -> Tensor:
    """The loss with several targets for each place, as smoothing.py gives early in a run."""
    return -log_probs.gather(1, votes.flatten(0, 1)).mean(dim=1).sum()
