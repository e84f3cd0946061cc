"""--pattern: a regular expression, parsed by syntax.py and followed by automaton.py."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from charrnn.display.printable import one_line
from charrnn.errors import InputError
from charrnn.inference.sampling.constraints import Both, Constraint
from charrnn.inference.sampling.constraints.patterns.automaton import Automaton
from charrnn.inference.sampling.constraints.patterns.matcher import Matcher
from charrnn.inference.sampling.constraints.patterns.other_script import AsTyped, Respelt, as_typed
from charrnn.inference.sampling.constraints.patterns.syntax import parse, spelt_out
from charrnn.text.vocabulary import Vocabulary


class Pattern(NamedTuple):
    constraint: Constraint[Any]
    prime: str  # the spelling of it that fits
    as_typed: AsTyped
    spelt_out: set[str]  # characters to write even if the model lacks them

    @staticmethod
    def of(
        source: str, vocabulary: Vocabulary, mentioned: set[str], primes: Iterable[str]
    ) -> Pattern:
        table = as_typed(source, set(vocabulary.chars) - mentioned)
        spelt = spelt_out(source) - {*table.values(), *map(chr, table)}
        writable = "".join(mentioned.union(spelt, vocabulary.chars)).translate(table)
        prime, constraint = pattern(source, writable, primes)
        return Pattern(Respelt(constraint, table) if table else constraint, prime, table, spelt)


def pattern(source: str, writable: str, spellings: Iterable[str]) -> tuple[str, Constraint[Any]]:
    """The sample is to match in full, with the first of these spellings of its prime that can.

    The model has the `writable` characters.
    """
    for prime in dict.fromkeys(spellings):
        syntax = parse(source, writable, prime)
        matcher = None if syntax.is_exact else Matcher(source, writable, prime)
        automaton = Automaton(syntax, prime)
        if automaton.start().ways and (not matcher or matcher.fits(prime)):
            break
    else:
        raise InputError("The prime does not fit --pattern, which must match it too.")
    if automaton.shortfall(automaton.start()) == math.inf:
        unseen = ", ".join(syntax.unwritable[:5])
        cause = f"The model never saw {unseen}." if unseen else "Its parts rule one another out."
        raise InputError(f"No sample could match --pattern {one_line(source, 80)}\n{cause}")
    return prime, Both(automaton, matcher) if matcher else automaton
