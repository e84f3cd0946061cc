"""The batch size and the window: how much a step reads, and in how many shards."""

import math
from typing import NamedTuple

import numpy as np

from charrnn.config import Settings
from charrnn.model.weights import Architecture
from charrnn.training.recipe.size import recurrent_parameters, work_for_a_char
from charrnn.training.recipe.workload import Workload
from charrnn.training.sampled_softmax import is_large

_WORK_OF_A_TURN = 5e6  # at the interpreter, in multiplications
_FEWEST_LANES = 4  # a shard reads every weight at each character, however few lanes it has
_MOST_GRADIENT_NUMBERS = 500_000_000  # each shard has a whole gradient of its own


class Shape(NamedTuple):
    lanes: int  # the batch size: stretches of text, or items, that are read side by side
    window: int

    def chars(self, data: Workload) -> float:
        """What a step reads on average. An item seldom fills its last window."""
        filled: float = self.window
        if data.item_lengths is not None:
            filled = data.chars / np.ceil(data.item_lengths / self.window).sum()
        return min(self.lanes * filled, data.chars)


def best_shape(given: Settings, data: Workload, model: Architecture, chars_read: float) -> Shape:
    step = _chars_wanted(given, data, model, chars_read)
    if data.item_lengths is None:
        long = model.hidden_size > 128 and step >= (32_768 if data.on_cuda else 4096)
        window = given.seq_len or (64 if long else 16 if step < 512 else 32)
        lanes = step // window
    else:
        window = given.seq_len or min(int(data.item_lengths.max()), 128)
        step //= 1 if is_large(data.symbols) else 2
        lanes = _power_of_two(step / min(float(data.item_lengths.mean()), window))
        lanes = min(lanes, len(data.item_lengths))
    return Shape(given.batch_size or max(lanes, 1), window)


def _chars_wanted(given: Settings, data: Workload, model: Architecture, chars_read: float) -> int:
    """A longer run affords larger, steadier steps; but each epoch needs some tens of them."""
    if data.on_cuda:  # where a larger step takes hardly longer
        wanted = min(4 * min(chars_read, data.chars) ** 0.5, 32_768)
    else:
        wanted = min(2 * chars_read**0.5, 4096 if model.ngrams > 3 else 2048 + chars_read / 10_000)
        if given.time and model.ngrams > 3 and data.item_lengths is None:
            wanted *= max(96 / model.hidden_size, 1)  # a narrow model's step is mostly fixed cost
        wanted = min(wanted, 4096)
    if is_large(data.symbols):  # any step updates all those weights
        wanted = max(wanted, 2048)
    return _power_of_two(max(128, min(wanted, data.chars / 32)))


def _power_of_two(number: float) -> int:
    return int(2 ** round(math.log2(number)))


def best_shards(data: Workload, model: Architecture, shape: Shape, cores: int) -> int:
    """One for each core, while each still has enough to do."""
    # Shards take turns at the interpreter, so n of them pay only if each has n turns of work.
    by_work = int((shape.chars(data) * work_for_a_char(model, data) / _WORK_OF_A_TURN) ** 0.5)
    by_lanes = min(max(shape.lanes // _FEWEST_LANES, 2), shape.lanes)
    by_memory = _MOST_GRADIENT_NUMBERS // recurrent_parameters(model)
    return max(1, min(cores, by_work, by_lanes, by_memory))
