"""--avoid and --mention: words that a sample may not have, and words that it must."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from charrnn import limits
from charrnn.errors import InputError
from charrnn.inference.sampling.constraints import Constraint
from charrnn.inference.sampling.prime import NearestForms
from charrnn.text.lookup.training_text import LETTER
from charrnn.text.vocabulary import Vocabulary


def on_words(
    avoided: list[str], mentions: list[str], vocabulary: Vocabulary, prime: str
) -> list[Constraint[Any]]:
    if len(mentions) > limits.MAX_MENTIONS:
        raise InputError(f"--mention is given over the limit of {limits.MAX_MENTIONS} times.")
    constraints: list[Constraint[Any]] = (
        [Mentions(mentions, vocabulary.items, prime)] if mentions else []
    )
    if not avoided:
        return constraints
    forms = NearestForms(vocabulary)  # so that don't is don’t too, and 学 is 學
    nearest = {ord(c): form for c in set("".join(avoided)) if (form := forms.of(c))}
    spellings = [*avoided, *(word.translate(nearest) for word in avoided)]
    for word in mentions:
        if not Avoid(spellings, vocabulary.items, "").allows(word):
            raise InputError(f"--mention {word} and --avoid rule one another out.")
    return [Avoid(spellings, vocabulary.items, prime), *constraints]


@cache
def joins(char: str) -> bool:
    """Whether two such characters side by side are one word. In Chinese there is no telling."""
    return char != "_" and LETTER.match(char) is not None


class _Finder:
    """Finds words as a text grows. Its state is the text's end, and the words that end there."""

    def __init__(self, words: Iterable[str], whole: bool) -> None:
        self._words, self._whole = set(words), whole
        self._lengths = sorted({len(word) for word in self._words})

    def start(self, prime: str) -> tuple[str, list[str]]:
        return prime[-self._lengths[-1] :], []

    def after(
        self, state: tuple[str, list[str]], chars: str
    ) -> tuple[tuple[str, list[str]], list[str]]:
        """The new state, and the words that are now sure, as no more letters can join them."""
        tail, unsure = state[0] + chars, state[1]
        found = [] if joins(chars[0]) else unsure
        ending = [tail[-n:] for n in self._lengths if n <= len(tail) and tail[-n:] in self._words]
        if self._whole:
            ending = [w for w in ending if not (joins(w[0]) and joins(tail[: -len(w)][-1:]))]
        if self._whole and joins(chars[-1]):
            return (tail[-self._lengths[-1] :], ending), found
        return (tail[-self._lengths[-1] :], []), found + ending


class Avoid(Constraint[tuple[str, list[str]]]):
    flag = "--avoid"

    def __init__(self, words: list[str], items: bool, prime: str) -> None:
        self._finder, self._prime = _Finder(map(folded, words), whole=not items), folded(prime)

    def start(self) -> tuple[str, list[str]]:
        return self._finder.start(self._prime)

    def after(self, state: tuple[str, list[str]], char: str) -> tuple[str, list[str]] | None:
        state, found = self._finder.after(state, folded(char))
        return None if found else state

    def shortfall(self, state: tuple[str, list[str]]) -> float:
        return 1 if state[1] else 0

    def allows(self, text: str) -> bool:
        state: tuple[str, list[str]] | None = self.start()
        for char in text + " ":
            state = state and self.after(state, char)
        return state is not None


def folded(text: str) -> str:
    """A phrase is the same in any letter case, and where a line ends within it."""
    return text.casefold().replace("\n", " ")


_Pending = tuple[tuple[str, list[str]], frozenset[str]]


class Mentions(Constraint[_Pending]):
    """It only keeps count. ../mentioning.py puts the words in."""

    flag = "--mention"

    def __init__(self, words: list[str], items: bool, prime: str) -> None:
        self._finder, self._items = _Finder(words, whole=True), items
        self._start: _Pending = self._finder.start(""), frozenset(words)
        for char in prime:
            self._start = self.after(self._start, char)

    def start(self) -> _Pending:
        return self._start

    def after(self, state: _Pending, char: str) -> _Pending:
        if not state[1]:
            return state
        seen, found = self._finder.after(state[0], char)
        return seen, state[1].difference(found)

    def shortfall(self, state: _Pending) -> float:
        (_, ending), pending = state
        return sum(map(len, pending.difference(ending) if self._items else pending))
