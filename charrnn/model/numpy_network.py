"""The model of network.py, made fast in NumPy. Sampling and `eval` run it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from charrnn.model import ngrams, pointer
from charrnn.model.cells import CELLS, CellState
from charrnn.model.fast_cells import FAST_CELLS
from charrnn.model.network import log_softmax
from charrnn.model.pointer import Candidates
from charrnn.model.weights import NORM_EPSILON, TINY, Floats, Weights
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import UNKNOWN, Ids

History = tuple[Any, ...]  # the last few keys, the latest first: integers, or an array for each
State = tuple[list[CellState], History, list[str]]  # the last is each row's text, for the pointer

_TINY = np.array(TINY, np.float32)  # an array, which NumPy need not convert at each step
_FADING = -pointer.FADING
_SAFE_LOGIT = 70  # up to here, a sum of exps cannot overflow, and needs no shift


class NumpyNetwork:
    widest_window = 32

    def __init__(self, weights: Weights) -> None:
        arrays, architecture = weights.arrays, weights.architecture
        self.units, self.reach = architecture.hidden_size, architecture.pointer
        cell = FAST_CELLS[architecture.cell]
        self._cells = [cell(weights.layer(index)) for index in range(architecture.layers)]
        self._state_parts = len(CELLS[architecture.cell].state_names)

        # The first layer's input is one of a few characters, so its `from_x` can be looked up.
        self._from_chars = arrays["embedding.weight"] @ self._cells[0].W_x + self._cells[0].b
        self._ngram_table, self._orders = weights.table, ngrams.orders(architecture.ngrams)
        self._regions = ngrams.regions(architecture)
        names = weights.labels if architecture.label_rows else ()
        self._label_keys = np.array([ngrams.label_key(name) for name in names], np.int64)
        self._label_rows: Any = arrays.get("labels.weight")
        self._keys = ngrams.keys(weights.vocabulary)
        self._key_list: Any = self._keys.tolist()  # for one text, Python's integers are quicker

        # All of the layer norm but its division is linear, and so is folded into what follows it.
        def folded(name: str) -> tuple[Floats, Floats]:
            matrix = arrays[f"{name}.weight"] * arrays["norm.weight"]
            matrix -= matrix.mean(axis=1, keepdims=True)
            return matrix, arrays[f"{name}.bias"] + arrays[f"{name}.weight"] @ arrays["norm.bias"]

        head, bias = folded("head")
        # A softmax ignores a shift. With one logit held at 0, its sum can never vanish.
        held = bias.argmax()
        head -= head[held].copy()
        bias = bias - bias[held]
        if self.reach:  # the pointer's trust comes out of the same product
            head, bias = map(
                np.concatenate, zip((head, bias), folded("pointer.trust"), strict=True)
            )
            self._from_lengths, self._from_foretold = (
                arrays[f"pointer.by_{name}.weight"] @ self._cells[0].W_x
                for name in ("length", "symbol")
            )
        self._head, self._head_bias, self._symbols = head.T.copy(), bias, architecture.vocab_size
        # The norm gives x a length of √units, which in most models keeps every logit safe.
        largest = math.sqrt(np.vecdot(head, head).max() * self.units)
        self._may_overflow = largest + bias.max() > _SAFE_LOGIT
        # A product with one of these is far quicker than mean() or sum().
        self._averager = np.full(self.units, 1 / self.units, np.float32)
        self._adder = np.ones(architecture.vocab_size, np.float32)

    def _ngram_rows(self, history: History, labels: int | Ids | None) -> Floats:
        """The sum of the table's rows for the n-grams that end here."""
        assert self._ngram_table
        as_bytes, scales = self._ngram_table
        label = self._label_keys[labels] if len(self._label_keys) else None
        hashes = zip(ngrams.hashes(history, self._orders, label), self._regions, strict=False)
        rows = np.array([first + hashed % count for hashed, (first, count) in hashes])
        if rows.ndim == 1:
            return scales[rows].dot(as_bytes.take(rows, 0))
        return (scales[rows.T][:, None] @ as_bytes.take(rows.T, 0).astype(np.float32))[:, 0]

    def _advance(
        self, ids: int | Ids, state: State, labels: int | Ids | None, found: Candidates | None
    ) -> tuple[Floats, list[CellState], History]:
        """Read one character. Gives the top layer's output, and what the state becomes."""
        (before, history, _), from_x, first = state, self._from_chars[ids], self._cells[0]
        if history:
            history = (self._keys[ids] if from_x.ndim > 1 else self._key_list[ids], *history[:-1])
            from_x = from_x + self._ngram_rows(history, labels).dot(first.W_x)
        if labels is not None:
            from_x = from_x + self._label_rows[labels].dot(first.W_x)
        if found:
            length, foretold = _longest(found) if from_x.ndim > 1 else pointer.longest(found)
            from_x = from_x + self._from_lengths[length]
            from_x += self._from_foretold[foretold]
        after = [first(from_x, before[0])]
        x = after[0][0]
        for index in range(1, len(before)):
            cell = self._cells[index]
            from_x = x.dot(cell.W_x)
            from_x += cell.b
            after.append(cell(from_x, before[index]))
            x = x + after[index][0]
        return x, after, history

    def _empty_state(self, rows: tuple[int, ...]) -> State:
        layer = (np.zeros((*rows, self.units), np.float32),) * self._state_parts
        nothing = np.full(rows, self._keys[UNKNOWN]) if rows else self._key_list[UNKNOWN]
        texts = [""] * math.prod(rows) if self.reach else []
        return [layer] * len(self._cells), (nothing,) * max(self._orders, default=0), texts

    def _log_probs(self, x: Floats, found: Candidates | None) -> Floats:
        """The norm, the head, the softmax and the pointer."""
        mean = x.dot(self._averager)
        if is_vector := x.ndim == 1:  # then Python's own floats are quicker than NumPy's
            variance = float(x.dot(x)) / self.units - float(mean) ** 2
        else:
            variance = ((x * x).dot(self._averager) - mean * mean)[:, None]
        logits = (x * (abs(variance) + NORM_EPSILON) ** -0.5).dot(self._head)
        logits += self._head_bias
        if found:
            return self._with_votes(logits, found)
        if self._may_overflow and logits.size and logits.item(logits.argmax()) > _SAFE_LOGIT:
            return log_softmax(logits)
        total = np.exp(logits).dot(self._adder)
        logits -= math.log(total) if is_vector else np.log(total)[:, None]
        return logits

    def _with_votes(self, outputs: Floats, found: Candidates) -> Floats:
        symbols = self._symbols
        if self._may_overflow and outputs.size and outputs.item(outputs.argmax()) > _SAFE_LOGIT:
            outputs[..., :symbols] = log_softmax(outputs[..., :symbols])
            outputs = outputs.clip(max=pointer.MOST_TRUST)
        if outputs.ndim == 1:
            return self._of_one_text(np.exp(outputs, outputs), found)
        probs = np.exp(outputs[:, :symbols])
        probs /= probs.dot(self._adder)[:, None]
        places = found.ids + np.arange(0, probs.size, symbols)[:, None]
        votes = pointer.votes(outputs[:, symbols:], probs.take(places), found.distances)
        np.add.at(probs.ravel(), places.ravel(), votes.ravel())
        probs /= probs.dot(self._adder)[:, None]
        probs += _TINY
        return np.log(probs, probs)

    def _of_one_text(self, exps: Floats, found: Candidates) -> Floats:
        """The same sums, which are so few that Python's floats are quicker than NumPy's."""
        probs, cells = exps[: self._symbols], memoryview(exps)
        own, votes, all_votes = float(probs.dot(self._adder)), [], 1.0
        for slot, distance in enumerate(found.distances):
            if distance:
                id = found.ids[slot]
                vote = cells[self._symbols + slot] * distance**_FADING * (cells[id] / own) ** 0.5
                votes.append((id, vote))
                all_votes += vote
        probs *= 1 / (own * all_votes)
        for id, vote in votes:
            cells[id] += vote / all_votes
        probs += _TINY
        return np.log(probs, probs)

    def step(
        self, ids: int | Ids, state: State | None, labels: int | Ids | None = None
    ) -> tuple[Floats, State]:
        state, found = state or self._empty_state(np.shape(ids)), None
        if (texts := state[2]) and isinstance(ids, np.ndarray) and ids.ndim:
            pairs = zip(texts, ids.tolist(), strict=True)
            texts = [pointer.extended(text, id, self.reach) for text, id in pairs]
            found = Candidates(*map(np.array, zip(*map(pointer.candidates, texts), strict=True)))
        elif texts:
            texts = [pointer.extended(texts[0], int(ids), self.reach)]
            found = pointer.candidates(texts[0])
        x, layers, history = self._advance(ids, state, labels, found)
        return self._log_probs(x, found), (layers, history, texts)

    def score(self, batch: Batch, state: State | None) -> tuple[Floats, NDArray[np.bool], State]:
        outputs = np.empty((*batch.inputs.shape, self.units), np.float32)
        state, counted = state or self._empty_state(batch.inputs.shape[:1]), batch.targets != IGNORE
        for time, ids in enumerate(batch.inputs.T):
            labels = None if batch.labels is None else batch.labels[:, time]
            found = batch.candidates and batch.candidates.at(np.s_[:, time])
            outputs[:, time], layers, history = self._advance(ids, state, labels, found)
            state = layers, history, []
        found, targets = batch.candidates and batch.candidates.at(counted), batch.targets[counted]
        log_probs = self._log_probs(outputs[counted], found)
        losses = -log_probs[np.arange(len(targets)), targets]
        return losses, log_probs.argmax(axis=1) == targets, state

    def select(self, state: State, rows: Ids) -> State:
        layers, history, texts = state
        layers = [tuple(part.reshape(-1, self.units)[rows] for part in layer) for layer in layers]
        history = tuple(np.reshape(keys, -1)[rows] for keys in history)
        return layers, history, texts and [texts[row] for row in rows.tolist()]

    def stack(self, states: list[State]) -> State:
        layers, histories, texts = zip(*states, strict=True)
        joined = [_joined(layer) for layer in zip(*layers, strict=True)]
        return joined, _joined(histories), [text for some in texts for text in some]


def _longest(found: Candidates) -> tuple[Any, Any]:
    """pointer.longest, for each row."""
    counts = np.count_nonzero(found.distances[:, :: pointer.DEPTH], axis=1)
    return counts, found.ids[np.arange(len(counts)), (counts - 1).clip(0) * pointer.DEPTH]


def _joined(tuples: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    return tuple(map(np.concatenate, zip(*tuples, strict=True)))
