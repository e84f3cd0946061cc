"""Use fewer threads while another program keeps a core busy.

A step's threads meet hundreds of times, so one that has to share its core holds up the rest,
and half as many threads are then several times faster. The only sure sign of it is to try.
"""

import time
from collections.abc import Callable
from functools import cache

import torch

_FIRST_TRIAL_SECONDS, _SECONDS_BETWEEN_TRIALS, _TRIAL_SECONDS = 0.7, 2.5, 0.08
_CLEAR_GAIN = 1.3


class Pacer:
    def __init__(self, threads: int, may_use: Callable[[int], bool]) -> None:
        """`may_use` says whether a number of threads would leave the run's result as it is."""
        self._most, self._fewer, self._may_use = threads, threads // 2, cache(may_use)
        self._settled_speed: float | None = None  # set during a trial
        self._begin(threads, _FIRST_TRIAL_SECONDS)

    def after_step(self, chars: int) -> None:
        self._chars += chars
        seconds = time.monotonic() - self._began
        if seconds < self._length or not self._fewer or not self._may_use(self._fewer):
            return
        speed = self._chars / seconds
        other = self._fewer if self._threads == self._most else self._most
        if self._settled_speed is None:
            self._settled_speed = speed
            return self._begin(other, _TRIAL_SECONDS)
        needed = self._settled_speed * (_CLEAR_GAIN if self._threads == self._fewer else 1)
        self._settled_speed = None
        self._begin(self._threads if speed > needed else other, _SECONDS_BETWEEN_TRIALS)

    def discount(self, seconds: float) -> None:
        """Leave out time that went on something other than steps."""
        self._began += seconds

    def _begin(self, threads: int, length: float) -> None:
        torch.set_num_threads(threads)
        self._threads, self._length = threads, length
        self._chars, self._began = 0, time.monotonic()
