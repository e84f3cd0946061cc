"""For what is beyond an automaton, ask the `regex` package if the whole text can still match."""

import time

import regex

from charrnn import limits
from charrnn.errors import InputError
from charrnn.inference.sampling.constraints import Constraint
from charrnn.inference.sampling.constraints.patterns.syntax import TOKENS

# Matching may take this long at a stretch, and earns more time with each test.
_SECONDS, _SECONDS_PER_TEST = 3.0, 0.000_5


class Matcher(Constraint[str]):
    """The state is the text so far."""

    flag = "--pattern"

    def __init__(self, source: str, writable: str, prime: str) -> None:
        self._writable, self._prime, self._seconds_left = writable, prime, _SECONDS
        if _added_by_repeats(source) > limits.MAX_PATTERN_REPEATS:
            raise InputError(
                "--pattern is too costly: its repeats come to over "
                f"{limits.MAX_PATTERN_REPEATS:,} characters. Use smaller counts."
            )
        try:
            self._regex = regex.compile(source, cache_pattern=False)
        except (regex.error, RecursionError, ValueError, KeyError) as error:
            raise InputError(f"--pattern is not a valid regular expression: {error}.") from None

    def start(self) -> str:
        return self._prime

    def after(self, state: str, char: str) -> str | None:
        return state + char if self.fits(state + char) else None

    def shortfall(self, state: str) -> float:
        return 0 if self.fits(state, partial=False) else 1

    def is_finished(self, state: str) -> bool:
        return not any(self.fits(state + char) for char in self._writable)

    def fits(self, text: str, partial: bool = True) -> bool:
        started = time.process_time()
        try:
            match = self._regex.fullmatch(text, partial=partial, timeout=self._seconds_left)
            left = self._seconds_left + _SECONDS_PER_TEST - (time.process_time() - started)
            if left <= 0:
                raise TimeoutError
        except TimeoutError, MemoryError:
            raise InputError(
                "--pattern is too costly to match. Avoid repeats within repeats, as in (a+)+."
            ) from None
        self._seconds_left = min(left, _SECONDS)
        return match is not None


def _added_by_repeats(source: str) -> float:
    """`regex` unrolls counted repeats as it compiles, and that cannot be interrupted."""
    sizes, last, added = [0.0], 0.0, 0.0  # the size so far of each open group, and of the last atom
    for token in TOKENS.finditer(
        regex.sub(r"\{[\d\s,]*\}", lambda m: "".join(m[0].split()), source)
    ):
        if token["repeat"]:
            extra = last * max(float(token["least"] or 0) - 1, 0)
            sizes[-1], last, added = sizes[-1] + extra, last + extra, added + extra
        elif token["open"] or token[0] == "(":
            sizes.append(0)
        else:
            last = sizes.pop() if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return added
