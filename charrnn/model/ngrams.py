"""N-gram embeddings: the last few characters each pick a row of one table, by a hash.

The rows are added to the character's own embedding. An LSTM spends long on learning to spell, and
the table lets it look much of that up. N-grams that share a row make some noise, which it learns
to bear. The hash is of code points, so a table stays valid when the vocabulary grows.
"""

import sys
import zlib
from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from charrnn.model.weights import Architecture
from charrnn.text.vocabulary import Vocabulary

# One for each step back. Every sum stays under 2⁵³, so JavaScript gets it right too.
MULTIPLIERS = (
    *(201_326_611, 86_028_157, 160_481_219, 122_949_829, 236_887_699, 104_395_303),
    *(179_424_691, 256_203_221, 141_650_963, 217_645_199, 67_867_979, 198_491_329),
)
LABEL_MULTIPLIER = 275_604_541
PRIME = 2**31 - 1


def orders(longest: int) -> list[int]:
    """The lengths of n-gram that have rows. Past five, neighbouring lengths say much the same."""
    return [n for n in range(2, longest + 1) if n <= 5 or n % 2 or n == longest]


def key(vocabulary: Vocabulary, id: int) -> int:
    """What an id is hashed as. The special symbols come after the last code point."""
    symbol = vocabulary.symbols[id]
    return 1 + (ord(symbol) if symbol else sys.maxunicode + 1 + id)


def keys(vocabulary: Vocabulary) -> NDArray[np.int64]:
    return np.array([key(vocabulary, id) for id in range(len(vocabulary))], np.int64)


def label_key(name: str) -> int:
    return 1 + zlib.crc32(name.encode(errors="surrogatepass")) % 2**20


def hashes[Integers](
    latest_first: Sequence[Integers], lengths: list[int], label: Any = None
) -> list[Integers]:
    """A hash of the last n keys, for each of the lengths; and with a `label`'s key, as many again.

    A key is a Python int, or an array of NumPy's or torch's.
    """
    totals = list(accumulate(map(mul, latest_first, MULTIPLIERS, strict=False)))
    shared = [totals[length - 1] % PRIME for length in lengths]
    if label is None:
        return shared
    return shared + [(hashed + label * LABEL_MULTIPLIER) % PRIME for hashed in shared]


def regions(size: Architecture) -> list[tuple[int, int]]:
    """For each hash, the first row and the number of rows that it picks one among.

    If all labels shared their rows, the words of one would leak into the samples of another.
    """
    count = len(orders(size.ngrams))
    of_labels = [(size.ngram_rows, size.label_rows)] * count if size.label_rows else []
    return [(0, size.ngram_rows)] * count + of_labels
