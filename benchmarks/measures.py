"""What samples are like. Each measure is a share, and can be taken of the real text too."""

import re
from collections.abc import Iterable

_SPEAKER = re.compile(r"(?<=\n\n)[A-Z][A-Za-z ]{2,24}(?=:\n)")
_WORD = re.compile(r"[^\W\d_]+")


def _share(outcomes: Iterable[bool]) -> float:
    outcomes = list(outcomes)
    return sum(outcomes) / max(len(outcomes), 1)


def answering(texts: list[str]) -> float:
    """Of a play's turns, those whose speaker had one of the last four."""
    scenes = map(_SPEAKER.findall, texts)
    return _share(name in cast[:turn][-4:] for cast in scenes for turn, name in enumerate(cast))


def known_speakers(texts: list[str], play: str) -> float:
    cast = set(_SPEAKER.findall(play))
    return _share(name in cast for text in texts for name in _SPEAKER.findall(text))


def _recurring(pieces: Iterable[str]) -> Iterable[bool]:
    seen = set()
    for piece in pieces:
        yield piece in seen
        seen.add(piece)


def repeating(texts: list[str], length: int = 30) -> float:
    """Of the stretches of this length, those that their own text has had before."""
    return _share(
        is_old
        for text in texts
        for is_old in _recurring(text[end - length : end] for end in range(length, len(text)))
    )


def reusing_names(texts: list[str]) -> float:
    """The same for words and identifiers of six characters or more."""
    return _share(old for text in texts for old in _recurring(re.findall(r"[^\W\d]\w{5,}", text)))


def words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def regular_lines(poems: list[str]) -> float:
    """Of Chinese poems, those whose lines, between any two marks, are all of one length."""
    lengths = ([*map(len, _WORD.findall(poem))] for poem in poems)
    return _share(len(each) > 1 and len(set(each)) == 1 for each in lengths)


def non_words(texts: list[str], known: set[str]) -> float:
    """Of the words, those not `known`. A text's last may be cut, and does not count."""
    return _share(word not in known for text in texts for word in _WORD.findall(text.lower())[:-1])
