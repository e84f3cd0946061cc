"""The weights that a run starts from."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from charrnn.model.weights import Architecture, Floats, Table, Weights
from charrnn.text.chinese import in_other_script
from charrnn.text.labels import Labels
from charrnn.text.vocabulary import END, Vocabulary

_FIRST_TRUST = -2  # as a logarithm, of a candidate just behind


def initial_weights(
    architecture: Architecture,
    vocabulary: Vocabulary,
    counts: NDArray[np.int64],
    seed: int,
    base: Weights | None = None,
    labels: Labels | None = None,
) -> Weights:
    rng = np.random.default_rng(seed)
    units = architecture.hidden_size
    arrays = {
        name: (2 * rng.random(shape, np.float32) - 1) / np.float32(units**0.5)
        for name, shape in replace(architecture, pointer=0).shapes().items()
    }
    arrays = {n: arrays.get(n, np.zeros(s, np.float32)) for n, s in architecture.shapes().items()}
    arrays["embedding.weight"] = rng.standard_normal(arrays["embedding.weight"].shape, np.float32)
    # A rare character's vector is seldom trained, so it starts with less noise to unlearn.
    arrays["embedding.weight"] *= np.sqrt(np.minimum(100 * counts / counts.sum(), 1))[:, None]
    arrays["norm.weight"][:], arrays["norm.bias"][:] = 1, 0
    # The first guess is each character's frequency, which saves the first hundred steps.
    arrays["head.weight"] *= 0.3
    arrays["head.bias"][:] = np.log((counts + 0.5) / (counts + 0.5).sum())
    if labels:
        arrays["labels.weight"][:] = 0
    if architecture.pointer:
        arrays["pointer.trust.bias"][:] = _FIRST_TRUST
    table = _table(architecture, base) if architecture.ngrams else None
    weights = Weights(architecture, vocabulary, arrays, table=table, labels=labels or {})
    if architecture.cell == "lstm":
        for layer in range(architecture.layers):
            weights.layer(layer).b_x[units : 2 * units] += 1  # the forget gates start mostly open
    if base:
        _take_over(base, vocabulary, arrays)
    if base and base.labels:
        _take_over_labels(base, weights)
    return weights


def _table(size: Architecture, base: Weights | None) -> Table:
    table = Table.blank(size.table_rows, size.embedding_size)
    if base and base.table:
        labels_fit = base.architecture.label_rows == size.label_rows
        rows = slice(size.table_rows if labels_fit else size.ngram_rows)
        table.bytes[rows], table.scales[rows] = base.table.bytes[rows], base.table.scales[rows]
    return table


def _take_over(base: Weights, vocabulary: Vocabulary, arrays: dict[str, Floats]) -> None:
    """Copy a trained model. Rows that belong to a character follow it to its new id."""
    old, new = _ids_by_symbol(base.vocabulary), _ids_by_symbol(vocabulary)
    # To running text, an item's end is the end of a line; and the other way round.
    for symbol, stand_in in (END, "\n"), ("\n", END):
        if stand_in in old:
            old.setdefault(symbol, old[stand_in])
    for char in vocabulary.ids.keys() - old.keys():
        if counterpart := in_other_script(char, base.vocabulary.ids):
            old[char] = old[counterpart]
    shared = [symbol for symbol in new if symbol in old]
    for name, array in base.arrays.items():
        if name not in arrays:  # its labels, or its pointer
            continue
        if name.startswith(("embedding.", "head.", "pointer.by_symbol.")):
            arrays[name][[new[s] for s in shared]] = array[[old[s] for s in shared]]
        elif name != "labels.weight":
            arrays[name][:] = array


def _take_over_labels(base: Weights, weights: Weights) -> None:
    """A known label keeps its row. Text with a new one, or with none, starts from their average."""
    rows = base.arrays["labels.weight"]
    average = np.average(rows, axis=0, weights=list(base.labels.values()))
    weights.arrays["embedding.weight"] += average
    known = dict(zip(base.labels, rows, strict=True))
    for id, name in enumerate(weights.labels):
        if name and name in known:
            weights.arrays["labels.weight"][id] = known[name] - average


def _ids_by_symbol(vocabulary: Vocabulary) -> dict[str | int, int]:
    """A character stands for itself, and a special symbol goes by its id."""
    return {symbol or id: id for id, symbol in enumerate(vocabulary.symbols)}
