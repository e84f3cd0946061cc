"""Keep a low temperature from sending a model with a pointer round in circles.

Once a sample repeats a stretch of itself, the pointer makes the next character of that stretch
very likely, and rightly so. A temperature under 1 would make it all but certain, and the echo would
run on and on. So that character loses about what the temperature gives it.
"""

from dataclasses import replace
from typing import Any

from charrnn.inference.engine import Stepper
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.adjuster import Adjuster
from charrnn.model.pointer import extended
from charrnn.model.weights import Floats

LENGTH, SEARCHED = 12, 4000  # of the stretch, and of the search for it
PENALTY = 4  # nats, times the temperature's distance from 1; or from 0, where greedy stays greedy


def damped(model: LanguageModel, temperature: float) -> LanguageModel:
    if not (model.has_pointer and 0 < temperature < 1):
        return model
    return replace(model, engine=_Damper(model.engine, PENALTY * min(1 - temperature, temperature)))


class _Damper(Adjuster[str]):
    """The note is the recent text, as the pointer holds it."""

    def __init__(self, engine: Stepper, penalty: float) -> None:
        super().__init__(engine, "")
        self._penalty = penalty

    def adjust(self, log_probs: Floats, ids: list[int], notes: list[str], inner: Any) -> list[str]:
        texts = []
        for row, id in enumerate(ids):
            texts.append(text := extended(notes[row], id, SEARCHED))
            if (start := text.rfind(text[-LENGTH:], 0, -1)) >= 0:
                log_probs[row, ord(text[start + LENGTH])] -= self._penalty
        return texts
