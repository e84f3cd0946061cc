"""Sampling, plainly: draw a character, feed it back, and repeat. Read this file first.

sampler.py adds batches, items, labels and constraints, and passes the model through echo.py. From
one seed it then writes the same running text as this, which the tests hold it to.
"""

from collections.abc import Iterator

import numpy as np

from charrnn.inference.language_model import LanguageModel
from charrnn.text.vocabulary import UNKNOWN


def generate(
    model: LanguageModel, prime: str, length: int, temperature: float, rng: np.random.Generator
) -> Iterator[str]:
    log_probs, state = model.read(model.context(prime))
    for _ in range(length):
        log_probs[UNKNOWN] = -np.inf
        # The Gumbel-max trick: this argmax is a draw from softmax(log_probs / temperature).
        gumbel = -np.log(rng.standard_exponential(len(log_probs), np.float32))
        id = int(np.argmax(log_probs + temperature * gumbel))
        yield model.vocabulary.symbols[id]
        log_probs, state = model.engine.step(id, state)
