from itertools import islice

from charrnn.config import parse
from charrnn.model.init import initial_weights
from charrnn.text.corpus import load_corpus
from charrnn.text.reading.reading import Reading
from charrnn.training.hardware.backend import choose_backend
from charrnn.training.hardware.distributed import World
from charrnn.training.hardware.machine import Hardware
from charrnn.training.hardware.threads import Workers
from charrnn.training.recipe import Recipe, resolve
from charrnn.training.recipe.workload import Workload
from charrnn.training.step import Trainer
from tests.helpers import PROSE, TINY


class Crash(Exception):
    pass


def crash_at(step):
    def callback(progress):
        if progress.step >= step:
            raise Crash

    return callback


def trainer_of(on=None, **settings):
    settings = parse({"data": PROSE, **TINY, **settings})
    corpus, backend = load_corpus(Reading.of(settings)), on or choose_backend(settings)
    data = Workload.of(corpus, backend.device.type)
    recipe = Recipe.of(resolve(settings, data, None), data, backend.cores)
    weights = initial_weights(
        recipe.architecture, corpus.vocabulary, corpus.counts, recipe.seed, labels=corpus.labels
    )
    return Trainer(weights, recipe, corpus, Hardware(backend, Workers(), World()))


def take_steps(trainer, count, first=0):
    with trainer.backend.in_use():
        for step, batch in enumerate(islice(trainer.batches.starting_at(first), count), first):
            trainer.step(batch, step, 0.01)
