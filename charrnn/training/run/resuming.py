"""A resumed run: what may change, whether its data is the same, and how it goes on.

destination.py finds the checkpoint. setup.py then comes through these, from the top down.
"""

import time
from dataclasses import replace

from charrnn.config import AUTO, BUDGETS, Settings
from charrnn.errors import InputError
from charrnn.options import flag
from charrnn.store import run_data
from charrnn.store.checkpoint import Checkpoint
from charrnn.store.run_folder import RunFolder
from charrnn.text.corpus import Corpus
from charrnn.text.details.redrawing import with_details_redrawn
from charrnn.text.files.source import Source
from charrnn.training.hardware.machine import Hardware
from charrnn.training.loop import Loop
from charrnn.training.recipe import Recipe
from charrnn.training.recipe.workload import Workload
from charrnn.training.run.plan import Plan

_MAY_CHANGE = {
    *BUDGETS,
    *("patience", "device", "precision", "threads", "shards", "eval_every", "save_every"),
    *("out", "resume", "overwrite", "quiet"),
    *("data", "val", "delimiter"),  # files may move; what they give is checked
}


def merged_settings(saved: Settings, given: Settings) -> Settings:
    """The saved settings, with those changes that leave it the same run."""
    changes = given.given()
    if given.init_from == AUTO:  # the run has made its choice
        changes.pop("init_from", None)
    for name, value in changes.items():
        if name not in _MAY_CHANGE and value != getattr(saved, name):
            raise InputError(
                f"{flag(name)} ({name}) cannot change on resuming: the run has "
                f"{getattr(saved, name)}, not {value}.\n"
                f"Leave it out, or start a new run with --init-from {given.out}"
            )
    return saved.updated(changes)


def plan_resumed_run(
    checkpoint: Checkpoint, settings: Settings, piped: Source | None, hardware: Hardware
) -> Plan:
    corpus = hardware.world.each(lambda: _same_corpus(checkpoint, settings, piped))
    if not settings.keep_details:
        corpus = with_details_redrawn(corpus, settings.seed)
    data = Workload.of(corpus, hardware.backend.device.type)
    recipe = Recipe.of(settings, data, hardware.cores_for(settings))
    return Plan(settings, recipe, corpus, lambda: checkpoint.weights, started=time.perf_counter())


def restore_loop(loop: Loop, checkpoint: Checkpoint) -> None:
    """Put the loop where the checkpoint was saved. A larger budget extends even a finished run."""
    loop.restore(checkpoint)
    loop.best.recover(loop.checkpointer.read_best())
    budget_has_grown = loop.epochs.resume_from(checkpoint.run.settings)
    if budget_has_grown:
        loop.schedule.extend()
        loop.best.renew_patience()
    elif not checkpoint.run.finished:
        loop.best.wait_for_one_more()
    loop.reporter.restart_speed(loop.clock)


def _same_corpus(checkpoint: Checkpoint, settings: Settings, piped: Source | None) -> Corpus:
    """`settings` may say where the files have moved to."""
    try:
        run = replace(checkpoint.run, settings=settings)
        return run_data.corpus(RunFolder(settings.out or ""), run, piped)
    except run_data.DataChanged as problem:
        raise InputError(
            f"{problem}, so the run cannot be resumed.\nIts model is whole, and can be sampled. "
            f"To train it further, start a new run with --init-from {settings.out}"
        ) from None
