"""--rhyme: in Chinese verse, the characters before each 。 rhyme in Mandarin, and differ."""

import re
from functools import cache, reduce
from typing import NamedTuple

from pypinyin import Style, lazy_pinyin

from charrnn.errors import InputError
from charrnn.inference.sampling.constraints import Constraint
from charrnn.text.vocabulary import Vocabulary

_STOP, _PAUSES = "。", "，、？！；"
_OF_PROSE = '“”「」"：'  # after one, a model that knows novels too would write on in prose
_METRES = 5, 7
_WIDE = str.maketrans(".,?!;", "。，？！；")  # as the model reads them
# Finals that pinyin spells apart, and that rhyme. Otherwise a final's glide is all that may differ.
_ALIKE = {"in": "en", "un": "en", "vn": "en", "ing": "eng", "ve": "ie", "ie": "ie"}


@cache
def rhyme_of(char: str) -> str:
    """Empty if it has no sound."""
    final = "".join(lazy_pinyin(char, Style.FINALS, errors="ignore"))
    return _ALIKE.get(final) or re.sub("^[iuv](?=[aeo])", "", final)


class Poem(NamedTuple):
    tail: str = ""  # its last two characters
    rhymes: str = ""  # the characters that have stood before a 。
    length: int = 0  # of the line so far, where a line ends at any mark
    metre: int | None = None  # the length of every line so far, or 0 once they differ
    is_second: bool = False  # line of its couplet


class Rhyme(Constraint[Poem]):
    flag = "--rhyme"

    def __init__(self, vocabulary: Vocabulary, prime: str) -> None:
        if _STOP not in vocabulary.ids:
            raise InputError(f"--rhyme is for Chinese verse, and this model never saw a {_STOP}")
        self._items = vocabulary.items
        self._start = reduce(_extended, prime.rpartition("\n\n")[2].translate(_WIDE), Poem())
        self._is_a_first_line = self._start.metre is None and self._start.length in _METRES
        self._fewest_rhymes = max(len(self._start.rhymes) + 1, 2)

    def start(self) -> Poem:
        return self._start

    def after(self, state: Poem, char: str) -> Poem | None:
        if char in _OF_PROSE:
            return None
        if char == _STOP and not _rhymes(state.tail[-1:], state):
            return None
        if char == "\n" and state.tail == _STOP + "\n":  # a blank line would begin another poem
            return None
        if self._is_a_first_line and state == self._start and char not in _PAUSES:
            return None
        # The metre tells which character will stand before the 。, while it can still be chosen.
        if state.is_second and state.metre and state.length + 1 == state.metre:
            return _extended(state, char) if _rhymes(char, state) else None
        if state.is_second and state.length == state.metre and char in "？！；":
            return None
        return _extended(state, char)

    def shortfall(self, state: Poem) -> float:
        is_at_a_stop = state.tail.rstrip("\n")[-1:] == _STOP
        return 0 if is_at_a_stop and len(state.rhymes) >= self._fewest_rhymes else 1

    def is_finished(self, state: Poem) -> bool:
        """Running text ends with its poem, where a blank line would come."""
        return not self._items and state.tail == _STOP + "\n" and not self.shortfall(state)


def _rhymes(char: str, poem: Poem) -> bool:
    sound = rhyme_of(char)
    return bool(sound) and char not in poem.rhymes and sound == rhyme_of(poem.rhymes[-1:] or char)


def _extended(poem: Poem, char: str) -> Poem:
    tail, last = poem.tail[-1:] + char, poem.tail[-1:]
    if char not in _STOP + _PAUSES:
        return poem._replace(tail=tail, length=poem.length + char.isalpha())
    rhymes = poem.rhymes + last if char == _STOP and rhyme_of(last) else poem.rhymes
    metre = poem.length if poem.metre in (None, poem.length) else 0
    return Poem(tail, rhymes, 0, metre, is_second=char != _STOP and not poem.is_second)
