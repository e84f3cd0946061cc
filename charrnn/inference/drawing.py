"""From logits to one character: temperature, top-k and top-p."""

from collections.abc import Iterator

import numpy as np

from charrnn.weights import Floats

_TINY = 1e-30


def gumbel_noise(rng: np.random.Generator, shape: tuple[int, ...], temperature: float) -> Floats:
    """Noise such that argmax(logits + noise) is a draw from softmax(logits / temperature).

    Nothing is divided by the temperature, so 0 is simply greedy and nothing overflows.
    """
    waits = rng.standard_exponential(shape, np.float32)
    return np.log(waits + _TINY) * np.float32(-temperature)


def noise_stream(rng: np.random.Generator, size: int, temperature: float) -> Iterator[Floats]:
    """A vector for each character, made many at a time."""
    while True:
        yield from gumbel_noise(rng, (max(1, 8192 // size), size), temperature)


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
