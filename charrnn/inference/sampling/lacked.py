"""Characters that the user asks for and the model lacks. They get ids after the model's own."""

from dataclasses import replace
from typing import Any

import numpy as np

from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.prime import NearestForms
from charrnn.model.weights import Floats
from charrnn.text.vocabulary import UNKNOWN, Ids, Vocabulary

_LOG_PROB = -50  # so that one is written only where nothing else will do


def able_to_write(model: LanguageModel, lacked: str) -> LanguageModel:
    return replace(model, engine=_Widened(model, lacked)) if lacked else model


def read_as(own: Vocabulary, lacked: str) -> Ids:
    """For each id, the model's own: that of its nearest character, or of the unknown symbol."""
    forms = NearestForms(own)
    return np.array([*range(len(own)), *(own.ids.get(forms.of(c)[:1], UNKNOWN) for c in lacked)])


class _Widened:
    def __init__(self, model: LanguageModel, lacked: str) -> None:
        self._engine, self._read_as = model.engine, read_as(model.vocabulary, lacked)
        self._more = np.full(len(lacked), _LOG_PROB, np.float32)

    def step(
        self, ids: int | Ids, state: Any, labels: int | Ids | None = None
    ) -> tuple[Floats, Any]:
        log_probs, state = self._engine.step(self._read_as[ids], state, labels)
        more = np.broadcast_to(self._more, (*log_probs.shape[:-1], len(self._more)))
        return np.concatenate([log_probs, more], axis=-1), state

    def select(self, state: Any, rows: Ids) -> Any:
        return self._engine.select(state, rows)

    def stack(self, states: list[Any]) -> Any:
        return self._engine.stack(states)
