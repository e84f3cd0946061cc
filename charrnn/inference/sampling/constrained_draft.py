"""A draft that keeps to constraints. It decides where to end, and when to backtrack."""

import math

from charrnn.inference.sampling.backtracking import Backtracker, Choice, TryAppend
from charrnn.inference.sampling.constraints import REACH
from charrnn.inference.sampling.draft import Draft, Move, Step
from charrnn.inference.sampling.prefix import Prefix
from charrnn.inference.sampling.rules import Rules
from charrnn.text.vocabulary import END


class ConstrainedDraft(Draft):
    def __init__(self, rules: Rules, label: int, search: Backtracker) -> None:
        super().__init__(rules, label)
        start = rules.constraint.start()
        self._prefix = Prefix(start, rules.constraint.shortfall(start))
        self._search, self._room = search, rules.room

    @property
    def settled(self) -> int:
        choices = self._search.choices
        return choices[0].prefix.last_end - self.dropped if choices else len(self.chars)

    def extend(self, drawn: int, step: Step, row: int) -> Move | None:
        now, search, (log_probs, state, in_doubt) = self._prefix, self._search, step
        own_log_probs = log_probs if log_probs.ndim == 1 else log_probs[row]
        search.choices.append(Choice(now, own_log_probs, state, row, []))
        if now.length >= self.rules.length and (end := self._end_past_length()) is not None:
            return self._finish(end)

        by_search = search.dead_end is not None  # any way round a dead end is the search's doing
        prefix = now.after(drawn, self.rules, self._room, by_search)
        if prefix and row in in_doubt:
            prefix = search.redraw(self._appender(by_search), drawn=drawn)
        return self._take(prefix) if prefix else self._instead_of(drawn)

    def _instead_of(self, ruled_out: int) -> Move | None:
        """End here, fail, or search for another way on."""
        rules, now, search = self.rules, self._prefix, self._search
        is_complete = not rules.items and not now.shortfall
        if is_complete and rules.constraint.is_finished(now.constraint_state):
            return self._finish(now.last_natural_end or now.length)
        if rules.items and ruled_out == END:  # the model would end too soon
            if not rules.steers_to_an_end:
                return self._finish(None)
            self._room = min(self._room, now.length + math.ceil(now.shortfall))
        elif now.length == self._room and (rules.ending or not rules.steers_to_an_end):
            return self._finish(None)

        if not (prefix := search.find_way_on(self._appender(by_search=True))):
            return self._finish(None)
        if search.choices[-1].prefix is not now:  # it has backtracked
            oldest, *later = (choice.prefix for choice in search.choices)
            self.chars[oldest.length - self.dropped :] = [rules.symbols[each.id] for each in later]
        return self._take(prefix)

    def _appender(self, by_search: bool) -> TryAppend:
        return lambda prefix, id: prefix.after(id, self.rules, self._room, by_search)

    def _take(self, prefix: Prefix) -> Move | None:
        if not (char := self.rules.symbols[prefix.id]):
            return self._finish(prefix.length)
        self.chars.append(char)
        if prefix.tail.endswith(self.rules.stops):
            return self._finish(prefix.length)
        self._prefix, choice = prefix, self._search.choices[-1]
        self._search.stepped_to(prefix.length)
        return prefix.id, choice.state, choice.row

    def _end_past_length(self) -> int | None:
        """The length at which the text is to end, if it has come to one."""
        rules, now, choices = self.rules, self._prefix, self._search.choices
        if not rules.ending:
            return None if rules.items or (now.shortfall and not now.last_end) else now.last_end
        tail = (rules.prime[-REACH:] + "".join(self.chars[-2 * REACH :]))[-2 * REACH :]
        for end in rules.ending.in_text(tail):
            back = len(tail) - end
            is_past = back < len(choices) and now.length - back >= rules.length
            if is_past and not choices[-1 - back].prefix.shortfall:
                return now.length - back
        return None

    def _finish(self, length: int | None) -> Move | None:
        """At this length, or with None in failure."""
        self.is_good, self.extra_steps = length is not None, self._search.cost_of_checks
        del self.chars[max(self.settled if length is None else length - self.dropped, 0) :]
        self._search.choices.clear()
        return None
