"""Everything that a run trains with, made ready and checked before anything is written."""

import math
import time
from dataclasses import dataclass

from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.options import flag
from charrnn.store.model_file import read_model
from charrnn.store.run_folder import locate_model
from charrnn.text.corpus import Corpus, load_corpus
from charrnn.text.source import Source
from charrnn.training import recipe as recipes
from charrnn.training.calibration import rehearse, same_result_with
from charrnn.training.checkpoints import Checkpoint
from charrnn.training.console import Console
from charrnn.training.initial import initial_weights
from charrnn.training.machine import Machine, keep_freed_memory, thread_count
from charrnn.training.pacer import Pacer, crowded
from charrnn.training.recipe import Recipe
from charrnn.training.schedule import Budget, Position
from charrnn.training.shortlist import LARGE_ALPHABET
from charrnn.training.team import Team
from charrnn.training.trainer import Trainer
from charrnn.weights import Architecture, Weights


@dataclass
class Session:
    settings: Settings  # with every choice made
    recipe: Recipe
    corpus: Corpus
    known_chars: str
    trainer: Trainer
    budget: Budget
    position: Position
    team: Team
    console: Console
    started: float  # when the clock of --time began
    resumed: bool

    @property
    def architecture(self) -> Architecture:
        return self.recipe.architecture

    def make_pacer(self) -> Pacer | None:
        """A budget of steps promises the same model each time, whatever else is running."""
        machine, exact = self.trainer.machine, not self.settings.time
        if not _is_paced(self.settings, machine, self.team):
            return None

        def may_use(threads: int) -> bool:
            small = self.architecture.parameters < 5_000_000  # the check needs a second model
            return not exact or (
                small and same_result_with(threads, self.corpus, self.recipe, machine)
            )

        # Items and shortlists come in many shapes, and the check covers only a few.
        vocabulary = self.corpus.vocabulary
        varied = vocabulary.items or len(vocabulary) > LARGE_ALPHABET
        return Pacer(machine.threads, may_use, reluctant=exact and varied)


def prepare(
    settings: Settings,
    checkpoint: Checkpoint | None,
    piped: Source | None,
    machine: Machine,
    team: Team,
) -> Session:
    base = None
    if settings.init_from and not checkpoint:
        base = team.from_leader(lambda: read_model(locate_model(settings.init_from)[0])[0])
        settings = _shaped_like(base, settings)
    known = ""
    saved = checkpoint.weights.vocabulary if checkpoint else None
    corpus = team.each(
        lambda: load_corpus(settings, piped, base.vocabulary if base else None, saved)
    )
    settings = settings.updated({"lines": corpus.by_lines})
    _check_data(corpus, settings, checkpoint, team)

    keep_freed_memory()
    started = time.monotonic()

    def measure(recipe: Recipe, seconds: float) -> float:
        yields = _is_paced(settings, machine, team) and crowded(machine.threads)
        with thread_count(machine.threads // 2 if yields else machine.threads):
            return rehearse(corpus, recipe, machine, team, seconds)

    if not checkpoint:
        on_gpu = machine.device.type == "cuda"
        settings = team.gather(recipes.resolve(settings, corpus, on_gpu, measure))[0]
    recipe = Recipe.of(settings, corpus)
    if settings.overwrite:  # a run is not removed for one that cannot take a step
        measure(recipe, seconds=0)
    if checkpoint:
        weights, position = checkpoint.weights, checkpoint.position
    else:
        size, position = recipe.architecture, Position()
        weights = initial_weights(size, corpus.vocabulary, corpus.counts, recipe.seed, base)
    trainer = Trainer(weights, recipe, corpus, machine, team)
    budget = Budget.of(settings, trainer.batches.steps_per_epoch)
    if checkpoint:
        trainer.restore(checkpoint.trainer)
        before = Budget.of(checkpoint.settings, trainer.batches.steps_per_epoch)
        more_patient = (settings.patience or math.inf) > (checkpoint.settings.patience or math.inf)
        _reopen(position, before, budget, more_patient)

    console = Console(settings.quiet or not team.leads)
    console.introduce(corpus, recipe, machine, team.size)
    return Session(
        settings, recipe, corpus, known, trainer, budget, position, team, console,
        started, resumed=checkpoint is not None,
    )  # fmt: skip


def _is_paced(settings: Settings, machine: Machine, team: Team) -> bool:
    alone_on_a_cpu = team.size == 1 and machine.device.type == "cpu"
    return alone_on_a_cpu and machine.threads > 1 and not settings.threads


def _shaped_like(base: Weights, settings: Settings) -> Settings:
    shape = {name: getattr(base.architecture, name) for name in recipes.SHAPE}
    for name, value in settings.given().items():
        if shape.get(name, value) != value:
            raise InputError(
                f"{flag(name)} is {value}, but the --init-from model has {shape[name]}. "
                "Leave it out."
            )
    return settings.updated(shape)


def _check_data(
    corpus: Corpus, settings: Settings, checkpoint: Checkpoint | None, team: Team
) -> None:
    if checkpoint and corpus.fingerprint != checkpoint.fingerprint:
        raise InputError(
            f"The data ({corpus.name}) has changed since this run began, so it cannot be resumed.\n"
            f"To learn the new data, start a new run with --init-from {settings.out}"
        )
    if len(set(team.gather(corpus.fingerprint))) > 1:
        raise InputError(f"The machines have different copies of {corpus.name}.")
    if settings.smoothing and corpus.vocabulary.items:
        raise InputError("--smoothing is for running text. Leave it out for items.")
    if settings.patience and not corpus.val.chars:
        raise InputError("--patience needs validation. Leave out --val-fraction 0.")


def _reopen(position: Position, before: Budget, now: Budget, more_patient: bool) -> None:
    """A larger budget extends a run, and its rate warms up again. So can more patience."""
    if now.spent(position) < before.spent(position):
        position.warm_up_from, position.stale_validations = position.step, 0
        position.finished = False
    elif more_patient or not position.finished:
        position.finished = now.spent(position) >= 1
