"""One file to read, be it on a disk or copied from a pipe."""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from charrnn import limits
from charrnn.errors import CharRNNError, InputError

STDIN = "-"
CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # as messages call it
    in_folder: bool = False
    copy: IO[bytes] | None = None  # of a stream. Then `path` is only what a run would keep it as

    @property
    def compressed(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def ending(self) -> str:
        return os.path.splitext(self.path.name.lower().removesuffix(".gz"))[1]

    @property
    def size(self) -> int:
        return self.copy.seek(0, os.SEEK_END) if self.copy else self.path.stat().st_size

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        try:
            if self.copy:
                for start in range(0, self.size, size):
                    self.copy.seek(start)  # two readers may take turns
                    yield self.copy.read(size)
                return
            with gzip.open(self.path) if self.compressed else self.path.open("rb") as file:
                while chunk := file.read(size):
                    yield chunk
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {self.name}: {cause}.") from None

    def head(self) -> bytes:
        return next(self.chunks(), b"")


@contextmanager
def spooled(stream: IO[bytes], kept_as: str, name: str) -> Iterator[Source]:
    """A stream that can be read again. Its copy has no name, so not even a kill leaves it about."""
    with tempfile.TemporaryFile(buffering=0) as copy:
        try:
            while chunk := stream.read(CHUNK_BYTES):
                while chunk:
                    chunk = chunk[copy.write(chunk) :]
                check_total(copy.tell(), name)
        except OSError as error:
            raise CharRNNError(
                f"Cannot copy {name} to {tempfile.gettempdir()}: {error.strerror}."
            ) from None
        yield Source(Path(kept_as), name, copy=copy)


def check_total(size: int, name: str) -> None:
    if size > limits.MAX_CORPUS_BYTES:
        raise InputError(
            f"{name} takes the text past the limit of {limits.MAX_CORPUS_BYTES / 2**30:g} GiB. "
            "Use a part of it."
        )
