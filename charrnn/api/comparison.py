"""`compare`."""

import hashlib
import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from charrnn.errors import CharRNNError, InputError, ModelFileError
from charrnn.inference.counting import MOST_CHARS, counting_loss
from charrnn.printable import shorten
from charrnn.store.model_file import read_model
from charrnn.store.run_folder import PathLike, RunFolder, runs_newest_first
from charrnn.training.run.checkpoint import Checkpoint
from charrnn.training.run.metrics import read_history
from charrnn.training.run.resuming import reload_corpus

_log = logging.getLogger("charrnn")
_IN_COLUMNS = "cell", "hidden_size"


class Row(TypedDict):
    """One run. Only those of one `group` validate on the same text, and are ranked."""

    run: str
    group: int
    validates_on: str | None
    cell: str
    hidden_size: int
    parameters: int
    seconds: float
    finished: bool
    val_loss: float | None
    baseline_loss: float | None  # the counting model's; None if the data is gone
    differences: dict[str, Any]  # the other settings that are not the same throughout its group


class _Data(NamedTuple):
    """What is wanted of a corpus, so that only one need be in memory at a time."""

    val_key: str
    baseline_loss: float | None


@dataclass(frozen=True)
class _Run:
    folder: RunFolder
    settings: dict[str, Any]
    fingerprint: str
    row: Row


def compare(*runs: PathLike, plot: PathLike | None = None) -> list[Row]:
    """A row for each run, by default of all under runs/. In each group the best comes first.

    `plot` names a web page to write, with each run's validation loss against time.
    """
    if plot is not None:
        from charrnn.tools import curves, page

        page.check_is_html(Path(plot), "--plot")
    folders = [*map(RunFolder, runs)] or runs_newest_first()
    data: dict[str, _Data] = {}
    found = []
    for folder in {folder.path.resolve(): folder for folder in folders}.values():
        if not folder.path.exists():
            raise InputError(f"No such run: {folder.path}")
        try:
            found.append(_read(folder, data))
        except ModelFileError as error:
            _log.info(f"Left out {folder.path}. {error}")
    if not found:
        raise InputError("There is no run to compare. Name run folders, or run: charrnn train")

    groups = defaultdict(list)
    for run in found:
        # Where the data is gone, only the same data in full shows that the validation was alike.
        key, run.row["baseline_loss"] = data.get(run.fingerprint, (run.fingerprint, None))
        groups[None if run.row["val_loss"] is None else key].append(run)
    in_order = sorted(groups, key=lambda key: key is None)
    rows = [row for number, key in enumerate(in_order, 1) for row in _ranked(groups[key], number)]
    if plot is not None:
        histories = [read_history(RunFolder(row["run"])) for row in rows]
        curves.write_page([dict(row) for row in rows], histories, Path(plot))
    return rows


def _read(folder: RunFolder, data: dict[str, _Data]) -> _Run:
    """It adds to `data` what is not there yet, by the corpus's fingerprint."""
    if not folder.last.is_file():
        raise ModelFileError("It is not a whole run folder.")
    checkpoint, best = Checkpoint.read(folder), read_model(folder.model_file())[0]
    settings, size = checkpoint.settings, best.architecture
    if checkpoint.fingerprint not in data and best.val_loss is not None:
        with suppress(CharRNNError):
            corpus = reload_corpus(folder, checkpoint)
            if corpus.train.chars > MOST_CHARS:
                _log.info(f"The counting model reads {MOST_CHARS:,} characters of {corpus.name}.")
            symbols = [symbol or "\0" for symbol in corpus.vocabulary.symbols]
            text = "".join([symbols[id] for id in corpus.val.targets().tolist()])
            key = hashlib.sha256(text.encode()).hexdigest()
            data[checkpoint.fingerprint] = _Data(key, counting_loss(corpus))
    names = [settings.val] if settings.val else settings.data
    validates_on = shorten(names[0]) + f" and {len(names) - 1:,} more" * (len(names) > 1)
    row = Row(
        run=str(folder.path),
        group=0,
        validates_on=None if best.val_loss is None else validates_on,
        cell=size.cell,
        hidden_size=size.hidden_size,
        parameters=size.parameters,
        seconds=checkpoint.position.seconds,
        finished=checkpoint.position.finished,
        val_loss=best.val_loss,
        baseline_loss=None,
        differences={},
    )
    return _Run(folder, settings.model_dump(exclude=set(_IN_COLUMNS)), checkpoint.fingerprint, row)


def _ranked(runs: list[_Run], group: int) -> list[Row]:
    first = runs[0].settings
    differing = [name for name in first if any(run.settings[name] != first[name] for run in runs)]
    for run in runs:
        run.row["group"] = group
        run.row["differences"] = {name: run.settings[name] for name in differing}
    return sorted((run.row for run in runs), key=lambda row: (row["val_loss"] or 0, row["run"]))
