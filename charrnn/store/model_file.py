"""A model or a checkpoint as one safetensors file. docs/format.md describes it."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from charrnn import limits
from charrnn.errors import ModelFileError
from charrnn.store.atomic import write_atomically
from charrnn.text.vocabulary import Vocabulary
from charrnn.weights import Architecture, Floats, Weights

FORMAT = 1
_HEADER_KEY = "charrnn"
_TRAINING = "training/"
_BAD_VALUES = ValueError, LookupError, TypeError, ArithmeticError, RecursionError


@dataclass(frozen=True)
class TrainingState:
    """What resuming needs beyond the weights."""

    values: dict[str, Any]
    arrays: dict[str, Floats]


def write_model(path: Path, weights: Weights, training: TrainingState | None = None) -> None:
    header = {
        "format": FORMAT,
        "architecture": asdict(weights.architecture),
        "vocab": weights.vocabulary.chars,
        "items": weights.vocabulary.items,
        "longest_item": weights.longest_item,
        "step": weights.step,
        "val_loss": weights.val_loss,
        "settings": weights.settings,
    }
    arrays = dict(weights.arrays)
    if training:
        header["training"] = training.values
        arrays |= {_TRAINING + name: array for name, array in training.arrays.items()}
    arrays = {name: np.asarray(array, "<f4", order="C") for name, array in arrays.items()}
    header["checksum"] = _checksum(header, arrays)
    write_atomically(path, safetensors.numpy.save(arrays, {_HEADER_KEY: json.dumps(header)}))


def read_model(path: Path) -> tuple[Weights, TrainingState | None]:
    """Read a file that may come from a stranger. No size in its header is taken on trust."""
    try:
        _require(path.stat().st_size <= limits.MAX_CHECKPOINT_BYTES, "it is too large")
        with safetensors.safe_open(path, framework="numpy") as file:
            header = _read_header(path, file.metadata() or {})
            architecture = Architecture(**header["architecture"])
            slices = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
            _check_layout(architecture, slices)
            arrays = {name: file.get_tensor(name) for name in slices}
        _require(header.pop("checksum") == _checksum(header, arrays), "its checksum is wrong")
        weights = _to_weights(header, architecture, arrays)
    except ModelFileError:
        raise
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (safetensors.SafetensorError, *_BAD_VALUES) as e:
        if path.suffix.lower() != ".safetensors":
            raise ModelFileError(
                f"{path} is not a charrnn model. MODEL comes first, and is a run folder or a "
                ".safetensors file."
            ) from None
        raise ModelFileError(
            f"{path} is damaged, or is not a charrnn model ({str(e)[:100]}). Get a fresh copy."
        ) from None
    if "training" not in header:
        return weights, None
    extras = {name.removeprefix(_TRAINING): a for name, a in arrays.items() if "/" in name}
    return weights, TrainingState(header["training"], extras)


def _read_header(path: Path, metadata: dict[str, str]) -> dict[str, Any]:
    _require(_HEADER_KEY in metadata, "it has no charrnn header")
    header = json.loads(metadata[_HEADER_KEY])
    if header["format"] > FORMAT:
        raise ModelFileError(
            f"{path} has format {header['format']}, newer than the format {FORMAT} "
            "that this charrnn reads. Upgrade charrnn."
        )
    return header


def _check_layout(architecture: Architecture, slices: dict[str, Any]) -> None:
    _, *sizes = asdict(architecture).values()
    _require(all(type(size) is int and size > 0 for size in sizes), "its sizes are not counts")
    _require(architecture.layers <= limits.MAX_LAYERS, "it has too many layers")
    _require(architecture.parameters <= limits.MAX_PARAMETERS, "it has too many parameters")
    shapes = {n: tuple(s.get_shape()) for n, s in slices.items() if not n.startswith(_TRAINING)}
    _require(shapes == architecture.shapes(), "its arrays do not match its header")
    _require(all(s.get_dtype() == "F32" for s in slices.values()), "its arrays are not fp32")


def _to_weights(
    header: dict[str, Any], architecture: Architecture, arrays: dict[str, Floats]
) -> Weights:
    weights = Weights(
        architecture,
        Vocabulary(header["vocab"], bool(header["items"])),
        {name: arrays[name] for name in architecture.shapes()},
        header["step"],
        header["val_loss"],
        header["longest_item"],
        dict(header["settings"]),
    )
    chars = weights.vocabulary.chars
    _require(chars == header["vocab"] and bool(chars.encode()), "its vocabulary is not valid")
    _require(len(chars) <= limits.MAX_VOCABULARY, "its vocabulary is too large")
    _require(len(weights.vocabulary) == architecture.vocab_size, "its vocabulary does not fit")
    _require(type(weights.step) is type(weights.longest_item) is int, "its counts are not counts")
    _require(0 <= weights.longest_item <= limits.MAX_ITEM_CHARS, "its items are too long")
    _require(weights.val_loss is None or math.isfinite(weights.val_loss), "its loss is not finite")
    _require(all(np.isfinite(a).all() for a in weights.arrays.values()), "a weight is not finite")
    return weights


def _checksum(header: dict[str, Any], arrays: dict[str, Floats]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(json.dumps([name, arrays[name].shape]).encode())
        digest.update(arrays[name].data)
    return digest.hexdigest()


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
