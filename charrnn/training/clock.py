"""The time that a run has used. All its processes keep the same."""

import time
from collections import deque

from charrnn.text.corpus import Corpus
from charrnn.training.hardware.backend import Backend
from charrnn.training.hardware.distributed import World
from charrnn.training.sampled_softmax import symbols_scored
from charrnn.training.schedule import Position

_LONGEST_TICK_SECONDS = 60  # any longer, and the laptop was asleep
_SAVING_SECONDS = 0.05
_FEWEST_STEPS, _RECENT_STEPS = 8, 200  # to judge the speed by
_VALIDATING_SHARE = 0.03


class Clock:
    """It adds to `position.seconds`, and reckons what the last validation and save will take."""

    def __init__(
        self, position: Position, started: float, corpus: Corpus, backend: Backend, world: World
    ) -> None:
        self._position, self._ticked, self._world = position, started, world
        self.closing_seconds = 0.0
        self._backend, self._wait_for_last_step = backend, backend.mark()
        # Until one is timed, a validation is reckoned in characters of training. Scoring is thrice
        # as fast, unless training samples an alphabet that scoring has to take whole.
        symbols = len(corpus.vocabulary)
        widening = (1 + symbols / symbols_scored(symbols, backend.is_cpu)) / 2
        self._validation_chars = corpus.val.chars / 3 * widening
        self._has_validated = False
        self._recent: deque[float] = deque(maxlen=_RECENT_STEPS)
        self._after_first_step: tuple[float, int] | None = None  # which sets much up, slowly

    def after_step(self, signal: int) -> int:
        """Gives any signal that one of the processes got: it travels with the time, for free."""
        # Left to run ahead of a GPU, the host would spend all the steps' time in one long wait.
        wait, self._wait_for_last_step = self._wait_for_last_step, self._backend.mark()
        wait()
        passed, signal = self._tick(signal)
        if self._after_first_step:
            self._recent.append(passed)
        position = self._position
        seconds, chars = self._after_first_step or (position.seconds, position.chars)
        self._after_first_step = seconds, chars
        if not self._has_validated:
            pace = (position.seconds - seconds) / max(position.chars - chars, 1)
            self.closing_seconds = self._validation_chars * pace + _SAVING_SECONDS
        return signal

    def steps_in(self, seconds: float) -> float | None:
        """How many more would fit, with the closing. None until the speed is known."""
        if len(self._recent) < _FEWEST_STEPS:
            return None
        # One stall, be it a save or a suspended laptop, says nothing of the steps to come.
        recent = sorted(self._recent)
        most = 2 * recent[len(recent) * 4 // 5]
        pace = sum(min(each, most) for each in recent) / len(recent) * (1 + _VALIDATING_SHARE)
        return (seconds - self.closing_seconds) / max(pace, 1e-9)

    def after_validation(self) -> None:
        seconds, _ = self._tick(0)
        self._has_validated = True
        self.closing_seconds = seconds + _SAVING_SECONDS

    def _tick(self, signal: int) -> tuple[float, int]:
        now = time.monotonic()
        passed = min(now - self._ticked, _LONGEST_TICK_SECONDS + 3 * self.closing_seconds)
        passed, highest_signal = self._world.largest(passed, signal)
        self._ticked = now
        self._position.seconds += passed
        return passed, int(highest_signal)
