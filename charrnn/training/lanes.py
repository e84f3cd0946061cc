"""What the step reads: the rows of each batch, their carried state, and their shards."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from charrnn.model.torch_network import Network
from charrnn.text.batches import IGNORE, Batch, Batches, ItemBatches, TextBatches
from charrnn.text.corpus import Corpus
from charrnn.training.dropout import Dropout
from charrnn.training.hardware.device import Device
from charrnn.training.hardware.distributed import World
from charrnn.training.recipe import Recipe
from charrnn.training.sampled_softmax import Candidates, CandidateSampler


class Shard(NamedTuple):
    """Some rows of a batch, with all that the network needs to read them."""

    inputs: Tensor
    targets: Tensor
    state: Tensor
    dropout: Tensor | None
    votes: Tensor | None
    candidates: Candidates | None


class Lanes:
    def __init__(
        self, corpus: Corpus, recipe: Recipe, network: Network, device: Device, world: World
    ) -> None:
        self.batches = _cut_into_batches(corpus, recipe, device)
        self.state = network.empty_state(self.batches.rows)
        self._device, self._world, self._count = device, world, recipe.shards
        self._dropout = Dropout(recipe.dropout, recipe.architecture, recipe.seed, device.place)
        self._sampler = CandidateSampler(corpus.counts, recipe.seed, device.is_cpu)
        self._reading: list[slice] = []

    def shard(self, batch: Batch, step: int) -> list[Shard]:
        """This process's shards. What is random is drawn for the whole batch, however it is cut."""
        if batch.fresh:
            self.state.zero_()
        batch, candidates = self._sampler.narrow(batch, step)
        masks = self._dropout.masks(step, len(batch.inputs))
        self._reading = self._world.my_shards(len(batch.inputs), self._count)
        if not self._reading:  # no row is left for this process, but it owes a gradient of zero
            batch, self._reading = batch.as_padding(), [slice(0, 1)]
        ids = self._device.ids
        return [
            Shard(
                inputs=ids(batch.inputs[rows]),
                targets=ids(batch.targets[rows]),
                state=self.state[:, :, rows].contiguous(),
                dropout=None if masks is None else masks[:, rows],
                votes=None if batch.votes is None else ids(batch.votes[rows]),
                candidates=candidates,
            )
            for rows in self._reading
        ]

    def carry(self, states: Sequence[Tensor]) -> None:
        """Keep the state that each shard ended with, for the next window."""
        for rows, state in zip(self._reading, states, strict=True):
            self.state[:, :, rows] = state.nan_to_num(0, 0, 0)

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


def _cut_into_batches(corpus: Corpus, recipe: Recipe, device: Device) -> Batches:
    sizes, ids = (recipe.batch_size, recipe.seq_len, recipe.seed), corpus.train.ids
    if corpus.vocabulary.items:
        return ItemBatches(corpus.train, *sizes)
    return TextBatches(ids, *sizes, device.ids if device.has_room_for(ids) else np.asarray)
