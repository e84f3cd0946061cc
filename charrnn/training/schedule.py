"""How far a run has come, and the learning rate that goes with it."""

import math
from dataclasses import dataclass

from charrnn.config import Settings

WARM_UP_STEPS = 10
DECAY_SHARE = 0.7


@dataclass
class Position:
    """Where a run stands. It is saved with each checkpoint."""

    step: int = 0
    seconds: float = 0.0
    chars: int = 0
    warm_up_from: int = 0  # the step at which the budget was last changed
    reported_step: int = 0
    skipped_steps: int = 0
    bad_steps: int = 0  # in a row, in which the loss was far worse than guessing
    best_loss: float | None = None
    stale_validations: int = 0
    finished: bool = False


@dataclass
class Budget:
    steps: int | None
    seconds: float | None
    closing_seconds: float = 0.0  # kept back for the last validation and save

    @staticmethod
    def of(settings: Settings, steps_per_epoch: int) -> "Budget":
        if settings.epochs:
            return Budget(math.ceil(settings.epochs * steps_per_epoch), None)
        return Budget(settings.steps, settings.time)

    def spent(self, position: Position) -> float:
        """From 0 to 1."""
        if self.seconds is None:
            return min(position.step / (self.steps or 1), 1.0)
        usable = max(self.seconds - self.closing_seconds, self.seconds / 2)
        return min(position.seconds / usable, 1.0)


def learning_rate(peak: float, position: Position, budget: Budget) -> float:
    """Rise for a few steps, hold, then fall in a straight line to zero at the budget's end."""
    warm_up = (position.step - position.warm_up_from + 1) / WARM_UP_STEPS
    decay = (1 - budget.spent(position)) / DECAY_SHARE
    return peak * min(warm_up, 1) * min(decay, 1)
