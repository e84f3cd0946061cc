"""Read a language's books as passages in one plain form, and leave out what is not to be learnt.

A passage is a list of blocks. A block is a paragraph on one line, or a stanza. Double quotes are
“ and ”, single ones are straight, and every dash is —.
"""

import gzip
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from base.language import Language, rewritten
from base.spelling import Dictionary

Passage = list[str]

_PLAIN = str.maketrans("‘’‚‹›´\xa0\u202f\tſ–‐", "''''''   s—-", "\xad\u2060\ufeff\u0301")
_PASSAGE_BYTES = 5000
_WIDEST_WRAP, _LINES_TO_JUDGE_BY = 110, 400
_MOST_UNKNOWN_WORDS = 0.04  # any more, and it is dialect, Latin or a bad scan
_RESPELT_SHARE = 0.9  # users bring old books too


def read(language: Language, books: Path) -> dict[str, list[Passage]]:
    found = {
        folder: [
            passage
            for book in sorted((books / folder).glob("*.txt*"))
            for passage in _passages(_blocks(book, language))
        ]
        for folder in language.copies
    }
    if empty := [folder for folder in found if not found[folder]]:
        sys.exit(f"There is no text in {books / empty[0]}. Each book is a .txt or a .txt.gz there.")
    if language.dictionaries:
        found = _well_spelt(found, language)
    return {
        folder: [each for each in passages if not language.offences(" ".join(each))]
        for folder, passages in found.items()
    }


def _well_spelt(found: dict[str, list[Passage]], language: Language) -> dict[str, list[Passage]]:
    blocks = (block for passages in found.values() for passage in passages for block in passage)
    dictionary, rng = Dictionary(language, blocks), Random(0)
    kept: dict[str, list[Passage]] = {folder: [] for folder in found}
    for folder, passages in found.items():
        for passage in passages:
            respelt = dictionary.respelt("\0".join(passage))
            if dictionary.share_unknown(respelt) <= _MOST_UNKNOWN_WORDS:
                is_respelt = rng.random() < _RESPELT_SHARE
                kept[folder].append(respelt.split("\0") if is_respelt else passage)
    return kept


def _passages(blocks: list[str]) -> Iterator[Passage]:
    start = size = 0
    for end, block in enumerate(blocks, 1):
        size += len(block.encode())
        if size >= _PASSAGE_BYTES or end == len(blocks):
            yield blocks[start:end]
            start, size = end, 0


def _blocks(book: Path, language: Language) -> list[str]:
    with (gzip.open if book.suffix == ".gz" else open)(book, "rt", encoding="utf-8") as file:
        text = file.read()
    if language.has_spaces:
        text = re.sub(r"--+", "—", text.translate(_PLAIN))
    if book.parent.name == "verse":
        found = [stanza.strip("\n") for stanza in re.split(r"\n\s*\n", text)]
    elif language.has_spaces:
        found = [" ".join(paragraph.split()) for paragraph in _paragraphs(text)]
    else:
        found = [line.strip() for line in text.split("\n")]
    found = [_with_plain_quotes(block) for block in found] if language.has_spaces else found
    found = [rewritten(block, language.tidy) for block in found]
    return [b for b in found if b.strip() and not (language.junk and language.junk.search(b))]


def _with_plain_quotes(block: str) -> str:
    """Languages disagree on which mark opens, so it goes by what stands beside it."""
    block = re.sub(r"(?<![^\s(])« | »(?![^\s.,;:!?)])|[«»„“”]", '"', block)
    return re.sub(r"(^|[\s(\[]|—(?=.\w))\"", r"\1“", block).replace('"', "”")


def _paragraphs(text: str) -> list[str]:
    """A file can hold several books, some of them wrapped, so each part is judged by itself."""
    lines = text.split("\n")
    starts = range(0, len(lines), _LINES_TO_JUDGE_BY)
    parts = (_unwrapped(lines[start : start + _LINES_TO_JUDGE_BY]) for start in starts)
    return "".join(parts).split("\n")


def _unwrapped(lines: list[str]) -> str:
    width = np.percentile([len(line) for line in lines], 95)
    if width > _WIDEST_WRAP:
        return "\n".join(lines) + "\n"
    if lines.count("") > len(lines) / 25:
        return "".join(line + " " if line.strip() else "\n" for line in lines)
    # With no blank lines, a paragraph ends at a sentence that leaves room for the next word.
    return "".join(
        line + ("\n" if _ends_early(line, following, width) else " ")
        for line, following in zip(lines, [*lines[1:], ""], strict=True)
    )


def _ends_early(line: str, following: str, width: float) -> bool:
    has_room = len(line) + len(following.partition(" ")[0]) < width - 6
    starts_speech = following.startswith(tuple("\"'“«—-"))
    return line.isupper() or (
        line.rstrip().endswith(tuple(".!?…:\"'”»")) and (has_room or starts_speech)
    )
