"""The torch network as `Model.to_torch` hands it out: from ids to logits, with all in its state."""

import torch
from torch import Tensor

from charrnn.inference.sampling.prime import read_as_typed, tidy_prime
from charrnn.model.torch_defaults import torch_defaults
from charrnn.model.torch_network import Network, State
from charrnn.model.weights import Weights
from charrnn.text.labels import NO_LABEL


class Predictor(Network):
    """`symbols` gives each id's character, and `label_names` each label's name."""

    @torch_defaults()
    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self._vocabulary = weights.vocabulary
        self.symbols, self.label_names = list(weights.vocabulary.symbols), list(weights.labels)
        if self.table:  # so that `state_dict` has it
            self.table.register_buffer("weight", self.table.weight)

    def encode(self, text: str) -> Tensor:
        """The ids that the model reads for this prime, as a batch of one."""
        prime = tidy_prime(text, self._vocabulary)
        ids = self._vocabulary.context("".join(read_as_typed(prime, self._vocabulary)))
        return torch.tensor([ids], device=self.head.weight.device)

    def forward(
        self, ids: Tensor, memory: State | None = None, labels: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Read rows × time ids. Gives rows × time × symbols logits, and the next `memory`."""
        if self.label_names and labels is None:
            labels = torch.full_like(ids, NO_LABEL)
        if self.pointer:  # log-probabilities serve as logits
            return self.predict(ids, memory, labels)
        features, state = self.read(ids, memory, labels, None)
        return self.head(features), state
