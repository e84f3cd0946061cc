"""The page of `charrnn inspect`: run the plain network over a text, and keep what they do."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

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
from charrnn.text.prime import read_as_typed
from charrnn.text.source import Source
from charrnn.text.vocabulary import END, Vocabulary
from charrnn.tools import page
from charrnn.tools.units import notable_units

_GUESSES = 5
_SAMPLE_CHARS, _SAMPLE_ITEMS = 800, 12


class _Reading(NamedTuple):
    prediction: dict[str, Any] | None  # of the character, from before it was read
    values: Any  # layers × quantities × units, after it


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

    chars = [char for piece in pieces for char in piece]
    forms = _as_read(chars, vocabulary)
    readings = list(_readings(weights, forms, its_id))
    values = np.array([reading.values for reading in readings])
    by_quantity = values.transpose(2, 1, 3, 0)  # from time × layers × quantities × units
    last_ids = [id for form in forms[-len(pieces[-1]) :] for id in form]
    traces = dict(zip(quantities, by_quantity, strict=True))

    from charrnn.tools.gradient import gradient_reach  # imports torch, so the checks come first

    data = {
        "label": None if its_id is None else list(weights.labels)[its_id],
        "chars": chars,
        "readAs": {
            place: vocabulary.decode(np.array(form, int))
            for place, (char, form) in enumerate(zip(chars, forms, strict=True))
            if char and form != [vocabulary.ids.get(char)]
        },
        "predictions": [reading.prediction for reading in readings],
        "traces": {name: _quantise(trace) for name, trace in traces.items()},
        "notable": notable_units(chars, traces),
        "reach": gradient_reach(weights, [END] * vocabulary.items + last_ids, its_id),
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


def _as_read(chars: list[str], vocabulary: Vocabulary) -> list[list[int]]:
    """The ids that stand for each character: mostly one, and none for what is passed over."""
    forms = iter(read_as_typed("".join(chars), vocabulary, "text"))
    return [vocabulary.encode(next(forms)).tolist() if char else [END] for char in chars]


def _readings(weights: Weights, forms: list[list[int]], label: int | None) -> Iterator[_Reading]:
    size, items = weights.architecture, weights.vocabulary.items
    quantities = len(CELLS[size.cell].gate_names + CELLS[size.cell].state_names)
    values: Any = np.zeros((size.layers, quantities, size.hidden_size), np.float32)
    memory = network.empty_memory(weights)
    after_start = network.read(weights, END, memory, label)[:2] if items else None
    logits, memory = after_start or (None, memory)
    for ids in forms:
        prediction = _prediction(logits, ids[0]) if ids and logits is not None else None
        for id in ids:
            logits, memory, gates = network.read(weights, id, memory, label)
            values = [[*g.values(), *s[::-1]] for g, s in zip(gates, memory.layers, strict=True)]
        yield _Reading(prediction, values)
        if after_start and ids == [END]:
            logits, memory = after_start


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
