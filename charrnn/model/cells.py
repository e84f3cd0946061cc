"""The LSTM, the GRU and the plain RNN, as their equations. Read this file first.

A cell takes an input x and the state that the last step left, and gives the next state. It also
gives its gates, for those who want to look. The weights of all its gates are stacked in one matrix
for x and one for h, so one product serves them all.

Training and sampling run faster forms of these, which the tests hold equal to them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from charrnn.model.weights import Floats, Layer

CellState = tuple[Floats, ...]
Gates = dict[str, Floats]


def sigmoid(z: Floats) -> Floats:
    return 1 / (1 + np.exp(-z.clip(min=-80)))  # any lower, and exp would overflow


def lstm(x: Floats, state: CellState, layer: Layer) -> tuple[CellState, Gates]:
    h, c = state
    z = layer.W_x @ x + layer.b_x + layer.W_h @ h + layer.b_h
    z_i, z_f, z_candidate, z_o = np.split(z, 4)

    f = sigmoid(z_f)  # the forget gate: how much of the memory to keep
    i = sigmoid(z_i)  # the input gate: how much of the candidate to write
    o = sigmoid(z_o)  # the output gate: how much of the memory to show
    c = f * c + i * np.tanh(z_candidate)  # the memory
    h = o * np.tanh(c)  # the output
    return (h, c), {"f": f, "i": i, "o": o}


def gru(x: Floats, state: CellState, layer: Layer) -> tuple[CellState, Gates]:
    (h,) = state
    x_r, x_z, x_candidate = np.split(layer.W_x @ x + layer.b_x, 3)
    h_r, h_z, h_candidate = np.split(layer.W_h @ h + layer.b_h, 3)

    r = sigmoid(x_r + h_r)  # the reset gate: how much of h the candidate sees
    z = sigmoid(x_z + h_z)  # the update gate: how much of h to keep
    h = z * h + (1 - z) * np.tanh(x_candidate + r * h_candidate)
    return (h,), {"r": r, "z": z}


def rnn(x: Floats, state: CellState, layer: Layer) -> tuple[CellState, Gates]:
    """With no gates, the whole state is rewritten at every step."""
    (h,) = state
    h = np.tanh(layer.W_x @ x + layer.b_x + layer.W_h @ h + layer.b_h)
    return (h,), {}


class Cell(NamedTuple):
    step: Callable[[Floats, CellState, Layer], tuple[CellState, Gates]]
    state_names: tuple[str, ...]
    gate_names: tuple[str, ...]


CELLS = {
    "lstm": Cell(lstm, ("h", "c"), ("f", "i", "o")),
    "gru": Cell(gru, ("h",), ("r", "z")),
    "rnn": Cell(rnn, ("h",), ()),
}
