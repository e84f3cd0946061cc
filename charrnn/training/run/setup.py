"""From the settings that the user gave to a finished run."""

from contextlib import ExitStack

from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.model.torch_defaults import torch_defaults
from charrnn.store.run_folder import RunFolder
from charrnn.text.files.source import Source
from charrnn.training.hardware.distributed import join_world
from charrnn.training.hardware.machine import open_hardware
from charrnn.training.loop import Loop
from charrnn.training.run import destination
from charrnn.training.run.checkpointer import Checkpointer
from charrnn.training.run.console import Console
from charrnn.training.run.metrics import MetricsLog
from charrnn.training.run.progress import Run
from charrnn.training.run.reporter import Callback, Reporter
from charrnn.training.run.resuming import plan_resumed_run, restore_loop
from charrnn.training.run.signals import StopSignals
from charrnn.training.run.starting import plan_new_run
from charrnn.training.step import Trainer

_OWN = "data", "val", "device", "precision", "threads"  # each machine may have its own


@torch_defaults()
def train(
    given: Settings, piped: Source | None, callback: Callback | None, dry_run: bool
) -> Run | Settings:
    """A dry run stops once the settings are complete, and writes nothing."""
    with ExitStack() as held:
        world = held.enter_context(join_world())
        locks = None if dry_run else held  # which keeps the folder locked to the end
        settings, checkpoint = world.from_leader(lambda: destination.start_or_resume(given, locks))
        settings = settings.updated({k: v for k, v in given.given().items() if k in _OWN and v})
        hardware = held.enter_context(open_hardware(settings, world))

        if checkpoint:
            plan = plan_resumed_run(checkpoint, settings, piped, hardware)
        else:
            plan = plan_new_run(settings, piped, hardware)
        plan = plan.with_shards() if hardware.backend.is_cpu else plan
        if settings.patience and not plan.corpus.val.chars:
            raise InputError("--patience needs validation. Leave out --val-fraction 0.")
        console = Console(settings.quiet or not world.is_leader)
        console.introduce(plan, hardware)
        if dry_run:
            return plan.settings

        trainer = Trainer(plan.first_weights(), plan.recipe, plan.corpus, hardware)
        folder = RunFolder(settings.out or "")
        if not checkpoint:  # nothing has been written before this
            folder = world.from_leader(lambda: destination.claim(plan.settings, held))
        metrics = MetricsLog()
        checkpointer = Checkpointer(
            folder, plan, piped, metrics, world, holds_this_run=bool(checkpoint)
        )
        reporter = Reporter(settings.seed, metrics, console, callback, world.is_leader)
        loop = Loop(plan, trainer, checkpointer, reporter)
        if checkpoint:
            restore_loop(loop, checkpoint)

        if loop.is_finished:
            checkpointer.mend_the_data()
            console.say_finished(folder.path, loop.clock)
        else:
            with StopSignals() as signals:
                checkpointer.begin(loop.checkpoint(), loop.best)
                with console.progress_bar(folder.path, loop.clock, loop.epochs):
                    loop.run(signals)
            console.conclude(loop, plan.corpus, folder.path)

    clock, best = loop.clock, loop.best.weights
    speed = clock.chars / clock.seconds if clock.seconds else 0.0
    val_loss = best.val_loss if best else None
    return Run(folder.path, clock.step, clock.seconds, speed, val_loss, plan.settings)
