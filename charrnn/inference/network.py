"""The whole model in NumPy: an embedding, the cells, a layer norm and a linear head."""

import numpy as np
from numpy.typing import NDArray

from charrnn.inference.cells import CELLS, Gates, State
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import Ids
from charrnn.weights import NORM_EPSILON, Floats, Weights

States = list[State]  # one for each layer


class NumpyNetwork:
    widest_window = 32

    def __init__(self, weights: Weights) -> None:
        arrays, architecture = weights.arrays, weights.architecture
        self.units = architecture.hidden_size
        cell = CELLS[architecture.cell]
        self.cells = [cell(*weights.layer(index)) for index in range(architecture.layers)]
        for each in self.cells:
            each.W_x, each.W_h = _aligned(each.W_x), _aligned(each.W_h)

        # The first layer's input is one of a few characters, so its `from_x` can be looked up.
        self.table = arrays["embedding.weight"] @ self.cells[0].W_x + self.cells[0].b

        # All of the layer norm but its division is linear, and so is folded into the head.
        head = arrays["head.weight"] * arrays["norm.weight"]
        self.head = (head - head.mean(axis=1, keepdims=True)).T.copy()
        self.head_bias = arrays["head.bias"] + arrays["head.weight"] @ arrays["norm.bias"]
        self._averager = np.full(self.units, 1 / self.units, np.float32)

    def advance(self, ids: int | Ids, states: States | None) -> tuple[Floats, States, list[Gates]]:
        """Read one character. Gives the top layer's output, the new states and the gates."""
        if states is None:
            zeros = np.zeros((*np.shape(ids), self.units), np.float32)
            states = [(zeros,) * len(cell.state_names) for cell in self.cells]
        state, gates = self.cells[0](self.table[ids], states[0])
        x, new_states, all_gates = state[0], [state], [gates]
        for index in range(1, len(states)):
            cell = self.cells[index]
            from_x = x.dot(cell.W_x)
            from_x += cell.b
            state, gates = cell(from_x, states[index])
            x = x + state[0]  # a later layer adds to its input, so it need only learn a correction
            new_states.append(state)
            all_gates.append(gates)
        return x, new_states, all_gates

    def logits(self, x: Floats) -> Floats:
        mean = x.dot(self._averager)  # on so few numbers, far quicker than x.mean()
        variance = abs((x * x).dot(self._averager) - mean * mean)
        logits = (x.dot(self.head).T / (variance + NORM_EPSILON) ** 0.5).T
        logits += self.head_bias
        return logits

    def run(self, ids: Ids, states: States | None) -> tuple[Floats, States | None]:
        """Read rows × time ids. The outputs are rows × time × units."""
        outputs = np.empty((*ids.shape, self.units), np.float32)
        for time, column in enumerate(ids.T):
            outputs[:, time], states, _ = self.advance(column, states)
        return outputs, states

    def step(self, ids: int | Ids, state: States | None) -> tuple[Floats, States]:
        x, state, _ = self.advance(ids, state)
        return self.logits(x), state

    def score(
        self, batch: Batch, state: States | None
    ) -> tuple[Floats, NDArray[np.bool], States | None]:
        outputs, state = self.run(batch.inputs, state)
        counted = batch.targets != IGNORE
        logits, targets = self.logits(outputs[counted]), batch.targets[counted]
        rows, guesses = np.arange(len(targets)), logits.argmax(axis=1)
        logits -= logits[rows, guesses][:, None]
        target_logits = logits[rows, targets]
        losses = np.log(np.exp(logits, out=logits).sum(axis=1)) - target_logits
        return losses, guesses == targets, state

    def select(self, state: States, rows: Ids) -> States:
        return [tuple(part.reshape(-1, self.units)[rows] for part in layer) for layer in state]


def _aligned(matrix: Floats) -> Floats:
    """A copy that starts on a cache line, which makes a product with one vector faster."""
    buffer = np.empty(matrix.size + 16, np.float32)
    copy = buffer[-buffer.ctypes.data % 64 // 4 :][: matrix.size].reshape(matrix.shape)
    copy[:] = matrix
    return copy
