"""Plan the passes over the data. The n-gram table is full only at the end of one.

So a run ends on a whole pass, unless it is too short for even the first. The pass before the last
is cut short, at the moment when what is left of the budget is just enough.
"""

from collections.abc import Iterator

from charrnn.text.batches import Batch, Batches
from charrnn.training.clock import Clock
from charrnn.training.schedule import Budget, LastPass, Position

# Under a budget of time, the steps that are left are a guess. These are shares of a pass.
_RESERVE, _NEARLY_ENOUGH, _BARELY_BEGUN, _WORTH_A_PASS = 1.02, 0.9, 0.05, 1.0
_OVERTIME_SHARE, _MOST_OVERTIME_SECONDS = 0.1, 1.0  # to finish a pass that goes slower than planned


class Passes:
    def __init__(
        self, batches: Batches, position: Position, budget: Budget, clock: Clock, planned: bool
    ) -> None:
        """A model with no table needs no plan: it just reads on until the budget is spent."""
        self._batches, self._position, self._budget, self._clock = batches, position, budget, clock
        self._planned, self._length = planned, batches.steps_per_epoch

    def __iter__(self) -> Iterator[Batch]:
        position = self._position
        while True:
            skipped = position.skipped_batches
            for batch in self._batches.starting_at(position.step + skipped):
                if self._planned and self._budget.steps:
                    self._plan_by_steps(self._budget.steps)
                elif self._planned and self._budget.seconds:
                    self._plan_by_time(self._budget.seconds)
                if position.skipped_batches != skipped:
                    break
                yield batch

    @property
    def spent(self) -> float:
        """How much of the budget is gone, from 0 to 1."""
        position, budget, closing = self._position, self._budget, self._clock.closing_seconds
        if budget.seconds is None or not position.last_pass:
            return budget.spent(position, closing)
        # The last pass goes by its steps, so that the rate reaches zero just at its end.
        first, last, spent_before = position.last_pass
        by_steps = 1 - (1 - spent_before) * (last - position.step) / (last - first)
        overtime = min(_OVERTIME_SHARE * budget.seconds, _MOST_OVERTIME_SECONDS)
        return max(by_steps, budget.spent(position, closing - overtime))

    def _plan_by_steps(self, steps: int) -> None:
        if steps - self._position.step == self._length:
            self._end_this_pass()

    def _plan_by_time(self, seconds: float) -> None:
        position, length = self._position, self._length
        left = self._clock.steps_in(seconds - position.seconds)
        if left is None:
            return
        if position.last_pass:
            if left > position.last_pass.end - position.step + _WORTH_A_PASS * length:
                position.last_pass = None  # the machine was only slow for a while
        elif left <= _RESERVE * length:
            has_room = left >= _NEARLY_ENOUGH * length
            if has_room and self._done > _BARELY_BEGUN * length:
                self._end_this_pass()
            if has_room or left >= length - self._done:
                end = position.step + length - self._done
                position.last_pass = LastPass(position.step, end, self.spent)

    @property
    def _done(self) -> int:
        """The steps taken in this pass."""
        return (self._position.step + self._position.skipped_batches) % self._length

    def _end_this_pass(self) -> None:
        self._position.skipped_batches += -self._done % self._length
