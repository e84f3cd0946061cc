"""--blend: two models read the same text, and their probabilities are mixed."""

from typing import Any

import numpy as np

from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.prime import NearestForms
from charrnn.model.weights import Floats
from charrnn.text.labels import NO_LABEL
from charrnn.text.vocabulary import END, UNKNOWN, Ids, Vocabulary

_TINY = np.float32(1e-37)
_PartState = tuple[Floats, Any]  # of one model: its next log-probabilities, and its engine's state


def blended(first: LanguageModel, second: LanguageModel, share: float) -> LanguageModel:
    """It writes items or running text as the first does, with the characters and labels of both."""
    items = first.vocabulary.items
    if share == 0 and second.labels.keys() <= first.labels.keys():
        return first
    if (
        share == 1
        and first.labels.keys() <= second.labels.keys()
        and second.vocabulary.items == items
    ):
        return second
    chars = first.vocabulary.chars + second.vocabulary.chars
    if second.vocabulary.items and not items:
        chars += "\n"  # an item's end and a line's stand for one another
    elif items and not second.vocabulary.items and "\n" not in first.vocabulary.ids:
        chars = chars.replace("\n", "")
    vocabulary = Vocabulary(chars, items)
    drawn = first.labels or second.labels
    labels = {name: drawn.get(name, 0) for name in [*first.labels, *second.labels]}
    parts = [_Part(model, vocabulary, list(labels)) for model in (first, second)]
    longest = max(first.item_length_limit, second.item_length_limit)
    size, has_pointer = (
        first.parameters + second.parameters,
        first.has_pointer or second.has_pointer,
    )
    about = vocabulary, labels, longest, size, has_pointer, second.own_words | first.own_words
    return LanguageModel(_Blend(parts, share), *about)


class _Blend:
    def __init__(self, parts: list[_Part], share: float) -> None:
        self._parts, self._share = parts, np.float32(share)

    def step(
        self, ids: int | Ids, state: list[_PartState] | None, labels: int | Ids | None = None
    ) -> tuple[Floats, list[_PartState]]:
        (first, second), before = self._parts, state or (None, None)
        states = [first.read(ids, before[0], labels), second.read(ids, before[1], labels)]
        ours, theirs = first.probs(states[0]), second.probs(states[1])
        if second.never_ends:  # then the first alone says when an item does
            theirs *= 1 - ours[..., END, None]
            theirs[..., END] = ours[..., END]
        return np.log((1 - self._share) * ours + self._share * theirs + _TINY), states

    def select(self, state: list[_PartState], rows: Ids) -> list[_PartState]:
        return [part.select(each, rows) for part, each in zip(self._parts, state, strict=True)]

    def stack(self, states: list[list[_PartState]]) -> list[_PartState]:
        return [part.stack(each) for part, *each in zip(self._parts, *states, strict=True)]


class _Part:
    """One of the models, behind the blend's ids. It passes over what it has nothing near to."""

    def __init__(self, model: LanguageModel, vocabulary: Vocabulary, labels: list[str]) -> None:
        self._engine, own = model.engine, model.vocabulary
        self._start, self._items = own.start, own.items
        exact = np.array([own.ids.get(char, UNKNOWN) for char in vocabulary.symbols])
        self._spare: tuple[int, int] | None = None  # an item's end, where "\n" has its own id
        if vocabulary.items and (own.items or "\n" not in vocabulary.ids):
            exact[END] = END if own.items else own.ids.get("\n", UNKNOWN)
        elif own.items and "\n" not in own.ids:
            exact[vocabulary.ids["\n"]] = END
        elif own.items:
            self._spare = vocabulary.ids["\n"], END
        self._drawn_ids, self._can_write = exact, (exact != UNKNOWN).astype(np.float32)
        self.never_ends = vocabulary.items and exact[END] == UNKNOWN

        forms = NearestForms(own)
        self._read_ids = exact.copy()
        for id in np.flatnonzero(exact == UNKNOWN).tolist():
            char = vocabulary.symbols[id]
            self._read_ids[id] = own.ids.get(char and forms.of(char)[:1], UNKNOWN)
        own_labels = {name: id for id, name in enumerate(model.labels)}
        self._labels = np.array([own_labels.get(name, NO_LABEL) for name in labels], int)
        self._has_labels = bool(own_labels)

    def read(
        self, ids: int | Ids, state: _PartState | None, labels: int | Ids | None
    ) -> _PartState:
        own: Any = self._read_ids[ids]
        labels = self._labels[labels] if self._has_labels else None

        def afresh() -> _PartState:
            return self._engine.step(np.full_like(own, self._start)[()], None, labels)

        if state is None:  # then every row reads the same id
            if own.flat[0] in (UNKNOWN, self._start):
                return afresh()
            return self._engine.step(own, afresh()[1] if self._items else None, labels)
        if own.ndim == 0 and (own == UNKNOWN or (self._items and own == END)):
            return state if own == UNKNOWN else afresh()
        new = self._engine.step(own, state[1], labels)
        if own.ndim and (unknown := own == UNKNOWN).any():
            new = self._where(unknown, state, new)
        if own.ndim and self._items and (ended := own == END).any():
            new = self._where(ended, afresh(), new)
        return new

    def probs(self, state: _PartState) -> Floats:
        """Of each of the blend's ids."""
        own = np.exp(state[0])
        probs = own.take(self._drawn_ids, axis=-1) * self._can_write
        if self._spare:
            probs.T[self._spare[0]] += own.T[self._spare[1]]
        return probs / (probs.sum(axis=-1, keepdims=True) + _TINY)

    def select(self, state: _PartState, rows: Ids) -> _PartState:
        return np.atleast_2d(state[0])[rows], self._engine.select(state[1], rows)

    def stack(self, states: list[_PartState]) -> _PartState:
        log_probs, own_states = zip(*states, strict=True)
        return np.concatenate(log_probs), self._engine.stack(list(own_states))

    def _where(self, chosen: Any, these: _PartState, others: _PartState) -> _PartState:
        return self.select(
            self.stack([others, these]), np.arange(len(chosen)) + len(chosen) * chosen
        )
