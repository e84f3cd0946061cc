"""The automatic recipe: from the data, the budget and the machine to every setting left open.

Two numbers decide nearly everything: the characters that the run will read in all, and how
many passes over the data that makes. The constants were fitted on English and Russian prose,
verse, code, names and Chinese poems together.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from charrnn import torchrun
from charrnn.config import Settings
from charrnn.model.weights import Architecture
from charrnn.text.corpus import Corpus
from charrnn.training.hardware.device import Device
from charrnn.training.sampled_softmax import is_large, symbols_scored
from charrnn.training.schedule import SMOOTHED_CHARS, SMOOTHED_EPOCHS

SHAPE = "cell", "layers", "hidden_size", "embedding_size"

# Further passes teach little. A run that makes more gets the same recipe, and keeps its best.
_USEFUL_EPOCHS = 24

# For a given time, the loss is lowest when a model reads about this much for each parameter.
_CHARS_PER_PARAMETER = 5.5

# A run that reads less than this ends while it is still learning to spell, and gains from more
# steps on shorter windows.
_SHORT_RUN_CHARS = 525_000

# What limits the shards. Work is counted in multiplications of the forward pass.
_FIXED_WORK_FOR_A_CHAR, _WORK_OF_A_TURN = 35_000, 5e6
_FEWEST_LANES = 4  # a shard reads every weight at each character, however few lanes it has
_MOST_GRADIENT_NUMBERS = 500_000_000  # each shard has a whole gradient of its own


@dataclass(frozen=True)
class _Speeds:
    sizes: tuple[int, ...]
    default_chars: int  # with no budget: what a laptop reads in a minute or three
    probe_units: int  # the model that is timed
    usual_speed: float  # its characters a second, roughly
    slowing: float  # speed falls as this power of the work in a step


_CPU_SIZES = 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 768, 1024
_GPU_SIZES = 128, 256, 384, 512, 768, 1024  # cuDNN's fastest kernels take multiples of 128
_CPU = _Speeds(_CPU_SIZES, 3_000_000, probe_units=128, usual_speed=1e5, slowing=0.85)
_GPU = _Speeds(_GPU_SIZES, 10_000_000, probe_units=512, usual_speed=3e6, slowing=0.6)


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    batch_size: int
    seq_len: int
    lr: float
    weight_decay: float
    dropout: float
    smoothing: float
    clip: float
    seed: int
    shards: int

    @staticmethod
    def of(settings: Settings, corpus: Corpus, device: Device) -> "Recipe":
        """From settings that `resolve` has completed."""
        values = with_shards(settings, corpus, device).model_dump()
        if not device.is_cpu:
            values["shards"] = 1
        shape = {name: values[name] for name in SHAPE}
        rest = {field.name: values[field.name] for field in fields(Recipe)[1:]}
        architecture = Architecture(**shape, vocab_size=len(corpus.vocabulary))
        architecture.check_size()
        return Recipe(architecture, **rest)


def resolve(
    given: Settings, corpus: Corpus, device: Device, measure: Callable[[Recipe, float], float]
) -> Settings:
    """`measure` trains a recipe for some seconds, and gives its characters a second."""
    rule = _Rule(given, corpus, device)
    chars_at = rule.chars_in_time(given.time, measure) if given.time else rule.chars_in_steps
    units = given.hidden_size or rule.best_size(chars_at)
    chars = chars_at(units)
    choices = rule.choices(units, chars)

    if not (given.steps or given.epochs or given.time):
        choices["steps"] = math.ceil(chars / rule.step_chars(choices))
    return given.updated(choices | {"val_fraction": corpus.val_fraction, "lines": corpus.by_lines})


def with_shards(settings: Settings, corpus: Corpus, device: Device) -> Settings:
    """Fix the number of shards for the whole run, since the sum's last bits depend on it."""
    if settings.shards or not device.is_cpu:
        return settings
    return settings.updated({"shards": _Rule(settings, corpus, device).shards()})


class _Rule:
    def __init__(self, given: Settings, corpus: Corpus, device: Device) -> None:
        self._given, self._corpus, self._device = given, corpus, device
        self._speeds = _GPU if device.is_cuda else _CPU
        self._data_chars = corpus.train.chars
        # Only time is saved by a tiny model. A few steps may well be the start of a longer run.
        self._least_chars = 0 if given.time else 1_250_000

    def chars_in_steps(self, units: int) -> float:
        """What a budget of steps or epochs reads, or no budget at all."""
        given = self._given
        if given.epochs:
            return given.epochs * self._data_chars
        if given.steps:
            return given.steps * self.step_chars(self.choices(units, given.steps * 2048))
        return min(_USEFUL_EPOCHS * self._data_chars, self._speeds.default_chars)

    def chars_in_time(
        self, seconds: float, measure: Callable[[Recipe, float], float]
    ) -> Callable[[int], float]:
        """Time one model, and reckon the others' speed from their work."""
        speeds = self._speeds
        probe = self._given.hidden_size or speeds.probe_units
        trial = self._given.updated(self.choices(probe, seconds * speeds.usual_speed))
        speed = measure(Recipe.of(trial, self._corpus, self._device), min(seconds / 80, 2))
        chars = 0.85 * seconds * speed
        return lambda units: chars * (self._work(probe) / self._work(units)) ** speeds.slowing

    def best_size(self, chars_at: Callable[[int], float]) -> int:
        def misfit(units: int) -> float:
            chars = max(chars_at(units), self._least_chars)
            # A small model is hardly quicker, since a step's fixed costs then outweigh its work.
            wanted = max(chars / _CHARS_PER_PARAMETER, 240 * chars**0.5)
            # More parameters than the data has characters would only be spent on memorising.
            wanted = min(wanted, 1.5 * self._data_chars + 100_000)
            return abs(math.log(self._recurrent_parameters(units) / wanted))

        return min(self._speeds.sizes, key=misfit)

    def choices(self, units: int, chars: float) -> dict[str, Any]:
        """The settings for a model of this size that will read this much. The user's stand."""
        given, epochs = self._given, min(chars / self._data_chars, _USEFUL_EPOCHS)
        many_rare = len(self._corpus.vocabulary) > 500
        planned = max(chars, self._least_chars)
        rows, window = self._shape(self._affordable_step(planned), planned < _SHORT_RUN_CHARS)
        rows = given.batch_size or rows
        step_chars = self._step_chars(rows, window)

        lr = 0.016 * min(1, 128 / units) ** 0.7 * (1 if given.cell == "lstm" else 0.65)
        lr *= min(max(600 * step_chars / planned, 1), 2) ** 0.6  # few steps must be long ones
        lr *= 0.4 if given.init_from else 1  # the full rate would wipe out what was learnt

        # Text that is read once cannot be memorised. Each doubling of passes needs more restraint,
        # and the more so the more parameters there are for each character.
        repeats = math.log2(max(epochs, 1))
        crowding = min(self._recurrent_parameters(units) / self._data_chars, 7) ** 0.3
        # Decay acts at each step, and a GPU's large steps are few.
        restraint = (
            repeats * crowding * (max(step_chars / 2048, 1) ** 0.5 if self._device.is_cuda else 1)
        )
        # Smoothing gives a head start, which a longer run would have lost by its end.
        new_text = not (self._corpus.vocabulary.items or given.init_from)
        smooths = new_text and chars < min(SMOOTHED_CHARS, SMOOTHED_EPOCHS * self._data_chars)
        chosen = {
            "hidden_size": units,
            "embedding_size": 128 if many_rare or units > 256 else 64,
            "batch_size": rows,
            "seq_len": window,
            "lr": float(f"{lr:.2g}"),
            # In a large alphabet most characters are rare, and their weights mostly noise.
            "weight_decay": round(0.035 + 0.028 * restraint + 0.1 * many_rare, 3),
            "dropout": round(max(0.0, 0.07 * (repeats - 1.2) * crowding), 2),
            "smoothing": 0.75 if smooths else 0.0,
        }
        return {k: v if getattr(given, k) is None else getattr(given, k) for k, v in chosen.items()}

    def shards(self) -> int:
        """One for each core, while each still has enough to do."""
        given, device = self._given, self._device
        assert given.hidden_size and given.batch_size and given.seq_len
        # A budget of time promises no exact result, so there the threads may have a say.
        cores = min(device.cores, device.threads) if given.time else device.cores
        step_chars = self._step_chars(given.batch_size, given.seq_len)
        work = step_chars * (self._work(given.hidden_size) + _FIXED_WORK_FOR_A_CHAR)
        # Shards take turns at the interpreter, so n of them pay only if each has n turns of work.
        by_work = int((work / _WORK_OF_A_TURN) ** 0.5)
        by_memory = _MOST_GRADIENT_NUMBERS // self._recurrent_parameters(given.hidden_size)
        most = min(by_work, max(given.batch_size // _FEWEST_LANES, 2), given.batch_size, by_memory)
        return max(1, min(cores * torchrun.processes(), most))

    def _affordable_step(self, chars: float) -> int:
        """A longer run affords larger, steadier steps; but each pass needs some tens of them."""
        if self._device.is_cuda:  # where a larger step takes hardly longer
            wanted = min(4 * min(chars, self._data_chars) ** 0.5, 32_768)
        else:
            wanted = min(2 * chars**0.5, 2048 + chars / 10_000, 4096)
        if is_large(len(self._corpus.vocabulary)):  # any step updates all those weights
            wanted = max(wanted, 2048)
        return 2 ** round(math.log2(max(128, min(wanted, self._data_chars / 32))))

    def _shape(self, step_chars: int, short: bool) -> tuple[int, int]:
        """The rows and the window of a step."""
        if not self._corpus.vocabulary.items:
            long = step_chars >= (32_768 if self._device.is_cuda else 4096)
            usual = 64 if long else 16 if short or step_chars < 512 else 32
            window = self._given.seq_len or usual
            return max(1, step_chars // window), window
        lengths = self._corpus.train.lengths
        window = self._given.seq_len or min(int(lengths.max()), 128)
        rows = 2 ** round(math.log2(step_chars / 2 / min(float(lengths.mean()), window)))
        return max(1, min(int(rows), len(lengths))), window

    def step_chars(self, choices: dict[str, Any]) -> float:
        return self._step_chars(choices["batch_size"], choices["seq_len"])

    def _step_chars(self, rows: int, width: float) -> float:
        if self._corpus.vocabulary.items:
            lengths = self._corpus.train.lengths
            width = self._data_chars / np.ceil(lengths / width).sum()
        return min(rows * width, self._data_chars)

    def _recurrent_parameters(self, units: int) -> int:
        return Architecture(self._given.cell, self._given.layers, units, 64, 0).parameters

    def _work(self, units: int) -> int:
        """Multiplications for a character: the cells', the head's, and the loss's equivalent."""
        scored = symbols_scored(len(self._corpus.vocabulary), self._device.is_cpu)
        return self._recurrent_parameters(units) + (units + 100) * scored
