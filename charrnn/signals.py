"""The signals, other than Ctrl-C, by which a system asks a program to end."""

import signal


def ending_signals() -> list[signal.Signals]:
    """SIGHUP is left out where there is none, and under nohup, which asks that it be ignored."""
    hang_up = getattr(signal, "SIGHUP", None)
    if hang_up is None or signal.getsignal(hang_up) == signal.SIG_IGN:
        return [signal.SIGTERM]
    return [signal.SIGTERM, hang_up]
