"""What the step reads: the lanes of each batch, their carried state, and their shards."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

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
from charrnn.training.hardware.threads import Workers
from charrnn.training.pointing import Pointing
from charrnn.training.recipe import Recipe
from charrnn.training.sampled_softmax import Subset, SymbolSampler

_UNLABELLED_LANES = slice(7, None, 32)


class Shard(NamedTuple):
    """Some lanes of a batch, with all that the network needs to read them."""

    inputs: Tensor
    hashes: Tensor | None  # of the n-grams
    labels: Tensor | None
    targets: Tensor
    state: Tensor
    dropout: Tensor | None
    subset: Subset | None  # the part of a large alphabet that is scored
    candidates: Tensor | None = None  # these two are the pointer's
    distances: Tensor | None = None


class Sharder:
    def __init__(
        self,
        corpus: Corpus,
        recipe: Recipe,
        network: Network,
        backend: Backend,
        world: World,
        workers: Workers,
    ) -> None:
        self.batches = _cut_into_batches(corpus, recipe, backend)
        self.state, self.history, _ = network.empty_state(self.batches.lanes)
        self.hashes: Tensor | None = None  # of the whole batch that is being read
        self._table = network.table
        self._backend, self._world, self._count = backend, world, recipe.shards
        self._dropout = Dropout(recipe.dropout, recipe.architecture, recipe.seed, backend.device)
        self._sampler = SymbolSampler(corpus.counts, recipe.seed, backend.is_cpu)
        self._lanes = 0
        reach, ids = recipe.architecture.pointer, corpus.train.ids
        self._pointing = Pointing(ids, reach, corpus.vocabulary.items, workers) if reach else None
        self._reading: list[slice] = []

    def shard(self, batch: Batch, step: int) -> list[Shard]:
        """This process's shards. What is random is drawn for the whole batch, however it is cut."""
        if batch.fresh:
            self.state.zero_()
            self.history.zero_()
        ids, inputs = self._backend.ids, self._backend.ids(batch.inputs)
        if batch.labels is not None:  # a few lanes go without, so that "no label" is learnt too
            batch.labels[_UNLABELLED_LANES] = NO_LABEL
        labels = None if batch.labels is None else ids(batch.labels)
        if self._table:
            history = self.history[: len(inputs)]
            self.hashes, history[:] = self._table.hashes(inputs, history, labels)
        if self._pointing:
            batch = replace(batch, candidates=self._pointing.candidates(batch))
        batch, subset = self._sampler.narrow(batch, step)
        self._lanes = len(inputs)
        masks = self._dropout.masks(step, self._lanes)
        self._reading = self._world.my_shards(self._lanes, self._count)
        if not self._reading:  # no lane is left for this process, but it owes a gradient of zero
            batch, self._reading = batch.as_padding(), [slice(0, 1)]
        return [
            Shard(
                inputs[lanes],
                None if self.hashes is None else self.hashes[lanes],
                None if labels is None else labels[lanes],
                ids(batch.targets[lanes]),
                self.state[:, :, lanes].contiguous(),
                None if masks is None else masks[:, lanes],
                subset,
                *(ids(each[lanes]) for each in batch.candidates or ()),
            )
            for lanes in self._reading
        ]

    def carry(self, states: Sequence[Tensor]) -> None:
        """Keep the state that each shard ended with, for the next window."""
        for lanes, state in zip(self._reading, states, strict=True):
            self.state[:, :, lanes] = state.nan_to_num(0, 0, 0)

    def join(self, parts: Sequence[Tensor]) -> Tensor:
        """The lanes of the whole batch, from those of every process's shards."""
        whole = parts[0].new_zeros(self._lanes, *parts[0].shape[1:])
        for lanes, part in zip(self._reading, parts, strict=True):
            whole[lanes] = part
        return self._world.sum(whole)

    def gather_state(self) -> None:
        """Each process carries only its own lanes. Give all of them to all."""
        mine = torch.zeros_like(self.state)
        for lanes in self._world.my_shards(self.batches.lanes, self._count):
            mine[:, :, lanes] = self.state[:, :, lanes]
        self.state.copy_(self._world.sum(mine))

    def restore(self, state: Tensor) -> None:
        # Idle lanes need not have been saved.
        lanes = slice(min(self.batches.lanes, state.shape[2]))
        self.state[:, :, lanes] = state[:, :, lanes]


def without_padding(targets: Tensor, *others: Tensor) -> list[Tensor]:
    """A row for each place. A CPU drops those not scored; a GPU would stall to count them."""
    tensors = [each.flatten(0, 1) for each in (targets, *others)]
    if not targets.is_cpu or IGNORE not in targets:
        return tensors
    (scored,) = torch.where(tensors[0] != IGNORE)
    return [each.index_select(0, scored) for each in tensors]


def _cut_into_batches(corpus: Corpus, recipe: Recipe, backend: Backend) -> Batches:
    sizes, ids = (recipe.batch_size, recipe.seq_len, recipe.seed), corpus.train.ids
    if corpus.vocabulary.items:
        return ItemBatches(corpus.train, *sizes)
    put: Any = backend.ids if backend.has_room_for(ids) else np.asarray
    return TextBatches(ids, *sizes, put, corpus.train.labels, recipe.architecture.pointer > 0)
