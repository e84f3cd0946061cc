"""What the sampler and the scorer need of a network, be it NumPy's or torch's on a GPU."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from charrnn.model.weights import Floats
from charrnn.text.batches import Batch
from charrnn.text.vocabulary import Ids


class Stepper(Protocol):
    """The state is passed in and handed back, never kept. None is the empty state."""

    def step(
        self, ids: int | Ids, state: Any, labels: int | Ids | None = None
    ) -> tuple[Floats, Any]:
        """The log-probabilities of the next id, which the caller may overwrite, and the new state.

        They are a vector after one id, or a row for each of an array of ids.
        """

    def select(self, state: Any, rows: Ids) -> Any:
        """These rows of a state. The state of a single text has the one row 0."""

    def stack(self, states: list[Any]) -> Any:
        """The rows of all these states, in order."""


class Engine(Stepper, Protocol):
    widest_window: int  # how many characters of a row it does well to score at once
    reach: int  # of its pointer, if it has one. Then a batch to score has candidates

    def score(self, batch: Batch, state: Any) -> tuple[Floats, NDArray[np.bool], Any]:
        """For each target that counts, row by row: −its log-probability, and if it was the top."""
