from itertools import islice

from charrnn.config import parse
from charrnn.model.init import initial_weights
from charrnn.text.corpus import load_corpus
from charrnn.training import recipe as recipes
from charrnn.training.hardware.backend import choose_backend
from charrnn.training.hardware.distributed import World
from charrnn.training.hardware.machine import Hardware
from charrnn.training.hardware.threads import Workers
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
    corpus, device = load_corpus(settings), on or choose_backend(settings)
    recipe = recipes.Recipe.of(recipes.resolve(settings, corpus, device, None), corpus, device)
    weights = initial_weights(recipe.architecture, corpus.vocabulary, corpus.counts, recipe.seed)
    return Trainer(weights, recipe, corpus, Hardware(device, Workers(), World()))


def take_steps(trainer, count, first=0):
    with trainer.backend.in_use():
        for step, batch in enumerate(islice(trainer.batches.starting_at(first), count), first):
            trainer.step(batch, step, 0.01)
