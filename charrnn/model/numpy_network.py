"""The model of network.py, made fast in NumPy. Sampling and `eval` run it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from charrnn.model import ngrams
from charrnn.model.cells import CELLS, CellState
from charrnn.model.fast_cells import FAST_CELLS
from charrnn.model.network import log_softmax
from charrnn.model.weights import NORM_EPSILON, Floats, Weights
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import UNKNOWN, Ids

History = tuple[Any, ...]  # the last few keys, the latest first: integers, or an array for each
State = tuple[list[CellState], History]

_SAFE_LOGIT = 70  # up to here, a sum of exps cannot overflow, and needs no shift


class NumpyNetwork:
    widest_window = 32

    def __init__(self, weights: Weights) -> None:
        arrays, architecture = weights.arrays, weights.architecture
        self.units = architecture.hidden_size
        cell = FAST_CELLS[architecture.cell]
        self._cells = [cell(weights.layer(index)) for index in range(architecture.layers)]
        self._state_parts = len(CELLS[architecture.cell].state_names)

        # The first layer's input is one of a few characters, so its `from_x` can be looked up.
        self._from_chars = arrays["embedding.weight"] @ self._cells[0].W_x + self._cells[0].b
        self._ngram_table, self._orders = weights.table, ngrams.orders(architecture.ngrams)
        self._label_rows: Any = arrays.get("labels.weight")
        self._keys = ngrams.keys(weights.vocabulary)
        self._key_list: Any = self._keys.tolist()  # for one text, Python's integers are quicker

        # All of the layer norm but its division is linear, and so is folded into the head.
        head = arrays["head.weight"] * arrays["norm.weight"]
        head -= head.mean(axis=1, keepdims=True)
        bias = arrays["head.bias"] + arrays["head.weight"] @ arrays["norm.bias"]
        # A softmax ignores a shift. With one logit held at 0, its sum can never vanish.
        held = bias.argmax()
        head -= head[held].copy()
        self._head, self._head_bias = head.T.copy(), bias - bias[held]
        # The norm gives x a length of √units, which in most models keeps every logit safe.
        largest = math.sqrt(np.vecdot(head, head).max() * self.units)
        self._may_overflow = largest > _SAFE_LOGIT
        # A product with one of these is far quicker than mean() or sum().
        self._averager = np.full(self.units, 1 / self.units, np.float32)
        self._adder = np.ones(architecture.vocab_size, np.float32)

    def _ngram_rows(self, history: History) -> Floats:
        """The sum of the table's rows for the n-grams that end here."""
        assert self._ngram_table
        as_bytes, scales = self._ngram_table
        hashes, size = ngrams.hashes(history, self._orders), len(scales)
        rows = np.array([hashed % size for hashed in hashes])
        if rows.ndim == 1:
            return scales[rows].dot(as_bytes.take(rows, 0))
        return (scales[rows.T][:, None] @ as_bytes.take(rows.T, 0).astype(np.float32))[:, 0]

    def _advance(
        self, ids: int | Ids, state: State | None, labels: int | Ids | None
    ) -> tuple[Floats, State]:
        """Read one character. Gives the top layer's output and the new state."""
        before, history = state or self._empty_state(np.shape(ids))
        from_x, first = self._from_chars[ids], self._cells[0]
        if history:
            history = (self._keys[ids] if from_x.ndim > 1 else self._key_list[ids], *history[:-1])
            from_x = from_x + self._ngram_rows(history).dot(first.W_x)
        if labels is not None:
            from_x = from_x + self._label_rows[labels].dot(first.W_x)
        after = [first(from_x, before[0])]
        x = after[0][0]
        for index in range(1, len(before)):
            cell = self._cells[index]
            from_x = x.dot(cell.W_x)
            from_x += cell.b
            after.append(cell(from_x, before[index]))
            x = x + after[index][0]
        return x, (after, history)

    def _empty_state(self, rows: tuple[int, ...]) -> State:
        layer = (np.zeros((*rows, self.units), np.float32),) * self._state_parts
        nothing = np.full(rows, self._keys[UNKNOWN]) if rows else self._key_list[UNKNOWN]
        return [layer] * len(self._cells), (nothing,) * max(self._orders, default=0)

    def _log_probs(self, x: Floats) -> Floats:
        """The norm, the head and the softmax."""
        mean = x.dot(self._averager)
        if is_vector := x.ndim == 1:  # then Python's own floats are quicker than NumPy's
            variance = float(x.dot(x)) / self.units - float(mean) ** 2
        else:
            variance = ((x * x).dot(self._averager) - mean * mean)[:, None]
        logits = (x * (abs(variance) + NORM_EPSILON) ** -0.5).dot(self._head)
        logits += self._head_bias
        if self._may_overflow and logits.size and logits.item(logits.argmax()) > _SAFE_LOGIT:
            return log_softmax(logits)
        total = np.exp(logits).dot(self._adder)
        logits -= math.log(total) if is_vector else np.log(total)[:, None]
        return logits

    def step(
        self, ids: int | Ids, state: State | None, labels: int | Ids | None = None
    ) -> tuple[Floats, State]:
        x, state = self._advance(ids, state, labels)
        return self._log_probs(x), state

    def score(
        self, batch: Batch, state: State | None
    ) -> tuple[Floats, NDArray[np.bool], State | None]:
        outputs = np.empty((*batch.inputs.shape, self.units), np.float32)
        for time, ids in enumerate(batch.inputs.T):
            labels = None if batch.labels is None else batch.labels[:, time]
            outputs[:, time], state = self._advance(ids, state, labels)
        counted = batch.targets != IGNORE
        log_probs, targets = self._log_probs(outputs[counted]), batch.targets[counted]
        losses = -log_probs[np.arange(len(targets)), targets]
        return losses, log_probs.argmax(axis=1) == targets, state

    def select(self, state: State, rows: Ids) -> State:
        layers, history = state
        layers = [tuple(part.reshape(-1, self.units)[rows] for part in layer) for layer in layers]
        return layers, tuple(np.reshape(keys, -1)[rows] for keys in history)

    def stack(self, states: list[State]) -> State:
        layers, histories = zip(*states, strict=True)
        return [_joined(layer) for layer in zip(*layers, strict=True)], _joined(histories)


def _joined(tuples: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(map(np.concatenate, zip(*tuples, strict=True)))
