"""Corpora that go by name: the built-in `python`, and public ones that are downloaded once."""

import logging
import os
import sysconfig
from pathlib import Path
from typing import Any

from charrnn import resources
from charrnn.errors import CharRNNError, InputError

PREFIX = "catalogue:"  # says that a name is the catalogue's, whatever files lie about
BUILT_IN = "python"
_BUILT_IN_BYTES = 3_000_000


def entries() -> dict[str, dict[str, Any]]:
    import yaml  # sampling imports this module, and has no use for YAML

    path = Path(os.environ.get("CHARRNN_CATALOGUE", resources.DATA / "catalogue.yaml"))
    return {BUILT_IN: {}} | yaml.safe_load(path.read_bytes())


def entry(name: str) -> dict[str, Any]:
    if name not in entries():
        raise InputError(f"The catalogue has no {name}. It has {', '.join(entries())}.")
    return entries()[name]


def files(name: str) -> list[Path]:
    return _standard_library() if name == BUILT_IN else [_download(name, entry(name))]


def _standard_library() -> list[Path]:
    """Public top-level modules only: private and site ones can hold this machine's paths."""
    chosen, size = [], 0
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"), key=lambda p: p.name):
        if size < _BUILT_IN_BYTES and "customize" not in path.name:
            chosen.append(path)
            size += path.stat().st_size
    if not chosen:
        raise InputError("This Python has no source files to learn from. Give a text file.")
    return chosen


def _download(name: str, entry: dict[str, Any]) -> Path:
    import pooch  # slow to import, and seldom needed

    cache = Path(os.environ.get("CHARRNN_CACHE") or pooch.os_cache("charrnn")).expanduser()
    target = cache / entry["file"]
    if not target.exists():
        logging.getLogger("charrnn").info("Downloading %s to %s", entry["url"], target)
    level = pooch.get_logger().level
    pooch.get_logger().setLevel(logging.WARNING)  # it would print whatever --quiet says
    try:
        pooch.retrieve(entry["url"], f"sha256:{entry['sha256']}", target.name, cache)
    except (OSError, ValueError) as error:
        cause = type(error).__name__ if isinstance(error, OSError) else "its SHA-256 is wrong"
        if target.exists():
            cause += "; the saved copy is not the right file"
        raise CharRNNError(
            f"Could not download {name} ({cause}).\nFetch {entry['url']} and save it as {target}"
        ) from None
    finally:
        pooch.get_logger().setLevel(level)
    return target
