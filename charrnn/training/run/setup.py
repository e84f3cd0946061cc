"""From the settings that the user gave to a finished run, one stage after another."""

import time
from contextlib import ExitStack
from functools import partial

from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.model.init import initial_weights
from charrnn.model.torch_defaults import torch_defaults
from charrnn.model.weights import Weights
from charrnn.store.run_folder import RunFolder
from charrnn.text.corpus import Corpus, load_corpus
from charrnn.text.details.redrawing import with_details_redrawn
from charrnn.text.files.source import Source
from charrnn.training import recipe as recipes
from charrnn.training.clock import Clock
from charrnn.training.epochs import Passes
from charrnn.training.hardware.backend import Backend, choose_backend
from charrnn.training.hardware.distributed import World, join_world
from charrnn.training.hardware.machine import Hardware
from charrnn.training.hardware.threads import start_workers
from charrnn.training.health import HealthCheck
from charrnn.training.loop import Loop
from charrnn.training.recipe import base_model
from charrnn.training.recipe.calibration import measure_speed
from charrnn.training.run import destination, resuming
from charrnn.training.run.checkpointer import Checkpointer
from charrnn.training.run.console import Console
from charrnn.training.run.metrics import MetricsLog
from charrnn.training.run.progress import Run
from charrnn.training.run.reporter import Callback, Reporter
from charrnn.training.run.signals import StopSignals
from charrnn.training.schedule import Budget, Position
from charrnn.training.step import Trainer
from charrnn.training.validation import Validator

_OWN = "data", "val", "device", "precision", "threads"  # each machine may have its own


@torch_defaults()
def train(
    given: Settings, piped: Source | None, callback: Callback | None, dry_run: bool
) -> Run | Settings:
    """A dry run stops once the settings are complete, and writes nothing."""
    with ExitStack() as held:
        # The settings: as given, or those of the run to resume.
        world = held.enter_context(join_world())
        locks = None if dry_run else held
        settings, checkpoint = world.from_leader(lambda: destination.start_or_resume(given, locks))
        settings = settings.updated({k: v for k, v in given.given().items() if k in _OWN and v})
        named = None if checkpoint else world.from_leader(lambda: base_model.read_named(settings))

        # The hardware.
        backend = held.enter_context(_agreed_device(settings, world).in_use())
        world.connect(backend.device)
        hardware = Hardware(backend, held.enter_context(start_workers(backend.threads)), world)

        # The data.
        if checkpoint:
            corpus = world.each(lambda: resuming.corpus_to_resume(checkpoint, settings, piped))
        else:
            base_has_items = named is not None and named.vocabulary.items
            corpus = world.each(lambda: load_corpus(settings, piped, base_has_items))
        _check_data(corpus, settings, world)

        # The model to start from, if any.
        base, tuning, why_not = None, None, ""
        if not checkpoint:
            choose = partial(base_model.choose, named, settings, corpus, backend)
            settings, base, tuning, why_not = world.from_leader(choose)

        if not settings.keep_details:
            corpus = with_details_redrawn(corpus, settings.seed)

        # The recipe: every setting that was left open. The clock of --time starts here.
        started = time.monotonic()
        if not checkpoint:
            measure = partial(measure_speed, corpus, hardware)
            settings = recipes.resolve(settings, corpus, backend, measure, tuning)
        settings = world.gather(recipes.with_shards(settings, corpus, backend))[0]
        recipe = recipes.Recipe.of(settings, corpus, backend)
        console = Console(settings.quiet or not world.is_leader)
        console.introduce(corpus, recipe, backend, world.size, settings, why_not)
        if dry_run:
            return settings

        # The weights and the trainer.
        size = recipe.architecture
        if checkpoint:
            trainer = Trainer(checkpoint.weights, recipe, corpus, hardware)
            trainer.restore(checkpoint.trainer)
        else:
            weights = initial_weights(
                size, corpus.vocabulary, corpus.counts, recipe.seed, base, corpus.labels
            )
            trainer = Trainer(weights, recipe, corpus, hardware)
        steps_per_epoch = trainer.batches.steps_per_epoch
        budget = Budget.of(settings, steps_per_epoch)
        position = Position()
        if checkpoint:
            position = resuming.position(checkpoint, settings, steps_per_epoch)

        # The folder. Nothing has been written before this.
        if checkpoint:
            folder = RunFolder(settings.out or "")
        else:
            folder = world.from_leader(lambda: destination.claim(settings, held))
        metrics = MetricsLog()
        checkpointer = Checkpointer(folder, trainer, position, settings, corpus, piped, metrics)
        if checkpoint:
            checkpointer.find_best()
        if position.finished:
            checkpointer.restore_the_data()
            console.say_finished(folder.path, position)
            return _result(folder, position, checkpointer.best, settings)
        signals = held.enter_context(StopSignals())
        if checkpoint:
            checkpointer.resume()
        else:
            checkpointer.start()

        # The loop.
        clock = Clock(position, started, corpus, backend, world)
        loop = Loop(
            trainer=trainer,
            validator=Validator(corpus, trainer.ema.network, position, hardware, budget),
            health=HealthCheck(corpus, trainer.network, trainer.ema.network, position, hardware),
            checkpointer=checkpointer,
            reporter=Reporter(position, recipe.seed, metrics, console, callback, world.is_leader),
            clock=clock,
            position=position,
            passes=Passes(trainer.batches, position, budget, clock, planned=bool(trainer.table)),
            by_time=budget.seconds is not None,
            recipe=recipe,
            eval_every=settings.eval_every,
            patience=settings.patience,
        )
        with console.progress_bar(folder.path, position.step, budget, loop.spent):
            loop.run(signals)

    if checkpointer.best:
        early = position.stale_validations == settings.patience and loop.spent < 1
        console.conclude(position, early, checkpointer.best, corpus, folder.path)
    return _result(folder, position, checkpointer.best, settings)


def _agreed_device(settings: Settings, world: World) -> Backend:
    backend = world.each(lambda: choose_backend(settings))
    if len(set(world.gather((backend.device.type, backend.precision)))) > 1:
        raise InputError(
            "The machines differ in their kind of device or precision, so their weights would "
            "drift apart. Give all the same --device, and --precision fp32."
        )
    return backend


def _check_data(corpus: Corpus, settings: Settings, world: World) -> None:
    if len(set(world.gather(corpus.fingerprint))) > 1:
        raise InputError(f"The machines have different copies of {corpus.name}.")
    if settings.patience and not corpus.val.chars:
        raise InputError("--patience needs validation. Leave out --val-fraction 0.")


def _result(folder: RunFolder, position: Position, best: Weights | None, settings: Settings) -> Run:
    speed = position.chars / position.seconds if position.seconds else 0.0
    val_loss = best.val_loss if best and best.val_loss is not None else position.best_loss
    return Run(folder.path, position.step, position.seconds, speed, val_loss, settings)
