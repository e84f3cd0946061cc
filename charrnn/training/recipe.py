"""The automatic recipe: from the data, the budget and the machine to every setting left open.

Two numbers decide nearly everything: the characters that the run will read in all, and how
many passes over the data that makes. The constants were fitted on English and Russian prose,
verse, code, names and Chinese poems together.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from charrnn.config import Settings
from charrnn.text.corpus import Corpus
from charrnn.weights import Architecture

_SIZES = 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024
_GPU_SIZES = 128, 256, 384, 512, 768, 1024  # cuDNN's fastest kernels take multiples of 128

# With no budget: this many passes, but no more than a laptop reads in a few minutes.
_DEFAULT_EPOCHS, _DEFAULT_CHARS = 20, 3_500_000

# For a given time, the loss is lowest when a model reads about this much for each parameter.
_CHARS_PER_PARAMETER = 5.5


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    batch_size: int
    seq_len: int
    lr: float
    weight_decay: float
    dropout: float
    clip: float
    seed: int

    @staticmethod
    def of(settings: Settings, corpus: Corpus) -> "Recipe":
        """From settings that `resolve` has completed."""
        values = settings.model_dump()
        shape = (values[name] for name in ("cell", "layers", "hidden_size", "embedding_size"))
        rest = ("batch_size", "seq_len", "lr", "weight_decay", "dropout", "clip", "seed")
        architecture = Architecture(*shape, len(corpus.vocabulary))  # type: ignore[call-arg]
        return Recipe(architecture, *(values[name] for name in rest))


def resolve(
    given: Settings, corpus: Corpus, on_gpu: bool, measure: Callable[[Recipe, float], float]
) -> Settings:
    """`measure` trains a recipe for some seconds, and gives its characters a second."""
    rule = _Rule(given, corpus, on_gpu)
    chars_at = rule.chars_in_time(given.time, measure) if given.time else rule.chars_in_steps
    units = given.hidden_size or rule.best_size(chars_at)
    chars = chars_at(units)
    choices = rule.choices(units, chars)

    steps = given.steps or math.ceil(chars / rule.step_chars(choices))
    if not (given.time or given.epochs):
        choices["steps"] = steps
    # Scoring is about thrice as fast as training; this keeps it to a few percent of the run.
    validations = np.clip(chars / max(corpus.val.chars, 5000) / 8, 2, 20 + chars / 1e7)
    choices["eval_every"] = given.eval_every or max(10, math.ceil(steps / int(validations)))
    return given.updated(choices | {"val_fraction": corpus.val_fraction})


class _Rule:
    def __init__(self, given: Settings, corpus: Corpus, on_gpu: bool) -> None:
        self._given, self._corpus, self._on_gpu = given, corpus, on_gpu
        self._data_chars = corpus.train.chars

    def chars_in_steps(self, units: int) -> float:
        """What a budget of steps or epochs reads, or no budget at all."""
        given = self._given
        if given.epochs:
            return given.epochs * self._data_chars
        if given.steps:
            return given.steps * self.step_chars(self.choices(units, given.steps * 2048))
        return min(_DEFAULT_EPOCHS * self._data_chars, _DEFAULT_CHARS)

    def chars_in_time(
        self, seconds: float, measure: Callable[[Recipe, float], float]
    ) -> Callable[[int], float]:
        """Time one model. Speed falls as the products in a step grow, if a little less fast."""
        probe = self._given.hidden_size or (512 if self._on_gpu else 128)
        trial = self._given.updated(self.choices(probe, seconds * (3e6 if self._on_gpu else 1e5)))
        speed = measure(Recipe.of(trial, self._corpus), min(seconds / 80, 2))
        power = 0.5 if self._on_gpu else 0.85
        return lambda units: (
            0.85 * seconds * speed * (self._work(probe) / self._work(units)) ** power
        )

    def best_size(self, chars_at: Callable[[int], float]) -> int:
        def misfit(units: int) -> float:
            # More parameters than the data has characters would only be spent on memorising.
            wanted = min(chars_at(units) / _CHARS_PER_PARAMETER, 1.5 * self._data_chars + 50_000)
            return abs(math.log(self._recurrent_parameters(units) / wanted))

        return min(_GPU_SIZES if self._on_gpu else _SIZES, key=misfit)

    def choices(self, units: int, chars: float) -> dict[str, Any]:
        """The settings for a model of this size that will read this much. The user's stand."""
        given, epochs = self._given, chars / self._data_chars

        # A longer run affords larger, steadier steps; but each pass needs some tens of them.
        step_chars = min(1.6 * chars**0.5 * (4 if self._on_gpu else 1), self._data_chars / 32)
        step_chars = 2 ** round(
            math.log2(np.clip(step_chars, 128, 32768 if self._on_gpu else 4096))
        )
        if self._corpus.vocabulary.items:
            lengths = self._corpus.train.lengths
            seq_len = given.seq_len or min(int(lengths.max()), 128)
            row_chars = min(float(lengths.mean()), seq_len)
            batch_size = min(2 ** round(math.log2(step_chars / 2 / row_chars)), len(lengths))
        else:
            seq_len = given.seq_len or (16 if step_chars < 512 else 32 if step_chars < 4096 else 64)
            batch_size = step_chars // seq_len
        batch_size = given.batch_size or max(1, int(batch_size))

        lr = 0.014 * min(1, 128 / units) ** 0.8
        lr *= {"lstm": 1, "gru": 0.7, "rnn": 0.35}[given.cell] * (0.3 if given.init_from else 1)

        # Text that is read once cannot be memorised. Each doubling of passes needs more restraint.
        repeats = math.log2(max(epochs, 1))
        crowding = min(1, self._recurrent_parameters(units) / self._data_chars) ** 0.3
        chosen = {
            "hidden_size": units,
            "embedding_size": 64 if units <= 256 else 128,
            "batch_size": batch_size,
            "seq_len": seq_len,
            "lr": float(f"{lr:.2g}"),
            "weight_decay": round(0.04 + 0.05 * repeats * crowding, 2),
            "dropout": round(min(0.5, max(0, 0.07 * (repeats - 1.2)) * crowding), 2),
        }
        return {k: v if getattr(given, k) is None else getattr(given, k) for k, v in chosen.items()}

    def step_chars(self, choices: dict[str, Any]) -> float:
        rows, width = choices["batch_size"], choices["seq_len"]
        if self._corpus.vocabulary.items:
            lengths = self._corpus.train.lengths
            width = self._data_chars / np.ceil(lengths / width).sum()
        return min(rows * width, self._data_chars)

    def _recurrent_parameters(self, units: int) -> int:
        return Architecture(self._given.cell, self._given.layers, units, 64, 0).parameters

    def _work(self, units: int) -> int:
        """Multiplications for a character: the cells', the head's, and the loss's equivalent."""
        return self._recurrent_parameters(units) + (units + 100) * len(self._corpus.vocabulary)
