"""A draft that keeps to constraints.

When a drawn character is ruled out, another is drawn from those that are allowed. If none of them
is plausible, as halfway through a word, forcing one would make gibberish. So the draft takes a few
characters back and tries another way, depth first. The forced character is the last resort.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from charrnn.inference.sampling.constraints import REACH
from charrnn.inference.sampling.draft import Draft, Move, Step
from charrnn.inference.sampling.drawing import Drawer
from charrnn.inference.sampling.rules import Rules
from charrnn.model.weights import Floats
from charrnn.text.vocabulary import END

_PLAUSIBLE = 3.0  # nats below the likeliest character

# In steps of the model. Each new character earns some, so searching costs a bounded share of time.
_FIRST_CREDIT, _EARNED, _LONGEST_SEARCH = 400, 0.4, 100
_MOST_STEPS_AT_A_DEAD_END, _STEPS_PER_TEST = 2000, 0.05


@dataclass
class Effort:
    """What the drafts of one request share."""

    credit: float = _FIRST_CREDIT
    insists: bool = False  # set once the model has long failed to meet the rules of its own accord


class _Text(NamedTuple):
    """Where the text stands after an id."""

    id: int
    length: int
    state: Any  # the constraint's
    shortfall: float
    last_end: int  # the longest that it has been with no shortfall
    last_free_end: int  # the same, of those ends that the model came to unaided
    overruled: bool  # since the end before


class _Place(NamedTuple):
    """Where a character is chosen, and may be chosen again."""

    text: _Text
    logits: Floats
    state: Any  # the model's
    row: int
    tried: list[int]


class GuidedDraft(Draft):
    def __init__(self, rules: Rules, label: int, drawer: Drawer, effort: Effort) -> None:
        super().__init__(rules, label)
        self._constraint, self._drawer, self._effort = rules.constraint, drawer, effort
        start = self._constraint.start()
        self._text = _Text(0, 0, start, self._constraint.shortfall(start), 0, 0, False)
        self._trail: deque[_Place] = deque(maxlen=REACH)
        self._room, self._farthest = rules.room, 0
        self._last_resort: tuple[_Text, deque[_Place], list[str]] | None = None
        self._steps_astray = 0.0  # since it last got farther than before

    @property
    def settled(self) -> int:
        return self._trail[0].text.last_end - self.dropped if self._trail else len(self.chars)

    @property
    def _fixed(self) -> int:
        """How many of `chars` lie before the trail."""
        return self._trail[0].text.length - self.dropped

    def extend(self, drawn: int, step: Step, row: int) -> Move | None:
        rules, now, (logits, state, in_doubt) = self.rules, self._text, step
        place = _Place(now, logits if logits.ndim == 1 else logits[row], state, row, [])
        self._trail.append(place)
        if now.length >= rules.length and (end := self._end_past_length(now)) is not None:
            return self._finish(end)

        text = self._after(now, drawn, overruled=self._last_resort is not None)
        if text and row in in_doubt:
            text = self._redraw(place, drawn=text)
        if not text:
            if not rules.items and not now.shortfall and self._constraint.is_finished(now.state):
                return self._finish(now.last_free_end or now.length)
            wants_to_end = rules.items and drawn == END
            may_force = self._effort.insists and (wants_to_end or not rules.ending)
            if (wants_to_end or now.length == self._room) and not may_force:
                return self._finish(None)  # forcing it to an end gives gibberish
            if wants_to_end:
                self._room = min(self._room, now.length + math.ceil(now.shortfall))
            text = self._way_out()
        return self._take(text) if text else self._finish(None)

    def _end_past_length(self, now: _Text) -> int | None:
        """The length at which the text is to end, if it has come to one."""
        rules = self.rules
        if not rules.ending:
            return None if rules.items or (now.shortfall and not now.last_end) else now.last_end
        tail = rules.prime[-REACH:] + "".join(self.chars[-2 * REACH :])
        tail = tail[-2 * REACH :]
        for end in rules.ending.in_text(tail):
            back = len(tail) - end
            is_past = back < len(self._trail) and now.length - back >= rules.length
            if is_past and not self._trail[-1 - back].text.shortfall:
                return now.length - back
        return None

    def _after(self, now: _Text, id: int, overruled: bool = True) -> _Text | None:
        """None if this id is ruled out."""
        rules, char, length = self.rules, self.rules.symbols[id], now.length + 1
        if not char:
            return None if now.shortfall else now._replace(id=id)
        if length > self._room or (state := self._constraint.after(now.state, char)) is None:
            return None
        overruled = overruled or (now.overruled and now.shortfall > 0)
        if not (shortfall := self._constraint.shortfall(state)):
            free_end = now.last_free_end if overruled else length
            return _Text(id, length, state, 0, length, free_end, overruled)
        can_be_cut_back = now.last_end and not rules.items and not rules.ending
        if length + shortfall > self._room and self._effort.insists and not can_be_cut_back:
            return None
        if rules.stops and self.stops_at(char):
            return None
        return _Text(id, length, state, shortfall, now.last_end, now.last_free_end, overruled)

    def _way_out(self) -> _Text | None:
        trail = self._trail
        while self._steps_astray < _MOST_STEPS_AT_A_DEAD_END:
            place = trail[-1]
            if text := self._redraw(place, within=_PLAUSIBLE):
                return text
            if not self._last_resort and (text := self._redraw(place)):
                self._last_resort = text, trail.copy(), self.chars[self._fixed :]
            may_search = self._effort.credit > 0 and self._steps_astray < _LONGEST_SEARCH
            if len(trail) == 1 or (self._last_resort and not may_search):
                break
            trail.pop()
            trail[-1].tried.append(place.text.id)
            self.chars.pop()
            self._spend(0.5)
        if not self._last_resort:
            return None
        text, self._trail, self.chars[self._fixed :] = self._last_resort
        return text

    def _redraw(
        self, place: _Place, within: float = math.inf, drawn: _Text | None = None
    ) -> _Text | None:
        """From the allowed ids not yet tried here that are `within` so far of the likeliest."""
        floor = place.logits.max() - within * max(self._drawer.temperature, 1)
        logits = np.where(place.logits > floor, place.logits, -np.inf)
        logits[place.tried] = -np.inf
        texts: dict[int, _Text | None] = {}

        def allows(id: int) -> bool:
            texts[id] = self._after(place.text, id, drawn.overruled if drawn else True)
            return texts[id] is not None

        id = self._drawer.draw_allowed(logits, allows, drawn.id if drawn else None)
        self._steps_astray += _STEPS_PER_TEST * len(texts)
        self.extra_steps += _STEPS_PER_TEST * len(texts)
        return None if id is None else texts[id]

    def _take(self, text: _Text) -> Move | None:
        char, place = self.rules.symbols[text.id], self._trail[-1]
        if not char:
            return self._finish(text.length)
        is_stop = self.rules.stops and self.stops_at(char)
        self.chars.append(char)
        if is_stop:
            return self._finish(text.length)
        self._text = text
        if self._last_resort and text.length >= self._last_resort[0].length:
            self._last_resort = None
        if text.length > self._farthest:
            self._farthest, self._steps_astray = text.length, 0
            self._effort.credit += _EARNED
        else:
            self._spend(1)
        return text.id, place.state, place.row

    def _spend(self, steps: float) -> None:
        self._effort.credit -= steps
        self._steps_astray += steps

    def _finish(self, length: int | None) -> Move | None:
        """At this length, or with None in failure."""
        self.is_good = length is not None
        del self.chars[max(self.settled if length is None else length - self.dropped, 0) :]
        self._trail.clear()
        return None
