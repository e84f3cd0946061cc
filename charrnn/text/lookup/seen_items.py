"""Hashes of the items in the data, to tell a new sample from a copy."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from charrnn.text.reading.decoding import clean, tidy_item

Hashes = NDArray[np.uint64]


def hash_items(items: Iterable[str]) -> Hashes:
    digests = (hashlib.blake2b(item.encode(), digest_size=8).digest() for item in items)
    return np.frombuffer(b"".join(digests), "<u8")


def hash_samples(texts: Iterable[str]) -> Hashes:
    """Hash samples as they would be read: a space or a loose accent makes no item new."""
    return hash_items(tidy_item(clean(text)) for text in texts)


def among(hashes: Hashes, sorted_hashes: Hashes) -> NDArray[np.bool]:
    return sorted_hashes.take(np.searchsorted(sorted_hashes, hashes), mode="clip") == hashes
