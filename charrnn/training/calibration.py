"""Learn about this machine by training a throwaway model on it."""

import time
from collections.abc import Iterator
from itertools import islice

from charrnn.text.batches import Batch, Batches, ItemBatches, TextBatches
from charrnn.text.corpus import Corpus
from charrnn.training.initial import initial_weights
from charrnn.training.machine import Machine, thread_count
from charrnn.training.recipe import Recipe
from charrnn.training.team import Team
from charrnn.training.trainer import Trainer

_AN_ORDINARY_STEP = 101  # one at which the optimiser does none of its occasional work
_STEPS_THAT_DO_EVERYTHING = 40, 80


def make_batches(corpus: Corpus, recipe: Recipe, machine: Machine) -> Batches:
    sizes = recipe.batch_size, recipe.seq_len, recipe.seed
    if corpus.vocabulary.items:
        return ItemBatches(corpus.train, *sizes)
    if machine.has_room_for(corpus.train.ids):
        return TextBatches(corpus.train.ids, *sizes, put=machine.ids)
    return TextBatches(corpus.train.ids, *sizes)


def rehearse(corpus: Corpus, recipe: Recipe, machine: Machine, team: Team, seconds: float) -> float:
    """Train a throwaway model for a step and then for `seconds`. Gives characters a second."""
    trainer, batches = _throwaway(corpus, recipe, machine, team)
    speeds: list[float] = []
    spent = 0.0
    for batch in islice(batches, 200):
        started = time.perf_counter()
        trainer.step(batch, _AN_ORDINARY_STEP, recipe.lr)
        machine.wait()
        (took,) = team.largest(time.perf_counter() - started)
        spent += took if speeds else 0  # the first step compiles kernels
        speeds.append(batch.chars / took)
        if spent >= seconds:
            break
    return sorted(speeds)[len(speeds) * 2 // 3]


def same_result_with(threads: int, corpus: Corpus, recipe: Recipe, machine: Machine) -> bool:
    """Whether the kernels give the same bits with `threads` as with the machine's number."""
    results = []
    for count in machine.threads, threads:
        with thread_count(count):
            trainer, batches = _throwaway(corpus, recipe, machine, Team())
            for step in _STEPS_THAT_DO_EVERYTHING:
                trainer.step(next(batches), step, recipe.lr)
        results.append([array.tobytes() for array in trainer.snapshot().values()])
    return results[0] == results[1]


def _throwaway(
    corpus: Corpus, recipe: Recipe, machine: Machine, team: Team
) -> tuple[Trainer, Iterator[Batch]]:
    weights = initial_weights(recipe.architecture, corpus.vocabulary, corpus.counts, recipe.seed)
    batches = make_batches(corpus, recipe, machine)
    return Trainer(weights, recipe, batches, machine, team), batches.starting_at(0)
