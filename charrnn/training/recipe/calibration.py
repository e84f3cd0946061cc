"""Learn about this machine by training a throwaway model on it."""

import time
from dataclasses import replace
from itertools import islice

from charrnn.config import Settings
from charrnn.model.init import initial_weights
from charrnn.text.batches import Batch
from charrnn.text.corpus import Corpus
from charrnn.training.hardware.machine import Hardware
from charrnn.training.recipe import Recipe
from charrnn.training.recipe.workload import Workload
from charrnn.training.step import Trainer

_SPEED_WITH_A_TABLE, _SPEED_WITH_A_POINTER = 0.85, 0.87
_AN_ORDINARY_STEP = 101  # one at which the optimiser does none of its occasional work


def measure_speed(corpus: Corpus, hardware: Hardware, settings: Settings) -> float:
    """Train for a small share of the budget of time. Gives characters a second."""
    data = Workload.of(corpus, hardware.backend.device.type)
    recipe = Recipe.of(settings, data, hardware.cores_for(settings))
    seconds = min((settings.time or 0) / 80, 2)
    # The table and the pointer would take longer to set up than the whole trial.
    size = replace(recipe.architecture, ngrams=0, ngram_rows=0, label_rows=0, pointer=0)
    weights = initial_weights(
        size, corpus.vocabulary, corpus.counts, recipe.seed, labels=corpus.labels
    )
    trainer = Trainer(weights, replace(recipe, architecture=size), corpus, hardware)

    def timed(batch: Batch) -> float:
        started = time.perf_counter()
        trainer.step(batch, _AN_ORDINARY_STEP, recipe.lr)
        hardware.backend.wait()
        return hardware.world.largest(time.perf_counter() - started)[0]

    speeds: list[float] = []
    shapes, spent = set(), 0.0
    for batch in islice(trainer.batches.starting_at(0), 200):
        if batch.inputs.shape not in shapes:  # the first step of a shape compiles its kernels
            shapes.add(batch.inputs.shape)
            warming_up = timed(batch)
            spent += warming_up if speeds else 0
        spent += (took := timed(batch))
        speeds.append(batch.chars / took)
        if spent >= seconds:
            break
    speed = sorted(speeds)[len(speeds) * 2 // 3]
    speed *= _SPEED_WITH_A_TABLE if recipe.architecture.ngrams else 1
    return speed * (_SPEED_WITH_A_POINTER if recipe.architecture.pointer else 1)
