"""`compare`."""

import hashlib
import logging
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from charrnn.config import Settings
from charrnn.errors import CharRNNError, InputError, ModelFileError
from charrnn.inference.scoring.kneser_ney import MOST_CHARS, counting_loss
from charrnn.model.weights import Architecture
from charrnn.store import run_data
from charrnn.store.checkpoint import Checkpoint, SavedRun
from charrnn.store.model_file import read_model
from charrnn.store.run_folder import PathLike, RunFolder, runs_newest_first
from charrnn.text.corpus import Corpus
from charrnn.text.files.source import STDIN
from charrnn.text.lookup.rolling_hash import codes_of
from charrnn.tools import curves, page
from charrnn.training.run.metrics import read_history

_log = logging.getLogger("charrnn")
_IN_COLUMNS = {"cell", "hidden_size", "steps"}


class Row(TypedDict):
    """One run. Only those of one `group` validate on the same text, and are ranked."""

    run: str
    group: int
    validates_on: str | None
    cell: str
    hidden_size: int
    parameters: int
    steps: int
    seconds: float
    finished: bool
    val_loss: float | None
    baseline_loss: float | None  # the counting model's; None if the data is gone
    differences: dict[str, Any]  # the other settings that are not the same throughout its group


class _Run(NamedTuple):
    """What is wanted of a run, without its weights."""

    folder: RunFolder
    saved: SavedRun
    architecture: Architecture
    val_loss: float | None


class _Data(NamedTuple):
    """What is wanted of a corpus, so that only one need be in memory at a time."""

    val_key: str
    baseline_loss: float | None = None


def compare(*runs: PathLike, plot: PathLike | None = None) -> list[Row]:
    """A row for each run, by default of all under runs/. In each group the best comes first.

    `plot` names a web page to write, with each run's validation loss against time.
    """
    if plot is not None:
        page.check_is_html(Path(plot), "--plot")
    found, data = [], dict[str, _Data]()
    folders = [each for path in runs for each in _runs_at(Path(path))] or runs_newest_first()
    for folder in {folder.path.resolve(): folder for folder in folders}.values():
        if not folder.path.exists():
            raise InputError(f"No such run: {folder.path}")
        try:
            run = _read(folder)
        except ModelFileError as error:
            _log.info(f"Left out {folder.path}. {error}")
            continue
        found.append(run)
        if run.saved.fingerprint not in data and run.val_loss is not None:
            with suppress(CharRNNError):
                data[run.saved.fingerprint] = _data_of(run_data.corpus(folder, run.saved))
    if not found:
        raise InputError("There is no run to compare. Name run folders, or run: charrnn train")

    groups = defaultdict(list)
    for run in found:
        # Where the data is gone, only the same data in full shows that the validation was alike.
        key = data.setdefault(run.saved.fingerprint, _Data(run.saved.fingerprint)).val_key
        groups[None if run.val_loss is None else key].append(run)
    rows = []
    for number, each in enumerate(sorted(groups, key=lambda key: key is None), 1):
        rows += _ranked(groups[each], number, data)
    if plot is not None:
        histories = [read_history(RunFolder(row["run"])) for row in rows]
        curves.write_page([dict(row) for row in rows], histories, Path(plot))
    return rows


def _runs_at(path: Path) -> list[RunFolder]:
    """That run, or those in that folder."""
    folder = RunFolder(path)
    return [folder] if folder.holds_a_model() else runs_newest_first(path) or [folder]


def _read(folder: RunFolder) -> _Run:
    if not folder.last.is_file():
        raise ModelFileError("It is not a whole run folder.")
    best, _ = read_model(folder.model_file())  # whole, so that damage is found
    return _Run(folder, Checkpoint.read(folder).run, best.architecture, best.val_loss)


def _data_of(corpus: Corpus) -> _Data:
    if corpus.train.chars > MOST_CHARS:
        _log.info(f"The counting model reads {MOST_CHARS:,} characters of {corpus.name}.")
    val_text = codes_of(corpus.vocabulary)[corpus.val.targets()]
    return _Data(hashlib.sha256(val_text.data).hexdigest(), counting_loss(corpus))


def _ranked(runs: list[_Run], group: int, data: dict[str, _Data]) -> list[Row]:
    runs = sorted(runs, key=lambda run: (run.val_loss or 0, run.folder.path))
    settings = [run.saved.settings.model_dump(exclude=_IN_COLUMNS) for run in runs]
    differing = [
        name for name in settings[0] if any(s[name] != settings[0][name] for s in settings)
    ]
    return [
        Row(
            run=str(run.folder.path),
            group=group,
            validates_on=None if run.val_loss is None else _val_name(run.saved.settings),
            cell=run.architecture.cell,
            hidden_size=run.architecture.hidden_size,
            parameters=run.architecture.parameters,
            steps=run.saved.step,
            seconds=run.saved.seconds,
            finished=run.saved.finished,
            val_loss=run.val_loss,
            baseline_loss=data[run.saved.fingerprint].baseline_loss,
            differences={name: its[name] for name in differing},
        )
        for run, its in zip(runs, settings, strict=True)
    ]


def _val_name(settings: Settings) -> str:
    """With all that tends to set two groups on one file apart."""
    if settings.val:
        return Path(settings.val).name
    first, *others = settings.data
    name = "the piped text" if first == STDIN else Path(first).name
    name = f"{100 * (settings.val_fraction or 0):.2g}% of {name}"
    if others:
        name += f" and {len(others):,} more"
    reading = [settings.splitting, *settings.fields, *settings.where]
    return f"{name} ({', '.join(filter(None, reading))})" if any(reading) else name
