"""How many characters a run will read in all."""

from typing import NamedTuple

import numpy as np

from charrnn.config import Settings
from charrnn.model.weights import Architecture
from charrnn.training.recipe import batch, size
from charrnn.training.recipe.fine_tuning import FineTuning
from charrnn.training.recipe.regularisation import USEFUL_EPOCHS
from charrnn.training.recipe.workload import Workload

# Only time is saved by a tiny model, and a few steps may well be the start of a longer run.
LEAST_PLANNED = 1_250_000


class Pace(NamedTuple):
    """How fast one model trains. The speed of others is reckoned from their work."""

    model: Architecture
    chars_per_second: float

    @staticmethod
    def usual(given: Settings, data: Workload) -> Pace:
        units, speed = (256, 3e6) if data.on_cuda else (64, 2e5)
        return Pace(size.model_of(given.hidden_size or units, given, data), speed)

    def of(self, model: Architecture, data: Workload) -> float:
        less_work = size.work_for_a_char(self.model, data) / size.work_for_a_char(model, data)
        return self.chars_per_second * less_work ** (0.6 if data.on_cuda else 0.9)


def chars_read(
    given: Settings, data: Workload, pace: Pace, tuning: FineTuning | None, model: Architecture
) -> float:
    if given.time:
        return given.time * pace.of(model, data)
    if given.epochs:
        return given.epochs * data.chars
    if given.steps:
        guess = max(given.steps * 2048, LEAST_PLANNED)
        return given.steps * batch.best_shape(given, data, model, guess).chars(data)
    if tuning and tuning.is_head_start:
        return tuning.default_chars(data)
    # With no budget: two epochs, or as many as take some seconds, while they still teach.
    least, most = (10_000_000, 30_000_000) if data.on_cuda else (3_000_000, 12_000_000)
    epochs = 12 if model.ngrams else USEFUL_EPOCHS
    return min(epochs * data.chars, float(np.clip(2 * data.chars, least, most)))
