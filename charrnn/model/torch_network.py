"""The model of network.py in torch, whose fused layers read a whole window at once. It trains."""

import torch
from torch import Tensor, nn

from charrnn.model.cells import CELLS
from charrnn.model.weights import NORM_EPSILON, Floats, Weights

_LAYERS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}


class Network(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.architecture = size = weights.architecture
        inputs = [size.embedding_size] + [size.hidden_size] * (size.layers - 1)
        with torch.random.fork_rng(devices=[]):  # layers draw weights that we then replace
            self.embedding = nn.Embedding(size.vocab_size, size.embedding_size)
            self.layers = nn.ModuleList(_LAYERS[size.cell](n, size.hidden_size) for n in inputs)
            self.norm = nn.LayerNorm(size.hidden_size, NORM_EPSILON)
            self.head = nn.Linear(size.hidden_size, size.vocab_size)
        self.load(weights.arrays)

    def empty_state(self, rows: int) -> Tensor:
        """Layers × parts × rows × units, where the parts are h and, in an LSTM, c."""
        size = self.architecture
        parts = len(CELLS[size.cell].state_names)
        return self.head.weight.new_zeros(size.layers, parts, rows, size.hidden_size)

    def forward(
        self, ids: Tensor, state: Tensor | None = None, dropout: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Read rows × time ids. Gives the new state, after the features that `head` takes.

        The features are rows × time × units. `dropout` has a mask for each layer's output.
        """
        state = self.empty_state(len(ids)) if state is None else state
        x = self.embedding(ids.T)  # the fused kernels take time first
        new_state = []
        for index, layer in enumerate(self.layers):
            inputs = _drop(x, dropout, index - 1) if index else x
            before = state[index].split(1)
            if isinstance(layer, nn.LSTM):
                output, after = layer(inputs, before)
            else:
                output, *after = layer(inputs, *before)
            new_state += [part.to(state.dtype) for part in after]
            x = x + output if index else output
        # Dropped before the norm, units would shift its scale between training and use.
        features = _drop(self.norm(x), dropout, -1)
        return features.transpose(0, 1), torch.cat(new_state).view(state.shape)

    def arrays(self) -> dict[str, Floats]:
        return {name: to_array(tensor) for name, tensor in self.state_dict().items()}

    def load(self, arrays: dict[str, Floats]) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def _drop(x: Tensor, masks: Tensor | None, layer: int) -> Tensor:
    return x if masks is None else x * masks[layer].to(x.dtype)


def to_array(tensor: Tensor) -> Floats:
    return tensor.detach().to("cpu", torch.float32, copy=True).numpy()
