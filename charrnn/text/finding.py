"""From what the user named to a list of files to read."""

import glob
import os
import unicodedata
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from charrnn import limits, own_files
from charrnn.errors import InputError
from charrnn.text import catalogue, kinds
from charrnn.text.skipped import Skipped
from charrnn.text.source import STDIN, Source, check_total

_GZIP_BEST_RATIO = 1032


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
    skipped: Skipped,
) -> list[Source]:
    """The files behind `names`, in a fixed order. `piped` stands for standard input."""
    named = dict.fromkeys(map(resolve, names))
    folders = [name for name in named if name != STDIN and os.path.isdir(name)]
    listed = _included({folder: list(_walk(Path(folder), skipped)) for folder in folders}, include)
    sources: list[Source] = []
    for name in named:
        if name == STDIN and piped:
            sources.append(piped)
        elif name.startswith(catalogue.PREFIX):
            paths = catalogue.files(name.removeprefix(catalogue.PREFIX))
            sources += [Source(path, path.name) for path in paths]
        elif name in listed:
            unnamed = [path for path in listed[name] if str(path) not in named]
            found = _texts(unnamed, encoding, skipped)
            if not found and unnamed == listed[name]:
                hint = " that match --include, which takes a glob such as '*.py'"
                problem = f"{shorten(name)} holds no text files{hint if include else ''}."
                raise InputError("\n".join([problem, *skipped.notes()]))
            sources += found
        elif os.path.isfile(name):
            sources.append(Source(Path(name), shorten(name)))
        else:
            raise InputError(f"{name} is not a plain file. Pipe it in, and give - as DATA.")
    sources = list(dict.fromkeys(sources))  # a folder and its subfolder list some files twice
    _check_size(sources)
    return sources


def shorten(path: str | Path) -> str:
    """A path as a person would type it here."""
    here = Path.cwd()
    return str(Path(path).relative_to(here) if Path(path).is_relative_to(here) else path)


def _walk(folder: Path, skipped: Skipped) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=unreadable):
        if own_files.BEST in files or own_files.LAST in files:  # the user's may lie beside them
            skipped.add("the files of runs", shorten(parent))
            files = [name for name in files if name not in (*own_files.IN_A_RUN, ".lock")]
        for name in folders + files:
            if name.startswith("."):
                skipped.add("hidden files and folders", shorten(Path(parent, name)))
            elif name in folders and Path(parent, name).is_symlink():
                skipped.add("links to folders", shorten(Path(parent, name)))
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in files:
            if not name.startswith(".") and not fnmatchcase(name, own_files.EVENTS):
                yield Path(parent, name)


def _included(listed: dict[str, list[Path]], include: Sequence[str]) -> dict[str, list[Path]]:
    """Each folder's files that match. A glob that is some file's very name means just that name."""
    if not include:
        return listed
    spellings = {
        (folder, path): _spellings(path.relative_to(folder))
        for folder, paths in listed.items()
        for path in paths
    }
    existing = {name for names in spellings.values() for name in names}
    globs = [_folded(each.removeprefix("./")) for each in include]
    globs = [glob.escape(each) if each in existing else each for each in globs]

    def matches(folder: str, path: Path) -> bool:
        return any(fnmatchcase(name, each) for each in globs for name in spellings[folder, path])

    return {folder: [p for p in paths if matches(folder, p)] for folder, paths in listed.items()}


def _spellings(relative: Path) -> list[str]:
    path = _folded(relative.as_posix())
    return [_folded(relative.name), path, "/" + path]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _texts(paths: list[Path], encoding: str | None, skipped: Skipped) -> list[Source]:
    found = []
    for path in sorted(paths, key=lambda path: unicodedata.normalize("NFC", path.as_posix())):
        source = Source(path, shorten(path), in_folder=True)
        if reason := kinds.reason_to_skip(source, encoding):
            skipped.add(reason, source.name)
        else:
            found.append(source)
    return found


def _check_size(sources: Sequence[Source]) -> None:
    """Refuse too much text before any of it is held in memory."""
    at_most = sum(each.size * (_GZIP_BEST_RATIO if each.compressed else 1) for each in sources)
    if at_most <= limits.MAX_CORPUS_BYTES:
        return
    total = 0
    for source in sources:
        for part in map(len, source.chunks()) if source.compressed else [source.size]:
            total += part
            check_total(total, source.name)
