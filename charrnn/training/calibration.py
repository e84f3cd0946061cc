"""Learn about this machine by training a throwaway model on it."""

import time
from collections.abc import Iterator
from itertools import islice

from charrnn.text.batches import Batch
from charrnn.text.corpus import Corpus
from charrnn.training.initial import initial_weights
from charrnn.training.machine import Machine, thread_count
from charrnn.training.recipe import Recipe
from charrnn.training.team import Team
from charrnn.training.trainer import Trainer

_AN_ORDINARY_STEP = 101  # one at which the optimiser does none of its occasional work
_STEPS_THAT_DO_EVERYTHING = 40, 80


def rehearse(corpus: Corpus, recipe: Recipe, machine: Machine, team: Team, seconds: float) -> float:
    """Train a throwaway model for about `seconds`. Gives characters a second."""
    trainer, batches = _throwaway(corpus, recipe, machine, team)

    def timed(batch: Batch) -> float:
        started = time.perf_counter()
        trainer.step(batch, _AN_ORDINARY_STEP, recipe.lr)
        machine.wait()
        return team.largest(time.perf_counter() - started)[0]

    speeds: list[float] = []
    shapes, spent = set(), 0.0
    for batch in islice(batches, 200):
        if batch.inputs.shape not in shapes:  # the first step of a shape compiles its kernels
            shapes.add(batch.inputs.shape)
            spent += timed(batch) * bool(speeds)
        spent += (took := timed(batch))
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
    trainer = Trainer(weights, recipe, corpus, machine, team)
    return trainer, trainer.batches.starting_at(0)
