"""`train`."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, overload

from charrnn.api.inputs import piped_source
from charrnn.config import STARTS, Settings, parse, read_config
from charrnn.errors import InputError
from charrnn.store.run_folder import PathLike, names_a_model
from charrnn.text.files import catalogue, finding
from charrnn.text.files.source import STDIN
from charrnn.training.run.progress import Progress, Run


@overload
def train(*data: PathLike, dry_run: Literal[True], **settings: Any) -> Settings: ...
@overload
def train(
    *data: PathLike,
    text: str | None = None,
    items: Iterable[str] | None = None,
    config: PathLike | None = None,
    progress: Callable[[Progress], object] | None = None,
    dry_run: Literal[False] = False,
    **settings: Any,
) -> Run: ...
def train(
    *data: PathLike,
    text: str | None = None,
    items: Iterable[str] | None = None,
    config: PathLike | None = None,
    progress: Callable[[Progress], object] | None = None,
    dry_run: bool = False,
    **settings: Any,
) -> Run | Settings:
    """Train a model, and save it in a run folder.

    Args:
        data: Files, folders or names from the catalogue. With no data, the corpus `python`.
        text: Running text in memory, instead of `data`.
        items: Items in memory, instead of `data`.
        config: A YAML file or a preset's name. Keywords win over it.
        progress: Called with each line of metrics.jsonl as it is written.
        dry_run: Train nothing, and return the settings that would be used.
        settings: Any flag of `charrnn train`, as in `time="2m"` or `hidden_size=256`.

    Raises:
        InputError: A setting or the data cannot be used. Nothing was written.
        DivergedError: Training blew up.
        Interrupted: Ctrl-C, SIGTERM or SIGHUP came. The message says what was saved.
        CharRNNError: The work failed, as on a full disk.
    """
    in_memory = (text is not None) + (items is not None)
    if in_memory + bool(data) > 1:
        raise InputError("Give one of: paths, text= and items=.")
    if data or in_memory:
        settings["data"] = [STDIN] if in_memory else list(data)
    given = (read_config(config) if config else Settings()).overridden(parse(settings).given())
    if in_memory and given.encoding:
        raise InputError("encoding= is for files. Text in memory is already decoded.")
    if items is not None:  # they are items already
        given = given.updated({"lines": False, "split": None})
    given = _with_paths_resolved(given)

    with piped_source([*given.data, given.val or ""], text, items) as piped:
        from charrnn.training.run import setup  # imports torch, so the checks above come first

        return setup.train(given, piped, progress, dry_run)


def _with_paths_resolved(given: Settings) -> Settings:
    """Absolute paths let a run resume from anywhere. A catalogue's corpus brings its flags."""
    paths: dict[str, Any] = {}
    if given.data:
        paths["data"] = [finding.resolve(name) for name in given.data]
    if given.val:
        paths["val"] = finding.resolve(given.val)
    if "init_from" in given.given() and (
        given.init_from not in STARTS or names_a_model(given.init_from)
    ):
        paths["init_from"] = os.path.abspath(given.init_from)
    given = given.updated(paths)
    if len(given.data) == 1 and given.data[0].startswith(catalogue.PREFIX):
        entry = catalogue.entry(given.data[0].removeprefix(catalogue.PREFIX))
        return parse(entry.get("settings", {})).updated(given.given())
    return given
