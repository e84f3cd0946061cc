"""Bring what an earlier release saved up to today's format, after its checksum has been checked."""

import math
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from charrnn.store.atomic import writing
from charrnn.text.vocabulary import Ids, Vocabulary

RELEASES = {1: "0.2.0", 2: "0.3.0"}  # that wrote each earlier format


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
    """Its runs learnt private details as they stood, and go on so. They have no pointer."""
    for settings in _all_settings(header):
        settings |= {"keep_details": True, "pointer": 0, "label_rows": 0}
    if "training" in header:
        run = header["training"]
        run |= {"text_fingerprint": None, **_shared_out(run.pop("position"), run["settings"])}


def _shared_out(position: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """One record held the state of the whole loop. Format 1's lacks some of these."""
    old = defaultdict(int, position)
    gave_up = old["stale_validations"] >= (settings.get("patience") or math.inf)
    parts = {
        "clock": {name: old[name] for name in ("step", "chars", "seconds")},
        "epochs": {
            "spent": float(old["finished"] and not gave_up),  # if less, resuming works it out
            "skipped_batches": old["skipped_batches"],
            "last_epoch": position.get("last_pass"),
        },
        "schedule": {name: old[name] for name in ("warm_up_from", "validated_step", "val_points")},
        "validator": {"estimate_bias": old["estimate_bias"]},
        "health": {
            "bad_steps": old["bad_steps"],
            "first_loss": position.get("first_probe_loss"),
            "lowest_loss": position.get("best_probe_loss"),
        },
        "best": {"loss": position["best_loss"], "stale_validations": old["stale_validations"]},
        "means": {
            "steps": old["step"] - old["reported_step"],
            "skipped_in_all": old["skipped_steps"],
            "clipped_in_all": old["clipped_steps"],
        },
    }
    return {"parts": parts, "finished": bool(old["finished"])}


def migrate_arrays(training: dict[str, NDArray[Any]]) -> None:
    if len(training.get("sums", ())) == 4:  # format 1 did not count clipping, which is the fifth
        training["sums"] = np.append(training["sums"], np.float32(0))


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


def remove_copied_text(path: Path, vocabulary: Vocabulary) -> None:
    """Once the data itself has been read again."""
    if copied_text(path, vocabulary) is not None:
        with writing(path):
            path.unlink()
