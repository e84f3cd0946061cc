"""Measure this machine's speed, so that `--time` can be turned into a model's size."""

import time
from itertools import islice

from charrnn.text.batches import Batches, ItemBatches, TextBatches
from charrnn.text.corpus import Corpus
from charrnn.training.initial import initial_weights
from charrnn.training.machine import Machine
from charrnn.training.recipe import Recipe
from charrnn.training.team import Team
from charrnn.training.trainer import Trainer

_AN_ORDINARY_STEP = 101  # one at which the optimiser does none of its occasional work


def make_batches(corpus: Corpus, recipe: Recipe, machine: Machine) -> Batches:
    sizes = recipe.batch_size, recipe.seq_len, recipe.seed
    if corpus.vocabulary.items:
        return ItemBatches(corpus.train, *sizes)
    if machine.has_room_for(corpus.train.ids):
        return TextBatches(corpus.train.ids, *sizes, put=machine.ids)
    return TextBatches(corpus.train.ids, *sizes)


def rehearse(corpus: Corpus, recipe: Recipe, machine: Machine, team: Team, seconds: float) -> float:
    """Train a throwaway model for a step and then for `seconds`. Gives characters a second."""
    weights = initial_weights(recipe.architecture, corpus.vocabulary, corpus.counts, recipe.seed)
    batches = make_batches(corpus, recipe, machine)
    trainer = Trainer(weights, recipe, batches, machine, team)
    speeds, spent = [], 0.0
    for batch in islice(batches.starting_at(0), 200):
        started = time.perf_counter()
        trainer.step(batch, _AN_ORDINARY_STEP, recipe.lr)
        machine.wait()
        (took,) = team.largest(time.perf_counter() - started)
        spent += took if speeds else 0  # the first step compiles kernels
        speeds.append(batch.chars / took)
        if spent >= seconds:
            break
    return sorted(speeds)[len(speeds) * 2 // 3]
