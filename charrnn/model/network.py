"""The whole model, plainly: an embedding, the cells, a layer norm, a linear head and a softmax.
The n-gram table adds to the cells' input, and the pointer to their output.

`inspect` runs this. Sampling runs numpy_network.py and training torch_network.py, which are faster
forms of the same thing.
"""

from typing import NamedTuple

import numpy as np

from charrnn.model import ngrams, pointer
from charrnn.model.cells import CELLS, CellState, Gates
from charrnn.model.weights import NORM_EPSILON, TINY, Floats, Weights
from charrnn.text.vocabulary import UNKNOWN


class State(NamedTuple):
    """All that the model keeps of what it has read."""

    layers: list[CellState]
    history: list[int]  # the last few ids, the latest first, for the n-grams
    text: str  # the recent text, for the pointer


class Insides(NamedTuple):
    gates: list[Gates]  # of each layer
    pointed: Floats  # each slot's share of the probability


def empty_state(weights: Weights) -> State:
    size = weights.architecture
    state = (np.zeros(size.hidden_size, np.float32),) * len(CELLS[size.cell].state_names)
    return State([state] * size.layers, [UNKNOWN] * size.ngrams, "")


def read(
    weights: Weights, id: int, state: State, label: int | None = None
) -> tuple[Floats, State, Insides]:
    """Read one character. Gives the next one's log-probabilities, the new state and its insides."""
    size, arrays = weights.architecture, weights.arrays
    history = [id, *state.history][: size.ngrams]
    x = arrays["embedding.weight"][id]
    if label is not None:
        x = x + arrays["labels.weight"][label]
    if weights.table:
        keys = [ngrams.key(weights.vocabulary, each) for each in history]
        its_key = ngrams.label_key(list(weights.labels)[label or 0]) if size.label_rows else None
        hashes = ngrams.hashes(keys, ngrams.orders(size.ngrams), its_key)
        for hashed, (first, count) in zip(hashes, ngrams.regions(size), strict=True):
            x = x + weights.table.values(first + hashed % count)
    text = pointer.extended(state.text, id, size.pointer) if size.pointer else ""
    if size.pointer:
        length, foretold = pointer.longest(candidates := pointer.candidates(text))
        x = x + arrays["pointer.by_length.weight"][length]
        x = x + arrays["pointer.by_symbol.weight"][foretold]

    layers, all_gates = [], []
    for index, before in enumerate(state.layers):
        after, gates = CELLS[size.cell].step(x, before, weights.layer(index))
        h = after[0]
        x = x + h if index else h  # a later layer need only learn a correction to its input
        layers.append(after)
        all_gates.append(gates)

    x = (x - x.mean()) / np.sqrt(x.var() + NORM_EPSILON)
    x = x * arrays["norm.weight"] + arrays["norm.bias"]
    log_probs = log_softmax(arrays["head.weight"] @ x + arrays["head.bias"])
    votes = np.zeros(pointer.SLOTS, np.float32)
    if size.pointer:  # the model's own guess weighs 1, and each candidate adds its vote
        trust = arrays["pointer.trust.weight"] @ x + arrays["pointer.trust.bias"]
        probs = np.exp(log_probs)
        votes[:] = pointer.votes(trust, probs[candidates.ids], np.array(candidates.distances))
        np.add.at(probs, candidates.ids, votes)
        log_probs = np.log(probs / probs.sum() + TINY)
    return log_probs, State(layers, history, text), Insides(all_gates, votes / (1 + votes.sum()))


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)  # so that exp cannot overflow
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
