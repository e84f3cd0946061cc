"""One step of training: forward, loss, backward, clipping and update."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch._utils import _flatten_dense_tensors as flatten  # in one call, so threads queue less
from torch.nn.functional import nll_loss

from charrnn.model.pointer import Candidates
from charrnn.model.torch_network import Network
from charrnn.model.weights import TINY, Weights
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.corpus import Corpus
from charrnn.training import sampled_softmax
from charrnn.training.hardware.cuda_graph import CudaGraphs
from charrnn.training.hardware.loss_scale import LossScaler
from charrnn.training.hardware.machine import Hardware
from charrnn.training.optim.adam import Adam
from charrnn.training.optim.ema import EMA
from charrnn.training.optim.soap import Soap
from charrnn.training.optim.table_adagrad import TableAdagrad
from charrnn.training.recipe import Recipe
from charrnn.training.running_means import RunningMeans
from charrnn.training.sharding import Shard, Sharder, without_padding

Result = tuple[Tensor, Tensor, Tensor, Tensor]


class Trainer:
    def step(self, batch: Batch, step: int, lr: float) -> None:
        """Each shard of the batch gets a thread. Their gradients add up to the whole batch's."""
        if self.table and batch.opens_epoch:
            self.table.begin_epoch()
        results = self._forward_backward_on(self.sharder.shard(batch, step))
        gradients, input_gradients, losses, states = zip(*results, strict=True)
        self.sharder.carry(states)

        gradient = self.optimizer.gradient  # the vector that the optimiser reads
        self.workers.sum(gradients, out=gradient)
        self.world.sum(gradient)  # over the processes, if there are several
        self.scaler.unscale(gradient)
        norm = clip_by_norm(gradient, self.max_norm)
        finite = norm.isfinite()
        self.optimizer.step(step, lr, skip=~finite)
        self.ema.update(step)
        self._update_table(input_gradients, finite)

        self.scaler.update(finite)
        loss = self.world.sum(torch.stack(losses).sum())
        self.means.add(loss, batch.chars, norm, self.max_norm, finite)

    def forward_backward(self, shard: Shard) -> Result:
        """The gradients by the weights and by the inputs, the summed loss, and the new state."""
        found = None if shard.candidates is None else Candidates(shard.candidates, shard.distances)
        inputs = self.network.embed(shard.inputs, shard.hashes, shard.labels, found)
        with self.backend.autocast():
            features, state = self.network.run(inputs, shard.state, shard.dropout)
            targets, features, *pointed = without_padding(shard.targets, features, *found or ())
            logits = sampled_softmax.logits(self.network.head, features, shard.subset)
            log_probs = logits.float().log_softmax(dim=1)
            losses = nll_loss(log_probs, targets, reduction="none")
            if self.network.pointer:
                ids, distances = pointed
                ids = shard.subset.columns[ids] if shard.subset else ids
                votes = self.network.pointer.votes(features, log_probs, Candidates(ids, distances))
                losses = with_votes(losses, votes, ids == targets[:, None]) * (targets != IGNORE)
        loss = losses.sum()

        # Dividing by the usual count, not this batch's, weighs all characters alike.
        objective = self.scaler.scale(loss / self.batches.chars_per_step)
        *gradients, by_input = torch.autograd.grad(objective, [*self.parameters, inputs])
        # The state goes on into the next window, but the gradient stops here: hence "truncated".
        return flatten(gradients), by_input, loss.detach(), state.detach()

    def __init__(
        self, weights: Weights, recipe: Recipe, corpus: Corpus, hardware: Hardware
    ) -> None:
        self.backend, self.workers, self.world = self.hardware = hardware
        self._start = weights
        self.max_norm = recipe.clip or math.inf
        self.network = Network(weights).to(self.backend.device)
        self.parameters = list(self.network.parameters())
        for parameter in self.parameters:
            self.world.broadcast(parameter.detach())
        self.sharder = Sharder(corpus, recipe, self.network, self.backend, self.world, self.workers)
        self.batches = self.sharder.batches
        # On a GPU, finding SOAP's eigenvectors would stall the host.
        self.optimizer = (Soap if self.backend.is_cpu else Adam)(self.network, recipe, hardware)
        average = Network(weights).to(self.backend.device)
        self.ema = EMA(self.network, average, self.batches.steps_per_epoch)
        self.table, self._table_rate = None, recipe.ngram_lr
        if weights.table and self.network.table and average.table:
            tables, steps = (self.network.table, average.table), self.batches.steps_per_epoch
            tasks = max(1, recipe.shards // self.world.size)
            self.table = TableAdagrad(tables, weights.table, corpus, steps, tasks, hardware)
        self.scaler = LossScaler(self.backend)
        self.means = RunningMeans(self.backend.device)
        replays = self.backend.is_cuda and self.world.size == 1
        self.graphs = CudaGraphs() if replays else None

    def _forward_backward_on(self, shards: list[Shard]) -> list[Result]:
        if self.graphs:
            return [self.graphs(self.forward_backward, shard) for shard in shards]
        return self.workers.map(self.forward_backward, shards)

    def _update_table(self, input_gradients: Sequence[Tensor], finite: Tensor) -> None:
        if self.table and self.sharder.hashes is not None:
            gradient = self.sharder.join(input_gradients).nan_to_num_(0, 0, 0)
            gradient *= finite * self.batches.chars_per_step
            self.scaler.unscale(gradient)
            self.table.update(self.sharder.hashes, gradient, self._table_rate)

    def averaged(self, only_for: Batch | None = None) -> Network:
        """The network that is validated and saved. To read only one batch, it is ready sooner."""
        if self.table and only_for is not None:
            labels = None if only_for.labels is None else self.backend.ids(only_for.labels)
            self.table.average_for(self.backend.ids(only_for.inputs), labels)
        elif self.table:
            self.table.average()
        return self.ema.network

    def weights(self, step: int) -> Weights:
        table = self.table.average() if self.table else None
        arrays = self.ema.network.arrays()
        return replace(self._start, arrays=arrays, table=table, step=step, val_loss=None)

    def state_dict(self, exact: bool = True) -> dict[str, NDArray[Any]]:
        """All that resuming needs beside the averaged weights, however the work is shared out."""
        self.sharder.gather_state()
        tensors = {f"weights/{name}": value for name, value in self.network.state_dict().items()}
        tensors |= {"state": self.sharder.state, "loss_scale": self.scaler.factor}
        tensors |= self.optimizer.state_dict() | {"sums": self.means.sums}
        if self.table:
            tensors |= self.table.state_dict(exact) | {"history": self.sharder.history}
        return {name: t.detach().to("cpu", copy=True).numpy() for name, t in tensors.items()}

    def load_state_dict(self, arrays: dict[str, NDArray[Any]]) -> None:
        saved = {name: torch.tensor(a, device=self.backend.device) for name, a in arrays.items()}
        self.network.load_state_dict({n: saved[f"weights/{n}"] for n in self.network.state_dict()})
        self.optimizer.load_state_dict(saved)
        self.sharder.restore(saved["state"])
        self.scaler.factor.copy_(saved["loss_scale"])
        self.means.sums.copy_(saved["sums"])
        if self.table:
            self.table.load_state_dict(saved)
            self.sharder.history.copy_(saved["history"])


def with_votes(losses: Tensor, votes: Tensor, are_right: Tensor) -> Tensor:
    """−log((p + the right votes) / (1 + all votes)), where the model's own loss is −log p."""
    right = ((votes * are_right).sum(-1) + TINY).log()
    return votes.sum(-1).log1p() - torch.logaddexp(-losses, right)


def clip_by_norm(gradient: Tensor, max_norm: float) -> Tensor:
    """Shorten a gradient that is too long, keeping its direction. Gives its length before."""
    norm = gradient.norm()
    gradient *= (max_norm / norm).clamp(max=1)
    return norm
