"""The model of network.py in torch, whose fused layers read a whole window at once. It trains."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from charrnn.model import ngrams
from charrnn.model.cells import CELLS
from charrnn.model.weights import NORM_EPSILON, Floats, Table, Weights
from charrnn.text.vocabulary import Vocabulary

_LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}


class State(NamedTuple):
    state: Tensor  # layers × parts × lanes × units, where the parts are h and, in an LSTM, c
    history: Tensor  # each lane's last few ids, for the n-grams


class NgramTable(nn.Module):
    """It has no parameters: optim/table_adagrad.py moves its rows, and not the optimiser."""

    weight: Tensor
    keys: Tensor
    multipliers: Tensor
    ends: Tensor

    def __init__(self, table: Table, longest: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.orders = ngrams.orders(longest)
        is_blank = not table.scales.any()  # then the system hands out its zeros as they are used
        values = np.zeros(table.bytes.shape, np.float32) if is_blank else table.values()
        buffers = {
            "weight": torch.from_numpy(values),
            "keys": torch.tensor(ngrams.keys(vocabulary)),
            "multipliers": torch.tensor(ngrams.MULTIPLIERS[:longest]),
            "ends": torch.tensor(self.orders) - 1,
        }
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor, persistent=False)

    def hashes(self, ids: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        """Lanes × time × orders, for ids that follow those of `history`; and the next history."""
        ids = torch.cat([history, ids], dim=1)
        latest_first = self.keys[ids].unfold(1, self.orders[-1], 1).flip(2)
        totals = (latest_first * self.multipliers).cumsum(2)[..., self.ends]
        return totals % ngrams.PRIME, ids[:, -history.shape[1] :]

    def forward(self, hashes: Tensor) -> Tensor:
        """The sum of the rows that each place reads."""
        rows = hashes.flatten(0, 1) % len(self.weight)
        return embedding_bag(rows, self.weight, mode="sum").unflatten(0, hashes.shape[:2])


class Network(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.architecture = size = weights.architecture
        inputs = [size.embedding_size] + [size.hidden_size] * (size.layers - 1)
        with torch.random.fork_rng(devices=[]):  # layers draw weights that we then replace
            self.embedding = nn.Embedding(size.vocab_size, size.embedding_size)
            self.layers = nn.ModuleList(_LAYERS[size.cell](n, size.hidden_size) for n in inputs)
            if size.label_count:
                self.labels = nn.Embedding(size.label_count, size.embedding_size)
            self.norm = nn.LayerNorm(size.hidden_size, NORM_EPSILON)
            self.head = nn.Linear(size.hidden_size, size.vocab_size)
        self.load_state_dict({name: torch.tensor(a) for name, a in weights.arrays.items()})
        self.table = weights.table and NgramTable(weights.table, size.ngrams, weights.vocabulary)

    def empty_state(self, lanes: int) -> State:
        size, zeros = self.architecture, self.head.weight.new_zeros
        state = zeros(size.layers, len(CELLS[size.cell].state_names), lanes, size.hidden_size)
        return State(state, zeros(lanes, max(size.ngrams - 1, 0), dtype=torch.long))

    def forward(
        self, ids: Tensor, memory: State | None = None, labels: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Read lanes × time ids. Gives the features that `head` takes, and the new memory."""
        state, history = memory or self.empty_state(len(ids))
        hashes, history = self.table.hashes(ids, history) if self.table else (None, history)
        features, state = self.run(self.embed(ids, hashes, labels), state)
        return features, State(state, history)

    def embed(self, ids: Tensor, hashes: Tensor | None, labels: Tensor | None = None) -> Tensor:
        """Each place's input: the sum of its character's row, its n-grams' and its label's."""
        x = self.embedding(ids)
        if self.table:
            x = x + self.table(hashes)
        return x if labels is None else x + self.labels(labels)

    def run(self, x: Tensor, state: Tensor, dropout: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From inputs to features, lanes × time × numbers. `dropout` masks each layer's output."""
        # The fused kernels take time first. Given a mere view, MPS gets the gradient wrong.
        x = x.transpose(0, 1).contiguous()
        new_state = []
        for index, layer in enumerate(self.layers):
            inputs = _drop(x, dropout, index - 1) if index else x
            before = state[index].split(1)
            if isinstance(layer, nn.LSTM):
                output, after = layer(inputs, before)
            else:
                output, *after = layer(inputs, *before)
            new_state += after
            x = x + output if index else output
        # Dropped before the norm, units would shift its scale between training and use.
        features = _drop(self.norm(x), dropout, -1)
        return features.transpose(0, 1), torch.cat(new_state).to(state.dtype).view(state.shape)

    def arrays(self) -> dict[str, Floats]:
        return {name: to_array(tensor) for name, tensor in self.state_dict().items()}


def _drop(x: Tensor, masks: Tensor | None, layer: int) -> Tensor:
    return x if masks is None else x * masks[layer].to(x.dtype)


def to_array(tensor: Tensor) -> Floats:
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()
