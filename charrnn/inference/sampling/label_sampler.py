"""Each sample's label: the one asked for, or else one drawn in the data's proportions."""

import numpy as np

from charrnn.text.labels import NO_LABEL, Labels, label_id
from charrnn.text.vocabulary import Ids


class LabelSampler:
    def __init__(self, labels: Labels, wanted: str | None, seed: int | None) -> None:
        self._names = list(labels)
        self._fixed = label_id(labels, wanted) if wanted else NO_LABEL
        self._draws = bool(labels) and not wanted
        counts = np.array(list(labels.values()), float)
        self._shares = counts / max(counts.sum(), 1)
        self._rng = np.random.default_rng(None if seed is None else [seed, 1])

    def draw(self, count: int) -> list[int]:
        if not self._draws:
            return [self._fixed] * count
        return self._rng.choice(len(self._names), count, p=self._shares).tolist()

    def name(self, id: int) -> str | None:
        return self._names[id] if id != NO_LABEL else None

    def as_input(self, ids: list[int]) -> int | Ids | None:
        """As an engine takes them."""
        if not self._names:
            return None
        return ids[0] if len(ids) == 1 else np.array(ids)
