"""The whole model, plainly: an embedding, the cells, a layer norm and a linear head.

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
    weights: Weights, id: int, memory: State, label: int | None = None
) -> tuple[Floats, State, list[Gates]]:
    """Read one character. Gives the logits of the next, the new memory and each layer's gates."""
    size, arrays = weights.architecture, weights.arrays
    history = [id, *memory.history][: size.ngrams]
    x = arrays["embedding.weight"][id]
    if label is not None:
        x = x + arrays["labels.weight"][label]
    if weights.table:
        keys = [ngrams.key(weights.vocabulary, each) for each in history]
        for hashed in ngrams.hashes(keys, ngrams.orders(size.ngrams)):
            x = x + weights.table.values(hashed % size.ngram_rows)

    states, all_gates = [], []
    for index, state in enumerate(memory.layers):
        state, gates = CELLS[size.cell].step(x, state, weights.layer(index))
        h = state[0]
        x = x + h if index else h  # a later layer need only learn a correction to its input
        states.append(state)
        all_gates.append(gates)

    x = (x - x.mean()) / np.sqrt(x.var() + NORM_EPSILON)
    x = x * arrays["norm.weight"] + arrays["norm.bias"]
    return arrays["head.weight"] @ x + arrays["head.bias"], State(states, history), all_gates
