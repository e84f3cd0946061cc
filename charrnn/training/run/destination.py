"""Which folder a run goes in, and the refusals that keep it from destroying anything."""

import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from charrnn.config import STARTS, Settings
from charrnn.display import printable
from charrnn.display.printable import shorten
from charrnn.errors import InputError, ModelFileError
from charrnn.store.checkpoint import Checkpoint
from charrnn.store.model_file import read_model
from charrnn.store.run_folder import RunFolder, new_run_folder, runs_newest_first
from charrnn.text.files import catalogue
from charrnn.text.files.source import STDIN, Source
from charrnn.training.run.resuming import merged_settings


def start_or_resume(given: Settings, locks: ExitStack | None) -> tuple[Settings, Checkpoint | None]:
    """A dry run has no `locks`, and does not mind what the folder holds."""
    for name in given.data:
        if os.path.exists(RunFolder(name).last) and not given.out:
            resume = printable.command("train", "--out", shorten(name), "--resume")
            raise InputError(f"{shorten(name)} is a run, not data. To go on with it: {resume}")
    folder = RunFolder(given.out) if given.out else _latest_run(given) if given.resume else None
    if folder and locks:
        folder.recover()
    if folder and given.resume and os.path.exists(folder.last):
        if locks:
            locks.enter_context(folder.locked())
        checkpoint, given = Checkpoint.read(folder), given.updated({"out": folder.path})
        if not folder.was_trained_in():
            _refuse([p for p in (folder.config, folder.metrics, folder.samples) if p.exists()])
        return merged_settings(checkpoint.run.settings, given), checkpoint
    if given.resume and not given.data:
        where = f"in {folder.path}" if folder else "under runs/"
        raise InputError(f"There is no run to resume {where}. Give DATA to start one.")
    if given.overwrite and not folder:
        raise InputError("--overwrite needs --out, to say which run to replace.")
    if folder and locks:
        _check_free(folder, given)
    return given.updated({"data": given.data or [catalogue.PREFIX + catalogue.BUILT_IN]}), None


def claim(settings: Settings, locks: ExitStack) -> RunFolder:
    """A locked folder, with nothing in the way but a run that the user has asked to replace."""
    folder = RunFolder(settings.out) if settings.out else new_run_folder(_name(settings.data[0]))
    locks.enter_context(folder.locked())
    _check_free(folder, settings)  # again, now that no other trainer can slip in
    return folder


def _latest_run(given: Settings) -> RunFolder | None:
    for folder in runs_newest_first():
        with suppress(ModelFileError):  # another run's damage should not stand in this one's way
            if not given.data or Checkpoint.read(folder).run.settings.data == given.data:
                return folder
    return None


def _check_free(folder: RunFolder, settings: Settings) -> None:
    if os.path.exists(folder.path) and not folder.path.is_dir():
        raise InputError(f"--out {folder.path} is a file. Give a folder.")
    taken = {path.resolve() for path in [folder.path, *folder.own_files]}
    base = None if settings.init_from in STARTS else settings.init_from
    for name in filter(None, [*settings.data, settings.val, base]):
        if Path(name).resolve() in taken:
            raise InputError(f"This run would both read and overwrite {name}. Give another --out.")
    _refuse(_strangers(folder))
    if folder.holds_a_model() and not settings.overwrite:
        resume = "--resume to go on with it, " if folder.last.exists() else ""
        raise InputError(
            f"{folder.path} already holds a run.\n"
            f"Give {resume}--overwrite to replace it, or another --out."
        )


def _refuse(strangers: list[Path]) -> None:
    if strangers:
        raise InputError(
            f"{strangers[0]} is in the way. No run there wrote it, so it may be your own.\n"
            "Move it, or give another --out."
        )


def _strangers(folder: RunFolder) -> list[Path]:
    """Files with names that a run uses, which no run in this folder can have written."""
    present = [path for path in folder.own_files if os.path.lexists(path)]
    if not folder.holds_a_model():
        return present
    if not folder.was_trained_in():  # the models were copied here, and may not even be charrnn's
        return [path for path in present if not _is_a_model(path)]
    try:
        run = Checkpoint.read(folder).run
    except ModelFileError:
        return []  # what a damaged run wrote cannot be told
    settings, unused = run.settings, [folder.piped_text, folder.piped_items]
    if STDIN in (*settings.data, settings.val):
        unused.remove(folder.piped_copy)
    if not run.vocabulary.items:
        unused.append(folder.seen)
    return [path for path in present if path in unused]


def _is_a_model(path: Path) -> bool:
    with suppress(ModelFileError):
        return bool(read_model(path))
    return False


def _name(data: str) -> str:
    name = "input" if data == STDIN else data.removeprefix(catalogue.PREFIX)
    return re.sub(r"[^\w.-]+", "-", Source(Path(name), name).label).strip("-.")[:60] or "run"
