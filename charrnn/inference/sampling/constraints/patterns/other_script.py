"""A pattern in one of Chinese's scripts, for a model of the other.

The model takes each such character for its own counterpart, which is then written as it was typed.
"""

from typing import Any

from charrnn.inference.sampling.constraints import Constraint
from charrnn.text.chinese import in_other_script

AsTyped = dict[int, str]  # a table for str.translate


def as_typed(source: str, own: set[str]) -> AsTyped:
    free, lacked = own - set(source), sorted(set(source) - own)
    return {ord(form): char for char in lacked if (form := in_other_script(char, free))}


class Respelt(Constraint[Any]):
    def __init__(self, pattern: Constraint[Any], table: AsTyped) -> None:
        self._pattern, self._table, self.flag = pattern, table, pattern.flag

    def start(self) -> Any:
        return self._pattern.start()

    def after(self, state: Any, char: str) -> Any:
        return self._pattern.after(state, char.translate(self._table))

    def shortfall(self, state: Any) -> float:
        return self._pattern.shortfall(state)

    def is_finished(self, state: Any) -> bool:
        return self._pattern.is_finished(state)
