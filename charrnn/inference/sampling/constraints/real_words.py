"""--real-words: every word occurs in the training text."""

from bisect import bisect_left
from itertools import chain

from charrnn.errors import InputError
from charrnn.inference.sampling.constraints import Constraint
from charrnn.text.lookup.training_text import APOSTROPHES, LETTER, TrainingText
from charrnn.text.vocabulary import Vocabulary

_AFTER_PRIME = " "  # no word holds a space, so this state is like no other


class RealWords(Constraint[str]):
    """The state is the word that is being written."""

    flag = "--real-words"

    def __init__(self, texts: list[TrainingText], vocabulary: Vocabulary, prime: str) -> None:
        self._letters = set(LETTER.findall(vocabulary.chars))
        self._words = sorted(chain([""], *(text.words for text in texts)))
        if self._letters and len(self._words) == 1:
            raise InputError("--real-words cannot be met: the training text has no words.")
        before_word = prime.rstrip("".join(self._letters) + APOSTROPHES)
        self._primes_word = prime[len(before_word) :].lstrip(APOSTROPHES)

    def start(self) -> str:
        return _AFTER_PRIME

    def after(self, state: str, char: str) -> str | None:
        word = self._primes_word if state == _AFTER_PRIME else state
        if char in self._letters:
            return word + char if self._first_from(word + char).startswith(word + char) else None
        if char in APOSTROPHES and word and word[-1] not in APOSTROPHES:
            # It may close a quotation, or stand inside a word.
            goes_on = self._first_from(word + char).startswith(word + char)
            return word + char if goes_on or not self.shortfall(word) else None
        return None if self.shortfall(state) else ""

    def shortfall(self, state: str) -> float:
        word = state.rstrip(APOSTROPHES)
        return 0 if state == _AFTER_PRIME or self._first_from(word) == word else 1

    def _first_from(self, letters: str) -> str:
        place = bisect_left(self._words, letters)
        return self._words[place] if place < len(self._words) else ""
