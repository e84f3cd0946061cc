"""Slurs and obscenities, which a model of a clean list can still spell by accident."""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal

from charrnn import resources

# Those that a list has itself: as a word, or as a part of several, as Japanese names have "shit".
OwnWords = dict[str, Literal["word", "part"]]

LONGEST_NAME = 60  # in longer text nobody reads a word inside another, so only whole ones count
_LETTER = "[a-zß-ÿа-яё]"  # the page runs these patterns too, and its \b knows only ASCII
_ENDING = "(?:e?s|e?d|ers?|ing|y)?"
_FEWEST_PARTS = 3


def found_in(text: str) -> OwnWords:
    distinct = set(re.findall(r"[^\W\d_]+", text.lower()))
    words = " ".join(distinct)
    own: OwnWords = {}
    for stem in (stem for stem in _stems() if stem in words):
        if re.search(_whole([stem]), words):
            own[stem] = "word"
        elif sum(stem in word for word in distinct) >= _FEWEST_PARTS:
            own[stem] = "part"
    return own


def typed_in(text: str) -> OwnWords:
    """What the user has asked for is no accident."""
    return {stem: "word" for stem in _stems() if stem in text.lower()}


def finder(own: OwnWords) -> Callable[[str], bool]:
    in_a_name, in_longer_text = map(re.compile, patterns(own))
    return lambda text: bool(
        (in_a_name if len(text) <= LONGEST_NAME else in_longer_text).search(text.lower())
    )


def patterns(own: OwnWords) -> tuple[str, str]:
    """What to look for in lower case: in a name, and in longer text."""
    banned = {stem: inside for stem, inside in _stems().items() if own.get(stem) != "word"}
    parts = [stem for stem, inside in banned.items() if inside and stem not in own]
    whole = _whole(list(banned))
    return "|".join([*parts, whole]), whole


def _whole(stems: list[str]) -> str:
    return f"(?<!{_LETTER})(?:{'|'.join(stems) or '(?!)'}){_ENDING}(?!{_LETTER})"


@cache
def _stems() -> dict[str, bool]:
    """Each, and whether it counts inside a longer word."""
    text = re.sub("#.*", "", (resources.DATA / "offensive.txt").read_text("utf-8"))
    return {word.lstrip("="): not word.startswith("=") for word in text.split()}
