"""An engine that changes the log-probabilities of another, before any character is drawn."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from charrnn.inference.engine import Stepper
from charrnn.model.weights import Floats
from charrnn.text.vocabulary import Ids


class Adjuster[Note](ABC):
    """Its state is the engine's, and a note for each row, so backtracking takes both back."""

    def __init__(self, engine: Stepper, first_note: Note) -> None:
        self.engine, self._first_note = engine, first_note

    @abstractmethod
    def adjust(
        self, log_probs: Floats, ids: list[int], notes: list[Note], inner: Any
    ) -> list[Note]:
        """Change in place the row that follows each id. Gives the new notes.

        `inner` is the engine's state and the labels, for an adjuster that looks ahead.
        """

    def step(
        self, ids: int | Ids, state: tuple[Any, list[Note]] | None, labels: int | Ids | None = None
    ) -> tuple[Floats, tuple[Any, list[Note]]]:
        inner, notes = state or (None, [self._first_note] * np.size(ids))
        log_probs, inner = self.engine.step(ids, inner, labels)
        if log_probs.ndim == 1:
            rows, read = log_probs[None], [int(ids)]
        else:
            rows, read = log_probs, np.asarray(ids).tolist()
        return log_probs, (inner, self.adjust(rows, read, notes, (inner, labels)))

    def select(self, state: tuple[Any, list[Note]], rows: Ids) -> tuple[Any, list[Note]]:
        return self.engine.select(state[0], rows), [state[1][row] for row in rows.tolist()]

    def stack(self, states: list[tuple[Any, list[Note]]]) -> tuple[Any, list[Note]]:
        inner, notes = zip(*states, strict=True)
        return self.engine.stack(list(inner)), [note for some in notes for note in some]
