"""Keep the run folder up to date, in an order that a crash cannot spoil."""

from contextlib import suppress
from dataclasses import replace

from charrnn.display import printable
from charrnn.errors import CharRNNError, ModelFileError
from charrnn.model.weights import Weights
from charrnn.store import migrations
from charrnn.store.atomic import write_atomically
from charrnn.store.checkpoint import Checkpoint
from charrnn.store.model_file import read_model, write_model
from charrnn.store.run_folder import RunFolder
from charrnn.text.files.source import Source
from charrnn.training.best import Best
from charrnn.training.clock import Clock
from charrnn.training.hardware.distributed import World
from charrnn.training.run.metrics import MetricsLog
from charrnn.training.run.plan import Plan
from charrnn.training.schedule import WARM_UP_STEPS

SAVE_SECONDS = 30
_STEPS_TO_PROVE_ITSELF = 3 * WARM_UP_STEPS  # a rate that is too high shows only after warming up


class Checkpointer:
    """Every process makes the same calls, and the leader writes."""

    def __init__(
        self,
        folder: RunFolder,
        plan: Plan,
        piped: Source | None,
        metrics: MetricsLog,
        world: World,
        holds_this_run: bool,
    ) -> None:
        """Until a new run's first save, its folder may hold an earlier run."""
        self._folder, self._holds_this_run, self._world = folder, holds_this_run, world
        self._settings, self._corpus = plan.settings, plan.corpus
        self._piped, self._metrics = piped, metrics
        self._saved_step, self._tried_at = 0, 0.0

    def begin(self, checkpoint: Checkpoint, best: Best) -> None:
        """Save at once, so that the run can be resumed; but not over a model that has learnt."""
        if self._holds_this_run:
            self.save(checkpoint, best)  # its settings may have changed
            if self._world.is_leader:
                self._write_config_and_data(self._folder)
                self._metrics.open(self._folder, self._saved_step, self._settings, is_new_run=False)
        elif not self._world.from_leader(self._folder.holds_a_model):
            self.save(checkpoint, best)

    def is_due(self, clock: Clock) -> bool:
        every = self._settings.save_every
        is_overdue = clock.seconds - self._tried_at >= SAVE_SECONDS
        return is_overdue or (every is not None and clock.step % every == 0)

    def is_too_early(self, clock: Clock) -> bool:
        """To replace an earlier run."""
        return not self._holds_this_run and clock.step < _STEPS_TO_PROVE_ITSELF

    def postpone(self, clock: Clock) -> None:
        self._tried_at = clock.seconds - 0.9 * SAVE_SECONDS

    def save(self, checkpoint: Checkpoint, best: Best) -> None:
        unvalidated = replace(checkpoint.weights, val_loss=None)
        if best.take_unless_worse(unvalidated):
            self.save_best(unvalidated)
        self._world.from_leader(lambda: self._write(checkpoint, best.weights or unvalidated))
        self._holds_this_run = True
        self._saved_step, self._tried_at = checkpoint.run.step, checkpoint.run.seconds

    def save_best(self, weights: Weights) -> None:
        if self._world.is_leader and self._holds_this_run:
            write_model(self._folder.best, weights)

    def read_best(self) -> Weights | None:
        def read() -> Weights | None:
            with suppress(ModelFileError):
                return read_model(self._folder.best)[0]
            return None

        return self._world.from_leader(read)

    def _write(self, checkpoint: Checkpoint, best: Weights) -> None:
        if self._holds_this_run:
            self._metrics.sync()
            return checkpoint.write(self._folder)
        # A run's first files replace those of any earlier run all together, or not at all.
        with self._folder.replacement() as new:
            checkpoint.write(new)
            write_model(new.best, best)
            self._metrics.write_backlog(new)
            self._write_config_and_data(new)
        self._metrics.open(self._folder, checkpoint.run.step, self._settings, is_new_run=True)

    def _write_config_and_data(self, folder: RunFolder) -> None:
        write_atomically(folder.config, self._settings.to_yaml().encode())
        self._write_the_data(folder)

    def mend_the_data(self) -> None:
        """For a finished run that has lost those files, or was made before there were any."""
        if self._world.is_leader:
            with suppress(CharRNNError):  # its folder may be read-only
                self._write_the_data(self._folder)

    def _write_the_data(self, folder: RunFolder) -> None:
        if self._corpus.seen is not None and folder.read_seen() is None:
            folder.write_seen(self._corpus.seen)
        if self._piped and not (copy := folder.path / self._piped.path.name).exists():
            write_atomically(copy, self._piped.chunks(), mode=0o600)
        migrations.remove_copied_text(folder.copied_text, self._corpus.vocabulary)

    def describe_divergence(self, clock: Clock) -> str:
        return (
            f"Training diverged by step {clock.step:,}. {self._describe_kept()}\n"
            f"Start again with a lower --lr (it was {self._settings.lr:g}), or leave --lr out."
        )

    def _describe_kept(self) -> str:
        if not self._holds_this_run:
            return f"The earlier run in {self._folder.path} is as it was."
        return f"{self._folder.path} holds the run as of step {self._saved_step:,}."

    def describe_stop(self, clock: Clock) -> str:
        if self._saved_step == clock.step:
            resume = printable.command("train", "--out", self._folder.path, "--resume")
            return f"Stopped and saved at step {clock.step:,}. To go on:\n  {resume}"
        cause = "not saved, since training was diverging"
        cause = "too soon to save" if self.is_too_early(clock) else cause
        return f"Stopped at step {clock.step:,}, {cause}. {self._describe_kept()}"
