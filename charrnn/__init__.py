"""Train a character-level LSTM on any text, and write more of it. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from charrnn.errors import (
    CharRNNError,
    DivergedError,
    InputError,
    Interrupted,
    ModelFileError,
    SamplingError,
)

if TYPE_CHECKING:
    from charrnn.api.comparison import Row, compare
    from charrnn.api.model import Info, Model, load
    from charrnn.api.runs import train
    from charrnn.config import Settings
    from charrnn.inference.sampling.sampler import Sample
    from charrnn.inference.scoring.scorer import Score
    from charrnn.training.run.progress import Progress, Run

__all__ = [
    "CharRNNError",
    "DivergedError",
    "Info",
    "InputError",
    "Interrupted",
    "Model",
    "ModelFileError",
    "Progress",
    "Row",
    "Run",
    "Sample",
    "SamplingError",
    "Score",
    "Settings",
    "compare",
    "load",
    "train",
]

# Names are imported on first use, so that `charrnn sample` loads only what it needs.
_HOMES = {
    "api.comparison": ("Row", "compare"),
    "api.model": ("Info", "Model", "load"),
    "api.runs": ("train",),
    "config": ("Settings",),
    "inference.sampling.sampler": ("Sample",),
    "inference.scoring.scorer": ("Score",),
    "training.run.progress": ("Progress", "Run"),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"charrnn.{module}"), name)
    raise AttributeError(f"module 'charrnn' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
