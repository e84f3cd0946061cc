"""A model as one file for others to run."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from charrnn.errors import InputError
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling import echo, spelling
from charrnn.inference.sampling.endings import TITLES
from charrnn.inference.sampling.prime import OPENERS, NearestForms
from charrnn.inference.sampling.request import (
    DEFAULT_ITEM_COUNT,
    DEFAULT_LENGTH,
    DEFAULT_TEMPERATURE,
)
from charrnn.model import ngrams, pointer
from charrnn.model.weights import NORM_EPSILON, Weights
from charrnn.text import offensive
from charrnn.tools import page

_MOST_PAGE_PARAMETERS = 50_000_000  # browsers cap the length of a string


def export(weights: Weights, model: LanguageModel, name: str, out: Path) -> Path:
    if out.suffix.lower() in (".html", ".htm"):
        return page.save(out, _writer_page(weights, model, name))
    if out.suffix.lower() != ".onnx":
        raise InputError(f"--out {out} should end in .html or .onnx, which picks the format.")
    if not find_spec("onnx"):
        raise InputError("Exporting to ONNX needs the onnx extra. Run: pip install onnx")
    from charrnn.tools.onnx_model import to_onnx

    return page.save(out, to_onnx(weights))


def _writer_page(weights: Weights, model: LanguageModel, name: str) -> bytes:
    if weights.architecture.parameters > _MOST_PAGE_PARAMETERS:
        raise InputError(
            f"A page holds at most {_MOST_PAGE_PARAMETERS:,} parameters. Export it as .onnx."
        )
    items, size = weights.vocabulary.items, weights.architecture
    data = {
        "arrays": {key: page.pack(array.astype("<f4")) for key, array in weights.arrays.items()},
        "labels": list(weights.labels.items()),
        "epsilon": NORM_EPSILON,
        "start": model.context(""),
        "nearest": NearestForms(weights.vocabulary).table(),
        "openers": OPENERS,
        "length": weights.item_length_limit if items else DEFAULT_LENGTH,
        "count": DEFAULT_ITEM_COUNT,
        "temperature": DEFAULT_TEMPERATURE,
        "titles": TITLES,
    }
    if items:
        patterns = offensive.patterns(weights.own_words)
        data["offensive"] = {"patterns": patterns, "longestName": offensive.LONGEST_NAME}
    if weights.triples is not None:
        data["temperature"] = spelling.TEMPERATURES[0]
        data["spelling"] = {
            "triples": page.pack(weights.triples.astype("<u2")),
            "penalty": spelling.PENALTY,
            "endPenalty": spelling.END_PENALTY,
        }
    if size.pointer:
        data["pointer"] = {
            "reach": size.pointer,
            "lengths": pointer.LENGTHS,
            "depth": pointer.DEPTH,
            "fading": pointer.FADING,
            "mostTrust": pointer.MOST_TRUST,
            "echo": {"length": echo.LENGTH, "searched": echo.SEARCHED, "penalty": echo.PENALTY},
        }
    if weights.table:
        used, table = weights.table.without_blanks()
        data["ngrams"] = {
            "used": page.pack(np.packbits(used)),
            "bytes": page.pack(table.bytes),
            "scales": page.pack(table.scales.astype("<f4")),
            "keys": ngrams.keys(weights.vocabulary).tolist(),
            "multipliers": ngrams.MULTIPLIERS[: size.ngrams],
            "orders": ngrams.orders(size.ngrams),
            "rows": size.ngram_rows,
            "labelRows": size.label_rows,
            "labelTerms": [
                ngrams.label_key(name) * ngrams.LABEL_MULTIPLIER for name in weights.labels
            ],
            "prime": ngrams.PRIME,
        }
    return page.render("writer.html", name, weights, data)
