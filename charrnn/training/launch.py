"""From the settings that the user gave to a finished run: set it up, run the loop, sum it up."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.progress import Progress
from charrnn.store.run_folder import RunFolder
from charrnn.text.source import STDIN, Source
from charrnn.training import destination
from charrnn.training.keeper import Keeper
from charrnn.training.loop import Loop
from charrnn.training.machine import Machine, choose_machine
from charrnn.training.session import Session, prepare
from charrnn.training.signals import StopSignals
from charrnn.training.team import Team, join_team

_OWN = "data", "val", "device", "precision", "threads"  # each machine may have its own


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
        if session.resumed:
            folder = RunFolder(session.settings.out or "")
        else:
            folder = session.team.from_leader(lambda: destination.claim(session.settings, held))
        keeper = Keeper(session, folder)
        if position.finished:
            console.say(
                f"{folder.path} has finished, after {position.step:,} steps and "
                f"{position.seconds:.0f} s. A larger --steps or --time would extend it."
            )
            return session, keeper
        signals = held.enter_context(StopSignals())
        held.callback(console.close)
        keeper.open(piped)
        console.start(folder.path, position.step, session.budget, session.budget.spent(position))
        Loop(session, keeper, callback).run(signals)
    if keeper.best and not console.quiet:
        gave_up = position.stale_validations == session.settings.patience
        stopped_early = gave_up and session.budget.spent(position) < 1
        console.conclude(position, stopped_early, keeper.best, session.corpus.seen, folder.path)
    return session, keeper


@contextmanager
def _open_session(
    given: Settings, piped: Source | None, locks: ExitStack | None
) -> Iterator[tuple[Session, Source | None]]:
    with join_team() as team:
        settings, checkpoint = team.from_leader(lambda: destination.start_or_resume(given, locks))
        settings = settings.updated({k: v for k, v in given.given().items() if k in _OWN and v})
        if STDIN in (*settings.data, settings.val) and not piped and settings.out:
            folder = RunFolder(settings.out)
            copy = folder.piped_items if folder.piped_items.exists() else folder.piped_text
            piped = Source(copy, str(copy))
        machine = _machine_for(settings, team)
        with machine.in_use():
            yield prepare(settings, checkpoint, piped, machine, team), piped


def _machine_for(settings: Settings, team: Team) -> Machine:
    machine = team.each(lambda: choose_machine(settings))
    if len(set(team.gather((machine.device.type, machine.precision)))) > 1:
        raise InputError(
            "The machines differ in their kind of device or precision, so their weights would "
            "drift apart. Give all the same --device, and --precision fp32."
        )
    return machine
