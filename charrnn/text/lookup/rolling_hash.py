"""Find the stretches of a text that a sample copies, by their hashes (Rabin and Karp 1987)."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from charrnn.text.vocabulary import Ids, Vocabulary, code_points

Codes = NDArray[np.uint64]

# A stretch's hash has its codes as the digits of a number in this base, modulo 2⁶⁴.
BASE, MODULUS = 0x9E3779B97F4A7C15, 2**64
_BLOCK = 2**15  # so that the arrays stay in the processor's cache
_SIEVE_BITS = 20


def codes_of(vocabulary: Vocabulary) -> Codes:
    """Each id's code point plus 1. The special symbols, which no sample holds, are 0."""
    return np.array([ord(char) + 1 if char else 0 for char in vocabulary.symbols], np.uint64)


def hashes_in(ids: Ids, codes: Codes, length: int, stride: int = 1) -> Iterator[Codes]:
    """Of every `stride`-th stretch of this length, a block at a time."""
    step = max(_BLOCK, length) // stride * stride
    for first in range(0, len(ids) - length + 1, step):
        yield _hashes(codes.take(ids[first : first + step + length - 1]), length)[::stride]


def longest_copy(samples: list[str], ids: Ids, vocabulary: Vocabulary) -> str:
    """The longest stretch of any sample that the text has too."""
    joined, codes, longest = "".join(samples), codes_of(vocabulary), ""
    ours = code_points(joined).astype(np.uint64) + np.uint64(1)
    lengths = np.array(list(map(len, samples)))
    chars_left = lengths.cumsum().repeat(lengths) - np.arange(len(joined))  # in its own sample
    first = 0
    while (length := len(longest) + 1) <= lengths.max(initial=0):
        (starts,) = np.nonzero(chars_left >= length)
        found = _find(_hashes(ours, length)[starts], ids[first:], codes, length)
        if found is None:
            break
        longest, first = joined[starts[found[0]] :][:length], first + found[1]
    return longest


def _find(wanted: Codes, ids: Ids, codes: Codes, length: int) -> tuple[int, int] | None:
    """Which of the wanted hashes the text has first, and where."""
    sieve, shift, passed = np.zeros(2**_SIEVE_BITS, bool), np.uint64(64 - _SIEVE_BITS), 0
    sieve[wanted >> shift] = True
    start_of = dict(zip(wanted.tolist(), range(len(wanted)), strict=True))
    for hashes in hashes_in(ids, codes, length):
        (places,) = sieve.take((hashes >> shift).view(np.int64)).nonzero()
        for place, hashed in zip(places.tolist(), hashes[places].tolist(), strict=True):
            if hashed in start_of:
                return start_of[hashed], passed + place
        passed += len(hashes)
    return None


def _hashes(codes: Codes, length: int) -> Codes:
    """Of each stretch. A running sum gives them all, in a time that does not grow with `length`."""
    powers, inverse_powers = _powers(2 ** len(codes).bit_length())
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.cumsum(codes * inverse_powers[: len(codes)], out=sums[1:])
    return (sums[length:] - sums[:-length]) * powers[length - 1 : len(codes)]


@lru_cache(4)
def _powers(count: int) -> list[Codes]:
    factors = np.array([[BASE], [pow(BASE, -1, MODULUS)]], np.uint64).repeat(count, axis=1)
    factors[:, 0] = 1
    return list(factors.cumprod(axis=1))
