"""What the sampler draws from: one trained model, or two that are blended."""

from dataclasses import dataclass

from charrnn.inference.engine import Stepper
from charrnn.model.weights import Weights
from charrnn.text.labels import NO_LABEL, Labels
from charrnn.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class LanguageModel:
    engine: Stepper
    vocabulary: Vocabulary
    labels: Labels
    item_length_limit: int
    parameters: int  # that each character uses

    @staticmethod
    def of(weights: Weights, engine: Stepper) -> "LanguageModel":
        size = weights.architecture.dense_parameters
        return LanguageModel(
            engine, weights.vocabulary, weights.labels, weights.item_length_limit, size
        )

    def context(self, prime: str) -> list[int]:
        """The ids to read before continuing a prime. With none, running text opens a paragraph."""
        ids = self.vocabulary.ids
        if prime or self.vocabulary.items or not ids.keys() >= {".", "\n"}:
            return self.vocabulary.context(prime)
        label = NO_LABEL if self.labels else None
        logits, _ = self.engine.step(ids["\n"], self.engine.step(ids["."], None, label)[1], label)
        expects_a_blank_line = logits.argmax() == ids["\n"]
        return self.vocabulary.context(".\n\n" if expects_a_blank_line else ".\n")
