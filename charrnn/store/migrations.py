"""Bring what an earlier release saved up to today's format, after its checksum has been checked."""

from typing import Any


def from_format_1(header: dict[str, Any]) -> None:
    """Format 1 had no n-gram table. Its arrays are those of a model with `ngrams` 0."""
    header["architecture"] |= {"ngrams": 0, "ngram_rows": 0}
    settings = [header["settings"]]
    if "training" in header:
        settings.append(run := header["training"]["settings"])
        run["init_from"] = run["init_from"] or "none"
    for each in settings:
        each.pop("smoothing", None)  # a run that had it goes on with the true targets alone
        each |= {"ngrams": 0, "ngram_rows": 0, "ngram_lr": 0}
