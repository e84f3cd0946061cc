"""--max-copy: no more than so many characters in a row are from the training text."""

from bisect import bisect_left
from functools import reduce

from charrnn.inference.sampling.constraints import Constraint
from charrnn.text.lookup.rolling_hash import BASE, MODULUS
from charrnn.text.lookup.training_text import TrainingText

State = tuple[str, int]  # the last few characters, and their hash
_EMPTY = "", 0


class MaxCopy(Constraint[State]):
    flag = "--max-copy"

    def __init__(self, longest: int, text: TrainingText, prime: str) -> None:
        self._length, hashes = text.stretches(longest + 1)
        self._hashes = hashes.data  # which Python searches faster than NumPy would for one value
        self._oldest_place = pow(BASE, self._length, MODULUS)
        primed = reduce(self._rolled, prime[-self._length :], _EMPTY)
        self._start = _EMPTY if self._is_copy(primed) else primed  # a prime may be a quotation

    def start(self) -> State:
        return self._start

    def after(self, state: State, char: str) -> State | None:
        state = self._rolled(state, char)
        return None if self._is_copy(state) else state

    def _rolled(self, state: State, char: str) -> State:
        stretch, hashed = state[0] + char, state[1] * BASE + ord(char) + 1
        if len(stretch) > self._length:
            stretch, hashed = stretch[1:], hashed - (ord(stretch[0]) + 1) * self._oldest_place
        return stretch, hashed % MODULUS

    def _is_copy(self, state: State) -> bool:
        stretch, hashed = state
        if len(stretch) < self._length:
            return False
        place = bisect_left(self._hashes, hashed)
        return place < len(self._hashes) and self._hashes[place] == hashed
