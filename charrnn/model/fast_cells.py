"""The cells of cells.py, rearranged so that NumPy makes fewer passes. Sampling runs these.

The caller works out `from_x`, which is x @ W_x + b, or looks it up. And since
sigmoid(z) = ½ tanh(z/2) + ½, the gates' weights are halved on loading, so one tanh serves all.
Arrays hold a row for each text in the batch, or are plain vectors for a single text.
"""

from operator import itemgetter

import numpy as np

from charrnn.model.cells import CellState
from charrnn.model.weights import Floats, Layer

_HALF = np.array(0.5, np.float32)  # an array, which NumPy need not convert at each step


class FastLSTM:
    def __init__(self, layer: Layer) -> None:
        def arrange(stacked: Floats) -> Floats:
            i, f, candidate, o = np.split(stacked, 4)
            return _aligned(np.concatenate([f / 2, i / 2, o / 2, candidate]).T)

        self.W_x, self.W_h, self.b = map(arrange, (layer.W_x, layer.W_h, layer.b_x + layer.b_h))
        n = len(self.W_h)
        self._times = np.repeat(np.array([0.5, 1], np.float32), [3 * n, n])  # tanh to sigmoid,
        self._plus = 1 - self._times  # in all but the candidate
        self._parts = itemgetter(*((..., slice(k * n, (k + 1) * n)) for k in range(4)))

    def __call__(self, from_x: Floats, state: CellState) -> CellState:
        h, c = state
        z = h.dot(self.W_h)
        z += from_x
        np.tanh(z, z)
        z *= self._times
        z += self._plus
        f, i, o, candidate = self._parts(z)
        c = f * c
        c += i * candidate
        return o * np.tanh(c), c


class FastGRU:
    def __init__(self, layer: Layer) -> None:
        def arrange(stacked: Floats) -> Floats:
            r, z, candidate = np.split(stacked, 3)
            return _aligned(np.concatenate([r / 2, z / 2, candidate]).T)

        self.W_x, self.W_h, self.b, self.b_h = map(arrange, layer)

    def __call__(self, from_x: Floats, state: CellState) -> CellState:
        (h,) = state
        n = len(self.W_h)
        from_h = h.dot(self.W_h) + self.b_h
        gates = np.tanh(from_x[..., :-n] + from_h[..., :-n])
        gates *= _HALF
        gates += _HALF
        r, z = gates[..., :n], gates[..., n:]
        candidate = np.tanh(from_x[..., -n:] + r * from_h[..., -n:])
        return (candidate + z * (h - candidate),)


class FastRNN:
    def __init__(self, layer: Layer) -> None:
        self.W_x, self.W_h = _aligned(layer.W_x.T), _aligned(layer.W_h.T)
        self.b = layer.b_x + layer.b_h

    def __call__(self, from_x: Floats, state: CellState) -> CellState:
        (h,) = state
        return (np.tanh(from_x + h.dot(self.W_h)),)


FAST_CELLS: dict[str, type[FastLSTM | FastGRU | FastRNN]] = {
    "lstm": FastLSTM,
    "gru": FastGRU,
    "rnn": FastRNN,
}


def _aligned(array: Floats) -> Floats:
    """A copy that starts on a cache line, which makes a product with one vector faster."""
    buffer = np.empty(array.size + 16, np.float32)
    copy = buffer[-buffer.ctypes.data % 64 // 4 :][: array.size].reshape(array.shape)
    copy[:] = array
    return copy
