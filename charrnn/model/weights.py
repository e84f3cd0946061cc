"""A trained model as plain data: what passes between training, storage, sampling and export."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from charrnn import limits
from charrnn.errors import InputError
from charrnn.model import pointer
from charrnn.text.labels import Labels
from charrnn.text.offensive import OwnWords
from charrnn.text.vocabulary import Vocabulary

Floats = NDArray[np.float32]

GATE_COUNTS = {"lstm": 4, "gru": 3, "rnn": 1}
NORM_EPSILON = 1e-5
TINY = 1e-37  # keeps a probability's logarithm finite


class Layer(NamedTuple):
    """A recurrent layer's weights and biases, for its input x and for its state h."""

    W_x: Floats
    W_h: Floats
    b_x: Floats
    b_h: Floats


class Table(NamedTuple):
    """The n-gram table, in a quarter of the space: a row is its bytes times its scale."""

    bytes: NDArray[np.int8]
    scales: Floats

    def values(self, rows: Any = slice(None)) -> Floats:
        return self.bytes[rows] * self.scales[rows, None]

    def without_blanks(self) -> tuple[NDArray[np.bool], Table]:
        """Which rows have learnt anything, and those alone. Of a short text's, few have."""
        used = self.bytes.any(axis=1)
        return used, Table(self.bytes[used], self.scales[used])

    def with_blanks(self, used: NDArray[np.bool]) -> Table:
        whole = Table.blank(len(used), self.bytes.shape[1])
        whole.bytes[used], whole.scales[used] = self
        return whole

    @staticmethod
    def blank(rows: int, width: int) -> Table:
        return Table(np.zeros((rows, width), np.int8), np.zeros(rows, np.float32))


@dataclass(frozen=True)
class Architecture:
    """An embedding, recurrent layers, a layer norm and a linear head."""

    cell: str
    layers: int
    hidden_size: int
    embedding_size: int
    vocab_size: int
    ngrams: int = 0  # the longest that has a row in the table; 0 for no table
    ngram_rows: int = 0
    label_count: int = 0  # with the one that stands for no label; 0 if it has no labels at all
    label_rows: int = 0  # further rows of the table, for each label's own n-grams
    pointer: int = 0  # how many characters back it may look; 0 for none

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each parameter's name and shape, as in torch_network.py. The table is not among them."""
        units, rows = self.hidden_size, GATE_COUNTS[self.cell] * self.hidden_size
        shapes: dict[str, tuple[int, ...]] = {
            "embedding.weight": (self.vocab_size, self.embedding_size)
        }
        for layer in range(self.layers):
            inputs = units if layer else self.embedding_size
            sizes = (rows, inputs), (rows, units), (rows,), (rows,)
            shapes |= zip(_layer_names(layer), sizes, strict=True)
        if self.label_count:
            shapes["labels.weight"] = self.label_count, self.embedding_size
        if self.pointer:
            shapes |= {
                "pointer.by_length.weight": (len(pointer.LENGTHS) + 1, self.embedding_size),
                "pointer.by_symbol.weight": (self.vocab_size, self.embedding_size),
                "pointer.trust.weight": (pointer.SLOTS, units),
                "pointer.trust.bias": (pointer.SLOTS,),
            }
        return shapes | {
            "norm.weight": (units,),
            "norm.bias": (units,),
            "head.weight": (self.vocab_size, units),
            "head.bias": (self.vocab_size,),
        }

    @property
    def dense_parameters(self) -> int:
        """Those that every character uses, as against a few rows of the table."""
        return sum(math.prod(shape) for shape in self.shapes().values())

    @property
    def table_rows(self) -> int:
        return self.ngram_rows + self.label_rows

    @property
    def parameters(self) -> int:
        return self.dense_parameters + self.table_rows * self.embedding_size

    def check_size(self) -> None:
        if self.parameters > limits.MAX_PARAMETERS:
            raise InputError(
                f"That model has {self.parameters:,} parameters, over the limit of "
                f"{limits.MAX_PARAMETERS:,}. Lower --hidden-size, --layers or --ngram-rows."
            )


@dataclass(frozen=True)
class Weights:
    architecture: Architecture
    vocabulary: Vocabulary
    arrays: dict[str, Floats]
    step: int = 0
    val_loss: float | None = None
    longest_item: int = 0
    settings: dict[str, Any] = field(default_factory=dict)  # how it was trained; never a path
    table: Table | None = None
    format: int | None = None  # of the file that it was read from
    labels: Labels = field(default_factory=dict)
    triples: NDArray[np.uint16] | None = None  # of ids, in a short list of names
    own_words: OwnWords = field(default_factory=dict)  # the offensive ones that its list has

    def layer(self, index: int) -> Layer:
        return Layer(*(self.arrays[name] for name in _layer_names(index)))

    @property
    def item_length_limit(self) -> int:
        """The length at which an item that is being sampled is taken to have run away."""
        return 2 * self.longest_item + 20


def _layer_names(index: int) -> list[str]:
    return [
        f"layers.{index}.{name}_l0" for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    ]
