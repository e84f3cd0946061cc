"""The batches that a run reads, epoch after epoch, until its budget is spent.

The n-gram table is full only at the end of an epoch. So a run ends on a whole one, unless it is too
short for even the first. The epoch before the last is cut short, at the moment when what is left of
the budget is just enough.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from charrnn.config import Settings
from charrnn.text.batches import Batch, Batches
from charrnn.training.clock import Clock
from charrnn.training.stateful import Stateful

# Under a budget of time, the steps that are left are a guess. These are shares of an epoch.
_RESERVE, _NEARLY_ENOUGH, _BARELY_BEGUN = 1.02, 0.9, 0.05
_OVERTIME_SHARE, _MOST_OVERTIME_SECONDS = 0.1, 1.0  # to finish one that goes slower than planned


class Budget(NamedTuple):
    steps: int | None
    seconds: float | None

    @staticmethod
    def of(settings: Settings, steps_per_epoch: int) -> Budget:
        if settings.epochs:
            return Budget(math.ceil(settings.epochs * steps_per_epoch), None)
        return Budget(settings.steps, settings.time)

    def spent(self, clock: Clock, kept_back: float = 0.0) -> float:
        """From 0 to 1. Some seconds, but at most half, are `kept_back` to validate and save."""
        if self.seconds is None:
            return min(clock.step / (self.steps or 1), 1.0)
        return min(clock.seconds / max(self.seconds - kept_back, self.seconds / 2), 1.0)


class LastEpoch(NamedTuple):
    """Under a budget of time, the steps between which it is to lie."""

    start: int
    end: int
    spent_before: float


class Epochs(Stateful):
    SAVED = "spent", "skipped_batches", "last_epoch"

    def __init__(
        self, batches: Batches, budget: Budget, clock: Clock, has_ngram_table: bool
    ) -> None:
        self._batches, self.budget, self._clock = batches, budget, clock
        self._has_ngram_table, self._length = has_ngram_table, batches.steps_per_epoch
        self.spent = 0.0  # of the budget
        self.skipped_batches = 0
        self.last_epoch: LastEpoch | None = None

    def __iter__(self) -> Iterator[Batch]:
        while True:
            skipped = self.skipped_batches
            for batch in self._batches.starting_at(self._clock.step + skipped):
                if self._has_ngram_table and self.budget.seconds:
                    self._fit_the_last_epoch_in(self.budget.seconds)
                elif self._has_ngram_table and self.budget.steps == self._clock.step + self._length:
                    self._end_this_epoch()
                if self.skipped_batches != skipped:
                    break
                yield batch

    @property
    def are_over(self) -> bool:
        return self.spent >= 1

    def count_step(self) -> None:
        clock, seconds = self._clock, self.budget.seconds
        if seconds and self.last_epoch:  # by its steps, so that the rate reaches zero at its end
            first, end, spent_before = self.last_epoch
            by_steps = 1 - (1 - spent_before) * (end - clock.step) / (end - first)
            overtime = min(_OVERTIME_SHARE * seconds, _MOST_OVERTIME_SECONDS)
            self.spent = max(by_steps, self.budget.spent(clock, clock.closing_seconds - overtime))
        else:
            self.spent = self.budget.spent(clock, clock.closing_seconds)

    def resume_from(self, settings: Settings) -> bool:
        """Go on from a run that had those settings. Gives whether the budget has grown since."""
        before = Budget.of(settings, self._length)
        now = self.budget.spent(self._clock)
        has_grown = now < before.spent(self._clock)
        if before != self.budget:
            self.last_epoch = None
        self.spent = now if has_grown else max(now, self.spent)
        return has_grown

    def _fit_the_last_epoch_in(self, seconds: float) -> None:
        step, length, steps_left = self._clock.step, self._length, self._clock.steps_until(seconds)
        if steps_left is None or (not self.last_epoch and steps_left > _RESERVE * length):
            return
        if self.last_epoch:
            _, end, _ = self.last_epoch
            if step + steps_left > end + length:  # the machine was only slow for a while
                self.last_epoch = None
            return
        a_whole_one_fits = steps_left >= _NEARLY_ENOUGH * length
        if a_whole_one_fits and self._done > _BARELY_BEGUN * length:
            self._end_this_epoch()
        if a_whole_one_fits or steps_left >= length - self._done:
            self.last_epoch = LastEpoch(step, step + length - self._done, self.spent)

    @property
    def _done(self) -> int:
        """The steps taken in this epoch."""
        return (self._clock.step + self.skipped_batches) % self._length

    def _end_this_epoch(self) -> None:
        self.skipped_batches += -self._done % self._length
