"""What the sampler draws from: one trained model, or two that are blended."""

from dataclasses import dataclass

from charrnn.inference.engine import Stepper
from charrnn.model.weights import Weights
from charrnn.text.labels import Labels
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
