"""How far a trained model is from a new text, and so how gently it is to be trained on it."""

import bz2
import math
from dataclasses import dataclass, replace

import numpy as np

from charrnn.inference.scoring.scorer import Score, cut_into_lanes, score
from charrnn.model.init import initial_weights
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.weights import Weights
from charrnn.text.corpus import Corpus
from charrnn.text.vocabulary import END, Ids
from charrnn.training.recipe.workload import Workload

_EXCERPTS, _EXCERPT_CHARS, _MOST_COMPRESSED = 32, 128, 300_000
_SHORT_LINE = 20  # such as a speaker's name, which new text would repeat too
_SOON_REACHED = 0.7  # of the loss of guessing by frequency, from scratch and on almost any text


@dataclass(frozen=True)
class FineTuning:
    """`misfit` is the base's loss on the text as it stands, over what the text alone would teach.

    It is about 0.6 on a novel in the base's language, 1 on headlines and 1.5 in another script.
    """

    misfit: float

    @staticmethod
    def of(base: Weights, corpus: Corpus) -> FineTuning:
        """Nothing here depends on the clock, the seed or the device."""
        vocabulary, labels = corpus.vocabulary, corpus.labels
        label_rows = base.architecture.label_rows if labels else 0
        size = replace(
            base.architecture,
            vocab_size=len(vocabulary),
            label_count=len(labels),
            label_rows=label_rows,
        )
        start = NumpyNetwork(initial_weights(size, vocabulary, corpus.counts, 0, base, labels))
        lanes = cut_into_lanes(corpus.train.excerpts(_EXCERPTS, _EXCERPT_CHARS, vocabulary.items))
        loss = Score.of(score(start, lanes, len(vocabulary)).sum(axis=0)).loss
        return FineTuning(loss / _loss_from_scratch(corpus))

    @property
    def is_head_start(self) -> bool:
        """Otherwise a smaller model, trained from scratch in the same time, does as well."""
        return self.misfit < 1.35

    @property
    def table_share(self) -> float:
        """Of the table's rate from scratch, which would wipe out what a close base knows."""
        return min(max(0.3 * self.misfit**2, 0.05), 1)

    @property
    def rate_share(self) -> float:
        """Any lower, and the loss is hardly better, but samples keep to the base's own names."""
        return max(self.table_share, 0.28)

    @property
    def useful_epochs(self) -> float:
        """After these it would memorise."""
        return 3 * max(self.misfit, 1) ** 3

    def slowing(self, epochs: float) -> float:
        """A longer run goes the same way in smaller steps. A far longer one keeps its best."""
        return min(max(self.useful_epochs / epochs, 1 / 8), 1)

    def default_chars(self, data: Workload) -> float:
        """With no budget. The first epoch does nearly all."""
        few_seconds = 1_000_000 if data.on_cuda else 200_000  # in characters, on the usual machine
        epochs = min(max(round(few_seconds / data.chars), 2), round(self.useful_epochs))
        if data.is_logographic:  # a rare character gives its place away, and is soon memorised
            epochs = 2 if data.item_lengths is None else 1
        epochs = max(epochs, 4) if data.labels else epochs  # styles take longer to tell apart
        repeated = min(epochs * data.chars, 4 * few_seconds)
        return min(max(data.chars, repeated), 16 * few_seconds)


def _without_repeats(corpus: Corpus) -> Ids:
    """The start of the text. An item or a long line that comes again would compress to nothing."""
    train, vocabulary = corpus.train, corpus.vocabulary
    if vocabulary.items:
        train = train.select(slice(int(_MOST_COMPRESSED / train.lengths.mean()) + 1))
    ids = train.targets()[:_MOST_COMPRESSED]
    ends = np.flatnonzero(ids == (END if vocabulary.items else vocabulary.ids.get("\n")))
    distinct = {
        line.tobytes() if vocabulary.items or len(line) > _SHORT_LINE else number: line
        for number, line in enumerate(np.split(ids, ends + 1))
    }
    return np.concatenate(list(distinct.values()))


def _loss_from_scratch(corpus: Corpus) -> float:
    """A compressor stands in: it too does better on more text, and on simpler text."""
    ids = _without_repeats(corpus)
    compressed = math.log(256) * len(bz2.compress(ids.tobytes())) / len(ids)
    shares = corpus.counts[corpus.counts > 0] / corpus.counts.sum()
    by_frequency = -float(shares @ np.log(shares))
    return max(min(compressed, _SOON_REACHED * by_frequency), 0.01)
