"""All that the recipe knows of the data and the device."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charrnn.text.corpus import Corpus


@dataclass(frozen=True)
class Workload:
    chars: int  # to train on
    symbols: int
    item_lengths: NDArray[np.integer] | None = None  # None for running text
    labels: int = 0
    device: str = "cpu"  # or cuda, or mps

    @staticmethod
    def of(corpus: Corpus, device: str) -> Workload:
        lengths = corpus.train.lengths if corpus.vocabulary.items else None
        symbols, labels = len(corpus.vocabulary), len(corpus.labels)
        return Workload(corpus.train.chars, symbols, lengths, labels, device)

    @property
    def on_cuda(self) -> bool:
        return self.device == "cuda"

    @property
    def is_logographic(self) -> bool:
        """As Chinese is: most characters are rare, and few n-grams recur."""
        return self.symbols > 500
