"""Keep a low temperature from sending a model with a pointer round in circles.

Once a sample repeats a stretch of itself, the pointer makes the next character of that stretch
very likely, and rightly so. A temperature under 1 would make it all but certain, and the echo would
run on and on. So that character loses about what the temperature gives it.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from charrnn.inference.engine import Stepper
from charrnn.inference.language_model import LanguageModel
from charrnn.model.weights import Floats
from charrnn.text.vocabulary import Ids

LENGTH, SEARCHED = 12, 4000  # of the stretch, and of the search for it
PENALTY = 4  # nats, times the temperature's distance from 1; or from 0, where greedy stays greedy

_State = tuple[Any, list[str]]  # the engine's, and each row's recent ids as code points


def damped(model: LanguageModel, temperature: float) -> LanguageModel:
    if not (model.has_pointer and 0 < temperature < 1):
        return model
    return replace(model, engine=_Damper(model.engine, PENALTY * min(1 - temperature, temperature)))


class _Damper:
    def __init__(self, engine: Stepper, penalty: float) -> None:
        self._engine, self._penalty = engine, penalty

    def step(
        self, ids: int | Ids, state: _State | None, labels: int | Ids | None = None
    ) -> tuple[Floats, _State]:
        inner, before = state or (None, [""] * np.size(ids))
        log_probs, inner = self._engine.step(ids, inner, labels)
        if log_probs.ndim == 1:
            return log_probs, (inner, [self._read(before[0], int(ids), log_probs)])
        texts = map(self._read, before, np.asarray(ids).tolist(), log_probs, strict=True)
        return log_probs, (inner, list(texts))

    def _read(self, text: str, id: int, log_probs: Floats) -> str:
        text = (text + chr(id))[-SEARCHED:]
        if (start := text.rfind(text[-LENGTH:], 0, -1)) >= 0:
            log_probs[ord(text[start + LENGTH])] -= self._penalty
        return text

    def select(self, state: _State, rows: Ids) -> _State:
        return self._engine.select(state[0], rows), [state[1][row] for row in rows.tolist()]

    def stack(self, states: list[_State]) -> _State:
        inner, texts = zip(*states, strict=True)
        return self._engine.stack(list(inner)), [text for some in texts for text in some]
