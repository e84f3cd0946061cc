"""The pointer's candidates for each batch of training."""

import numpy as np

from charrnn.model.fast_pointer import Matches
from charrnn.model.pointer import Candidates
from charrnn.text.batches import Batch
from charrnn.text.vocabulary import Ids
from charrnn.training.hardware.threads import Workers

_COLD_SHARE = 0.6


class Pointing:
    def __init__(self, ids: Ids, reach: int, items: bool, workers: Workers) -> None:
        self._ids, self._reach, self._items, self._workers = ids, reach, items, workers
        self._matches: Matches | None = None

    def candidates(self, batch: Batch) -> Candidates:
        if not self._matches or self._matches.spans is not batch.spans:
            self._matches = None  # so that two are never in memory
            self._matches = Matches(self._ids, batch.spans, self._reach, self._workers.map)
        behind = batch.chars_so_far
        if not self._items:
            behind = behind + self._behind_the_stretch(batch)
        return self._matches.candidates(batch.places, behind)

    def _behind_the_stretch(self, batch: Batch) -> np.ndarray:
        """A sample starts cold, with nothing behind it to point at, so some lanes must too. Else
        the model would leave all names to the pointer, and have none of its own to begin with."""
        lanes, start = (
            len(batch.places),
            int(batch.places[0, 0] - batch.chars_so_far[0]) % len(self._ids),
        )
        rng = np.random.default_rng([start, 3])  # the same all through the stretch
        behind = self._reach ** rng.uniform(0.5, 1.2, (lanes, 1))
        return behind.astype(np.int64) * (rng.random((lanes, 1)) >= _COLD_SHARE)
