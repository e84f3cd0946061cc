"""Keep new names to a short list's own spelling: each three letters in a row stand in the list too.

From a few hundred names the LSTM learns their shape, but not what cannot be said, such as "Clcoki".
A Markov chain knows only the triples, and so rambles. The two together beat either.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.adjuster import Adjuster
from charrnn.model.weights import Floats
from charrnn.text.vocabulary import END

PENALTY = 12  # nats. It is finite, so that a prime or a pattern can still have its way
# Short names are the likeliest to keep to the list, and would be too many.
END_PENALTY = 0.3
# The likeliest names come first. When those run out, any that keep to the list; then any at all.
TEMPERATURES = 0.6, 1.0


def like_the_list(model: LanguageModel) -> LanguageModel:
    return replace(model, engine=_Speller(model))


class _Speller(Adjuster[int]):
    """The note is the id before."""

    def __init__(self, model: LanguageModel) -> None:
        super().__init__(model.engine, END)
        assert model.triples is not None
        size, (first, second, third) = len(model.vocabulary), model.triples.T.astype(int)
        pairs, numbers = np.unique(first * size + second, return_inverse=True)
        self._pair_numbers = np.full(
            (size, size), -1
        )  # the last row, for pairs that the list lacks
        self._pair_numbers.flat[pairs] = np.arange(len(pairs))
        self._penalties = np.full((len(pairs) + 1, size), PENALTY, np.float32)
        self._penalties[numbers, third] = self._penalties[-1] = 0
        self._penalties[:, END] += END_PENALTY

    def adjust(self, log_probs: Floats, ids: list[int], notes: list[int], inner: Any) -> list[int]:
        log_probs -= self._penalties[self._pair_numbers[notes, ids]]
        return ids
