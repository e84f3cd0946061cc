"""What a run reports as it goes."""

from dataclasses import dataclass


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
