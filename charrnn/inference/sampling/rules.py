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
from charrnn.inference.sampling.word_lists import in_files, tidied
from charrnn.text import offensive
from charrnn.text.reading.decoding import clean
from charrnn.text.vocabulary import Vocabulary

if TYPE_CHECKING:  # they import `regex`, which plain sampling need not wait for
    from charrnn.inference.sampling.endings import Ending
    from charrnn.text.lookup.training_text import TrainingText

Texts = Callable[[str], list["TrainingText"]]  # given the flag that needs them
_NEWLINE = "For a newline, give $'\\n' in bash or zsh and \"`n\" in PowerShell, or --end line."


@dataclass(frozen=True)
class Rules:
    symbols: list[str]  # the model's, and then those that are `lacked`
    lacked: str  # characters that the request spells out
    items: bool
    prime: str  # as each sample begins
    prime_as_read: str  # its end, in characters that the model knows
    barred_at_first: list[int]  # ids that may not follow it
    length: int
    stops: tuple[str, ...]
    constraint: Constraint[Any]
    as_typed: dict[int, str]  # those of the model's characters that a pattern spells otherwise
    mentions: list[str]
    offends: Callable[[str], bool]  # of a whole item
    ending: Ending | None
    may_be_rejected: bool  # so that a sample cannot be shown until it is whole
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
        mentions, source = tidied(request["mention"] or (), "--mention"), request["pattern"]
        constraints, as_typed, wanted = [], dict[int, str](), set("".join(mentions))
        if source is not None:
            from charrnn.inference.sampling.constraints.patterns import Pattern

            spellings = prime, prime[:-PRIME_CHARS] + as_read
            first, prime, as_typed, spelt = Pattern.of(clean(source), vocabulary, wanted, spellings)
            constraints, wanted = [first], wanted | spelt
        lacked = "".join(sorted(wanted - vocabulary.ids.keys()))
        constraints += _on_words(request, vocabulary, prime, mentions)
        constraints += _on_the_text(
            request, vocabulary.chars + lacked, texts, prime, as_read, mentions
        )
        constraint = reduce(Both, constraints) if constraints else Anything()

        needed = constraint.shortfall(constraint.start())
        if (length := request["length"]) is None:
            length = model.item_length_limit if vocabulary.items else DEFAULT_LENGTH
            if needed <= limits.MAX_CHARS_PAST_LENGTH and not vocabulary.items:
                length = max(length, 2 * int(needed))  # a pattern needs room to end of itself
        may_be_rejected = vocabulary.items or source is not None or bool(mentions)
        rules = Rules(
            symbols=[*vocabulary.symbols, *lacked],
            lacked=lacked,
            items=vocabulary.items,
            prime=prime,
            prime_as_read=as_read,
            barred_at_first=barred,
            length=length,
            stops=stops,
            constraint=constraint,
            as_typed=as_typed,
            mentions=mentions,
            offends=_offence_finder(request, model, prime, [source or "", *mentions]),
            ending=ending,
            may_be_rejected=may_be_rejected,
            steers_to_an_end=not may_be_rejected,
        )
        if needed > rules.room:
            raise InputError(
                f"No sample could keep to {constraint.flag}: it needs {needed:,.0f} characters, "
                f"and --length is {length:,}."
            )
        return rules


def _offence_finder(
    request: Request, model: LanguageModel, prime: str, typed: list[str]
) -> Callable[[str], bool]:
    if request["allow_offensive"] or not model.vocabulary.items:
        return lambda _: False
    asked_for = offensive.found_in(" ".join(typed), fewest_parts=1)  # and so no accident
    return offensive.finder(asked_for | model.own_words, prime)


def _on_words(
    request: Request, vocabulary: Vocabulary, prime: str, mentions: list[str]
) -> list[Constraint[Any]]:
    constraints: list[Constraint[Any]] = []
    avoided = tidied(request["avoid"] or (), "--avoid") + in_files(request["avoid_file"])
    if avoided or mentions:
        from charrnn.inference.sampling.constraints.words import on_words

        constraints += on_words(avoided, mentions, vocabulary, prime[-PRIME_CHARS:])
    if request["rhyme"]:
        from charrnn.inference.sampling.constraints.rhyme import Rhyme

        constraints.append(Rhyme(vocabulary, prime[-PRIME_CHARS:]))
    return constraints


def _on_the_text(
    request: Request, chars: str, texts: Texts, prime: str, as_read: str, mentions: list[str]
) -> list[Constraint[Any]]:
    constraints: list[Constraint[Any]] = []
    if request["real_words"]:
        from charrnn.inference.sampling.constraints.real_words import RealWords

        constraints.append(RealWords(texts(RealWords.flag), chars, as_read, mentions))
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
