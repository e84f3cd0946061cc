"""Dropout and weight decay. Text that is read once cannot be memorised. Each doubling of epochs
needs more restraint, and the more so the more parameters there are for each character."""

import math

from charrnn.model.weights import Architecture
from charrnn.training.recipe.size import recurrent_parameters
from charrnn.training.recipe.workload import Workload

USEFUL_EPOCHS = 24  # more teach little: a longer run gets the same recipe, and keeps its best


def dropout(data: Workload, model: Architecture, epochs: float) -> float:
    pressure = _doublings(epochs) + math.log2(_crowding(data, model))
    return max(0.08 * (pressure - (2.4 if model.ngrams else 1.4)), 0.0) if epochs > 1 else 0.0


def weight_decay(data: Workload, model: Architecture, epochs: float, step_chars: float) -> float:
    # Decay acts at each step, and a GPU's large steps are few.
    few_steps = max(step_chars / 2048, 1) ** 0.5 if data.on_cuda else 1
    decay = 0.035 + 0.028 * _doublings(epochs) * _crowding(data, model) ** 0.3 * few_steps
    return decay + (0.1 if data.is_logographic else 0)  # rare characters' weights are mostly noise


def _doublings(epochs: float) -> float:
    return math.log2(min(max(epochs, 1), USEFUL_EPOCHS))


def _crowding(data: Workload, model: Architecture) -> float:
    return min(recurrent_parameters(model) / data.chars, 7)
