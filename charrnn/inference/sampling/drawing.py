"""From logits to one character: temperature, top-k and top-p."""

from bisect import bisect_left
from collections.abc import Callable, Container

import numpy as np

from charrnn.model.weights import Floats
from charrnn.text.labels import NO_LABEL, Labels, label_id
from charrnn.text.vocabulary import Ids

_TINY = 1e-30


class GumbelNoise:
    """Noise such that argmax(logits + noise) is a draw from softmax(logits / temperature).

    Nothing is divided by the temperature, so 0 is simply greedy and nothing overflows.
    """

    def __init__(self, seed: int | None, temperature: float, vocab_size: int) -> None:
        self._rng, self._temperature = np.random.default_rng(seed), temperature
        self._stock, self._used = np.empty((0, vocab_size), np.float32), 0  # cheaper made in bulk

    def take(self, shape: tuple[int, ...]) -> Floats:
        """For a vector of logits, or for rows of them."""
        rows = shape[0] if len(shape) > 1 else 1
        if self._used + rows > len(self._stock):
            size = max(rows, 8192 // shape[-1]), shape[-1]
            waits = self._rng.standard_exponential(size, np.float32)
            fresh = np.log(waits + _TINY) * np.float32(-self._temperature)
            self._stock, self._used = np.concatenate([self._stock[self._used :], fresh]), 0
        first, self._used = self._used, self._used + rows
        return self._stock[first : self._used] if len(shape) > 1 else self._stock[first]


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


class Drawer:
    def __init__(
        self, seed: int | None, temperature: float, top_k: int | None, top_p: float, vocab_size: int
    ) -> None:
        self._noise = GumbelNoise(seed, temperature, vocab_size)
        self.temperature, self._top_k, self._top_p = temperature, top_k, top_p
        self._filters = top_k is not None or top_p < 1

    def draw(self, logits: Floats, filtered: bool = True) -> list[int]:
        """An id from a vector of logits, or one from each row."""
        scores = self._noise.take(logits.shape)
        if self._filters and filtered:
            logits = keep_likeliest(logits, self.temperature, self._top_k, self._top_p)
        scores += logits
        return [int(scores.argmax())] if scores.ndim == 1 else scores.argmax(axis=1).tolist()

    def in_doubt(self, logits: Floats, drawn: list[int]) -> Container[int]:
        """The rows whose id top-k or top-p might cut off, once limits have ruled others out."""
        if not self._filters:
            return ()
        logits = np.atleast_2d(logits)
        own = np.arange(len(drawn)), drawn
        likelier = logits > logits[own][:, None]
        doubts = likelier.sum(axis=1) >= (self._top_k or np.inf)
        if self._top_p < 1:  # at worst, nothing less likely is allowed
            chances = probabilities(logits, self.temperature)
            before = (chances * likelier).sum(axis=1)
            doubts |= before >= self._top_p * (before + chances[own])
        return set(doubts.nonzero()[0].tolist())

    def draw_allowed(
        self, logits: Floats, allows: Callable[[int], bool], drawn: int | None = None
    ) -> int | None:
        """From a vector, asking `allows` of as few ids as will do. None if it allows none.

        An id that was `drawn` already stands, unless top-k or top-p cut it off.
        """
        ids: Ids = (logits > -np.inf).nonzero()[0]
        if self._filters and len(ids):
            ids = self._likeliest_allowed(ids[logits[ids].argsort()[::-1]], logits, allows)
        if drawn is not None and drawn in ids:
            return drawn
        scores = logits[ids] + self._noise.take(logits.shape)[ids]
        return next(filter(allows, ids[scores.argsort()[::-1]].tolist()), None)

    def _likeliest_allowed(self, ranked: Ids, logits: Floats, allows: Callable[[int], bool]) -> Ids:
        chances = probabilities(logits[ranked], self.temperature)
        untested = (chances[::-1].cumsum()[::-1] - chances).tolist()
        kept, totals, total = [], [], 0.0
        for id, chance, rest in zip(ranked.tolist(), chances.tolist(), untested, strict=True):
            if allows(id):
                kept.append(id)
                totals.append(total := total + chance)
            # It is enough once the cut would fall in one place, whatever the rest turn out to be.
            cut = bisect_left(totals, self._top_p * total)
            is_certain = kept and totals[cut] >= self._top_p * (total + rest)
            if len(kept) == self._top_k or is_certain:
                break
        return np.array(kept[: cut + 1], int)


class LabelDrawer:
    """Each sample's label: the one asked for, or else one drawn in the data's proportions."""

    def __init__(self, labels: Labels, wanted: str | None, seed: int | None) -> None:
        self._names = list(labels)
        self._fixed = label_id(labels, wanted) if wanted else NO_LABEL
        self._draws = bool(labels) and not wanted
        counts = np.array(list(labels.values()), float)
        self._shares = counts / max(counts.sum(), 1)
        self._rng = np.random.default_rng(None if seed is None else [seed, 1])

    def draw(self, count: int) -> list[int]:
        if not self._draws:
            return [self._fixed] * count
        return self._rng.choice(len(self._names), count, p=self._shares).tolist()

    def name(self, id: int) -> str | None:
        return self._names[id] if id != NO_LABEL else None

    def as_input(self, ids: list[int]) -> int | Ids | None:
        """As an engine takes them."""
        if not self._names:
            return None
        return ids[0] if len(ids) == 1 else np.array(ids)
