"""The words of --avoid, --avoid-file and --mention, as they were meant."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import clean, read_text


def tidied(words: Iterable[str], flag: str) -> list[str]:
    found = list(dict.fromkeys(" ".join(clean(word).split()) for word in words))
    if "" in found:
        raise InputError(f"{flag} takes a word, and one is blank.")
    if long := [word for word in found if len(word) > limits.MAX_WORD_CHARS]:
        raise InputError(
            f"{flag} takes words or phrases of up to {limits.MAX_WORD_CHARS} characters, "
            f"and one begins {long[0][:40]!r}."
        )
    return found


def in_files(files: Iterable[str | os.PathLike[str]], encoding: str | None = None) -> list[str]:
    """One a line; or parted as a spreadsheet saves a row."""
    words = []
    for file in files:
        text = read_text(Source(Path(file), os.fspath(file)), encoding)
        cells = [word for cell in re.split("[\n\t,;，、]", text) if (word := cell.strip(' "\xa0'))]
        if not cells:
            raise InputError(f"--avoid-file {os.fspath(file)} has no words.")
        words += cells
    return tidied(words, "--avoid-file")
