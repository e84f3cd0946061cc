"""One file to read, be it on a disk, in a zip or copied from a pipe."""

import bz2
import gzip
import io
import lzma
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from charrnn import limits
from charrnn.errors import CharRNNError, InputError

STDIN = "-"
CHUNK_BYTES = 2**18
READ_ERRORS = OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile, NotImplementedError

Format = Literal["text", "csv", "json", "xlsx", "fasta", "docx", "epub", "html", "rtf"]


class _Streams(io.RawIOBase):
    """Compressed streams, one after another. The library's own readers would take a damaged one for
    junk at the file's end, and stop in silence."""

    def __init__(self, new_decompressor: Callable[[], Any], file: IO[bytes]) -> None:
        self._new, self._file, self._stream = new_decompressor, file, new_decompressor()

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            if self._stream.eof:
                data = self._stream.unused_data.lstrip(b"\0")  # padding
                while not data and (more := self._file.read(CHUNK_BYTES)):
                    data = more.lstrip(b"\0")
                if not data:
                    return 0
                self._stream = self._new()
            elif not self._stream.needs_input:
                data = b""
            elif not (data := self._file.read(CHUNK_BYTES)):
                raise EOFError("it is cut short")
            text = self._stream.decompress(data, len(buffer))
        buffer[: len(text)] = text
        return len(text)

    def readable(self) -> bool:
        return True


def _strictly(new_decompressor: Callable[[], Any], file: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Streams(new_decompressor, file))


class Compression(NamedTuple):
    open: Callable[[Any], Any]
    best_ratio: int


_COMPRESSIONS = {
    ".gz": Compression(gzip.open, 1032),
    ".bz2": Compression(partial(_strictly, bz2.BZ2Decompressor), 50_000_000),
    ".xz": Compression(partial(_strictly, lzma.LZMADecompressor), 7000),
}


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # as messages call it
    format: Format = "text"
    in_folder: bool = False
    subfolder: str = ""  # the first on its way down from the folder that was named
    has_siblings: bool = False  # other files are read with it
    member: tuple[ZipFile, ZipInfo] | None = None
    copy: IO[bytes] | None = None  # of a stream. Then `path` is only what a run would keep it as

    @property
    def compression(self) -> Compression | None:
        return _COMPRESSIONS.get(self.path.suffix.lower())

    @property
    def plain_name(self) -> str:
        """As it would be if it were not compressed."""
        return self.path.stem if self.compression else self.path.name

    @property
    def ending(self) -> str:
        return os.path.splitext(self.plain_name)[1].lower()

    @property
    def label(self) -> str:
        """What `--label-by-file` calls it."""
        return self.subfolder or os.path.splitext(self.plain_name)[0]

    @property
    def is_packed(self) -> bool:
        return bool(self.member or self.compression)

    @property
    def is_regular(self) -> bool:
        """As against a broken link, a pipe or a device."""
        return bool(self.member) or self.path.is_file()

    @property
    def size(self) -> int:
        if self.member:
            return self.member[1].file_size
        return self.copy.seek(0, os.SEEK_END) if self.copy else self.path.stat().st_size

    def open(self) -> IO[bytes]:
        """For a reader that seeks."""
        return io.BytesIO(b"".join(self.chunks())) if self.compression else self._open_as_stored()

    def _open_as_stored(self) -> IO[bytes]:
        return self.member[0].open(self.member[1]) if self.member else self.path.open("rb")

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        try:
            if self.copy:
                for start in range(0, self.size, size):
                    self.copy.seek(start)  # two readers may take turns
                    yield self.copy.read(size)
                return
            with self._open_as_stored() as stored:
                file = self.compression.open(stored) if self.compression else stored
                while chunk := file.read(size):
                    yield chunk
        except READ_ERRORS as error:
            cause = getattr(error, "strerror", None) or error
            if self.is_packed and not getattr(error, "errno", None):
                cause = f"it is damaged ({cause}). Get a fresh copy"
            raise InputError(f"Cannot read {self.name}: {cause}.") from None

    def head(self, size: int = 2**20) -> bytes:
        return next(self.chunks(size), b"")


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
