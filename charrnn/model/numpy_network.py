"""The model of network.py, made fast in NumPy. Sampling and `eval` run it."""

import numpy as np
from numpy.typing import NDArray

from charrnn.model.cells import CELLS, State
from charrnn.model.fast_cells import FAST_CELLS
from charrnn.model.weights import NORM_EPSILON, Floats, Weights
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import Ids

States = list[State]  # one for each layer


class NumpyNetwork:
    widest_window = 32

    def __init__(self, weights: Weights) -> None:
        arrays, architecture = weights.arrays, weights.architecture
        self.units = architecture.hidden_size
        cell = FAST_CELLS[architecture.cell]
        self.cells = [cell(weights.layer(index)) for index in range(architecture.layers)]
        self._state_parts = len(CELLS[architecture.cell].state_names)

        # The first layer's input is one of a few characters, so its `from_x` can be looked up.
        self.table = arrays["embedding.weight"] @ self.cells[0].W_x + self.cells[0].b

        # All of the layer norm but its division is linear, and so is folded into the head.
        head = arrays["head.weight"] * arrays["norm.weight"]
        self.head = (head - head.mean(axis=1, keepdims=True)).T.copy()
        self.head_bias = arrays["head.bias"] + arrays["head.weight"] @ arrays["norm.bias"]
        self._averager = np.full(self.units, 1 / self.units, np.float32)

    def _advance(self, ids: int | Ids, states: States | None) -> tuple[Floats, States]:
        """Read one character. Gives the top layer's output and the new states."""
        if states is None:
            zeros = np.zeros((*np.shape(ids), self.units), np.float32)
            states = [(zeros,) * self._state_parts] * len(self.cells)
        state = self.cells[0](self.table[ids], states[0])
        x, new_states = state[0], [state]
        for index in range(1, len(states)):
            cell = self.cells[index]
            from_x = x.dot(cell.W_x)
            from_x += cell.b
            state = cell(from_x, states[index])
            x = x + state[0]
            new_states.append(state)
        return x, new_states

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
            outputs[:, time], states = self._advance(column, states)
        return outputs, states

    def step(self, ids: int | Ids, state: States | None) -> tuple[Floats, States]:
        x, state = self._advance(ids, state)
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
