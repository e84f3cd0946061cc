"""Backtracking: how a sample gets out of a dead end that its constraints have led it into.

When the drawn character is ruled out, another is drawn from those that are allowed. A dead end is
a place where none of those is plausible, as halfway through a word: forcing one would make
gibberish. So the search pops its stack of choices and tries another way, depth first. If the
budget runs out before it gets past the dead end, it returns there and forces a character after all.

constrained_draft.py pushes a choice for each character, and rewinds its text after a search.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from charrnn.inference.sampling.char_sampler import CharSampler
from charrnn.inference.sampling.constraints import REACH
from charrnn.inference.sampling.prefix import Prefix
from charrnn.model.weights import Floats

_PLAUSIBLE = 3.0  # nats below the likeliest character

# All of these are in steps of the model.
_FIRST_BUDGET, _EARNED_PER_CHAR = 400, 0.4
_COST_OF_A_POP, _COST_OF_A_CHECK = 0.5, 0.05
_MOST_BEFORE_FORCING, _MOST_BEFORE_FAILING = 100, 2000  # at one dead end

TryAppend = Callable[[Prefix, int], Prefix | None]  # this id added, if it is allowed


@dataclass
class SearchBudget:
    """A request's samples share it. New characters earn it, so search takes a bounded share."""

    steps: float = _FIRST_BUDGET


class Choice(NamedTuple):
    """A place where a character is chosen, with all that it takes to choose again."""

    prefix: Prefix
    log_probs: Floats
    state: Any  # the model's, for the whole batch
    row: int
    tried: list[int]  # the ids that led to dead ends


class _DeadEnd(NamedTuple):
    choices: deque[Choice]  # the stack as it stood there
    forced: Prefix  # the way on by a character that is allowed, but implausible


class Backtracker:
    """The search of one sample."""

    def __init__(self, sampler: CharSampler, budget: SearchBudget) -> None:
        self._sampler, self._budget = sampler, budget
        self.choices: deque[Choice] = deque(maxlen=REACH)  # the stack, with the latest last
        self.dead_end: _DeadEnd | None = None  # that it is trying to get past
        self.cost_of_checks = 0.0
        self._farthest = 0  # the greatest length so far
        self._steps_stuck = 0.0  # since it reached that

    def find_way_on(self, try_append: TryAppend) -> Prefix | None:
        """One more character, after whichever choice this leaves on top. None if there is none."""
        while self._steps_stuck < _MOST_BEFORE_FAILING:
            if prefix := self.redraw(try_append, within=_PLAUSIBLE):
                return prefix
            if not self.dead_end and (forced := self.redraw(try_append)):
                self.dead_end = _DeadEnd(self.choices.copy(), forced)
            can_afford = self._budget.steps > 0 and self._steps_stuck < _MOST_BEFORE_FORCING
            if len(self.choices) == 1 or (self.dead_end and not can_afford):
                break
            abandoned = self.choices.pop()
            self.choices[-1].tried.append(abandoned.prefix.id)
            self._spend(_COST_OF_A_POP)
        if not self.dead_end:
            return None
        self.choices = self.dead_end.choices
        return self.dead_end.forced

    def redraw(
        self, try_append: TryAppend, within: float = math.inf, drawn: int | None = None
    ) -> Prefix | None:
        """At the top choice, from the allowed, untried ids `within` nats of the likeliest."""
        choice = self.choices[-1]
        likeliest = choice.log_probs[choice.log_probs.argmax()]  # quicker than max()
        floor = likeliest - within * max(self._sampler.temperature, 1)
        log_probs = np.where(choice.log_probs > floor, choice.log_probs, -np.inf)
        for tried in choice.tried:
            log_probs[tried] = -np.inf
        checked: dict[int, Prefix | None] = {}

        def allows(id: int) -> bool:
            checked[id] = try_append(choice.prefix, id)
            return checked[id] is not None

        id = self._sampler.draw_allowed(log_probs, allows, drawn)
        self._steps_stuck += _COST_OF_A_CHECK * len(checked)
        self.cost_of_checks += _COST_OF_A_CHECK * len(checked)
        return None if id is None else checked[id]

    def stepped_to(self, length: int) -> None:
        """A step onto new ground earns budget, and one over old ground spends it."""
        if self.dead_end and length >= self.dead_end.forced.length:
            self.dead_end = None
        if length > self._farthest:
            self._farthest, self._steps_stuck = length, 0
            self._budget.steps += _EARNED_PER_CHAR
        else:
            self._spend(1)

    def _spend(self, steps: float) -> None:
        self._budget.steps -= steps
        self._steps_stuck += steps
