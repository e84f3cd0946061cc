"""What a run reports as it goes, and at its end."""

from dataclasses import dataclass
from pathlib import Path

from charrnn.config import Settings


@dataclass(frozen=True)
class Progress:
    """A line of metrics.jsonl, and what a progress callback is given."""

    step: int
    fraction: float  # of the budget
    seconds: float
    wall_time: float
    lr: float
    chars_per_second: float
    skipped_steps: int
    train_loss: float | None = None  # these two are means since the last line
    grad_norm: float | None = None
    val_loss: float | None = None  # these three come with a validation
    val_accuracy: float | None = None
    sample: str | None = None
    clipped: float | None = None  # the share of the steps since the last line
    val_is_estimate: bool | None = None  # true if only a part of the validation text was scored


@dataclass(frozen=True)
class Run:
    """A finished run. The counts cover all of it, from before any resuming too."""

    path: Path
    steps: int
    seconds: float
    chars_per_second: float
    val_loss: float | None  # the best; None if nothing was held out
    settings: Settings

    def __fspath__(self) -> str:
        return str(self.path)
