"""The page of `charrnn inspect`: run the plain network over a text, and keep what they do."""

from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from charrnn import limits
from charrnn.errors import InputError
from charrnn.inference.drawing import probabilities
from charrnn.inference.preview import preview
from charrnn.model import network
from charrnn.model.cells import CELLS
from charrnn.model.weights import Floats, Weights
from charrnn.text.decoding import clean, read_chunks, tidy_item
from charrnn.text.labels import commonest_first, label_id
from charrnn.text.source import Source
from charrnn.text.vocabulary import END, UNKNOWN, Vocabulary
from charrnn.tools import page
from charrnn.tools.units import notable_units

_GUESSES = 5
_SAMPLE_CHARS, _SAMPLE_ITEMS = 800, 12


def read_page_text(path: Path) -> str:
    """One chunk is already far past the limit, so a huge file is never read whole."""
    return "".join(islice(read_chunks(Source(path, str(path)), None), 3))


def write_page(weights: Weights, name: str, text: str | None, label: str | None, out: Path) -> Path:
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {out} should end in .html.")
    size, vocabulary = weights.architecture, weights.vocabulary
    label = label or next(iter(commonest_first(weights.labels)), None)
    its_id = label_id(weights.labels, label) if label else None
    quantities = CELLS[size.cell].gate_names + CELLS[size.cell].state_names[::-1]
    values_per_char = size.layers * size.hidden_size * len(quantities)
    limit = min(limits.MAX_PAGE_CHARS, limits.MAX_PAGE_VALUES // values_per_char)
    if text is None:
        samples = preview(
            weights, seed=0, chars=min(_SAMPLE_CHARS, limit), items=_SAMPLE_ITEMS, label=label
        )
        text = _between_items(vocabulary).join(samples)[:limit]
    if len(text := clean(text)) > limit:
        raise InputError(f"The limit is {limit:,} characters for a page. Give a part of the text.")
    pieces = _pieces(text, vocabulary)
    if sum(map(len, pieces)) < 2:
        raise InputError("The text is too short to inspect. Give at least 2 characters.")

    chars: list[str] = []
    steps: list[Any] = []
    predictions: list[Any] = []
    for piece in pieces:
        ids = [END if not char else vocabulary.ids.get(char, UNKNOWN) for char in piece]
        logits, state = None, network.empty_memory(weights)
        if vocabulary.items:
            logits, state, _ = network.read(weights, END, state, its_id)
        for id in ids:
            predictions.append(None if logits is None else _prediction(logits, id))
            logits, state, gates = network.read(weights, id, state, its_id)
            steps.append(
                [[*g.values(), *s[::-1]] for g, s in zip(gates, state.layers, strict=True)]
            )
        chars += piece
    by_quantity = np.array(steps).transpose(2, 1, 3, 0)  # from time × layers × quantities × units
    traces = dict(zip(quantities, by_quantity, strict=True))

    from charrnn.tools.gradient import gradient_reach  # imports torch, so the checks come first

    data = {
        "label": None if its_id is None else list(weights.labels)[its_id],
        "chars": chars,
        "predictions": predictions,
        "traces": {name: _quantise(trace) for name, trace in traces.items()},
        "notable": notable_units(chars, traces),
        "reach": gradient_reach(weights, [END] * vocabulary.items + ids, its_id),
    }
    return page.save(out, page.render("inspect.html", name, weights, data))


def _between_items(vocabulary: Vocabulary) -> str:
    return "\n\n" if "\n" in vocabulary.ids else "\n"


def _pieces(text: str, vocabulary: Vocabulary) -> list[list[str]]:
    """What is read from one empty state. An empty string stands for the end of an item."""
    if not vocabulary.items:
        return [list(text)]
    items = map(tidy_item, text.split(_between_items(vocabulary)))
    return [[*item, ""] for item in items if item]


def _prediction(logits: Floats, id: int) -> dict[str, Any]:
    chances = probabilities(logits, 1.0)
    best = np.argpartition(-chances, min(_GUESSES, len(chances) - 1))[:_GUESSES].tolist()
    best.sort(key=lambda guess: -chances[guess])
    return {
        "loss": round(-float(np.log(chances[id] + 1e-300)), 3),
        "guesses": [[guess, round(float(chances[guess]), 4)] for guess in best],
    }


def _quantise(trace: Floats) -> dict[str, Any]:
    """A signed byte for each value. c has no bound, so each unit has a scale."""
    scales = np.maximum(np.abs(trace).max(axis=-1), 1)
    signed_bytes = np.round(127 * trace / scales[..., None]).astype(np.int8)
    return {"scales": scales.astype(float).round(3).tolist(), "bytes": page.pack(signed_bytes)}
