"""Save checkpoints, in an order that a crash cannot spoil."""

from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version

from charrnn.config import Settings
from charrnn.display import printable
from charrnn.errors import CharRNNError, ModelFileError
from charrnn.model.weights import Weights
from charrnn.store import migrations
from charrnn.store.atomic import write_atomically, writing
from charrnn.store.model_file import read_model, write_model
from charrnn.store.run_folder import RunFolder
from charrnn.text.corpus import Corpus
from charrnn.text.files.source import Source
from charrnn.training.run.checkpoint import Checkpoint
from charrnn.training.run.metrics import MetricsLog
from charrnn.training.schedule import WARM_UP_STEPS, Position
from charrnn.training.step import Trainer

SAVE_SECONDS = 30
_STEPS_TO_PROVE_ITSELF = 3 * WARM_UP_STEPS  # a rate that is too high shows only after warming up


class Checkpointer:
    """Keeps the run folder up to date. Every process makes the same calls; the leader writes."""

    def __init__(
        self,
        folder: RunFolder,
        trainer: Trainer,
        position: Position,
        settings: Settings,
        corpus: Corpus,
        piped: Source | None,
        metrics: MetricsLog,
    ) -> None:
        self._folder, self._trainer, self._position = folder, trainer, position
        self._settings, self._corpus, self._piped, self._metrics = settings, corpus, piped, metrics
        self._world, self._release = trainer.world, version("charrnn")
        self._saved_step: int | None = None  # None until the folder holds this run
        self._tried_at = position.seconds
        self.best: Weights | None = None

    def start(self) -> None:
        """Save at once, so that the run can be resumed; but not over a model that has learnt."""
        if not self._world.from_leader(self._folder.holds_a_model):
            self._save()

    def find_best(self) -> None:
        """After a kill, the best model can be newer than the checkpoint that remembers its loss."""
        if self._world.is_leader:
            with suppress(ModelFileError):
                self.best = read_model(self._folder.best)[0]
        if self._world.from_leader(lambda: self.best is None):
            self._position.best_loss = None  # its file is gone, so the next one must be kept

    def resume(self) -> None:
        self._saved_step = self._position.step
        self._save()  # its settings may have changed
        if self._world.is_leader:
            self._write_the_rest(self._folder)
            self._metrics.open(self._folder, self._position.step, self._settings, is_new_run=False)

    def save_is_due(self) -> bool:
        every, position = self._settings.save_every, self._position
        overdue = position.seconds - self._tried_at >= SAVE_SECONDS
        return overdue or (every is not None and position.step % every == 0)

    def postpone(self) -> None:
        """Weights that have diverged may yet recover, so try again soon."""
        self._tried_at = self._position.seconds - 0.9 * SAVE_SECONDS

    def save_last(self, val_loss: float | None) -> None:
        """The caller has found the weights healthy."""
        if self._position.finished or not self._is_early():
            self._save(val_loss)

    def save_best(self, weights: Weights) -> None:
        """Replace the best model, unless that has validated better."""
        to_beat = self.best.val_loss if self.best else None
        if to_beat is None or (weights.val_loss is not None and weights.val_loss <= to_beat):
            self.best = weights
            if self._world.is_leader and self._saved_step is not None:
                write_model(self._folder.best, weights)

    def weights(self) -> Weights:
        average = self._trainer.ema.network
        return Weights(
            average.architecture,
            self._corpus.vocabulary,
            average.arrays(),
            step=self._position.step,
            longest_item=self._corpus.longest_item,
            settings=self._settings.shareable(),
            table=self._trainer.average(),
            labels=self._corpus.labels,
        )

    def _save(self, val_loss: float | None = None) -> None:
        weights = replace(self.weights(), val_loss=val_loss)
        gave_up = self._position.stale_validations == self._settings.patience  # and may yet go on
        arrays = self._trainer.snapshot(exact=gave_up or not self._position.finished)
        prints = self._corpus.fingerprint, self._corpus.text_fingerprint
        checkpoint = Checkpoint(
            weights, self._settings, self._position, *prints, arrays, self._release
        )
        self.save_best(replace(weights, val_loss=None))  # until one validates, the last is best
        self._world.from_leader(lambda: self._write(checkpoint))
        self._saved_step, self._tried_at = self._position.step, self._position.seconds

    def _write(self, checkpoint: Checkpoint) -> None:
        if self._saved_step is not None:
            self._metrics.sync()
            return checkpoint.write(self._folder)
        # A run's first files replace those of any earlier run all together, or not at all.
        with self._folder.replacement() as new:
            checkpoint.write(new)
            write_model(new.best, self.best or checkpoint.weights)
            self._metrics.write_backlog(new)
            self._write_the_rest(new)
        self._metrics.open(self._folder, self._position.step, self._settings, is_new_run=True)

    def _write_the_rest(self, folder: RunFolder) -> None:
        write_atomically(folder.config, self._settings.to_yaml().encode())
        self._write_the_data(folder)

    def restore_the_data(self) -> None:
        """For a finished run that has lost those files, or was made before there were any."""
        if self._world.is_leader:
            with suppress(CharRNNError):  # its folder may be read-only
                self._write_the_data(self._folder)

    def _write_the_data(self, folder: RunFolder) -> None:
        corpus = self._corpus
        if corpus.seen is not None and folder.read_seen() is None:
            folder.write_seen(corpus.seen)
        if migrations.copied_text(folder.copied_text, corpus.vocabulary) is not None:
            with writing(folder.copied_text):
                folder.copied_text.unlink()  # the data itself has just been read
        if self._piped and not (copy := folder.path / self._piped.path.name).exists():
            write_atomically(copy, self._piped.chunks(), mode=0o600)

    def describe_kept(self) -> str:
        if self._saved_step is None:
            return f"The earlier run in {self._folder.path} is as it was."
        return f"{self._folder.path} holds the run as of step {self._saved_step:,}."

    def describe_stop(self) -> str:
        step = self._position.step
        resume = printable.command("train", "--out", self._folder.path, "--resume")
        if self._saved_step == step:
            return f"Stopped and saved at step {step:,}. To go on:\n  {resume}"
        cause = (
            "too soon to save" if self._is_early() else "not saved, since training was diverging"
        )
        return f"Stopped at step {step:,}, {cause}. {self.describe_kept()}"

    def _is_early(self) -> bool:
        return self._saved_step is None and self._position.step < _STEPS_TO_PROVE_ITSELF
