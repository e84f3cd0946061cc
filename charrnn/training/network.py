"""The model in torch. inference/network.py is the same model in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, linear

from charrnn.training.shortlist import Shortlist
from charrnn.weights import NORM_EPSILON, Floats, Weights

# For each layer, h and in an LSTM c, each 1 × rows × units.
State = list[tuple[Tensor, ...]]

_LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}


@dataclass(frozen=True)
class Dropout:
    share: float = 0.0
    generator: torch.Generator | None = None

    def __call__(self, x: Tensor, time_axis: int = 0) -> Tensor:
        """A row keeps its mask through the window: as good as one a step, and far cheaper."""
        if not self.share:
            return x
        shape = x.select(time_axis, 0).shape
        kept = torch.rand(shape, generator=self.generator, device=x.device) >= self.share
        return x * (kept.to(x.dtype) / (1 - self.share)).unsqueeze(time_axis)


NO_DROPOUT = Dropout()


class Network(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        size = weights.architecture
        inputs = [size.embedding_size] + [size.hidden_size] * (size.layers - 1)
        with torch.random.fork_rng(devices=[]):  # layers draw weights that we then replace
            self.embedding = nn.Embedding(size.vocab_size, size.embedding_size)
            self.layers = nn.ModuleList(_LAYERS[size.cell](n, size.hidden_size) for n in inputs)
            self.norm = nn.LayerNorm(size.hidden_size, NORM_EPSILON)
            self.head = nn.Linear(size.hidden_size, size.vocab_size)
        self.load_state_dict({name: torch.tensor(a) for name, a in weights.arrays.items()})

    def run(
        self, ids: Tensor, state: State | None, dropout: Dropout = NO_DROPOUT
    ) -> tuple[Tensor, State]:
        """Read rows × time ids. The outputs are rows × time × units."""
        x = self.embedding(ids.T)  # the fused kernels take time first
        new_state = []
        for index, layer in enumerate(self.layers):
            inputs, before = dropout(x) if index else x, state[index] if state else ()
            if isinstance(layer, nn.LSTM):
                output, after = layer(inputs, before or None)
            else:
                output, *after = layer(inputs, *before)
            new_state.append(tuple(after))
            x = x + output if index else output
        return x.transpose(0, 1), new_state

    def forward(
        self,
        ids: Tensor,
        state: State | None,
        dropout: Dropout = NO_DROPOUT,
        counted: Tensor | None = None,
        shortlist: Shortlist | None = None,
    ) -> tuple[Tensor, State]:
        """Logits for each place, row by row, or for the `counted` places: padding needs none."""
        outputs, state = self.run(ids, state, dropout)
        # self.norm(outputs) in two parts: whole, its gradient depends on the number of threads.
        normed = layer_norm(outputs, outputs.shape[-1:], eps=NORM_EPSILON)
        features = self.norm.bias.to(normed.dtype).addcmul(
            normed, self.norm.weight.to(normed.dtype)
        )
        # Dropped before the norm, units would shift its scale between training and use.
        features = dropout(features, time_axis=1).flatten(0, 1)
        if counted is not None:
            features = features.index_select(0, counted)
        if shortlist is None:
            return self.head(features), state
        weight = self.head.weight.index_select(0, shortlist.ids)
        bias = self.head.bias.index_select(0, shortlist.ids) + shortlist.boosts
        return linear(features, weight, bias), state

    def arrays(self) -> dict[str, Floats]:
        return {name: to_array(tensor) for name, tensor in self.state_dict().items()}


def to_array(tensor: Tensor) -> Floats:
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()


def map_state(change: Callable[[Tensor], Tensor], state: State) -> State:
    return [tuple(map(change, layer)) for layer in state]
