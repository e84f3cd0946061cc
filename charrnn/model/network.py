"""The whole model, plainly: an embedding, the cells, a layer norm, a linear head and a softmax.

`inspect` runs this. Sampling runs numpy_network.py and training torch_network.py, which are faster
forms of the same thing.
"""

from typing import NamedTuple

import numpy as np

from charrnn.model import ngrams
from charrnn.model.cells import CELLS, CellState, Gates
from charrnn.model.weights import NORM_EPSILON, Floats, Weights
from charrnn.text.vocabulary import UNKNOWN


class State(NamedTuple):
    """All that the model keeps of what it has read."""

    layers: list[CellState]
    history: list[int]  # the last few ids, the latest first, for the n-grams


def empty_state(weights: Weights) -> State:
    size = weights.architecture
    state = (np.zeros(size.hidden_size, np.float32),) * len(CELLS[size.cell].state_names)
    return State([state] * size.layers, [UNKNOWN] * size.ngrams)


def read(
    weights: Weights, id: int, state: State, label: int | None = None
) -> tuple[Floats, State, list[Gates]]:
    """Read one character. Gives the next one's log-probabilities, the new state and the gates."""
    size, arrays = weights.architecture, weights.arrays
    history = [id, *state.history][: size.ngrams]
    x = arrays["embedding.weight"][id]
    if label is not None:
        x = x + arrays["labels.weight"][label]
    if weights.table:
        keys = [ngrams.key(weights.vocabulary, each) for each in history]
        for hashed in ngrams.hashes(keys, ngrams.orders(size.ngrams)):
            x = x + weights.table.values(hashed % size.ngram_rows)

    layers, all_gates = [], []
    for index, before in enumerate(state.layers):
        after, gates = CELLS[size.cell].step(x, before, weights.layer(index))
        h = after[0]
        x = x + h if index else h  # a later layer need only learn a correction to its input
        layers.append(after)
        all_gates.append(gates)

    x = (x - x.mean()) / np.sqrt(x.var() + NORM_EPSILON)
    x = x * arrays["norm.weight"] + arrays["norm.bias"]
    logits = arrays["head.weight"] @ x + arrays["head.bias"]
    return log_softmax(logits), State(layers, history), all_gates


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)  # so that exp cannot overflow
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
