"""What the sampler draws from: one trained model, or two that are blended."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from charrnn.inference.engine import Stepper
from charrnn.model.weights import Floats, Weights
from charrnn.text.labels import NO_LABEL, Labels
from charrnn.text.offensive import OwnWords
from charrnn.text.vocabulary import Ids, Vocabulary


@dataclass(frozen=True)
class LanguageModel:
    engine: Stepper
    vocabulary: Vocabulary
    labels: Labels
    item_length_limit: int
    parameters: int  # that each character uses
    has_pointer: bool
    own_words: OwnWords
    triples: NDArray[np.uint16] | None = None

    @staticmethod
    def of(weights: Weights, engine: Stepper) -> LanguageModel:
        return LanguageModel(
            engine,
            weights.vocabulary,
            weights.labels,
            weights.item_length_limit,
            weights.architecture.dense_parameters,
            weights.architecture.pointer > 0,
            weights.own_words,
            weights.triples,
        )

    def read(self, ids: list[int], labels: int | Ids | None = None) -> tuple[Floats, Any]:
        """The log-probabilities and the state after these ids. An array of labels gives rows."""
        state, has_rows = None, isinstance(labels, np.ndarray)
        for id in ids:
            inputs = np.full_like(labels, id) if has_rows else id
            log_probs, state = self.engine.step(inputs, state, labels)
        return log_probs, state

    def context(self, prime: str) -> list[int]:
        """The ids to read before continuing a prime. With none, running text opens a paragraph."""
        ids = self.vocabulary.ids
        if prime or self.vocabulary.items or not ids.keys() >= {".", "\n"}:
            return self.vocabulary.context(prime)
        log_probs, _ = self.read([ids["."], ids["\n"]], NO_LABEL if self.labels else None)
        expects_a_blank_line = log_probs.argmax() == ids["\n"]
        return self.vocabulary.context(".\n\n" if expects_a_blank_line else ".\n")
