"""Replace a file so that a crash leaves the old one or the new one, never a part."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from charrnn.errors import CharRNNError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into an error that says what to do."""
    try:
        yield
    except OSError as error:
        raise CharRNNError(
            f"Cannot write {path}: {error.strerror}.\n"
            "Check the folder and the free space, then try again. What was saved before is whole."
        ) from None


def draft_of(path: Path) -> Path:
    """Always the same name, so that crashes cannot pile drafts up."""
    return path.with_name(f".{path.name}.tmp")


def write_atomically(path: Path, data: bytes) -> None:
    draft = draft_of(path)
    with writing(path):
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    with suppress(OSError):  # Windows and some network disks cannot sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _replace(draft: Path, path: Path) -> None:
    for _ in range(20):
        with suppress(PermissionError):  # Windows refuses while a reader has the file open
            return os.replace(draft, path)
        time.sleep(0.1)
    os.replace(draft, path)
