"""The three recurrent cells, written out in NumPy. Read this file first.

A cell takes the input x and the state that the last step left, and gives the next state.
Each equation's W[h,x] + b is computed as h @ W_h + (x @ W_x + b). The part in brackets,
`from_x`, does not depend on the state, so the caller works it out ahead or looks it up.

Arrays hold a row for each text in the batch, or are plain vectors for a single text.
"""

import numpy as np

from charrnn.weights import Floats

State = tuple[Floats, ...]  # h first; then c, in an LSTM
Gates = tuple[Floats, ...]

HALF = np.array(0.5, np.float32)  # an array, which NumPy need not convert at each step


def tanh_to_sigmoid(values: Floats) -> None:
    """σ(z) = ½ tanh(z/2) + ½. The gates' weights are halved on loading, so one tanh serves all."""
    values *= HALF
    values += HALF


class LSTM:
    """
    f = σ(W_f[h,x] + b_f)       forget gate: how much of the memory to keep
    i = σ(W_i[h,x] + b_i)       input gate: how much of the candidate to write
    o = σ(W_o[h,x] + b_o)       output gate: how much of the memory to show
    c̃ = tanh(W_c[h,x] + b_c)    the candidate
    c′ = f⊙c + i⊙c̃              the memory
    h′ = o⊙tanh(c′)             the output
    """

    state_names: tuple[str, ...] = ("h", "c")
    gate_names: tuple[str, ...] = ("f", "i", "o")

    def __init__(self, w_ih: Floats, w_hh: Floats, b_ih: Floats, b_hh: Floats) -> None:
        def arrange(stacked: Floats) -> Floats:
            i, f, candidate, o = np.split(stacked, 4)  # torch's order
            return np.concatenate([f / 2, i / 2, o / 2, candidate]).T.copy()

        self.W_x, self.W_h, self.b = arrange(w_ih), arrange(w_hh), arrange(b_ih + b_hh)

    def __call__(self, from_x: Floats, state: State) -> tuple[State, Gates]:
        h, c = state
        n = len(self.W_h)
        z = h.dot(self.W_h)
        z += from_x
        np.tanh(z, out=z)
        tanh_to_sigmoid(z[..., : 3 * n])
        f, i, o, candidate = z[..., :n], z[..., n : 2 * n], z[..., 2 * n : -n], z[..., -n:]
        c = f * c + i * candidate
        h = o * np.tanh(c)
        return (h, c), (f, i, o)


class GRU:
    """
    r = σ(W_r[h,x] + b_r)                      reset gate: how much of h the candidate sees
    z = σ(W_z[h,x] + b_z)                      update gate: how much of h to keep
    h̃ = tanh(W_x x + b_x + r⊙(W_h h + b_h))    the candidate
    h′ = z⊙h + (1 − z)⊙h̃
    """

    state_names: tuple[str, ...] = ("h",)
    gate_names: tuple[str, ...] = ("r", "z")

    def __init__(self, w_ih: Floats, w_hh: Floats, b_ih: Floats, b_hh: Floats) -> None:
        def arrange(stacked: Floats) -> Floats:
            r, z, candidate = np.split(stacked, 3)
            return np.concatenate([r / 2, z / 2, candidate]).T.copy()

        self.W_x, self.W_h, self.b, self.b_h = map(arrange, (w_ih, w_hh, b_ih, b_hh))

    def __call__(self, from_x: Floats, state: State) -> tuple[State, Gates]:
        (h,) = state
        n = len(self.W_h)
        from_h = h.dot(self.W_h) + self.b_h
        gates = np.tanh(from_x[..., :-n] + from_h[..., :-n])
        tanh_to_sigmoid(gates)
        r, z = gates[..., :n], gates[..., n:]
        candidate = np.tanh(from_x[..., -n:] + r * from_h[..., -n:])
        return (candidate + z * (h - candidate),), (r, z)


class RNN:
    """h′ = tanh(W[h,x] + b). With no gates, the whole state is rewritten at every step."""

    state_names: tuple[str, ...] = ("h",)
    gate_names: tuple[str, ...] = ()

    def __init__(self, w_ih: Floats, w_hh: Floats, b_ih: Floats, b_hh: Floats) -> None:
        self.W_x, self.W_h, self.b = w_ih.T.copy(), w_hh.T.copy(), b_ih + b_hh

    def __call__(self, from_x: Floats, state: State) -> tuple[State, Gates]:
        (h,) = state
        return (np.tanh(from_x + h.dot(self.W_h)),), ()


CELLS: dict[str, type[LSTM | GRU | RNN]] = {"lstm": LSTM, "gru": GRU, "rnn": RNN}
