"""The text that a run learnt from, indexed for --real-words and --max-copy."""

from functools import cached_property

import numpy as np
import regex

from charrnn.text.details.redrawing import with_details_blanked
from charrnn.text.encoder import BLOCK
from charrnn.text.lookup.rolling_hash import Codes, codes_of, hashes_in
from charrnn.text.vocabulary import UNKNOWN, Ids, Vocabulary

APOSTROPHES = "'’"  # part of a word when they stand inside one
# Chinese, Japanese and Thai put no spaces between words, so their characters go unchecked.
LETTER = regex.compile(r"[\w--\p{lb=ID}--\p{lb=CJ}--\p{lb=SA}--\p{Han}]", regex.V1)
_LONGEST_WORD = 100
_MOST_HASHES = 2**24


def words_in(text: str) -> list[str]:
    letters = f"{LETTER.pattern}+"
    return regex.findall(f"{letters}(?:[{APOSTROPHES}]{letters})*", text, regex.V1)


class TrainingText:
    def __init__(self, ids: Ids, vocabulary: Vocabulary, keep_details: bool = True) -> None:
        self._ids, self._vocabulary, self._keep_details = ids, vocabulary, keep_details
        self._stretches: tuple[int, tuple[int, Codes]] | None = None  # the last asked for

    @cached_property
    def words(self) -> list[str]:
        """Each distinct word, in order. A password is none, or samples would be steered to it."""
        ids, symbols = self._ids, self._vocabulary.symbols
        if not self._keep_details:
            ids = with_details_blanked(ids, self._vocabulary)
        kept = [ord(c if c and (LETTER.match(c) or c in APOSTROPHES) else " ") for c in symbols]
        kept[UNKNOWN] = 0  # it may have been a letter
        code_points, runs, unfinished = np.array(kept, "<u4"), set[str](), ""
        for first in range(0, len(ids), BLOCK):
            block = code_points.take(ids[first : first + BLOCK]).tobytes().decode("utf-32-le")
            whole, _, unfinished = (unfinished[-2 * _LONGEST_WORD :] + block).rpartition(" ")
            runs.update(whole.split())
        runs.add(unfinished)
        usable = " ".join(run for run in runs if len(run) <= _LONGEST_WORD and "\0" not in run)
        return sorted(set(words_in(usable)))

    def stretches(self, length: int) -> tuple[int, Codes]:
        """A length and sorted hashes, such that each stretch of `length` holds one of those.

        In a long text they are of stretches up to a quarter shorter, of which far fewer will do.
        """
        if (known := self._stretches) and known[0] == length:
            return known[1]
        stride = min(len(self._ids) // _MOST_HASHES, length // 4) + 1
        shorter = length - stride + 1
        hashes, count = np.empty(len(self._ids) // stride + 1, np.uint64), 0
        for block in hashes_in(self._ids, codes_of(self._vocabulary), shorter, stride):
            hashes[count : count + len(block)] = block
            count += len(block)
        hashes[:count].sort()
        self._stretches = length, (shorter, hashes[:count])
        return shorter, hashes[:count]
