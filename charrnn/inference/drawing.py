"""From logits to one character: temperature, top-k and top-p."""

import numpy as np

from charrnn.model.weights import Floats

_TINY = 1e-30


class GumbelNoise:
    """Noise such that argmax(logits + noise) is a draw from softmax(logits / temperature).

    Nothing is divided by the temperature, so 0 is simply greedy and nothing overflows.
    """

    def __init__(self, seed: int | None, temperature: float, vocab_size: int) -> None:
        self._rng, self._temperature = np.random.default_rng(seed), temperature
        self._stock = np.empty((0, vocab_size), np.float32)  # it is cheaper made in bulk

    def take(self, rows: int) -> Floats:
        if len(self._stock) < rows:
            size = self._stock.shape[1]
            waits = self._rng.standard_exponential((max(rows, 8192 // size), size), np.float32)
            fresh = np.log(waits + _TINY) * np.float32(-self._temperature)
            self._stock = np.concatenate([self._stock, fresh])
        noise, self._stock = self._stock[:rows], self._stock[rows:]
        return noise


def probabilities(logits: Floats, temperature: float) -> Floats:
    shifted = logits.astype(np.float64) - logits.max(axis=-1, keepdims=True)
    weights = np.exp(shifted / max(temperature, _TINY))
    return weights / weights.sum(axis=-1, keepdims=True)


def keep_likeliest(logits: Floats, temperature: float, top_k: int | None, top_p: float) -> Floats:
    """Rule out all but the `top_k` likeliest, then all but the fewest that make up `top_p`."""
    ranked = np.sort(logits, axis=-1)[..., ::-1][..., :top_k]
    if top_p < 1:
        chances = probabilities(ranked, temperature)
        ranked = np.where(chances.cumsum(axis=-1) - chances < top_p, ranked, np.inf)
    return np.where(logits >= ranked.min(axis=-1, keepdims=True), logits, -np.inf)
