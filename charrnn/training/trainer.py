"""One step of truncated backpropagation through time."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from charrnn.inference.cells import CELLS
from charrnn.text.batches import IGNORE, Batch, Batches, ItemBatches, TextBatches
from charrnn.text.corpus import Corpus
from charrnn.training.engine import predict
from charrnn.training.machine import Machine
from charrnn.training.network import Dropout, Network, to_array
from charrnn.training.optimizer import Optimizer
from charrnn.training.recipe import Recipe
from charrnn.training.replay import Replayer
from charrnn.training.schedule import averaging_rate
from charrnn.training.shortlist import Shortlist, Shortlister
from charrnn.training.tally import Tally
from charrnn.training.team import Team
from charrnn.weights import Floats, Weights


class Trainer:
    def __init__(
        self, weights: Weights, recipe: Recipe, corpus: Corpus, machine: Machine, team: Team
    ) -> None:
        self._recipe, self.machine, self._team = recipe, machine, team
        self.batches = _cut_into_batches(corpus, recipe, machine)
        self.tally = Tally(machine, team)
        self._shortlister = Shortlister(corpus.counts, recipe.seed, machine.device)
        self.network = Network(weights).to(machine.device)
        self.average = Network(weights).to(machine.device)  # the model that is scored and saved
        self._parameters: list[Tensor] = list(self.network.parameters())
        self._averages: list[Tensor] = list(self.average.parameters())
        self._shared_network = team.wrap(self.network, machine.device)
        self._optimizer = Optimizer(
            self.network, machine, recipe.weight_decay, team.copy_from_leader
        )
        self._generator = torch.Generator(machine.device)
        self._dropout = Dropout(recipe.dropout, self._generator)
        alone_on_cuda = machine.device.type == "cuda" and team.size == 1
        self._replayer = Replayer(self._generator) if alone_on_cuda else None
        size, rows = recipe.architecture, math.ceil(self.batches.rows / team.size)
        shape = size.layers, len(CELLS[size.cell].state_names), 1, rows, size.hidden_size
        self._state = torch.zeros(shape, device=machine.device)

    def step(self, batch: Batch, step: int, lr: float) -> None:
        batch, shortlist = self._shortlister.narrow(batch, step)
        batch = batch.share(self._team.rank, self._team.size)
        arrays = batch.inputs, batch.targets, batch.votes
        tensors = [self.machine.ids(array) for array in arrays if array is not None]
        if batch.fresh:
            self._state.zero_()
        self._seed_dropout(step)
        if self._replayer:
            self._replayer(self._find_gradient, *tensors)
        else:
            self._find_gradient(*tensors, shortlist=shortlist)
        self._optimizer.step(step, lr, self.tally.skip)
        self._update_average(step)

    def _find_gradient(
        self,
        inputs: Tensor,
        targets: Tensor,
        votes: Tensor | None = None,
        *,
        shortlist: Shortlist | None = None,
    ) -> None:
        carried = self._state[..., : len(inputs), :]
        state = [tuple(layer) for layer in carried]
        logits, targets, state = predict(
            self._shared_network, self.machine, inputs, targets, state, self._dropout, shortlist
        )
        log_chances = logits.log_softmax(dim=1)
        loss = aim = nll_loss(log_chances, targets, reduction="sum", ignore_index=IGNORE)
        if votes is not None:  # early on; see text/neighbours.py
            aim = -log_chances.gather(1, votes.flatten(0, 1)).mean(dim=1).sum()

        self.network.zero_grad(set_to_none=not self._replayer)
        # Dividing by the usual count, not this batch's, weighs all characters alike.
        usual_chars = self.batches.chars_per_step / self._team.size
        self.tally.backward(aim / usual_chars, self._parameters)
        norm = torch.nn.utils.clip_grad_norm_(self._parameters, self._recipe.clip)
        self.tally.add(loss, (targets != IGNORE).sum(), norm)

        # The state carries on to the next window. The gradient stops here: hence "truncated".
        state_after = torch.stack([torch.stack(layer) for layer in state]).detach()
        carried.copy_(state_after.nan_to_num(0, 0, 0))

    def _seed_dropout(self, step: int) -> None:
        """Masks follow from the seed and the step, so a resumed run drops the same units."""
        if self._recipe.dropout:
            entropy = np.random.SeedSequence([self._recipe.seed, step, self._team.rank])
            self._generator.manual_seed(int(entropy.generate_state(1)[0]))

    @torch.no_grad()
    def _update_average(self, step: int) -> None:
        rate = averaging_rate(step, self.batches.steps_per_epoch)
        torch._foreach_lerp_(self._averages, self._parameters, rate)

    def snapshot(self) -> dict[str, Floats]:
        """All that resuming needs beside the averaged weights, whatever the number of processes."""
        arrays = {name: to_array(tensor) for name, tensor in self._optimizer.tensors().items()}
        arrays |= {f"weights/{name}": array for name, array in self.network.arrays().items()}
        arrays |= self.tally.snapshot()
        shares = self._team.gather(to_array(self._state[:, :, 0]))
        layers, parts, _, units = shares[0].shape
        # Processes take the rows in turn.
        return arrays | {"state": np.stack(shares, axis=3).reshape(layers, parts, -1, units)}

    def restore(self, arrays: dict[str, Floats]) -> None:
        saved = {name: torch.tensor(a, device=self.machine.device) for name, a in arrays.items()}
        self._optimizer.restore(saved)
        self.network.load_state_dict({n: saved[f"weights/{n}"] for n in self.network.state_dict()})
        self.tally.restore(saved)
        if "state" in saved:  # which may lack the rows that had ended, or hold spare ones
            mine = saved["state"][:, :, self._team.rank :: self._team.size]
            rows = min(mine.shape[2], self._state.shape[3])
            self._state[:, :, 0, :rows] = mine[:, :, :rows]


def _cut_into_batches(corpus: Corpus, recipe: Recipe, machine: Machine) -> Batches:
    sizes, ids = (recipe.batch_size, recipe.seq_len, recipe.seed), corpus.train.ids
    if corpus.vocabulary.items:
        return ItemBatches(corpus.train, *sizes)
    return TextBatches(ids, *sizes, machine.ids if machine.has_room_for(ids) else np.asarray)
