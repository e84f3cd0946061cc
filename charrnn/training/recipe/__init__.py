"""The automatic recipe: from the data, the budget and the machine to every setting left open.

Two numbers decide nearly everything: the characters that the run will read in all, and how
many passes over the data that makes. The constants were fitted on English prose, verse, code,
names and Chinese poems together.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from charrnn.config import SHAPE, Settings
from charrnn.model.weights import Architecture
from charrnn.text.corpus import Corpus
from charrnn.training.hardware import torchrun
from charrnn.training.hardware.backend import Backend
from charrnn.training.recipe.fine_tuning import FineTuning
from charrnn.training.sampled_softmax import is_large, symbols_scored

# Further passes teach little. A run that makes more gets the same recipe, and keeps its best.
_DEFAULT_EPOCHS, _USEFUL_EPOCHS = 12, 24

# Only time is saved by a tiny model, and a few steps may well be the start of a longer run.
_LEAST_PLANNED_CHARS = 1_250_000

# A model should be small enough to send. One too wide for that gets a full table all the same.
_FILE_BYTES, _FEWEST_ROWS = 9_900_000, 10_000

# Work is counted in multiplications of the forward pass.
_FIXED_WORK_FOR_A_CHAR, _WORK_OF_A_TURN = 35_000, 5e6
_UNITS_WORTH_A_STEP = 96
_FEWEST_LANES = 4  # a shard reads every weight at each character, however few lanes it has
_MOST_GRADIENT_NUMBERS = 500_000_000  # each shard has a whole gradient of its own


class _Speeds(NamedTuple):
    sizes: tuple[int, ...]
    default_chars: tuple[int, int]  # with no budget: two passes, but between these
    tuning_chars: int  # what the English model reads in a few seconds
    probe_units: int  # the model that is timed
    usual_speed: float  # its characters a second, roughly
    slowing: float  # speed falls as this power of the work in a step


_CPU_SIZES = 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024
_GPU_SIZES = 128, 256, 384, 512, 768, 1024  # cuDNN's fastest kernels take multiples of 128
_CPU = _Speeds(_CPU_SIZES, (3_000_000, 12_000_000), 200_000, 64, usual_speed=2e5, slowing=0.9)
_GPU = _Speeds(_GPU_SIZES, (10_000_000, 30_000_000), 1_000_000, 256, usual_speed=3e6, slowing=0.6)


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    batch_size: int
    seq_len: int
    lr: float
    ngram_lr: float
    weight_decay: float
    dropout: float
    clip: float
    seed: int
    shards: int

    @property
    def label_gain(self) -> float:
        """How much faster the labels' rows learn. Left slow, they would lose to the context, which
        soon tells the style too. Where labels are many, each is rare, and would be memorised."""
        rate = 0.25 / math.sqrt(self.architecture.label_count or 1)
        return min(rate / self.lr, 100)

    @staticmethod
    def of(settings: Settings, corpus: Corpus, backend: Backend) -> "Recipe":
        """From settings that `resolve` has completed."""
        values = with_shards(settings, corpus, backend).model_dump()
        if not backend.is_cpu:
            values["shards"] = 1
        shape = {name: values[name] for name in SHAPE}
        rest = {field.name: values[field.name] for field in fields(Recipe)[1:]}
        architecture = Architecture(
            **shape, vocab_size=len(corpus.vocabulary), label_count=len(corpus.labels)
        )
        architecture.check_size()
        return Recipe(architecture, **rest)


Measure = Callable[[Recipe, float], float]  # trains for some seconds; gives characters a second


def resolve(
    given: Settings,
    corpus: Corpus,
    backend: Backend,
    measure: Measure,
    tuning: FineTuning | None = None,
) -> Settings:
    """Fill in all that the user has left open. `tuning` is None from scratch."""
    rule = _Rule(given, corpus, backend, tuning)
    chars_read_at = rule.chars_in_time(given.time, measure) if given.time else rule.chars_in_steps
    units = given.hidden_size or rule.best_size(chars_read_at)
    chars = chars_read_at(units)
    choices = rule.choices(units, chars)

    if not (given.steps or given.epochs or given.time):
        choices["steps"] = math.ceil(chars / rule.step_chars(choices))
    return given.updated(choices | {"val_fraction": corpus.val_fraction, "lines": corpus.by_lines})


def suits_budget(base: Architecture, given: Settings, corpus: Corpus, backend: Backend) -> bool:
    """Whether a run can afford a model of this size, and could not afford a far larger one."""
    rule = _Rule(given, corpus, backend)
    # The usual speed, not the measured one, so that the same command always chooses alike.
    chars_read_at = rule.chars_at_usual_speed(given.time) if given.time else rule.chars_in_steps
    can_validate = not given.time or chars_read_at(base.hidden_size) > corpus.val.chars / 3
    return can_validate and rule.best_size(chars_read_at) <= 2 * base.hidden_size


def with_shards(settings: Settings, corpus: Corpus, backend: Backend) -> Settings:
    """Fix the number of shards for the whole run, since the sum's last bits depend on it."""
    if settings.shards or not backend.is_cpu:
        return settings
    return settings.updated({"shards": _Rule(settings, corpus, backend).shards()})


class _Rule:
    def __init__(
        self, given: Settings, corpus: Corpus, backend: Backend, tuning: FineTuning | None = None
    ) -> None:
        self._given, self._corpus, self._backend, self._tuning = given, corpus, backend, tuning
        self._speeds = _GPU if backend.is_cuda else _CPU
        self._data_chars = corpus.train.chars
        # A base has read plenty already, and needs no short, bold steps.
        self._least_chars = 0 if given.time and not tuning else _LEAST_PLANNED_CHARS
        self._many_rare = len(corpus.vocabulary) > 500  # as in Chinese
        self._ngrams = self._longest_ngram() if given.ngrams is None else given.ngrams
        # Where the table does the spelling, a smaller LSTM that reads more does better.
        self._table_spells = self._ngrams > 3
        usual_width = 128 if self._many_rare else 48 if self._ngrams else 64
        self._width = given.embedding_size or usual_width

    def chars_in_steps(self, units: int) -> float:
        """What a budget of steps or epochs reads, or no budget at all."""
        given, data = self._given, self._data_chars
        if given.epochs:
            return given.epochs * data
        if given.steps:
            return given.steps * self.step_chars(self.choices(units, given.steps * 2048))
        if self._tuning and self._tuning.is_head_start:
            few_seconds = self._speeds.tuning_chars
            return self._tuning.default_chars(data, bool(self._corpus.labels), few_seconds)
        epochs = _DEFAULT_EPOCHS if self._ngrams else _USEFUL_EPOCHS
        return min(epochs * data, float(np.clip(2 * data, *self._speeds.default_chars)))

    def chars_in_time(self, seconds: float, measure: Measure) -> Callable[[int], float]:
        """Time one model, and reckon the others' speed from their work."""
        speeds = self._speeds
        probe = self._given.hidden_size or speeds.probe_units
        trial = self._given.updated(self.choices(probe, seconds * speeds.usual_speed))
        speed = measure(Recipe.of(trial, self._corpus, self._backend), min(seconds / 80, 2))
        return self._scaled_by_work(0.85 * seconds * speed, probe)

    def chars_at_usual_speed(self, seconds: float) -> Callable[[int], float]:
        return self._scaled_by_work(seconds * self._speeds.usual_speed, self._speeds.probe_units)

    def _scaled_by_work(self, chars: float, probe: int) -> Callable[[int], float]:
        slowing = self._speeds.slowing
        return lambda units: chars * (self._work(probe) / self._work(units)) ** slowing

    def best_size(self, chars_read_at: Callable[[int], float]) -> int:
        def mismatch(units: int) -> float:
            chars, data = max(chars_read_at(units), self._least_chars), self._data_chars
            # Parameters in step with what is read; but a tiny model is hardly quicker than a small
            # one, and more than the data can fill would only memorise it.
            if self._table_spells:
                wanted = min(max(chars / 45, 28 * chars**0.5), data / 2 + 45_000)
            else:
                wanted = min(max(chars / 5.5, 240 * chars**0.5), 1.5 * data + 100_000)
            return abs(math.log(self._recurrent_parameters(units) / wanted))

        return min(self._speeds.sizes, key=mismatch)

    def choices(self, units: int, chars: float) -> dict[str, Any]:
        """The settings for a model of this size that will read this much. The user's stand."""
        given, tuning, planned = self._given, self._tuning, max(chars, self._least_chars)
        rows, window = self._shape(self._affordable_step(planned, units), units)
        rows = given.batch_size or rows
        step_chars = self._step_chars(rows, window)

        lr = 0.016 * min(1, 128 / units) ** 0.7 * (1 if given.cell == "lstm" else 0.65)
        lr *= min(max(600 * step_chars / planned, 1), 2) ** 0.6  # few steps must be long ones
        # In a short text each n-gram comes seldom, and must be learnt at once.
        ngram_lr = 0.08 * (1e6 / np.clip(self._data_chars, 2e4, 1e7)) ** 0.17
        ngram_lr *= (0.4 if self._many_rare else 1) * (tuning.table_share if tuning else 1)
        ngram_lr = min(ngram_lr, 40 * (given.lr or lr))

        # Text that is read once cannot be memorised. Each doubling of passes needs more restraint,
        # and the more so the more parameters there are for each character.
        repeats = math.log2(np.clip(chars / self._data_chars, 1, _USEFUL_EPOCHS))
        crowding = min(self._recurrent_parameters(units) / self._data_chars, 7)
        dropout = 0.08 * (repeats + math.log2(crowding) - (2.4 if self._ngrams else 1.4))
        # Decay acts at each step, and a GPU's large steps are few.
        few_steps = max(step_chars / 2048, 1) ** 0.5 if self._backend.is_cuda else 1
        weight_decay = 0.035 + 0.028 * repeats * crowding**0.3 * few_steps
        weight_decay += 0.1 if self._many_rare else 0  # rare characters' weights are mostly noise

        if tuning:
            lr *= tuning.rate_share * tuning.slowing(chars / self._data_chars)
            dropout *= max(tuning.rate_share, 0.5)

        chosen: dict[str, Any] = {
            "hidden_size": units,
            "embedding_size": self._width,
            "ngrams": self._ngrams,
            "ngram_rows": self._table_rows(units),
            "ngram_lr": float(f"{ngram_lr:.2g}"),
            "batch_size": rows,
            "seq_len": window,
            "lr": float(f"{lr:.2g}"),
            "weight_decay": round(weight_decay, 3),
            "dropout": round(max(dropout, 0.0), 2) if repeats else 0.0,
        }
        chosen |= {k: getattr(given, k) for k in chosen if getattr(given, k) is not None}
        return chosen if self._ngrams else chosen | {"ngram_rows": 0, "ngram_lr": 0.0}

    def shards(self) -> int:
        """One for each core, while each still has enough to do."""
        given, backend = self._given, self._backend
        assert given.hidden_size and given.batch_size and given.seq_len
        # A budget of time promises no exact result, so there the threads may have a say.
        cores = min(backend.cores, backend.threads) if given.time else backend.cores
        work = self._step_chars(given.batch_size, given.seq_len) * self._work(given.hidden_size)
        # Shards take turns at the interpreter, so n of them pay only if each has n turns of work.
        by_work = int((work / _WORK_OF_A_TURN) ** 0.5)
        by_memory = _MOST_GRADIENT_NUMBERS // self._recurrent_parameters(given.hidden_size)
        most = min(by_work, max(given.batch_size // _FEWEST_LANES, 2), given.batch_size, by_memory)
        return max(1, min(cores * torchrun.processes(), most))

    def _longest_ngram(self) -> int:
        """N-grams help as far as they recur: hardly in a large alphabet, or past half a name."""
        corpus = self._corpus
        if self._given.ngram_rows == 0 or (self._many_rare and not self._given.ngram_rows):
            return 0
        return 4 if corpus.vocabulary.items and corpus.train.lengths.mean() < 12 else 7

    def _table_rows(self, units: int) -> int:
        """Two for each character of the data, as far as the model's file has room."""
        given, symbols = self._given, len(self._corpus.vocabulary)
        dense = Architecture(given.cell, given.layers, units, self._width, symbols).dense_parameters
        dense += len(self._corpus.labels) * (self._width + 8)  # and their names
        room = (_FILE_BYTES - 4 * dense) // (self._width + 4)
        if room < _FEWEST_ROWS:
            room = _FILE_BYTES // (self._width + 4)
        return min(2 * self._data_chars, room)

    def _affordable_step(self, chars: float, units: int) -> int:
        """A longer run affords larger, steadier steps; but each pass needs some tens of them."""
        if self._backend.is_cuda:  # where a larger step takes hardly longer
            wanted = min(4 * min(chars, self._data_chars) ** 0.5, 32_768)
        else:
            wanted = min(
                2 * chars**0.5, 4096 if self._table_spells else 2048 + chars / 10_000, 4096
            )
            if self._given.time and self._table_spells and not self._corpus.vocabulary.items:
                # Most of a narrow model's step is a fixed cost, so a larger one is nearly free.
                wanted = min(wanted * max(_UNITS_WORTH_A_STEP / units, 1), 4096)
        if is_large(len(self._corpus.vocabulary)):  # any step updates all those weights
            wanted = max(wanted, 2048)
        return 2 ** round(math.log2(max(128, min(wanted, self._data_chars / 32))))

    def _shape(self, step_chars: int, units: int) -> tuple[int, int]:
        """The rows and the window of a step."""
        if not self._corpus.vocabulary.items:
            long = units > 128 and step_chars >= (32_768 if self._backend.is_cuda else 4096)
            window = self._given.seq_len or (64 if long else 16 if step_chars < 512 else 32)
            return max(1, step_chars // window), window
        lengths = self._corpus.train.lengths
        window = self._given.seq_len or min(int(lengths.max()), 128)
        if not is_large(len(self._corpus.vocabulary)):  # whose steps cost much, however small
            step_chars //= 2
        rows = 2 ** round(math.log2(step_chars / min(float(lengths.mean()), window)))
        return max(1, min(int(rows), len(lengths))), window

    def step_chars(self, choices: dict[str, Any]) -> float:
        return self._step_chars(choices["batch_size"], choices["seq_len"])

    def _step_chars(self, rows: int, width: float) -> float:
        if self._corpus.vocabulary.items:
            lengths = self._corpus.train.lengths
            width = self._data_chars / np.ceil(lengths / width).sum()
        return min(rows * width, self._data_chars)

    def _recurrent_parameters(self, units: int) -> int:
        return Architecture(self._given.cell, self._given.layers, units, self._width, 0).parameters

    def _work(self, units: int) -> int:
        """For a character: the cells', the head's, and the equivalent of all else."""
        scored = symbols_scored(len(self._corpus.vocabulary), self._backend.is_cpu)
        return self._recurrent_parameters(units) + (units + 100) * scored + _FIXED_WORK_FOR_A_CHAR
