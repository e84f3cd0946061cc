"""How far a run has come, and what follows from that: the rates, and when to validate."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from charrnn.config import Settings

WARM_UP_STEPS = 10
DECAY_SHARE = 0.7
FEWEST_VAL_POINTS = 9


class LastPass(NamedTuple):
    """Under a budget of time, the steps between which the run's last pass is to lie."""

    start: int
    end: int
    spent_before: float


@dataclass
class Position:
    """Where a run stands. It is saved with each checkpoint."""

    step: int = 0
    seconds: float = 0.0
    chars: int = 0
    skipped_batches: int = 0  # these two are the plan of passes.py
    last_pass: LastPass | None = None
    warm_up_from: int = 0  # the step at which the budget was last changed
    reported_step: int = 0
    validated_step: int = 0
    val_points: int = 0  # validations and estimates
    estimate_bias: float = 0.0  # how far above the last validation an estimate would have been
    skipped_steps: int = 0
    clipped_steps: int = 0
    bad_steps: int = 0  # in a row, in which the loss was far worse than guessing
    first_probe_loss: float | None = None  # these two set the bar for healthy weights
    best_probe_loss: float | None = None
    best_loss: float | None = None
    stale_validations: int = 0
    finished: bool = False

    def __post_init__(self) -> None:
        self.last_pass = self.last_pass and LastPass(*self.last_pass)  # JSON makes it a list


@dataclass(frozen=True)
class Budget:
    steps: int | None
    seconds: float | None

    @staticmethod
    def of(settings: Settings, steps_per_epoch: int) -> "Budget":
        if settings.epochs:
            return Budget(math.ceil(settings.epochs * steps_per_epoch), None)
        return Budget(settings.steps, settings.time)

    def spent(self, position: Position, closing_seconds: float = 0.0) -> float:
        """From 0 to 1. `closing_seconds` are kept back for the last validation and save."""
        if self.seconds is None:
            return min(position.step / (self.steps or 1), 1.0)
        usable = max(self.seconds - closing_seconds, self.seconds / 2)
        return min(position.seconds / usable, 1.0)


def learning_rate(peak: float, position: Position, spent: float) -> float:
    """Rise for a few steps, hold, then fall in a straight line to zero at the budget's end."""
    warm_up = (position.step - position.warm_up_from + 1) / WARM_UP_STEPS
    decay = (1 - spent) / DECAY_SHARE
    return peak * min(warm_up, 1) * min(decay, 1)


def report_is_due(position: Position) -> bool:
    return position.step % (10 if position.step < 10_000 else 100) == 0


def estimate_is_due(position: Position, spent: float) -> bool:
    """Where validations are too costly to make a curve, estimates fill it in."""
    return position.val_points < int(spent * FEWEST_VAL_POINTS)


def validation_is_due(
    position: Position, spent: float, val_chars: int, closing_seconds: float
) -> bool:
    """Often at first, when a small text's best moment comes; then each tenth of the run.

    `closing_seconds` is 0 under a budget of steps, where nothing may hang on the clock.
    """
    step, step_chars = position.step, position.chars / position.step
    total_steps = step / max(spent, 1e-9)
    wanted = min(0.3 * step, total_steps / 10, 30_000_000 / step_chars)
    affordable = max(10, 8 * val_chars / step_chars)  # a few percent of the time
    if closing_seconds:  # the sample and the save count too, and on a GPU they are most of it
        affordable = max(affordable, 20 * closing_seconds * step / position.seconds)
    last_is_near = total_steps - step < affordable / 3
    return step - position.validated_step >= max(wanted, affordable) and not last_is_near
