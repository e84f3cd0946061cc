"""A sample while it is being written."""

from collections.abc import Container
from typing import Any

from charrnn.inference.sampling.rules import Rules
from charrnn.model.weights import Floats
from charrnn.text.vocabulary import END

# The log_probs, the state, and the rows whose draw --top-k or --top-p may rule out once a
# constraint has narrowed the choice.
Step = tuple[Floats, Any, Container[int]]
Move = tuple[int, Any, int]  # the id that the model is to read next, after this row of this state


class Draft:
    def __init__(self, rules: Rules, label: int) -> None:
        self.rules, self.label = rules, label
        self.chars: list[str] = []
        self.dropped = 0  # characters that were given out, and taken off the front of `chars`
        self.is_good = False  # set when it ends as it should
        self.extra_steps = 0.0  # what it did beside the model's steps, reckoned in those

    @property
    def settled(self) -> int:
        """How many of `chars` are sure to stay."""
        return len(self.chars)

    def drop(self, count: int) -> None:
        del self.chars[:count]
        self.dropped += count

    def extend(self, drawn: int, step: Step, row: int) -> Move | None:
        """Take the id that was drawn for this row of the step. None ends the draft."""
        rules = self.rules
        char = rules.symbols[drawn]
        if not char or self.dropped + len(self.chars) == rules.length:
            self.is_good = drawn == END or not rules.items
            return None
        self.chars.append(char)
        if rules.stops and "".join(self.chars[-rules.longest_stop :]).endswith(rules.stops):
            self.is_good = True
            return None
        return drawn, step[1], row
