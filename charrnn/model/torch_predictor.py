"""The torch network as `Model.to_torch` hands it out: from ids to logits, with all in its state."""

import torch
from torch import Tensor

from charrnn.model.torch_network import Memory, Network
from charrnn.model.weights import Weights
from charrnn.text.decoding import as_text
from charrnn.text.labels import NO_LABEL
from charrnn.text.prime import read_as_typed


class Predictor(Network):
    """`symbols` gives each id's character, and `label_names` each label's name."""

    def __init__(self, weights: Weights) -> None:
        super().__init__(weights)
        self._vocabulary = weights.vocabulary
        self.symbols, self.label_names = list(weights.vocabulary.symbols), list(weights.labels)
        if self.table:  # so that `state_dict` has it
            self.table.register_buffer("weight", self.table.weight)

    def encode(self, text: str) -> Tensor:
        """The ids that the model reads for this prime, as a batch of one."""
        ids = self._vocabulary.context("".join(read_as_typed(as_text(text), self._vocabulary)))
        return torch.tensor([ids], device=self.head.weight.device)

    def forward(
        self, ids: Tensor, memory: Memory | None = None, labels: Tensor | None = None
    ) -> tuple[Tensor, Memory]:
        """Read rows × time ids. Gives rows × time × symbols logits, and the new memory."""
        if self.label_names and labels is None:
            labels = torch.full_like(ids, NO_LABEL)
        features, memory = super().forward(ids, memory, labels)
        return self.head(features), memory
