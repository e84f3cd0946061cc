"""The whole model, plainly: an embedding, the cells, a layer norm and a linear head.

`inspect` runs this. Sampling runs numpy_network.py and training torch_network.py, which are faster
forms of the same thing.
"""

import numpy as np

from charrnn.model.cells import CELLS, Gates, State
from charrnn.model.weights import NORM_EPSILON, Floats, Weights


def empty_state(weights: Weights) -> list[State]:
    """Each layer's state before it has read anything."""
    size = weights.architecture
    zeros = np.zeros(size.hidden_size, np.float32)
    return [(zeros,) * len(CELLS[size.cell].state_names)] * size.layers


def read(weights: Weights, id: int, states: list[State]) -> tuple[Floats, list[State], list[Gates]]:
    """Read one character. Gives the logits of the next, and each layer's new state and gates."""
    arrays, cell = weights.arrays, CELLS[weights.architecture.cell]
    x = arrays["embedding.weight"][id]
    new_states, all_gates = [], []
    for index, state in enumerate(states):
        state, gates = cell.step(x, state, weights.layer(index))
        h = state[0]
        x = x + h if index else h  # a later layer need only learn a correction to its input
        new_states.append(state)
        all_gates.append(gates)
    x = (x - x.mean()) / np.sqrt(x.var() + NORM_EPSILON)
    x = x * arrays["norm.weight"] + arrays["norm.bias"]
    return arrays["head.weight"] @ x + arrays["head.bias"], new_states, all_gates
