"""What is due at this point of a run: the learning rate, a validation, a report."""

from charrnn.training.clock import Clock
from charrnn.training.epochs import Epochs
from charrnn.training.stateful import Stateful

WARM_UP_STEPS = 10
_DECAY_SHARE = 0.7
_FEWEST_VAL_POINTS = 9


class Schedule(Stateful):
    SAVED = "warm_up_from", "validated_step", "val_points"

    def __init__(
        self, peak_lr: float, eval_every: int | None, val_chars: int, clock: Clock, epochs: Epochs
    ) -> None:
        self._peak_lr, self._eval_every, self._val_chars = peak_lr, eval_every, val_chars
        self._clock, self._epochs = clock, epochs
        self.warm_up_from = self.validated_step = 0
        self.val_points = 0  # validations and estimates

    @property
    def lr(self) -> float:
        """Rise for a few steps, hold, then fall in a straight line to zero at the budget's end."""
        warm_up = (self._clock.step - self.warm_up_from + 1) / WARM_UP_STEPS
        decay = (1 - self._epochs.spent) / _DECAY_SHARE
        return self._peak_lr * min(warm_up, 1) * min(decay, 1)

    @property
    def validation_is_due(self) -> bool:
        """Often at first, when a small text's best moment comes; then each tenth of the run."""
        clock, step = self._clock, self._clock.step
        if self._epochs.are_over:
            return True
        if self._eval_every:
            return step % self._eval_every == 0
        step_chars, total_steps = clock.chars / step, step / max(self._epochs.spent, 1e-9)
        wanted = min(0.3 * step, total_steps / 10, 30_000_000 / step_chars)
        affordable = max(10, 8 * self._val_chars / step_chars)  # a few percent of the time
        if self._epochs.budget.seconds:  # only then may anything hang on the clock
            # The sample and the save count too, and on a GPU they are most of it.
            affordable = max(affordable, 20 * clock.closing_seconds * step / clock.seconds)
        last_is_near = total_steps - step < affordable / 3
        return step - self.validated_step >= max(wanted, affordable) and not last_is_near

    @property
    def estimate_is_due(self) -> bool:
        """Where validations are too costly to make a curve, estimates fill it in."""
        is_wanted = self._val_chars > 0 and not self._eval_every
        return is_wanted and self.val_points < self._points_wanted

    @property
    def report_is_due(self) -> bool:
        return self._clock.step % (10 if self._clock.step < 10_000 else 100) == 0

    def count_validation(self) -> None:
        self.validated_step, self.val_points = self._clock.step, self.val_points + 1

    def count_estimate(self) -> None:
        self.val_points += 1

    def extend(self) -> None:
        """The budget has grown, so the rate warms up again, and the curve goes on."""
        self.warm_up_from, self.val_points = self._clock.step, self._points_wanted

    @property
    def _points_wanted(self) -> int:
        return int(self._epochs.spent * _FEWEST_VAL_POINTS)
