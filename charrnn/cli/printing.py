"""Samples and prompts on standard output, which may be a terminal."""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from charrnn.cli import terminal
from charrnn.display.wrapping import wrapped


def fitted(pieces: Iterable[str]) -> Iterable[str]:
    return wrapped(pieces, shutil.get_terminal_size().columns) if terminal.on_terminal() else pieces


def print_as_drawn(chars: Iterable[str]) -> None:
    """In bursts, since a write for each character would be slow."""
    pending, flushed_at = [], 0.0
    try:
        for piece in fitted(chars):
            pending.append(piece)
            if time.monotonic() - flushed_at > 0.02:
                terminal.write("".join(pending), flush=True)
                pending, flushed_at = [], time.monotonic()
    finally:  # an error too starts on a line of its own
        terminal.write("".join(pending) + "\n")


def at_keyboard() -> bool:
    return sys.stdin.isatty() and terminal.on_terminal()


def typed_lines(instructions: str) -> Iterator[str]:
    if is_live := at_keyboard():
        terminal.notice(instructions)
        with suppress(ImportError):
            import readline  # noqa: F401  gives `input` its editing and history
    try:
        with suppress(EOFError):
            while True:
                yield terminal.typed(input("> " if is_live else "")).removesuffix("\r")
    finally:
        terminal.write("\n" if is_live else "")  # or the shell's prompt would follow ours
