"""The model's size: its units, its embedding, its n-gram table and its pointer."""

import math
from collections.abc import Callable
from dataclasses import replace

from charrnn.config import Settings
from charrnn.model.weights import Architecture
from charrnn.training.recipe.workload import Workload
from charrnn.training.sampled_softmax import symbols_scored

_CPU_UNITS = 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024
_CUDA_UNITS = 128, 256, 384, 512, 768, 1024  # cuDNN's fastest kernels take multiples of 128
_FILE_BYTES, _FEWEST_ROWS = 9_900_000, 10_000
_FIXED_WORK = 35_000


def best_model(
    given: Settings, data: Workload, chars_read_by: Callable[[Architecture], float]
) -> Architecture:
    """The one whose parameters best match what it would have time to read."""

    def mismatch(model: Architecture) -> float:
        wanted = _parameters_wanted(model, chars_read_by(model), data)
        return abs(math.log(recurrent_parameters(model) / wanted))

    usual = _CUDA_UNITS if data.on_cuda else _CPU_UNITS
    choices = [given.hidden_size] if given.hidden_size else usual
    return min((model_of(units, given, data) for units in choices), key=mismatch)


def _parameters_wanted(model: Architecture, chars: float, data: Workload) -> float:
    """In step with what is read. But a tiny model is hardly quicker than a small one, and more
    than the data can fill would only memorise it."""
    if model.ngrams:  # the table does the spelling, so a smaller LSTM that reads more wins
        return min(max(chars / 45, 28 * chars**0.5), data.chars / 2 + 45_000)
    return min(max(chars / 5.5, 240 * chars**0.5), 1.5 * data.chars + 100_000)


def model_of(units: int, given: Settings, data: Workload) -> Architecture:
    ngrams = _longest_ngram(given, data) if given.ngrams is None else given.ngrams
    width = given.embedding_size or (128 if data.is_logographic else 48)
    reach = _reach(data) if given.pointer is None else given.pointer
    model = Architecture(given.cell, given.layers, units, width, data.symbols)
    model = replace(model, label_count=data.labels, pointer=reach)
    if not ngrams:
        return model
    room = _room_for_rows(model, data)
    usual = min(data.chars, given.ngram_rows or room, room // 2)
    label_rows = usual if given.label_rows is None else given.label_rows
    label_rows = label_rows if data.labels else 0
    rows = given.ngram_rows or min(2 * data.chars, max(room - label_rows, room // 2))
    return replace(model, ngrams=ngrams, ngram_rows=rows, label_rows=label_rows)


def _reach(data: Workload) -> int:
    """An item sees only itself. Songs and tunes repeat enough for that to pay; names do not."""
    return 60_000 if data.item_lengths is None or data.items_repeat > 0.06 else 0


def _longest_ngram(given: Settings, data: Workload) -> int:
    """N-grams help as far as they recur: hardly in Chinese, or past half a name."""
    if given.ngram_rows == 0 or (data.is_logographic and not given.ngram_rows):
        return 0
    return 4 if data.item_lengths is not None and data.item_lengths.mean() < 12 else 7


def _room_for_rows(model: Architecture, data: Workload) -> int:
    """While the model's file stays small enough to send."""
    row_bytes = model.embedding_size + 4
    room = (_FILE_BYTES - 4 * (model.dense_parameters + 8 * data.labels)) // row_bytes
    is_too_wide_to_send = room < _FEWEST_ROWS
    return _FILE_BYTES // row_bytes if is_too_wide_to_send else room


def recurrent_parameters(model: Architecture) -> int:
    return replace(model, vocab_size=0, label_count=0, pointer=0).dense_parameters


def work_for_a_char(model: Architecture, data: Workload) -> int:
    """In multiplications of the forward pass: the cells', the head's, and the like of all else."""
    scored = symbols_scored(data.symbols, data.device == "cpu")
    return recurrent_parameters(model) + (model.hidden_size + 100) * scored + _FIXED_WORK
