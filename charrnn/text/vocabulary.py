"""Characters to ids and back."""

import sys
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from charrnn.errors import InputError

Ids = NDArray[np.integer]

UNKNOWN = 0  # any character outside the vocabulary; never sampled
END = 1  # in a model of items only: stands before an item and ends it
LARGE_ALPHABET = 2000  # symbols: past this, a logit for each is much of the work


def code_points(text: str) -> NDArray[np.uint32]:
    try:
        return np.frombuffer(text.encode("utf-32-le"), "<u4")
    except UnicodeEncodeError as error:
        raise InputError(
            f"The text holds {text[error.start]!r}, which is half of a character. "
            "It was probably cut or decoded wrongly."
        ) from None


class Vocabulary:
    """The special symbols, then the characters in the order of their code points."""

    def __init__(self, chars: Iterable[str], items: bool) -> None:
        self.chars = "".join(sorted(set(chars)))
        self.items = items
        self.symbols = [""] * (2 if items else 1) + list(self.chars)  # specials print as nothing
        self.ids = {char: id for id, char in enumerate(self.symbols) if char}

    def __len__(self) -> int:
        return len(self.symbols)

    @cached_property
    def _id_by_code_point(self) -> NDArray[np.uint16]:
        table = np.zeros(sys.maxunicode + 1, np.uint16)
        table[code_points(self.chars)] = list(self.ids.values())
        return table

    def encode(self, text: str) -> NDArray[np.uint16]:
        return self._id_by_code_point[code_points(text)]

    def decode(self, ids: Ids) -> str:
        return "".join([self.symbols[id] for id in ids.tolist()])

    @property
    def start(self) -> int:
        """What a model reads first, if it is given nothing: it begins as an item or a line does."""
        return END if self.items else self.ids.get("\n", 1)

    def context(self, prime: str) -> list[int]:
        """The ids that a model reads before it continues a prime of known characters."""
        ids = [self.ids[char] for char in prime]
        return [self.start, *ids] if self.items or not ids else ids
