"""The page of `charrnn inspect`: run the plain network over a text, and keep what it does."""

import math
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from charrnn import limits
from charrnn.errors import InputError
from charrnn.inference.sampling.preview import preview
from charrnn.model.weights import Floats, Weights
from charrnn.text.files.source import Source
from charrnn.text.labels import commonest_first, label_id
from charrnn.text.reading.decoding import as_text, read_chunks, tidy_item
from charrnn.text.vocabulary import END, Vocabulary
from charrnn.tools import page, readings
from charrnn.tools.units import notable_units

_GUESSES = 5
_SAMPLE_CHARS, _SAMPLE_ITEMS = 800, 12


def read_page_text(path: Path, encoding: str | None) -> str:
    """One chunk is already far past the limit, so a huge file is never read whole."""
    return "".join(islice(read_chunks(Source(path, str(path)), encoding), 3))


def write_page(weights: Weights, name: str, text: str | None, label: str | None, out: Path) -> Path:
    page.check_is_html(out, "--out")
    size, vocabulary = weights.architecture, weights.vocabulary
    label = label or next(iter(commonest_first(weights.labels)), None)
    its_id = label_id(weights.labels, label) if label else None
    values_per_char = size.layers * size.hidden_size * len(readings.quantities(weights))
    limit = min(limits.MAX_PAGE_CHARS, limits.MAX_PAGE_VALUES // values_per_char)
    if text is None:
        samples = preview(
            weights, seed=0, chars=min(_SAMPLE_CHARS, limit), items=_SAMPLE_ITEMS, label=label
        )
        text = _between_items(vocabulary).join(samples)[:limit]
    if len(text := as_text(text)) > limit:
        raise InputError(f"The limit is {limit:,} characters for a page. Give a part of the text.")
    pieces = _pieces(text, vocabulary)
    if sum(map(len, pieces)) < 2:
        raise InputError("The text is too short to inspect. Give at least 2 characters.")

    chars = [char for piece in pieces for char in piece]
    ids, by_place, predictions, sources = readings.read(weights, chars, its_id, _prediction)
    traces = {name: trace.transpose(0, 2, 1) for name, trace in by_place.items()}
    last_ids = [END] if vocabulary.items else []
    last_ids += (id for its in ids[-len(pieces[-1]) :] for id in its)

    from charrnn.tools.gradient import gradient_charts  # imports torch, so the checks come first

    data = {
        "label": None if its_id is None else list(weights.labels)[its_id],
        "chars": chars,
        "readAs": {
            place: vocabulary.decode(np.array(ids[place], int))
            for place, char in enumerate(chars)
            if char and ids[place] != [vocabulary.ids.get(char)]
        },
        "predictions": predictions,
        "pointed": [_main_sources(each) for each in sources] if size.pointer else None,
        "mostSurprise": _top_of_the_scale([each["loss"] for each in predictions if each]),
        "traces": {name: _quantise(trace) for name, trace in traces.items()},
        "notable": notable_units(chars, traces),
        "lastPredicted": vocabulary.decode(np.array(last_ids[-1:], int)),
        "charts": gradient_charts(weights, last_ids, its_id),
    }
    return page.save(out, page.render("inspect.html", name, weights, data))


def _main_sources(shares: dict[int, float]) -> list[tuple[int, float]]:
    rounded = ((place, round(share, 2)) for place, share in shares.items() if share >= 0.01)
    return sorted(rounded, key=lambda source: -source[1])


def _top_of_the_scale(losses: list[float]) -> int:
    """Few characters are to share the strongest colour, be the alphabet DNA's or Chinese."""
    return max(math.ceil(np.quantile(losses or [0], 0.98)), 1)


def _between_items(vocabulary: Vocabulary) -> str:
    return "\n\n" if "\n" in vocabulary.ids else "\n"


def _pieces(text: str, vocabulary: Vocabulary) -> list[list[str]]:
    """What is read from one empty state. An empty string stands for the end of an item."""
    if not vocabulary.items:
        return [list(text)]
    items = map(tidy_item, text.split(_between_items(vocabulary)))
    return [[*item, ""] for item in items if item]


def _prediction(log_probs: Floats, id: int) -> dict[str, Any]:
    best = np.argpartition(-log_probs, min(_GUESSES, len(log_probs) - 1))[:_GUESSES].tolist()
    best.sort(key=lambda guess: -log_probs[guess])
    return {
        "loss": round(abs(float(log_probs[id])), 3),
        "guesses": [[guess, round(math.exp(log_probs[guess]), 4)] for guess in best],
    }


def _quantise(trace: Floats) -> dict[str, Any]:
    """A signed byte for each value. c has no bound, so each unit has a scale."""
    scales = np.maximum(np.abs(trace).max(axis=-1), 1)
    signed_bytes = np.round(127 * trace / scales[..., None]).astype(np.int8)
    return {"scales": scales.astype(float).round(3).tolist(), "bytes": page.pack(signed_bytes)}
