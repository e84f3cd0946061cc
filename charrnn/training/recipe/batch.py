"""The batch size and the window: how much a step reads, and in how many shards."""

import math
from typing import NamedTuple

import numpy as np

from charrnn.config import Settings
from charrnn.model.weights import Architecture
from charrnn.training.recipe.size import recurrent_parameters, work_for_a_char
from charrnn.training.recipe.workload import Workload

_WORK_OF_A_TURN = 5e6  # multiplications that take as long as a shard's turn at Python's lock
_FEWEST_LANES = 4  # a shard reads every weight at each character, however few lanes it has
_MOST_GRADIENT_NUMBERS = 500_000_000  # each shard has a whole gradient of its own


class BatchShape(NamedTuple):
    lanes: int  # the batch size: stretches of text, or items, that are read side by side
    window: int

    def chars(self, data: Workload) -> float:
        """What a step reads on average. An item seldom fills its last window."""
        filled: float = self.window
        if data.item_lengths is not None:
            filled = data.chars / np.ceil(data.item_lengths / self.window).sum()
        return min(self.lanes * filled, data.chars)


def best_shape(given: Settings, data: Workload, model: Architecture, planned: float) -> BatchShape:
    """For a run that is `planned` to read so many characters."""
    step_chars = _chars_in_a_step(given, data, model, planned)
    if data.item_lengths is None:
        is_long = model.hidden_size > 128 and step_chars >= (32_768 if data.on_cuda else 4096)
        window = given.seq_len or (64 if is_long else 32)
        lanes = step_chars // window
    else:
        window = given.seq_len or min(int(data.item_lengths.max()), 128)
        lanes = _power_of_two(step_chars / min(float(data.item_lengths.mean()), window))
        lanes = min(lanes, len(data.item_lengths))
    return BatchShape(given.batch_size or max(lanes, 1), window)


def _chars_in_a_step(given: Settings, data: Workload, model: Architecture, planned: float) -> int:
    """A longer run affords larger, steadier steps; but each epoch needs some tens of them."""
    if data.on_cuda:  # where a larger step takes hardly longer
        wanted = min(4 * min(planned, data.chars) ** 0.5, 32_768)
    else:
        wanted = min(2 * planned**0.5, 4096 if model.ngrams else 2048 + planned / 10_000)
        if given.time and model.ngrams and data.item_lengths is None:
            wanted *= max(96 / model.hidden_size, 1)  # a narrow model's step is mostly fixed cost
        wanted = min(wanted, 4096)
    return _power_of_two(max(128, min(wanted, data.chars / 32)))


def _power_of_two(number: float) -> int:
    return int(2 ** round(math.log2(number)))


def best_shards(data: Workload, model: Architecture, shape: BatchShape, cores: int) -> int:
    """One for each core, while each still has enough to do."""
    # Shards take turns at the interpreter, so n of them pay only if each has n turns of work.
    by_work = int((shape.chars(data) * work_for_a_char(model, data) / _WORK_OF_A_TURN) ** 0.5)
    by_lanes = min(max(shape.lanes // _FEWEST_LANES, 2), shape.lanes)
    by_memory = _MOST_GRADIENT_NUMBERS // recurrent_parameters(model)
    return max(1, min(cores, by_work, by_lanes, by_memory))
