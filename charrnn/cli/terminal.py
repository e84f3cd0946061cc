"""Standard output, standard error and the exit status."""

import errno
import functools
import glob
import io
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from charrnn.display.printable import escape_controls
from charrnn.errors import CharRNNError, Interrupted
from charrnn.training.hardware import torchrun


def use_utf8() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="replace")


def typed(text: str) -> str:
    """An argument as it was typed: under an ASCII locale, Python leaves its UTF-8 undecoded."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def paths(names: Iterable[str]) -> list[str]:
    """With their wildcards filled in, which the shells of Windows leave to the program."""
    found = []
    for name in map(os.path.expanduser, names):
        is_wild = ("*" in name or "?" in name) and not os.path.exists(name)
        # Brackets are first taken as a part of the name, as in "songs [live]/*.txt".
        matches = is_wild and (glob.glob(name.replace("[", "[[]")) or glob.glob(name))
        found += sorted(matches or [name])
    return found


@functools.cache
def on_terminal() -> bool:
    return sys.stdout.isatty()


def write(text: str = "", flush: bool = False) -> None:
    """A result. A model's control characters reach a pipe unchanged, but never a terminal."""
    try:
        print(escape_controls(text) if on_terminal() else text, end="", flush=flush)
    except OSError as error:
        if error.errno == errno.EINVAL:  # how Windows says that the pipe has closed
            raise BrokenPipeError from None
        raise


def notice(text: str) -> None:
    with suppress(OSError):
        print(escape_controls(text), file=sys.stderr, flush=True)


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            command(**arguments)
            write(flush=True)
        except BrokenPipeError:
            _leave(0)
        except Interrupted as stop:
            _leave(stop.exit_status, str(stop) if torchrun.rank() == 0 else "")
        except CharRNNError as error:
            _leave(error.exit_status, f"Error: {error}")
        except KeyboardInterrupt:
            _leave(130)
        except MemoryError:
            _leave(1, "Error: Out of memory. Try less text or a smaller model.")
        except OSError as error:
            _leave(1, f"Error: {error}")

    return guarded


def _leave(status: int, message: str = "") -> None:
    try:
        sys.stdout.flush()
    except OSError:  # or Python would try again as it exits, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Under torchrun, bad input reaches every process, and one message a machine will do.
    if message and (status == 1 or torchrun.local_rank() == 0):
        notice(message)
    sys.exit(status)
