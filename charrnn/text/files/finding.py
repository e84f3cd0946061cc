"""From what the user named to a list of files to read."""

import glob
import math
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from charrnn import limits
from charrnn.display.printable import shorten
from charrnn.errors import InputError
from charrnn.text.files import catalogue, file_types, folders
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import STDIN, Source, check_total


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
    whole = {
        name: folders.listing(name, skipped)
        for name in named
        if name != STDIN and folders.is_folder(name)
    }
    listed = folders.included(whole, include)
    sources: list[Source] = []
    for name in named:
        if name == STDIN and piped:
            sources.append(file_types.with_format(piped))
        elif name.startswith(catalogue.PREFIX):
            paths = catalogue.files(name.removeprefix(catalogue.PREFIX))
            sources += [file_types.with_format(Source(path, path.name)) for path in paths]
        elif name in listed:
            unnamed = [file for file in listed[name].values() if str(file.path) not in named]
            among_code = file_types.is_source_code(whole[name].values())
            found = folders.texts(unnamed, among_code, encoding, skipped)
            if not found and len(unnamed) == len(listed[name]):
                hint = " that match --include, which takes a glob such as '*.py'"
                problem = f"{shorten(name)} holds no text files{hint if include else ''}."
                raise InputError("\n".join([problem, *skipped.notes()]))
            sources += found
        elif os.path.isfile(name):
            sources.append(file_types.with_format(Source(Path(name), shorten(name))))
        else:
            raise InputError(f"{name} is not a plain file. Pipe it in, and give - as DATA.")
    by_path = {file.path: file for file in sources}  # a folder and its subfolder list some twice
    _check_size(by_path.values())
    return [replace(file, has_siblings=len(by_path) > 1) for file in by_path.values()]


def _check_size(sources: Collection[Source]) -> None:
    """Refuse too much text before any of it is held in memory."""
    ratios = (each.compression.best_ratio if each.compression else 1 for each in sources)
    if math.sumprod(ratios, (each.size for each in sources)) <= limits.MAX_CORPUS_BYTES:
        return
    total = 0
    for source in sources:
        for part in map(len, source.chunks()) if source.compression else [source.size]:
            total += part
            check_total(total, source.name)
