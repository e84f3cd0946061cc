"""The automatic recipe: from the data, the budget and the machine to every setting left open.

The budget says how much a model of each size could read (length.py), and that chooses the size
(size.py). From the two follow the batch, the rates and the regularisation. The constants were
fitted on prose, verse, code, names and Chinese poems together. tests/training/test_recipe.py shows
what a dozen workloads get.
"""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

from charrnn.config import SHAPE, Settings
from charrnn.model.weights import Architecture
from charrnn.training.recipe import batch, length, rates, regularisation, size
from charrnn.training.recipe.fine_tuning import FineTuning
from charrnn.training.recipe.workload import Workload

_TRAINING_SHARE = 0.85  # of a budget of time; the rest goes to validating and saving


@dataclass(frozen=True)
class Recipe:
    """The settings that the step needs, none of them left open."""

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
    def of(settings: Settings, data: Workload, cores: int) -> Recipe:
        """From settings that `resolve` has completed."""
        values = settings.model_dump()
        shape = {name: values[name] for name in SHAPE}
        model = Architecture(**shape, vocab_size=data.symbols, label_count=data.labels)
        model.check_size()
        batch_shape = batch.BatchShape(values["batch_size"], values["seq_len"])
        shards = settings.shards or batch.best_shards(data, model, batch_shape, cores)
        values["shards"] = shards if data.device == "cpu" else 1
        return Recipe(model, **{field.name: values[field.name] for field in fields(Recipe)[1:]})


Measure = Callable[[Settings], float]  # trains so for a moment; gives characters a second


def resolve(
    given: Settings, data: Workload, measure: Measure, tuning: FineTuning | None = None
) -> Settings:
    """Fill in all that the user has left open. `tuning` is None from scratch."""
    pace = length.Pace.usual(given, data)
    if given.time:
        trial = _completed(given, data, pace.model, given.time * pace.chars_per_second, tuning)
        pace = length.Pace(pace.model, _TRAINING_SHARE * measure(trial))
    chars_read_by = partial(length.chars_read, given, data, pace, tuning)
    model = size.best_model(given, data, lambda each: _planned(chars_read_by(each), given, tuning))
    return _completed(given, data, model, chars_read_by(model), tuning)


def suits_budget(base: Architecture, given: Settings, data: Workload, val_chars: int) -> bool:
    """Whether a run can afford a model of this size, and could not afford a far larger one."""
    # The usual pace, not the measured one, so that the same command always chooses alike.
    chars_read_by = partial(length.chars_read, given, data, length.Pace.usual(given, data), None)
    best = size.best_model(given, data, lambda each: _planned(chars_read_by(each), given, None))
    can_validate = chars_read_by(size.model_of(base.hidden_size, given, data)) > val_chars / 3
    return best.hidden_size <= 2 * base.hidden_size and (can_validate or not given.time)


def _planned(chars: float, given: Settings, tuning: FineTuning | None) -> float:
    """Only a short --time from scratch is planned as short. A base has read plenty already."""
    return chars if given.time and not tuning else max(chars, length.LEAST_PLANNED)


def _completed(
    given: Settings, data: Workload, model: Architecture, chars: float, tuning: FineTuning | None
) -> Settings:
    """The settings for this model, which will read so many characters. The user's own stand."""
    planned, epochs = _planned(chars, given, tuning), chars / data.chars
    shape = batch.best_shape(given, data, model, planned)
    lr, ngram_lr = rates.learning_rate(model, planned / shape.chars(data)), rates.table_rate(data)
    ngram_lr = min(ngram_lr * (tuning.table_share if tuning else 1), 40 * (given.lr or lr))
    dropout = regularisation.dropout(data, model, epochs)
    if tuning:
        lr *= tuning.rate_share * tuning.slowing(epochs)
        dropout *= max(tuning.rate_share, 0.5)

    chosen: dict[str, Any] = {
        "batch_size": shape.lanes,
        "seq_len": shape.window,
        "lr": float(f"{lr:.2g}"),
        "ngram_lr": float(f"{ngram_lr:.2g}"),
        "weight_decay": round(
            regularisation.weight_decay(data, model, epochs, shape.chars(data)), 3
        ),
        "dropout": round(dropout, 2),
    }
    chosen = {name: value for name, value in chosen.items() if getattr(given, name) is None}
    chosen |= {name: value for name, value in asdict(model).items() if name in SHAPE}
    if not model.ngrams:
        chosen["ngram_lr"] = 0.0
    if not (given.steps or given.epochs or given.time):
        chosen["steps"] = math.ceil(chars / shape.chars(data))
    return given.updated(chosen)
