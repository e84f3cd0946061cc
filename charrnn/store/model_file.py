"""A model or a checkpoint as one safetensors file. docs/format.md describes it."""

import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, PositiveInt, ValidationError

from charrnn import limits
from charrnn.errors import ModelFileError
from charrnn.model.weights import Architecture, Floats, Table, Weights
from charrnn.store import compact, migrations
from charrnn.store.atomic import write_atomically
from charrnn.text.offensive import OwnWords
from charrnn.text.vocabulary import Vocabulary

FORMAT = 3
_HEADER_KEY = "charrnn"
_TRAINING = "training/"
_TABLE, _USED = ("ngrams.bytes", "ngrams.scales"), "ngrams.used"
_TRIPLES = "triples"
_BAD_VALUES = ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError


@dataclass(frozen=True)
class TrainingState:
    """What resuming needs beyond the weights."""

    values: dict[str, Any]
    arrays: dict[str, Floats]


class _Sizes(BaseModel, strict=True, extra="forbid"):
    cell: Literal["lstm", "gru", "rnn"]
    layers: int = Field(ge=1, le=limits.MAX_LAYERS)
    hidden_size: PositiveInt
    embedding_size: PositiveInt
    vocab_size: PositiveInt
    ngrams: int = Field(0, ge=0, le=limits.MAX_NGRAM)
    ngram_rows: NonNegativeInt = 0
    label_count: int = Field(0, ge=0, le=limits.MAX_LABELS + 1)
    label_rows: NonNegativeInt = 0
    pointer: int = Field(0, ge=0, le=limits.MAX_REACH)


class Header(BaseModel, strict=True):
    format: PositiveInt
    architecture: _Sizes
    vocab: str = Field(min_length=1, max_length=limits.MAX_VOCABULARY)
    items: bool
    longest_item: int = Field(ge=0, le=limits.MAX_ITEM_CHARS)
    labels: list[str] = []
    label_counts: list[Annotated[int, Field(ge=0, lt=2**53)]] = []
    own_words: OwnWords = {}
    step: int
    val_loss: FiniteFloat | None
    settings: dict[str, Any]
    training: dict[str, Any] | None = None
    compact: bool = False


def write_model(path: Path, weights: Weights, training: TrainingState | None = None) -> None:
    header, arrays = _header_of(weights), _arrays_of(weights)
    if training:
        header["training"] = training.values
        arrays |= {_TRAINING + name: array for name, array in training.arrays.items()}
    _write(path, header, arrays)


def write_compact_model(path: Path, weights: Weights) -> None:
    _write(path, _header_of(weights) | {"compact": True}, compact.packed(_arrays_of(weights)))


def _header_of(weights: Weights) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "architecture": asdict(weights.architecture),
        "vocab": weights.vocabulary.chars,
        "items": weights.vocabulary.items,
        "longest_item": weights.longest_item,
        "labels": list(weights.labels),
        "label_counts": list(weights.labels.values()),
        "own_words": weights.own_words,
        "step": weights.step,
        "val_loss": weights.val_loss,
        "settings": weights.settings,
    }


def _arrays_of(weights: Weights) -> compact.Arrays:
    arrays: compact.Arrays = dict(weights.arrays)
    if weights.triples is not None:
        arrays[_TRIPLES] = weights.triples.ravel()
    if weights.table:
        used, table = weights.table.without_blanks()
        arrays |= zip(_TABLE, table, strict=True)
        if not used.all():
            arrays[_USED] = np.packbits(used)
    return arrays


def _write(path: Path, header: dict[str, Any], arrays: compact.Arrays) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header["checksum"] = _checksum(header, arrays)
    write_atomically(path, safetensors.numpy.save(arrays, {_HEADER_KEY: json.dumps(header)}))


def read_model(path: Path) -> tuple[Weights, TrainingState | None]:
    """Read a file that may come from a stranger. No size in its header is taken on trust."""
    with _opened(path) as (file, values):
        header = _checked(values)
        architecture = Architecture(**header.architecture.model_dump())
        slices = {name: file.get_slice(name) for name in file.keys()}  # noqa: SIM118
        _check_layout(architecture, slices, header.compact)
        arrays = {name: file.get_tensor(name) for name in slices}
        _require(values.pop("checksum") == _checksum(values, arrays), "its checksum is wrong")
        header = _migrated(values)
        arrays = compact.unpacked(arrays) if header.compact else arrays
        weights = _to_weights(header, architecture, arrays)
    if header.training is None:
        return weights, None
    extras = {name.removeprefix(_TRAINING): a for name, a in arrays.items() if "/" in name}
    migrations.migrate_arrays(extras)
    return weights, TrainingState(header.training, extras)


def read_header(path: Path) -> Header:
    """It is quick, since the arrays are not read, and so neither is the checksum checked."""
    with _opened(path) as (_, values):
        return _migrated(values)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The file and its header. Whatever proves wrong with either is one plain error."""
    try:
        _require(path.stat().st_size <= limits.MAX_CHECKPOINT_BYTES, "it is too large")
        with safetensors.safe_open(path, framework="numpy") as file:
            yield file, _header_values(path, file.metadata() or {})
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


def _header_values(path: Path, metadata: dict[str, str]) -> dict[str, Any]:
    _require(_HEADER_KEY in metadata, "it has no charrnn header")
    header = json.loads(metadata[_HEADER_KEY])
    if header["format"] > FORMAT:
        raise ModelFileError(
            f"{path} has format {header['format']}, newer than the format {FORMAT} "
            "that this charrnn reads. Upgrade charrnn."
        )
    return header


def _migrated(values: dict[str, Any]) -> Header:
    _checked(values)
    migrations.migrate(values)
    return _checked(values)


def _checked(values: dict[str, Any]) -> Header:
    try:
        return Header.model_validate(values)
    except ValidationError as error:
        raise ValueError(f"its {error.errors()[0]['loc'][0]} is not valid") from None


def _check_layout(architecture: Architecture, slices: dict[str, Any], is_compact: bool) -> None:
    _require(architecture.parameters <= limits.MAX_PARAMETERS, "it has too many parameters")
    found = {name: (tuple(each.get_shape()), each.get_dtype()) for name, each in slices.items()}
    for name in [name for name in found if name.startswith(_TRAINING)]:
        _require(found.pop(name)[1] in ("F32", "I8", "I64"), f"{name} has the wrong type")
    expected = {name: (shape, "F32") for name, shape in architecture.shapes().items()}
    rows, width = architecture.table_rows, architecture.embedding_size
    if rows and _USED in found:
        expected[_USED], rows = ((math.ceil(rows / 8),), "U8"), found[_TABLE[1]][0][0]
    if architecture.table_rows:
        expected |= zip(_TABLE, [((rows, width), "I8"), ((rows,), "F32")], strict=True)
    if _TRIPLES in found and architecture.vocab_size <= limits.MAX_SYMBOLS_IN_NAMES:
        expected[_TRIPLES] = (found[_TRIPLES][0][0] // 3 * 3,), "U16"
    expected = compact.layout(expected) if is_compact else expected
    has_table = architecture.ngrams > 1 and architecture.ngram_rows > 0
    _require(
        has_table or not (architecture.ngrams or architecture.table_rows), "its table is not valid"
    )
    _require(architecture.label_count > 0 or not architecture.label_rows, "its labels do not fit")
    _require(found == expected, "its arrays do not match its header")


def _to_weights(header: Header, architecture: Architecture, arrays: compact.Arrays) -> Weights:
    vocabulary = Vocabulary(header.vocab, header.items)
    table = Table(*(arrays[name] for name in _TABLE)) if architecture.ngrams else None
    if table and _USED in arrays:
        used = np.unpackbits(arrays[_USED], count=architecture.table_rows).astype(bool)
        _require(used.sum() == len(table.scales), "its table is not valid")
        table = table.with_blanks(used)
    triples = arrays[_TRIPLES].reshape(-1, 3) if _TRIPLES in arrays else None
    _require(triples is None or triples.max() < len(vocabulary), "its triples are not valid")
    arrays = {name: arrays[name] for name in architecture.shapes()}
    floats = [*arrays.values(), *([table.scales] if table else [])]
    _require(vocabulary.chars == header.vocab, "its vocabulary is not in order")
    _require(len(vocabulary) == architecture.vocab_size, "its vocabulary does not fit")
    _require(all(np.isfinite(array).all() for array in floats), "a weight is not finite")
    labels = dict(zip(header.labels, header.label_counts, strict=True))
    _require(len(labels) == len(header.labels) == architecture.label_count, "its labels do not fit")
    are_sound = header.labels[:1] == [""] and any(header.label_counts[1:])
    _require(are_sound or not labels, "its labels are not valid")
    about = header.step, header.val_loss, header.longest_item, header.settings
    weights = Weights(architecture, vocabulary, arrays, *about, table, header.format, labels)
    return replace(weights, triples=triples, own_words=header.own_words)


def _checksum(header: dict[str, Any], arrays: dict[str, Floats]) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(json.dumps([name, arrays[name].shape]).encode())
        digest.update(arrays[name].data)
    return digest.hexdigest()


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
