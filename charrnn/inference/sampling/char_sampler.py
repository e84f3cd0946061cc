"""From log-probabilities to one character: temperature, top-k and top-p."""

from bisect import bisect_left
from collections.abc import Callable, Container

import numpy as np
from numpy.typing import NDArray

from charrnn.model.weights import Floats
from charrnn.text.vocabulary import Ids

_TINY = 1e-30


class GumbelNoise:
    """Noise such that argmax(log_probs + noise) is a draw from softmax(log_probs / temperature).

    Nothing is divided by the temperature, so 0 is simply greedy and nothing overflows.
    """

    def __init__(self, seed: int | None, temperature: float, vocab_size: int) -> None:
        self._rng, self._temperature = np.random.default_rng(seed), temperature
        self._stock, self._used = np.empty((0, vocab_size), np.float32), 0  # cheaper made in bulk

    def take(self, shape: tuple[int, ...]) -> Floats:
        """For a vector, or for rows of them."""
        is_vector = len(shape) == 1
        rows = 1 if is_vector else shape[0]
        if self._used + rows > len(self._stock):
            self._restock(max(rows, 8192 // shape[-1]))
        first, self._used = self._used, self._used + rows
        return self._stock[first] if is_vector else self._stock[first : self._used]

    def _restock(self, rows: int) -> None:
        left = self._stock[self._used :]
        self._stock, self._used = np.empty((len(left) + rows, left.shape[1]), np.float32), 0
        self._stock[: len(left)], fresh = left, self._stock[len(left) :]
        self._rng.standard_exponential(dtype=np.float32, out=fresh)
        fresh += _TINY
        np.log(fresh, fresh)
        fresh *= -self._temperature


def softmax(log_probs: Floats, temperature: float) -> NDArray[np.float64]:
    shifted = log_probs.astype(np.float64) - log_probs.max(axis=-1, keepdims=True)
    weights = np.exp(shifted / max(temperature, _TINY))
    return weights / weights.sum(axis=-1, keepdims=True)


def keep_likeliest(
    log_probs: Floats, temperature: float, top_k: int | None, top_p: float
) -> Floats:
    """Rule out all but the `top_k` likeliest, then all but the fewest that make up `top_p`."""
    ranked = np.sort(log_probs, axis=-1)[..., ::-1][..., :top_k]
    if top_p < 1:
        probs = softmax(ranked, temperature)
        ranked = np.where(probs.cumsum(axis=-1) - probs < top_p, ranked, np.inf)
    return np.where(log_probs >= ranked.min(axis=-1, keepdims=True), log_probs, -np.inf)


class CharSampler:
    def __init__(
        self, seed: int | None, temperature: float, top_k: int | None, top_p: float, vocab_size: int
    ) -> None:
        self._noise = GumbelNoise(seed, temperature, vocab_size)
        self.temperature, self._top_k, self._top_p = temperature, top_k, top_p
        self._filters = top_k is not None or top_p < 1

    def draw(self, log_probs: Floats, filtered: bool = True) -> list[int]:
        """An id from a vector, or one from each row."""
        scores = self._noise.take(log_probs.shape)
        if self._filters and filtered:
            log_probs = keep_likeliest(log_probs, self.temperature, self._top_k, self._top_p)
        scores += log_probs
        return [int(scores.argmax())] if scores.ndim == 1 else scores.argmax(axis=1).tolist()

    def in_doubt(self, log_probs: Floats, drawn: list[int]) -> Container[int]:
        """The rows whose id top-k or top-p might cut off, once constraints rule others out."""
        if not self._filters:
            return ()
        log_probs = np.atleast_2d(log_probs)
        own = np.arange(len(drawn)), drawn
        likelier = log_probs > log_probs[own][:, None]
        doubts = likelier.sum(axis=1) >= (self._top_k or np.inf)
        if self._top_p < 1:  # at worst, nothing less likely is allowed
            probs = softmax(log_probs, self.temperature)
            before = (probs * likelier).sum(axis=1)
            doubts |= before >= self._top_p * (before + probs[own])
        return set(doubts.nonzero()[0].tolist())

    def draw_allowed(
        self, log_probs: Floats, allows: Callable[[int], bool], drawn: int | None = None
    ) -> int | None:
        """From a vector, asking `allows` of as few ids as will do. None if it allows none.

        An id that was `drawn` already stands, unless top-k or top-p cut it off.
        """
        ids: Ids = (log_probs > -np.inf).nonzero()[0]
        if self._filters and len(ids):
            ids = self._likeliest_allowed(ids[log_probs[ids].argsort()[::-1]], log_probs, allows)
        if drawn is not None and drawn in ids:
            return drawn
        scores = log_probs[ids] + self._noise.take(log_probs.shape)[ids]
        return next(filter(allows, ids[scores.argsort()[::-1]].tolist()), None)

    def _likeliest_allowed(
        self, ranked: Ids, log_probs: Floats, allows: Callable[[int], bool]
    ) -> Ids:
        probs = softmax(log_probs[ranked], self.temperature)
        untested = (probs[::-1].cumsum()[::-1] - probs).tolist()
        kept, totals, total = [], [], 0.0
        for id, prob, rest in zip(ranked.tolist(), probs.tolist(), untested, strict=True):
            if allows(id):
                kept.append(id)
                totals.append(total := total + prob)
            # It is enough once the cut would fall in one place, whatever the rest turn out to be.
            cut = bisect_left(totals, self._top_p * total)
            is_certain = kept and totals[cut] >= self._top_p * (total + rest)
            if len(kept) == self._top_k or is_certain:
                break
        return np.array(kept[: cut + 1], int)
