"""Replace a file so that a crash leaves the old one or the new one, never a part."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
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


def write_atomically(path: Path, data: bytes | Iterable[bytes], mode: int = 0o666) -> None:
    draft = draft_of(path)
    with writing(path):
        try:
            draft.touch(mode)
            with draft.open("wb") as file:
                keep_mode(path, draft)
                file.writelines([data] if isinstance(data, bytes) else data)
                file.flush()
                os.fsync(file.fileno())
            replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def keep_mode(old: Path, new: Path) -> None:
    """A file that the user has made private stays so."""
    with suppress(OSError):  # there may be no old file, and some disks have no modes
        shutil.copymode(old, new)


def replace(new: Path, path: Path) -> None:
    for _ in range(20):
        with suppress(PermissionError):  # Windows refuses while a reader has the file open
            os.replace(new, path)
            break
        time.sleep(0.1)
    else:
        os.replace(new, path)
    with suppress(OSError):  # Windows and some network disks cannot sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
