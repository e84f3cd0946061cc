"""What a sample may not hold. Each `Constraint` has a file; real_words.py is a good one to read.

../rules.py picks them for a request, and ../constrained_draft.py keeps a sample to them.
"""

from abc import ABC, abstractmethod
from typing import Any

REACH = 32  # backtracking takes back at most this many characters


class Constraint[State](ABC):
    """Given the text so far, it rules characters out. A state is all it keeps of that text.

    States are handed back and passed in again, so that backtracking can return to an earlier one.
    """

    flag: str  # names it in an error

    @abstractmethod
    def start(self) -> State:
        """The state after the prime."""

    @abstractmethod
    def after(self, state: State, char: str) -> State | None:
        """None rules the character out."""

    def shortfall(self, state: State) -> float:
        """How many more characters it needs, at a guess. Only at 0 may the text end."""
        return 0

    def is_finished(self, state: State) -> bool:
        """Whether the text has to end here."""
        return False


class Both(Constraint[tuple[Any, Any]]):
    def __init__(self, first: Constraint[Any], second: Constraint[Any]) -> None:
        self._first, self._second = first, second
        self.flag = first.flag if first.flag == second.flag else f"{first.flag} and {second.flag}"

    def start(self) -> tuple[Any, Any]:
        return self._first.start(), self._second.start()

    def after(self, state: tuple[Any, Any], char: str) -> tuple[Any, Any] | None:
        if (first := self._first.after(state[0], char)) is None:
            return None
        second = self._second.after(state[1], char)
        return None if second is None else (first, second)

    def shortfall(self, state: tuple[Any, Any]) -> float:
        return max(self._first.shortfall(state[0]), self._second.shortfall(state[1]))

    def is_finished(self, state: tuple[Any, Any]) -> bool:
        return self._first.is_finished(state[0]) or self._second.is_finished(state[1])


class Anything(Constraint[bool]):
    flag = ""

    def start(self) -> bool:
        return True

    def after(self, state: bool, char: str) -> bool:
        return True
