"""How far a run has come, in steps, characters and seconds. All its processes keep the same."""

import time
from collections import deque

from charrnn.text.corpus import Corpus
from charrnn.training.hardware.machine import Hardware
from charrnn.training.sampled_softmax import symbols_scored
from charrnn.training.stateful import Stateful

_LONGEST_TICK_SECONDS = 60  # any longer, and the laptop was asleep
_SAVING_SECONDS = 0.05
_FEWEST_STEPS, _RECENT_STEPS = 8, 200  # to judge the speed by
_VALIDATING_SHARE = 0.03


class Clock(Stateful):
    SAVED = "step", "chars", "seconds"

    def __init__(self, started: float, corpus: Corpus, hardware: Hardware) -> None:
        self.step, self.chars, self.seconds = 0, 0, 0.0
        self.closing_seconds = 0.0  # what the last validation and save will take
        self.stop_signal = 0  # that any process got. It travels between them with the time
        self._backend, _, self._world = hardware
        self._ticked, self._wait_for_last_step = started, self._backend.mark()
        # Until one is timed, a validation is reckoned in characters of training. Scoring is thrice
        # as fast, unless training samples an alphabet that scoring has to take whole.
        symbols = len(corpus.vocabulary)
        widening = (1 + symbols / symbols_scored(symbols, self._backend.is_cpu)) / 2
        self._validation_chars = corpus.val.chars / 3 * widening
        self._has_validated = False
        self._recent: deque[float] = deque(maxlen=_RECENT_STEPS)
        self._after_first_step: tuple[float, int] | None = None  # which sets much up, slowly

    def count_step(self, chars: int, signal: int) -> None:
        # Left to run ahead of a GPU, the host would spend all the steps' time in one long wait.
        wait, self._wait_for_last_step = self._wait_for_last_step, self._backend.mark()
        wait()
        self.step, self.chars = self.step + 1, self.chars + chars
        passed = self._tick(signal)
        if self._after_first_step:
            self._recent.append(passed)
        seconds, chars = self._after_first_step or (self.seconds, self.chars)
        self._after_first_step = seconds, chars
        if not self._has_validated:
            pace = (self.seconds - seconds) / max(self.chars - chars, 1)
            self.closing_seconds = self._validation_chars * pace + _SAVING_SECONDS

    def count_validation(self) -> None:
        self._has_validated, self.closing_seconds = True, self._tick(0) + _SAVING_SECONDS

    def steps_until(self, seconds: float) -> float | None:
        """How many more would fit, with the closing. None until the speed is known."""
        if len(self._recent) < _FEWEST_STEPS:
            return None
        # One stall, be it a save or a suspended laptop, says nothing of the steps to come.
        recent = sorted(self._recent)
        most = 2 * recent[len(recent) * 4 // 5]
        pace = sum(min(each, most) for each in recent) / len(recent) * (1 + _VALIDATING_SHARE)
        return (seconds - self.seconds - self.closing_seconds) / max(pace, 1e-9)

    def _tick(self, signal: int) -> float:
        now = time.perf_counter()
        passed = min(now - self._ticked, _LONGEST_TICK_SECONDS + 3 * self.closing_seconds)
        passed, highest_signal = self._world.largest(passed, signal)
        self._ticked, self.seconds = now, self.seconds + passed
        self.stop_signal = self.stop_signal or int(highest_signal)
        return passed
