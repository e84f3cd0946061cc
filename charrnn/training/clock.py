"""The time that a run has used. All its processes keep the same."""

import time

from charrnn.training.session import Session
from charrnn.training.shortlist import LARGE_ALPHABET

_LONGEST_TICK_SECONDS = 60  # any longer, and the laptop was asleep


class Clock:
    def __init__(self, session: Session) -> None:
        self._position, self._budget, self._team = session.position, session.budget, session.team
        self._ticked = session.started
        # Until one is timed, a validation is reckoned in characters of training. Scoring is thrice
        # as fast, unless training shortlists an alphabet that scoring has to take whole.
        widening = max(1, (1 + len(session.corpus.vocabulary) / LARGE_ALPHABET) / 2)
        self._validation_chars = session.corpus.val.chars / 3 * widening
        self._has_validated = False
        self._after_first_step: tuple[float, int] | None = None  # which sets much up, slowly

    def after_step(self, signal: int) -> int:
        """Gives any signal that one of the team got: it travels with the time, for free."""
        _, signal = self._tick(signal)
        position = self._position
        seconds, chars = self._after_first_step or (position.seconds, position.chars)
        self._after_first_step = seconds, chars
        if not self._has_validated:
            pace = (position.seconds - seconds) / max(position.chars - chars, 1)
            self._keep_back(self._validation_chars * pace)
        return signal

    def after_validation(self) -> float:
        seconds, _ = self._tick(0)
        self._has_validated = True
        self._keep_back(seconds)
        return seconds

    def _keep_back(self, validation_seconds: float) -> None:
        self._budget.closing_seconds = validation_seconds + 0.05

    def _tick(self, signal: int) -> tuple[float, int]:
        now = time.monotonic()
        passed = min(now - self._ticked, _LONGEST_TICK_SECONDS + 3 * self._budget.closing_seconds)
        passed, highest_signal = self._team.largest(passed, signal)
        self._ticked = now
        self._position.seconds += passed
        return passed, int(highest_signal)
