"""Slurs and obscenities, which a model of a clean list can still spell by accident."""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

from charrnn import resources

# Those that a list has itself: as a word, or as a part of several, as Japanese names have "shit".
OwnWords = dict[str, Literal["word", "part"]]

LONGEST_NAME = 60  # in longer text nobody reads a word inside another
_LETTER = "[a-zß-ÿа-яё]"  # the page runs these patterns too, and its \b knows only ASCII


class _Entry(NamedTuple):
    stem: str
    as_a_word: str  # a pattern. It matches only the stem, and looks at what is around it
    counts_inside: bool


def found_in(text: str, fewest_parts: int = 3) -> OwnWords:
    distinct = set(re.findall(r"[^\W\d_]+", text.lower()))
    joined = " ".join(distinct)
    present = [entry for entry in _entries() if entry.stem in joined]
    words = [entry.stem for entry in present if re.search(entry.as_a_word, joined)]
    own: OwnWords = {}
    for stem, _, _ in present:
        if stem in words:
            own[stem] = "word"
        elif stem in " ".join(words) or sum(stem in word for word in distinct) >= fewest_parts:
            own[stem] = "part"
    return own


def finder(own: OwnWords, prime: str = "") -> Callable[[str], bool]:
    """Whether an item offends, beyond the prime that it begins with."""
    in_a_name, in_longer_text = map(re.compile, patterns(own))

    def offends(text: str) -> bool:
        pattern = in_a_name if len(text) <= LONGEST_NAME else in_longer_text
        return any(match.end() > len(prime) for match in pattern.finditer(text.lower()))

    return offends


def patterns(own: OwnWords) -> tuple[str, str]:
    """What to look for in lower case: in a name, and in longer text."""
    banned = [entry for entry in _entries() if own.get(entry.stem) != "word"]
    in_a_name = [e.stem if e.counts_inside and e.stem not in own else e.as_a_word for e in banned]
    return "|".join(["(?!)", *in_a_name]), "|".join(["(?!)", *(e.as_a_word for e in banned)])


@cache
def _entries() -> list[_Entry]:
    entries = []
    for word in re.sub("#.*", "", (resources.DATA / "offensive.txt").read_text("utf-8")).split():
        stem = word.strip("=*")
        before = "" if word.startswith("*") else f"(?<!{_LETTER}{stem})"
        after = "" if word.endswith("*") else f"(?=s?(?!{_LETTER}))"
        entries.append(_Entry(stem, stem + before + after, not word.startswith("=")))
    return entries
