"""From the settings that the user gave to a finished run: the folder, the lock, the summary."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from charrnn import printable
from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.progress import Progress
from charrnn.store.run_folder import RunFolder, new_run_folder, runs_newest_first
from charrnn.text import catalogue
from charrnn.text.sources import STDIN, Source
from charrnn.training.checkpoints import Checkpoint
from charrnn.training.keeper import Keeper
from charrnn.training.loop import Loop
from charrnn.training.machine import choose_machine
from charrnn.training.preview import share_of_copies
from charrnn.training.session import Session, prepare
from charrnn.training.signals import StopSignals
from charrnn.training.team import join_team


def plan(given: Settings, piped: Source | None) -> Settings:
    """The settings that `train` would use. Nothing is written."""
    with _open_session(given, piped, None) as (session, _):
        return session.settings


def train(
    given: Settings, piped: Source | None, callback: Callable[[Progress], object] | None
) -> tuple[Session, Keeper]:
    with ExitStack() as held:
        session, piped = held.enter_context(_open_session(given, piped, held))
        console, position = session.console, session.position
        folder = session.team.from_leader(lambda: _claim_folder(session, held))
        keeper = Keeper(session, folder)
        if position.finished:
            console.say(f"{folder.path} has finished. A larger budget would extend it.")
            return session, keeper
        signals = held.enter_context(StopSignals())
        held.callback(console.close)
        keeper.open(piped.path if piped else None)
        console.start(folder.path, position.step, session.budget, session.budget.spent(position))
        Loop(session, keeper, callback).run(signals)
    if session.team.leads and not given.quiet:
        _summarise(session, keeper)
    return session, keeper


@contextmanager
def _open_session(
    given: Settings, piped: Source | None, locks: ExitStack | None
) -> Iterator[tuple[Session, Source | None]]:
    with join_team() as team:
        settings, checkpoint = team.from_leader(lambda: _start_or_resume(given, locks))
        if STDIN in settings.data and not piped and settings.out:
            folder = RunFolder(settings.out)
            copy = folder.piped_items if folder.piped_items.exists() else folder.piped_text
            piped = Source(copy, str(copy))
        machine = choose_machine(settings)
        with machine.in_use():
            yield prepare(settings, checkpoint, piped, machine, team), piped


def _start_or_resume(
    given: Settings, locks: ExitStack | None
) -> tuple[Settings, Checkpoint | None]:
    folder = RunFolder(given.out) if given.out else _latest_run(given) if given.resume else None
    if folder and given.resume and os.path.exists(folder.last):
        if locks:
            locks.enter_context(folder.locked())
        checkpoint = Checkpoint.read(folder)
        return checkpoint.settings_with(given.updated({"out": folder.path}), folder), checkpoint
    if given.resume and not given.data:
        where = f"in {folder.path}" if folder else "under runs/"
        raise InputError(f"There is no run to resume {where}. Give DATA to start one.")
    if folder and locks:
        _check_free(folder, given)
    return given.updated({"data": given.data or [catalogue.PREFIX + catalogue.BUILT_IN]}), None


def _latest_run(given: Settings) -> RunFolder | None:
    for folder in runs_newest_first():
        if folder.last.exists() and (
            not given.data or Checkpoint.read(folder).settings.data == given.data
        ):
            return folder
    return None


def _check_free(folder: RunFolder, settings: Settings) -> None:
    if os.path.exists(folder.path) and not folder.path.is_dir():
        raise InputError(f"--out {folder.path} is a file. Give a folder.")
    if folder.holds_a_run() and not settings.overwrite:
        resume = "--resume to go on with it, " * folder.last.exists()
        raise InputError(
            f"{folder.path} already holds a run's files.\n"
            f"Give {resume}--overwrite to replace them, or another --out."
        )
    own_files = {path.resolve() for path in folder.own_files}
    for name in filter(None, [*settings.data, settings.val]):
        if Path(name).resolve() in own_files:
            raise InputError(f"{name} would be overwritten by this run. Give another --out.")


def _claim_folder(session: Session, locks: ExitStack) -> RunFolder:
    settings = session.settings
    folder = RunFolder(settings.out) if settings.out else new_run_folder(_run_name(session))
    if not session.resumed:
        locks.enter_context(folder.locked())
        _check_free(folder, settings)  # again, now that no other trainer can slip in
        folder.clear()
    return folder


def _run_name(session: Session) -> str:
    first = session.settings.data[0]
    name = "input" if first == STDIN else Path(first.removeprefix(catalogue.PREFIX)).name
    return re.sub(r"[^\w.-]+", "-", Path(name.removesuffix(".gz")).stem).strip("-.")[:60] or "run"


def _summarise(session: Session, keeper: Keeper) -> None:
    position, best, say = session.position, keeper.best, session.console.say
    assert best is not None
    say(f"\nTrained for {position.step:,} steps in {position.seconds:.1f} s.")
    if session.budget.spent(position) < 1 and session.settings.patience:
        say(f"Stopped early, after {position.stale_validations} validations with no new best.")
    if position.skipped_steps:
        say(f"Skipped {position.skipped_steps:,} steps whose gradient was not finite.")
    if best.val_loss is not None:
        say(f"Best validation loss: {best.val_loss:.4f} nats per character, at step {best.step:,}.")
    if (seen := session.corpus.seen) is not None:
        copies = share_of_copies(best, seen, session.recipe.seed)
        if copies is not None:
            say(f"About {copies:.0%} of samples are copies from the data; --new-only skips those.")
    say(f"To sample:\n  {printable.command('sample', keeper.folder.path)}")
