"""--real-words: every word occurs in the training text."""

from bisect import bisect_left
from itertools import chain

from charrnn.errors import InputError
from charrnn.inference.sampling.constraints import Constraint
from charrnn.text.lookup.training_text import APOSTROPHES, LETTER, TrainingText, words_in

_AFTER_PRIME = " "  # no word holds a space, so this state is like no other


class RealWords(Constraint[str]):
    """The state is the word that is being written."""

    flag = "--real-words"

    def __init__(self, texts: list[TrainingText], chars: str, prime: str, also: list[str]) -> None:
        """The model writes `chars`. The words that it is to mention are `also` real."""
        self._letters = set(LETTER.findall(chars))
        # The empty word lets punctuation follow punctuation.
        self._words = sorted(chain([""], words_in(" ".join(also)), *(text.words for text in texts)))
        if self._letters and len(self._words) == 1:
            raise InputError("--real-words cannot be met: the training text has no words.")
        before_word = prime.rstrip("".join(self._letters) + APOSTROPHES)
        self._last_word_of_prime = prime[len(before_word) :].lstrip(APOSTROPHES)

    def start(self) -> str:
        return _AFTER_PRIME

    def after(self, state: str, char: str) -> str | None:
        word = self._last_word_of_prime if state == _AFTER_PRIME else state
        if char in self._letters:
            return word + char if self._begins_a_word(word + char) else None
        if char in APOSTROPHES and word and word[-1] not in APOSTROPHES:
            # It may stand inside a word, or close a quotation.
            is_allowed = self._begins_a_word(word + char) or not self.shortfall(word)
            return word + char if is_allowed else None
        return None if self.shortfall(state) else ""  # the prime's last word need not be real

    def shortfall(self, state: str) -> float:
        word = state.rstrip(APOSTROPHES)
        return 0 if state == _AFTER_PRIME or self._first_from(word) == word else 1

    def _begins_a_word(self, letters: str) -> bool:
        return self._first_from(letters).startswith(letters)

    def _first_from(self, letters: str) -> str:
        place = bisect_left(self._words, letters)
        return self._words[place] if place < len(self._words) else ""
