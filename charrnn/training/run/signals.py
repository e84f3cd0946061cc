"""Let Ctrl-C, SIGTERM and a closed terminal's SIGHUP wait for the end of the step."""

import signal
import threading
from types import FrameType
from typing import Any


def ending_signals() -> list[signal.Signals]:
    """SIGHUP is left out where there is none, and under nohup, which asks that it be ignored."""
    hang_up = getattr(signal, "SIGHUP", None)
    if hang_up is None or signal.getsignal(hang_up) == signal.SIG_IGN:
        return [signal.SIGTERM]
    return [signal.SIGTERM, hang_up]


class StopSignals:
    def __init__(self) -> None:
        self.received = 0
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> StopSignals:
        if threading.current_thread() is threading.main_thread():  # no other may set handlers
            for number in signal.SIGINT, *ending_signals():
                if signal.getsignal(number) is not None:  # None could not be put back
                    self._handlers[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _: FrameType | None) -> None:
        if self.received and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.received = self.received or number
