"""The model of network.py in torch, whose fused layers read a whole window at once. It trains."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from charrnn.model import ngrams, pointer
from charrnn.model.cells import CELLS
from charrnn.model.pointer import Candidates
from charrnn.model.weights import NORM_EPSILON, TINY, Architecture, Floats, Table, Weights

_LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}


class State(NamedTuple):
    state: Tensor  # layers × parts × lanes × units, where the parts are h and, in an LSTM, c
    history: Tensor  # each lane's last few ids, for the n-grams
    texts: tuple[str, ...] = ()  # each lane's recent text, for the pointer


class NgramTable(nn.Module):
    """It has no parameters: optim/table_adagrad.py moves its rows, and not the optimiser."""

    weight: Tensor
    keys: Tensor
    multipliers: Tensor
    ends: Tensor
    label_terms: Tensor
    regions: Tensor

    def __init__(self, table: Table, weights: Weights) -> None:
        super().__init__()
        size = weights.architecture
        self.orders, names = ngrams.orders(size.ngrams), weights.labels if size.label_rows else ()
        self.shared_rows = size.ngram_rows
        is_blank = not table.scales.any()  # then the system hands out its zeros as they are used
        values = np.zeros(table.bytes.shape, np.float32) if is_blank else table.values()
        buffers = {
            "weight": torch.from_numpy(values),
            "keys": torch.tensor(ngrams.keys(weights.vocabulary)),
            "multipliers": torch.tensor(ngrams.MULTIPLIERS[: size.ngrams]),
            "ends": torch.tensor(self.orders) - 1,
            "label_terms": torch.tensor([*map(ngrams.label_key, names)]).long()
            * ngrams.LABEL_MULTIPLIER,
            "regions": torch.tensor(ngrams.regions(size)).T.contiguous(),
        }
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor, persistent=False)

    def hashes(self, ids: Tensor, history: Tensor, labels: Tensor | None) -> tuple[Tensor, Tensor]:
        """Lanes × time × hashes, for ids that follow those of `history`; and the next history."""
        ids = torch.cat([history, ids], dim=1)
        latest_first = self.keys[ids].unfold(1, self.orders[-1], 1).flip(2)
        totals = (latest_first * self.multipliers).cumsum(2)[..., self.ends]
        if len(self.label_terms):
            totals = torch.cat([totals, totals + self.label_terms[labels][..., None]], dim=2)
        return totals % ngrams.PRIME, ids[:, -history.shape[1] :]

    def rows(self, hashes: Tensor) -> Tensor:
        firsts, counts = self.regions
        return firsts + hashes % counts

    def forward(self, hashes: Tensor) -> Tensor:
        """The sum of the rows that each place reads."""
        rows = self.rows(hashes.flatten(0, 1))
        return embedding_bag(rows, self.weight, mode="sum").unflatten(0, hashes.shape[:2])


class Pointer(nn.Module):
    def __init__(self, size: Architecture) -> None:
        super().__init__()
        self.by_length = nn.Embedding(len(pointer.LENGTHS) + 1, size.embedding_size)
        self.by_symbol = nn.Embedding(size.vocab_size, size.embedding_size)
        self.trust = nn.Linear(size.hidden_size, pointer.SLOTS)

    def embed(self, found: Candidates) -> Tensor:
        """What pointer.longest tells the LSTM."""
        counts = (found.distances[..., :: pointer.DEPTH] > 0).sum(-1, keepdim=True)
        foretold = found.ids.gather(-1, (counts - 1).clamp(min=0) * pointer.DEPTH)
        return self.by_length(counts[..., 0]) + self.by_symbol(foretold[..., 0])

    def votes(self, features: Tensor, log_probs: Tensor, found: Candidates) -> Tensor:
        """pointer.votes, by way of its logarithm."""
        trust = at_least_fp32(self.trust(features)).clamp(max=pointer.MOST_TRUST)
        fading = pointer.FADING * found.distances.clamp(min=1).log()
        return (trust - fading + log_probs.gather(-1, found.ids) / 2).exp() * (found.distances > 0)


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
            self.pointer = Pointer(size) if size.pointer else None
            self.norm = nn.LayerNorm(size.hidden_size, NORM_EPSILON)
            self.head = nn.Linear(size.hidden_size, size.vocab_size)
        self.load_state_dict({name: torch.tensor(a) for name, a in weights.arrays.items()})
        self.table = weights.table and NgramTable(weights.table, weights)

    def empty_state(self, lanes: int) -> State:
        size, zeros = self.architecture, self.head.weight.new_zeros
        state = zeros(size.layers, len(CELLS[size.cell].state_names), lanes, size.hidden_size)
        history = zeros(lanes, max(size.ngrams - 1, 0), dtype=torch.long)
        return State(state, history, ("",) * lanes if size.pointer else ())

    def predict(
        self, ids: Tensor, state: State | None = None, labels: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Read lanes × time ids. Gives the log-probabilities after each, and the new state."""
        state, found = state or self.empty_state(len(ids)), None
        if self.pointer:
            found, texts = self._look_back(ids, state.texts)
            state = state._replace(texts=texts)
        features, state = self.read(ids, state, labels, found)
        if not found:
            return self.head(features).log_softmax(-1), state
        tallies = self.tallies(features, found)
        return (tallies / tallies.sum(-1, keepdim=True) + TINY).log(), state

    def _look_back(
        self, ids: Tensor, before: tuple[str, ...]
    ) -> tuple[Candidates, tuple[str, ...]]:
        found, texts = [], []
        for text, lane in zip(before, ids.cpu().tolist(), strict=True):
            for id in lane:
                text = pointer.extended(text, id, self.architecture.pointer)
                found.append(pointer.candidates(text))
            texts.append(text)
        parts = (torch.tensor(part).to(ids.device) for part in zip(*found, strict=True))
        return Candidates(*(part.view(*ids.shape, -1) for part in parts)), tuple(texts)

    def read(
        self, ids: Tensor, state: State | None, labels: Tensor | None, found: Candidates | None
    ) -> tuple[Tensor, State]:
        """The same up to the features, with the pointer's candidates found already."""
        layers, history, texts = state or self.empty_state(len(ids))
        hashes, history = self.table.hashes(ids, history, labels) if self.table else (None, history)
        features, layers = self.run(self.embed(ids, hashes, labels, found), layers)
        return features, State(layers, history, texts)

    def tallies(self, features: Tensor, found: Candidates | None) -> Tensor:
        """Each symbol's probability by the head, plus its votes. Over their sum, they are final."""
        log_probs = at_least_fp32(self.head(features)).log_softmax(-1)
        if self.pointer and found:
            votes = self.pointer.votes(features, log_probs, found)
            return log_probs.exp().scatter_add(-1, found.ids, votes)
        return log_probs.exp()

    def embed(
        self, ids: Tensor, hashes: Tensor | None, labels: Tensor | None, found: Candidates | None
    ) -> Tensor:
        """Each place's input: a sum of rows for its character, n-grams, label and longest match."""
        x = self.embedding(ids)
        if self.table:
            x = x + self.table(hashes)
        if labels is not None:
            x = x + self.labels(labels)
        return x + self.pointer.embed(found) if self.pointer and found else x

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


def at_least_fp32(tensor: Tensor) -> Tensor:
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def to_array(tensor: Tensor) -> Floats:
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()
