"""Bring what an earlier release saved up to today's format, after its checksum has been checked."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from charrnn.text.vocabulary import Ids, Vocabulary


def migrate(header: dict[str, Any]) -> None:
    for step in (_from_format_1, _from_format_2)[header["format"] - 1 :]:
        step(header)


def _from_format_1(header: dict[str, Any]) -> None:
    """Format 1 had no n-gram table. Its arrays are those of a model with `ngrams` 0."""
    header["architecture"] |= {"ngrams": 0, "ngram_rows": 0}
    if "training" in header:
        run = header["training"]["settings"]
        run["init_from"] = run["init_from"] or "none"
    for settings in _all_settings(header):
        settings.pop("smoothing", None)  # a run that had it goes on with the true targets alone
        settings |= {"ngrams": 0, "ngram_rows": 0, "ngram_lr": 0}


def _from_format_2(header: dict[str, Any]) -> None:
    """Its runs learnt private details as they stood, and go on so."""
    for settings in _all_settings(header):
        settings["keep_details"] = True
    if "training" in header:
        header["training"]["text_fingerprint"] = None


def _all_settings(header: dict[str, Any]) -> list[dict[str, Any]]:
    return [each["settings"] for each in (header, header.get("training")) if each]


def copied_text(path: Path, vocabulary: Vocabulary) -> Ids | None:
    """A run of format 2 has its text in text.ids, with a CRC-32. Its data may be long gone."""
    with suppress(OSError):
        stored = memoryview(path.read_bytes())
        checksum = zlib.crc32(stored[:-4], zlib.crc32(vocabulary.chars.encode()))
        if stored[-4:] == checksum.to_bytes(4, "little"):
            return np.frombuffer(stored[:-4], "u1" if len(vocabulary) <= 256 else "<u2")
    return None
