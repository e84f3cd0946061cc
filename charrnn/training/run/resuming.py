"""Take up a saved run: what may change, whether its data is the same, and where it stands."""

import math
from dataclasses import replace

from charrnn.config import AUTO, BUDGETS, Settings
from charrnn.errors import InputError
from charrnn.options import flag
from charrnn.store.run_data import DataChanged, RunData
from charrnn.store.run_folder import RunFolder
from charrnn.text.corpus import Corpus
from charrnn.text.files.source import Source
from charrnn.training.run.checkpoint import Checkpoint
from charrnn.training.schedule import FEWEST_VAL_POINTS, Budget, Position

_MAY_CHANGE = {
    *BUDGETS,
    *("patience", "device", "precision", "threads", "shards", "eval_every", "save_every"),
    *("out", "resume", "overwrite", "quiet"),
    *("data", "val", "delimiter"),  # files may move; what they give is checked
}


def merged_settings(checkpoint: Checkpoint, given: Settings) -> Settings:
    """The saved settings, with those changes that leave it the same run."""
    changes = given.given()
    if given.init_from == AUTO:  # the run has made its choice
        changes.pop("init_from", None)
    for name, value in changes.items():
        saved = getattr(checkpoint.settings, name)
        if name not in _MAY_CHANGE and value != saved:
            raise InputError(
                f"{flag(name)} ({name}) cannot change on resuming: the run has {saved}, "
                f"not {value}.\nLeave it out, or start a new run with --init-from {given.out}"
            )
    return checkpoint.settings.updated(changes)


def corpus_to_resume(checkpoint: Checkpoint, settings: Settings, piped: Source | None) -> Corpus:
    """`settings` may say where the files have moved to."""
    weights = checkpoint.weights
    about = weights.vocabulary, checkpoint.fingerprint, checkpoint.text_fingerprint, weights.format
    try:
        return RunData(RunFolder(settings.out or ""), settings, *about).corpus(piped)
    except DataChanged as problem:
        raise InputError(
            f"{problem}, so the run cannot be resumed.\nIts model is whole, and can be sampled. "
            f"To train it further, start a new run with --init-from {settings.out}"
        ) from None


def position(checkpoint: Checkpoint, settings: Settings, steps_per_epoch: int) -> Position:
    """A larger budget extends a run, and its rate warms up again. So can more patience."""
    before, now = (Budget.of(each, steps_per_epoch) for each in (checkpoint.settings, settings))
    saved = checkpoint.position if now == before else replace(checkpoint.position, last_pass=None)
    spent = now.spent(saved)
    if spent < before.spent(saved):
        saved = replace(saved, val_points=int(spent * FEWEST_VAL_POINTS))  # of the longer curve
        return replace(saved, warm_up_from=saved.step, stale_validations=0, finished=False)
    if saved.last_pass and saved.step >= saved.last_pass.end:
        return saved
    more_patient = (settings.patience or math.inf) > (checkpoint.settings.patience or math.inf)
    return replace(saved, finished=spent >= 1) if more_patient or not saved.finished else saved
