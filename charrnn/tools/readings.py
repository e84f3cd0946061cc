"""Run the plain network over a text, and keep all that it does."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from charrnn.inference.sampling.prime import read_as_typed
from charrnn.model import network, pointer
from charrnn.model.cells import CELLS
from charrnn.model.weights import Floats, Weights
from charrnn.text.vocabulary import END


class Reading(NamedTuple):
    ids: list[list[int]]  # that stand for each character: mostly one, and none if it is passed over
    traces: dict[str, Floats]  # each gate and part of the state, as layers × characters × units
    predictions: list[Any]  # what `judge` made of each character; None where it had no prediction
    sources: list[dict[int, float]]  # for each, the places that it pointed at, with their shares


def quantities(weights: Weights) -> tuple[str, ...]:
    cell = CELLS[weights.architecture.cell]
    return cell.gate_names + cell.state_names[::-1]


def read(
    weights: Weights,
    chars: list[str],
    label: int | None,
    judge: Callable[[Floats, int], Any] | None = None,
) -> Reading:
    """An empty string stands for an item's end. `judge` gets log-probabilities and the true id."""
    size, vocabulary, names = weights.architecture, weights.vocabulary, quantities(weights)
    forms = iter(read_as_typed("".join(chars), vocabulary, "text"))
    all_ids = [vocabulary.encode(next(forms)).tolist() if char else [END] for char in chars]

    start: tuple[Floats | None, network.State] = None, network.empty_state(weights)
    if vocabulary.items:
        start = network.read(weights, END, start[1], label)[:2]
    (log_probs, state), predictions, sources = start, [], []
    pointed: dict[int, float] = {}
    places_read: list[int] = []  # of the character that each id stands for
    values = np.zeros((len(names), size.layers, len(chars), size.hidden_size), np.float32)
    for place, (char, ids) in enumerate(zip(chars, all_ids, strict=True)):
        predictions.append(
            judge(log_probs, ids[0]) if judge and ids and log_probs is not None else None
        )
        sources.append(pointed if ids else {})
        values[:, :, place] = values[:, :, place - 1]  # what is passed over changes nothing
        for id in ids:
            log_probs, state, insides = network.read(weights, id, state, label)
            places_read.append(place)
            pointed = {}
            distances = pointer.candidates(state.text).distances if size.pointer else []
            for slot in np.flatnonzero(insides.pointed):
                source = places_read[-distances[slot]]
                pointed[source] = pointed.get(source, 0) + float(insides.pointed[slot])
            for layer, parts in enumerate(state.layers):
                values[:, layer, place] = [*insides.gates[layer].values(), *parts[::-1]]
        if not char:
            (log_probs, state), pointed = start, {}
    return Reading(all_ids, dict(zip(names, values, strict=True)), predictions, sources)
