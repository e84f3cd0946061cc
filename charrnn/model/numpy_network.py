"""The model of network.py, made fast in NumPy. Sampling and `eval` run it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from charrnn.model import ngrams
from charrnn.model.cells import CELLS, CellState
from charrnn.model.fast_cells import FAST_CELLS
from charrnn.model.weights import NORM_EPSILON, Floats, Weights
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import UNKNOWN, Ids

History = tuple[Any, ...]  # the last few keys, the latest first: integers, or an array for each
State = tuple[list[CellState], History]


class NumpyNetwork:
    widest_window = 32

    def __init__(self, weights: Weights) -> None:
        arrays, architecture = weights.arrays, weights.architecture
        self.units = architecture.hidden_size
        cell = FAST_CELLS[architecture.cell]
        self.cells = [cell(weights.layer(index)) for index in range(architecture.layers)]
        self._state_parts = len(CELLS[architecture.cell].state_names)

        # The first layer's input is one of a few characters, so its `from_x` can be looked up.
        self._from_chars = arrays["embedding.weight"] @ self.cells[0].W_x + self.cells[0].b
        self._ngram_table, self._orders = weights.table, ngrams.orders(architecture.ngrams)
        self._label_rows: Any = arrays.get("labels.weight")
        self._keys = ngrams.keys(weights.vocabulary)
        self._key_list: Any = self._keys.tolist()  # for one text, Python's integers are quicker

        # All of the layer norm but its division is linear, and so is folded into the head.
        head = arrays["head.weight"] * arrays["norm.weight"]
        self.head = (head - head.mean(axis=1, keepdims=True)).T.copy()
        self.head_bias = arrays["head.bias"] + arrays["head.weight"] @ arrays["norm.bias"]
        self._averager = np.full(self.units, 1 / self.units, np.float32)

    def _ngram_rows(self, history: History) -> Floats:
        """The sum of the table's rows for the n-grams that end here."""
        assert self._ngram_table
        as_bytes, scales = self._ngram_table
        hashes, size = ngrams.hashes(history, self._orders), len(scales)
        rows = np.array([hashed % size for hashed in hashes]).T
        values = as_bytes.take(rows, 0).astype(np.float32)
        if rows.ndim == 1:
            return scales[rows].dot(values)
        return (scales[rows][:, None] @ values)[:, 0]

    def _advance(
        self, ids: int | Ids, memory: State | None, labels: int | Ids | None
    ) -> tuple[Floats, State]:
        """Read one character. Gives the top layer's output and the new memory."""
        states, history = memory or self._empty_state(np.shape(ids))
        from_x = self._from_chars[ids]
        if history:
            history = (self._keys[ids] if from_x.ndim > 1 else self._key_list[ids], *history[:-1])
            from_x = from_x + self._ngram_rows(history).dot(self.cells[0].W_x)
        if labels is not None:
            from_x = from_x + self._label_rows[labels].dot(self.cells[0].W_x)
        state = self.cells[0](from_x, states[0])
        x, new_states = state[0], [state]
        for index in range(1, len(states)):
            cell = self.cells[index]
            from_x = x.dot(cell.W_x)
            from_x += cell.b
            state = cell(from_x, states[index])
            x = x + state[0]
            new_states.append(state)
        return x, (new_states, history)

    def _empty_state(self, rows: tuple[int, ...]) -> State:
        state = (np.zeros((*rows, self.units), np.float32),) * self._state_parts
        nothing = np.full(rows, self._keys[UNKNOWN]) if rows else self._key_list[UNKNOWN]
        return [state] * len(self.cells), (nothing,) * max(self._orders, default=0)

    def logits(self, x: Floats) -> Floats:
        logits, mean = x.dot(self.head), x.dot(self._averager)  # far quicker than x.mean()
        if x.ndim == 1:  # and Python's own floats than NumPy's
            variance = float(x.dot(x)) / self.units - float(mean) ** 2
            logits *= (abs(variance) + NORM_EPSILON) ** -0.5
        else:
            variances = (x * x).dot(self._averager) - mean * mean
            logits /= np.sqrt(abs(variances) + NORM_EPSILON)[:, None]
        logits += self.head_bias
        return logits

    def run(
        self, ids: Ids, states: State | None, labels: Ids | None = None
    ) -> tuple[Floats, State | None]:
        """Read rows × time ids. The outputs are rows × time × units."""
        outputs = np.empty((*ids.shape, self.units), np.float32)
        for time, column in enumerate(ids.T):
            their_labels = None if labels is None else labels[:, time]
            outputs[:, time], states = self._advance(column, states, their_labels)
        return outputs, states

    def step(
        self, ids: int | Ids, state: State | None, labels: int | Ids | None = None
    ) -> tuple[Floats, State]:
        x, state = self._advance(ids, state, labels)
        return self.logits(x), state

    def score(
        self, batch: Batch, state: State | None
    ) -> tuple[Floats, NDArray[np.bool], State | None]:
        outputs, state = self.run(batch.inputs, state, batch.labels)
        counted = batch.targets != IGNORE
        logits, targets = self.logits(outputs[counted]), batch.targets[counted]
        rows, guesses = np.arange(len(targets)), logits.argmax(axis=1)
        logits -= logits[rows, guesses][:, None]
        target_logits = logits[rows, targets]
        losses = np.log(np.exp(logits, out=logits).sum(axis=1)) - target_logits
        return losses, guesses == targets, state

    def select(self, state: State, rows: Ids) -> State:
        states, history = state
        states = [tuple(part.reshape(-1, self.units)[rows] for part in layer) for layer in states]
        return states, tuple(np.reshape(keys, -1)[rows] for keys in history)

    def stack(self, memories: list[State]) -> State:
        states, histories = zip(*memories, strict=True)
        layers = [_joined(layer) for layer in zip(*states, strict=True)]
        return layers, _joined(histories)


def _joined(tuples: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(map(np.concatenate, zip(*tuples, strict=True)))
