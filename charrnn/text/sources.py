"""From what the user named to a list of files to read."""

import glob
import gzip
import os
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text import catalogue

STDIN = "-"
CHUNK_BYTES = 2**20
_GZIP_BEST_RATIO = 1032
_FORMATS = {
    "csv": (".csv", ".tsv", ".tab"),
    "json": (".json", ".jsonl", ".ndjson"),
    "fasta": (".fasta", ".fa", ".fna", ".faa", ".ffn", ".fas"),
}


@dataclass(frozen=True)
class Source:
    path: Path
    name: str  # as messages call it
    in_folder: bool = False

    @property
    def compressed(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def format(self) -> str:
        name = self.path.name.lower().removesuffix(".gz")
        return next((kind for kind, ends in _FORMATS.items() if name.endswith(ends)), "text")

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        try:
            with gzip.open(self.path) if self.compressed else self.path.open("rb") as file:
                while chunk := file.read(size):
                    yield chunk
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot read {self.name}: {cause}.") from None

    def head(self) -> bytes:
        return next(self.chunks(8192), b"")


def spool(stream: IO[bytes], path: Path, name: str) -> Source:
    """Copy a stream to `path`, so that it can be read like a file and kept for resuming."""
    with path.open("wb") as file:
        while chunk := stream.read(CHUNK_BYTES):
            file.write(chunk)
            _check_total(file.tell(), name)
    return Source(path, name)


def resolve(name: str) -> str:
    """Spell an argument so that it means the same from any working directory."""
    if name == STDIN or name.startswith(catalogue.PREFIX):
        return name
    if os.path.exists(name):
        return os.path.abspath(name)
    if name in catalogue.entries():
        return catalogue.PREFIX + name
    import difflib  # only a mistake needs it, and sampling imports this module

    folder, leaf = os.path.split(os.path.normpath(name))
    known = glob.glob("*", root_dir=folder or None) + ([] if folder else list(catalogue.entries()))
    advice = f"Check the path, or name one of these corpora: {', '.join(catalogue.entries())}."
    for nearest in difflib.get_close_matches(leaf, set(known) - {leaf}, 1, 0.7):
        advice = f"Did you mean {os.path.join(folder, nearest)}?"
    raise InputError(f"No such file or folder: {name}\n{advice}")


def find(
    names: Sequence[str],
    include: Sequence[str],
    encoding: str | None,
    piped: Source | None,
    skipped: Counter[str],
) -> list[Source]:
    """The files behind `names`, in a fixed order. `piped` stands for standard input."""
    sources: list[Source] = []
    for name in dict.fromkeys(map(resolve, names)):
        if name == STDIN and piped:
            sources.append(piped)
        elif name.startswith(catalogue.PREFIX):
            paths = catalogue.files(name.removeprefix(catalogue.PREFIX))
            sources += [Source(path, path.name) for path in paths]
        elif os.path.isdir(name):
            found = _walk(Path(name), include, encoding, skipped)
            if not found:
                hint = " that match --include, which takes a glob such as '*.py'"
                narrowed = hint if include else ""
                raise InputError(f"{shorten(name)} holds no text files{narrowed}.")
            sources += found
        elif os.path.isfile(name):
            sources.append(Source(Path(name), shorten(name)))
        else:
            raise InputError(f"{name} is not a plain file. Pipe it in, and give - as DATA.")
    _check_size(sources)
    return sources


def shorten(path: str | Path) -> str:
    """A path as a person would type it here."""
    here = Path.cwd()
    return str(Path(path).relative_to(here) if Path(path).is_relative_to(here) else path)


def _walk(
    folder: Path, include: Sequence[str], encoding: str | None, skipped: Counter[str]
) -> list[Source]:
    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    found = []
    for parent, folders, files in os.walk(folder, onerror=unreadable):
        if {"best.safetensors", "last.safetensors"} & set(files):
            skipped["run folders"] += 1
            folders.clear()
            continue
        skipped["hidden files and folders"] += sum(name[0] == "." for name in folders + files)
        folders[:] = [name for name in folders if name[0] != "."]
        skipped["links to folders"] += sum(Path(parent, name).is_symlink() for name in folders)
        for path in (Path(parent, name) for name in files if name[0] != "."):
            source = Source(path, shorten(path), in_folder=True)
            if include and not _matches(path.relative_to(folder), include):
                continue
            if path.is_file() and not _is_binary(source.head(), encoding):
                found.append(source)
            else:
                skipped["binary files"] += 1
    return sorted(found, key=lambda s: unicodedata.normalize("NFC", s.path.as_posix()))


def _matches(relative: Path, globs: Sequence[str]) -> bool:
    spellings = relative.name, relative.as_posix(), "/" + relative.as_posix()
    return any(fnmatchcase(name.lower(), each.lower()) for each in globs for name in spellings)


def _is_binary(head: bytes, encoding: str | None) -> bool:
    """Git's rule, a NUL near the start, which UTF-16 breaks and a PDF can slip past."""
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in "a".encode(encoding or "utf-8")
    return head.startswith(b"%PDF-") or (b"\0" in head and not wide)


def _check_size(sources: Sequence[Source]) -> None:
    """Refuse too much text before any of it is held in memory."""
    sizes = [source.path.stat().st_size for source in sources]
    ratios = [_GZIP_BEST_RATIO if source.compressed else 1 for source in sources]
    if sum(map(int.__mul__, sizes, ratios)) <= limits.MAX_CORPUS_BYTES:
        return
    total = 0
    for source, size in zip(sources, sizes, strict=True):
        for part in map(len, source.chunks()) if source.compressed else [size]:
            total += part
            _check_total(total, source.name)


def _check_total(size: int, name: str) -> None:
    if size > limits.MAX_CORPUS_BYTES:
        raise InputError(
            f"{name} takes the text past the limit of {limits.MAX_CORPUS_BYTES / 2**30:g} GiB. "
            "Use a part of it."
        )
