"""The text so far as the rules see it, and which characters they allow next."""

from typing import Any, NamedTuple

from charrnn.inference.sampling.rules import Rules


class Prefix(NamedTuple):
    """It never changes, so backtracking can return to an earlier one."""

    constraint_state: Any
    shortfall: float  # how many more characters the constraint needs
    id: int = 0  # the latest
    length: int = 0
    tail: str = ""  # enough of its end to hold a --stop
    # These are lengths. An end is one with no shortfall, where the text could be cut.
    last_end: int = 0
    last_searched: int = 0  # where a character was the search's choice, not the model's
    last_natural_end: int = 0  # with none of those since the end before

    def after(self, id: int, rules: Rules, room: int, by_search: bool) -> Prefix | None:
        """None if this id is ruled out. `room` is the most that the length may be."""
        char, length = rules.symbols[id], self.length + 1
        if not char:  # an item's end
            return None if self.shortfall else self._replace(id=id)
        if length > room or (state := rules.constraint.after(self.constraint_state, char)) is None:
            return None
        tail = (self.tail + char)[-rules.longest_stop :] if rules.stops else ""
        last_searched = length if by_search else self.last_searched
        end, natural_end = self.last_end, self.last_natural_end
        if shortfall := rules.constraint.shortfall(state):
            can_be_cut_back = end and not rules.items and not rules.ending
            if length + shortfall > room and rules.steers_to_an_end and not can_be_cut_back:
                return None
            if tail.endswith(rules.stops):  # it would cut a word or a match short
                return None
        else:
            end, natural_end = length, length if last_searched <= end else natural_end
        return Prefix(state, shortfall, id, length, tail, end, last_searched, natural_end)
