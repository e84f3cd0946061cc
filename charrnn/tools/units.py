"""Pick out the few units, of hundreds, that do something a person can recognise."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from charrnn.model.weights import Floats

_EACH, _FEWEST_CHARS = 2, 40
_WEAKEST_CORRELATION = 0.45


def notable_units(chars: list[str], traces: dict[str, Floats]) -> list[dict[str, Any]]:
    """`traces` holds each quantity as layers × units × time."""
    shown = "c" if "c" in traces else "h"
    values = traces[shown]
    rankings = [("Long memory", *_memory(traces))]
    for title, feature in _features(chars):
        # Any unit that drifts would match a feature that has not yet come and gone a few times.
        if len(chars) >= _FEWEST_CHARS and np.count_nonzero(np.diff(feature) < 0) >= 2:
            strength = np.abs(_correlation(values, feature))
            strength[strength < _WEAKEST_CORRELATION] = 0
            rankings.append((title, strength, "correlation {:.2f}"))
    return [
        {
            "title": title,
            "detail": detail.format(scores[layer, unit]),
            "layer": int(layer),
            "unit": int(unit),
            "quantity": shown,
        }
        for title, scores, detail in rankings
        for layer, unit in zip(
            *np.unravel_index(np.argsort(-scores, axis=None)[:_EACH], scores.shape), strict=True
        )
        if scores[layer, unit] > 0
    ]


def _memory(traces: dict[str, Floats]) -> tuple[Floats, str]:
    """A gate that keeps a share k at each step holds a value for about 1 / (1 − k) steps."""
    kept = traces.get("f", traces.get("z"))
    if kept is not None:
        keeps = kept.mean(axis=-1)
    elif traces["h"].shape[-1] >= _FEWEST_CHARS:
        keeps = _correlation(traces["h"][..., 1:], traces["h"][..., :-1])
    else:
        return np.zeros_like(traces["h"][..., 0]), ""
    return 1 / np.maximum(1 - keeps, 1e-4), "about {:.0f} characters"


def _features(chars: list[str]) -> Iterator[tuple[str, Floats]]:
    column, quoted, depth, rows = 0, False, 0, []
    for char in chars:
        column = 0 if char in ("\n", "") else column + 1
        quoted = not quoted if char == '"' else char in ("“", "«", "「") or quoted
        quoted = quoted and char not in ("”", "»", "」")
        depth = max(0, depth + (char in ("(", "[", "{")) - (char in (")", "]", "}")))
        rows.append((column, quoted, depth))
    titles = "Place in the line", "Inside quotes", "Inside brackets"
    return zip(titles, np.array(rows, np.float32).T, strict=True)


def _correlation(a: Floats, b: Floats) -> Floats:
    a, b = a - a.mean(axis=-1, keepdims=True), b - b.mean(axis=-1, keepdims=True)
    return np.vecdot(a, b) / (np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1) + 1e-9)
