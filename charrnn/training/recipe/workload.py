"""All that the recipe knows of the data and the device."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charrnn.text.corpus import Corpus
from charrnn.text.encoder import Sequences

_STRETCH, _ITEMS_TRIED, _CHARS_TRIED = 8, 60, 2000


@dataclass(frozen=True)
class Workload:
    chars: int  # to train on
    symbols: int
    item_lengths: NDArray[np.integer] | None = None  # None for running text
    labels: int = 0
    device: str = "cpu"  # or cuda, or mps
    items_repeat: float = 0.0  # the share of an item's stretches that it has had before

    @staticmethod
    def of(corpus: Corpus, device: str) -> Workload:
        lengths = corpus.train.lengths if corpus.vocabulary.items else None
        symbols, labels = len(corpus.vocabulary), len(corpus.labels)
        repeat = _repetition(corpus.train) if corpus.vocabulary.items else 0.0
        return Workload(corpus.train.chars, symbols, lengths, labels, device, repeat)

    @property
    def on_cuda(self) -> bool:
        return self.device == "cuda"

    @property
    def is_logographic(self) -> bool:
        """As Chinese is: most characters are rare, and few n-grams recur."""
        return self.symbols > 500


def _repetition(items: Sequences) -> float:
    some = items.select(np.linspace(0, len(items) - 1, _ITEMS_TRIED, dtype=int))
    repeated = chars = 0
    for start, end in some.spans.tolist():
        ids = items.ids[start : min(end, start + _CHARS_TRIED)].tolist()
        stretches = list(zip(*(ids[offset:] for offset in range(_STRETCH)), strict=False))
        repeated, chars = repeated + len(stretches) - len(set(stretches)), chars + len(ids)
    return repeated / chars
