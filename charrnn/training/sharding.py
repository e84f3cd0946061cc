"""What the step reads: the rows of each batch, their carried state, and their shards."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from charrnn.model.torch_network import Network
from charrnn.text.batches import IGNORE, Batch, Batches, ItemBatches, TextBatches
from charrnn.text.corpus import Corpus
from charrnn.text.labels import NO_LABEL
from charrnn.training.dropout import Dropout
from charrnn.training.hardware.backend import Backend
from charrnn.training.hardware.distributed import World
from charrnn.training.recipe import Recipe
from charrnn.training.sampled_softmax import Candidates, CandidateSampler

_UNLABELLED_ROWS = slice(7, None, 32)


class Shard(NamedTuple):
    """Some rows of a batch, with all that the network needs to read them."""

    inputs: Tensor
    hashes: Tensor | None  # of the n-grams
    labels: Tensor | None
    targets: Tensor
    state: Tensor
    dropout: Tensor | None
    candidates: Candidates | None  # the part of a large alphabet that is scored


class Sharder:
    def __init__(
        self, corpus: Corpus, recipe: Recipe, network: Network, backend: Backend, world: World
    ) -> None:
        self.batches = _cut_into_batches(corpus, recipe, backend)
        self.state, self.history = network.empty_state(self.batches.rows)
        self.hashes: Tensor | None = None  # of the whole batch that is being read
        self._table = network.table
        self._backend, self._world, self._count = backend, world, recipe.shards
        self._dropout = Dropout(recipe.dropout, recipe.architecture, recipe.seed, backend.device)
        self._sampler = CandidateSampler(corpus.counts, recipe.seed, backend.is_cpu)
        self._rows = 0
        self._reading: list[slice] = []

    def shard(self, batch: Batch, step: int) -> list[Shard]:
        """This process's shards. What is random is drawn for the whole batch, however it is cut."""
        if batch.fresh:
            self.state.zero_()
            self.history.zero_()
        ids, inputs = self._backend.ids, self._backend.ids(batch.inputs)
        if self._table:
            history = self.history[: len(inputs)]
            self.hashes, history[:] = self._table.hashes(inputs, history)
        batch, candidates = self._sampler.narrow(batch, step)
        self._rows = len(inputs)
        if batch.labels is not None:  # a few rows go without, so that "no label" is learnt too
            batch.labels[_UNLABELLED_ROWS] = NO_LABEL
        masks = self._dropout.masks(step, self._rows)
        self._reading = self._world.my_shards(self._rows, self._count)
        if not self._reading:  # no row is left for this process, but it owes a gradient of zero
            batch, self._reading = batch.as_padding(), [slice(0, 1)]
        return [
            Shard(
                inputs=inputs[rows],
                hashes=None if self.hashes is None else self.hashes[rows],
                labels=None if batch.labels is None else ids(batch.labels[rows]),
                targets=ids(batch.targets[rows]),
                state=self.state[:, :, rows].contiguous(),
                dropout=None if masks is None else masks[:, rows],
                candidates=candidates,
            )
            for rows in self._reading
        ]

    def carry(self, states: Sequence[Tensor]) -> None:
        """Keep the state that each shard ended with, for the next window."""
        for rows, state in zip(self._reading, states, strict=True):
            self.state[:, :, rows] = state.nan_to_num(0, 0, 0)

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        """The rows of the whole batch, from those of every process's shards."""
        whole = parts[0].new_zeros(self._rows, *parts[0].shape[1:])
        for rows, part in zip(self._reading, parts, strict=True):
            whole[rows] = part
        return self._world.sum(whole)

    def gather_state(self) -> None:
        """Each process carries only its own rows. Give all of them to all."""
        mine = torch.zeros_like(self.state)
        for rows in self._world.my_shards(self.batches.rows, self._count):
            mine[:, :, rows] = self.state[:, :, rows]
        self.state.copy_(self._world.sum(mine))

    def restore(self, state: Tensor) -> None:
        rows = slice(min(self.batches.rows, state.shape[2]))  # idle rows need not have been saved
        self.state[:, :, rows] = state[:, :, rows]


def without_padding(features: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """A row for each place. A CPU drops those not scored; a GPU would stall to count them."""
    features, targets = features.flatten(0, 1), targets.flatten()
    if not targets.is_cpu or IGNORE not in targets:
        return features, targets
    (scored,) = torch.where(targets != IGNORE)
    return features.index_select(0, scored), targets[scored]


def _cut_into_batches(corpus: Corpus, recipe: Recipe, backend: Backend) -> Batches:
    sizes, ids = (recipe.batch_size, recipe.seq_len, recipe.seed), corpus.train.ids
    if corpus.vocabulary.items:
        return ItemBatches(corpus.train, *sizes)
    put = backend.ids if backend.has_room_for(ids) else np.asarray
    return TextBatches(ids, *sizes, put, corpus.train.labels)
