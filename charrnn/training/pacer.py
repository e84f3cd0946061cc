"""Use fewer threads while other programs keep cores busy.

A step's threads meet hundreds of times, so one that has to share its core holds up the rest,
and half as many threads are then several times faster. The only sure sign of it is to try.
"""

import time
from collections.abc import Callable
from functools import cache

import torch

from charrnn.training.machine import thread_count

_FIRST_TRIAL_SECONDS, _SECONDS_BETWEEN_TRIALS, _TRIAL_SECONDS = 0.7, 2.5, 0.08
_CLEAR_GAIN = 1.3
_PROBE_SECONDS = 0.01


def crowded(threads: int) -> bool:
    """A quick test for a heavy load, under which one step on all threads can take seconds."""
    work = torch.zeros(threads * 2**16)

    def rate(count: int) -> float:
        with thread_count(count):
            started, done = time.perf_counter(), 0
            while (seconds := time.perf_counter() - started) < _PROBE_SECONDS:
                work.neg_()
                done += 1
        return done / seconds

    return all(rate(threads) < rate(threads // 2) / 2 for _ in range(2))


class Pacer:
    def __init__(self, threads: int, may_use: Callable[[int], bool], reluctant: bool) -> None:
        """`may_use` says whether a number of threads would leave the run's result as it is.

        A `reluctant` pacer gives threads up only under a heavy load.
        """
        self._most, self._fewer, self._may_use = threads, threads // 2, cache(may_use)
        self._reluctant = reluctant
        self._settled_speed: float | None = None  # set during a trial
        self._begin(self._fewer if self._must_yield() else threads, _FIRST_TRIAL_SECONDS)

    def after_step(self, chars: int) -> None:
        self._chars += chars
        seconds = time.monotonic() - self._began
        if seconds < self._length:
            return
        speed = self._chars / seconds
        other = self._fewer if self._threads == self._most else self._most
        if self._settled_speed is not None:
            needed = self._settled_speed * (_CLEAR_GAIN if self._threads == self._fewer else 1)
            self._settled_speed = None
            pause = max(_SECONDS_BETWEEN_TRIALS, 10 * seconds)  # a costly trial comes seldom
            self._begin(self._threads if speed > needed else other, pause)
        elif self._must_yield():
            self._begin(self._fewer, _SECONDS_BETWEEN_TRIALS)
        elif other == self._most or (not self._reluctant and self._may_use(other)):
            self._settled_speed = speed
            self._begin(other, _TRIAL_SECONDS)
        else:
            self._begin(self._most, _SECONDS_BETWEEN_TRIALS)

    def discount(self, seconds: float) -> None:
        """Leave out time that went on something other than steps."""
        self._began += seconds

    def _must_yield(self) -> bool:
        return crowded(self._most) and self._may_use(self._fewer)

    def _begin(self, threads: int, length: float) -> None:
        torch.set_num_threads(threads)
        self._threads, self._length = threads, length
        self._chars, self._began = 0, time.monotonic()
