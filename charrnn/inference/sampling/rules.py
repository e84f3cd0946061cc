"""A request, checked against a model: all that each of its samples has to meet."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

from charrnn import limits
from charrnn.errors import InputError
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.constraints import Anything, Both, Constraint
from charrnn.inference.sampling.constraints.no_repeat import NoRepeat
from charrnn.inference.sampling.prime import (
    PRIME_CHARS,
    NearestForms,
    barred_after,
    read_as_typed,
    tidy_prime,
)
from charrnn.inference.sampling.request import DEFAULT_LENGTH, Request
from charrnn.text.reading.decoding import clean
from charrnn.text.vocabulary import Vocabulary

if TYPE_CHECKING:  # they import `regex`, which plain sampling need not wait for
    from charrnn.inference.sampling.endings import Ending
    from charrnn.text.lookup.training_text import TrainingText

Texts = Callable[[str], list["TrainingText"]]  # given the flag that needs them
_NEWLINE = "For a newline, give $'\\n' in bash or zsh and \"`n\" in PowerShell, or --end line."


@dataclass(frozen=True)
class Rules:
    symbols: list[str]
    items: bool
    prime: str  # as each sample begins
    prime_as_read: str  # its end, in characters that the model knows
    barred_at_first: list[int]  # ids that may not follow it
    length: int
    stops: tuple[str, ...]
    constraint: Constraint[Any]
    as_typed: dict[int, str]  # those of the model's characters that a pattern spells otherwise
    ending: Ending | None
    # Whether a sample that would end too soon or too late for the constraint is steered to an end
    # that fits. That can read oddly, so if it may, the sampler first draws such samples again.
    steers_to_an_end: bool

    @property
    def longest_stop(self) -> int:
        return max(map(len, self.stops), default=0)

    @property
    def are_plain(self) -> bool:
        return isinstance(self.constraint, Anything) and not self.ending

    @property
    def room(self) -> int:
        """The most new characters."""
        return self.length + (self.ending.farthest if self.ending else 0)

    @staticmethod
    def of(
        request: Request, model: LanguageModel, texts: Texts, write_some: Callable[[], str]
    ) -> Rules:
        vocabulary = model.vocabulary
        prime = tidy_prime(request["prime"], vocabulary)
        forms = read_as_typed(prime[-PRIME_CHARS:], vocabulary)
        as_read, barred = "".join(forms), barred_after(prime, forms, vocabulary)
        stops = tuple(map(clean, request["stop"] or ()))
        for stop in stops:
            _check_stop(stop, vocabulary)
        ending = None
        if request["end"]:
            from charrnn.inference.sampling.endings import Ending

            ending = Ending(request["end"], vocabulary, write_some)
        constraints, as_typed = [], {}
        if request["pattern"] is not None:
            from charrnn.inference.sampling.constraints.patterns import other_script, pattern

            source, spellings = clean(request["pattern"]), (prime, prime[:-PRIME_CHARS] + as_read)
            as_typed = other_script.as_typed(source, vocabulary.chars)
            prime, first = pattern(source, vocabulary.chars.translate(as_typed), spellings)
            constraints.append(other_script.Respelt(first, as_typed) if as_typed else first)
        constraints += _constraints(request, vocabulary, texts, prime, as_read)
        constraint = reduce(Both, constraints) if constraints else Anything()

        needed = constraint.shortfall(constraint.start())
        if (length := request["length"]) is None:
            length = model.item_length_limit if vocabulary.items else DEFAULT_LENGTH
            if needed <= limits.MAX_CHARS_PAST_LENGTH and not vocabulary.items:
                length = max(length, 2 * int(needed))  # a pattern needs room to end of itself
        rules = Rules(
            vocabulary.symbols,
            vocabulary.items,
            prime,
            as_read,
            barred,
            length,
            stops,
            constraint,
            as_typed,
            ending,
            steers_to_an_end=not vocabulary.items and request["pattern"] is None,
        )
        if needed > rules.room:
            raise InputError(
                f"No sample could match --pattern: it needs {needed:,.0f} characters, "
                f"and --length is {length:,}."
            )
        return rules


def _constraints(
    request: Request, vocabulary: Vocabulary, texts: Texts, prime: str, as_read: str
) -> list[Constraint[Any]]:
    constraints: list[Constraint[Any]] = []
    if request["real_words"]:
        from charrnn.inference.sampling.constraints.real_words import RealWords

        constraints.append(RealWords(texts(RealWords.flag), vocabulary, as_read))
    if request["no_repeat"]:
        constraints.append(NoRepeat(request["no_repeat"], prime[-PRIME_CHARS:]))
    if request["max_copy"]:
        from charrnn.inference.sampling.constraints.max_copy import MaxCopy

        constraints += (MaxCopy(request["max_copy"], text, as_read) for text in texts(MaxCopy.flag))
    return constraints


def _check_stop(stop: str, vocabulary: Vocabulary) -> None:
    unknown = next((char for char in stop if char not in vocabulary.ids), None)
    if unknown is None:
        if stop.replace("\\n", "") == "":
            logging.getLogger("charrnn").info(f"This --stop is a backslash and an n. {_NEWLINE}")
        return
    if "\\n" in stop:
        advice = _NEWLINE
    elif nearest := NearestForms(vocabulary).of(unknown):
        advice = f"It writes {nearest!r}."
    else:
        advice = "Leave that out."
    if "\n" in stop.replace("\\n", "\n") and "\n" not in vocabulary.ids:
        advice = "It writes no newlines, so leave that out."
    raise InputError(
        f"The model can never write this --stop, since it never saw {unknown!r}. {advice}"
    )
