"""The training loop: step, validate, save."""

from dataclasses import replace
from functools import partial

from charrnn.errors import Interrupted
from charrnn.model.weights import Weights
from charrnn.store.checkpoint import Checkpoint, SavedRun
from charrnn.training.best import Best
from charrnn.training.clock import Clock
from charrnn.training.epochs import Budget, Epochs
from charrnn.training.health import Health
from charrnn.training.run.checkpointer import Checkpointer
from charrnn.training.run.plan import Plan
from charrnn.training.run.reporter import Reporter
from charrnn.training.run.signals import StopSignals
from charrnn.training.running_means import Means
from charrnn.training.schedule import Schedule
from charrnn.training.stateful import Stateful
from charrnn.training.step import Trainer
from charrnn.training.validation import Validator


class Loop:
    """Each part is in the file of its name, and owns its state. `__init__`, last, builds them."""

    def run(self, signals: StopSignals) -> None:
        for batch in self.epochs:
            lr = self.schedule.lr
            self.trainer.step(batch, self.clock.step, lr)
            self.clock.count_step(batch.chars, signals.received)
            self.epochs.count_step()
            self.reporter.advance(self.epochs.spent)

            validated_weights = None
            if self.schedule.validation_is_due:
                validated_weights = self._validate(lr)
            elif self.schedule.estimate_is_due:
                self._estimate(lr)
            elif self.schedule.report_is_due:
                self.reporter.report(self.clock, self._take_means(), lr, self.epochs.spent)

            if self.is_finished or self.clock.stop_signal or self.checkpointer.is_due(self.clock):
                self._save_if_sound(validated_weights)
            if self.is_finished:
                return
            if stop_signal := self.clock.stop_signal:
                raise Interrupted(self.checkpointer.describe_stop(self.clock), stop_signal)

    @property
    def is_finished(self) -> bool:
        return self.epochs.are_over or self.best.is_out_of_patience

    def _validate(self, lr: float) -> Weights:
        means, weights = self._take_means(), self.trainer.weights(self.clock.step)
        if score := self.validator.validate():
            self.health.check_val_loss(score.loss)
            weights = replace(weights, val_loss=score.loss)
            if self.best.consider(weights, self.health.weights_are_sound):
                self.checkpointer.save_best(weights)
        self.reporter.report(self.clock, means, lr, self.epochs.spent, score, weights)
        self.schedule.count_validation()
        self.clock.count_validation()
        self.reporter.restart_speed(self.clock)
        return weights

    def _estimate(self, lr: float) -> None:
        """It is only a point on the curve, and decides nothing."""
        means, estimate = self._take_means(), self.validator.estimate()
        self.reporter.report(self.clock, means, lr, self.epochs.spent, estimate=estimate)
        self.schedule.count_estimate()

    def _take_means(self) -> Means:
        means = self.trainer.means.take()
        self.health.check_steps(means, are_the_last=self.epochs.are_over)
        return means

    def _save_if_sound(self, validated_weights: Weights | None) -> None:
        if self.is_finished:
            self.health.check_final_weights()
        elif not self.health.weights_are_sound():  # they may yet recover
            return self.checkpointer.postpone(self.clock)
        elif self.checkpointer.is_too_early(self.clock):
            return
        self.checkpointer.save(self.checkpoint(validated_weights), self.best)

    def checkpoint(self, validated_weights: Weights | None = None) -> Checkpoint:
        parts = {name: part.state_dict() for name, part in self._parts.items()}
        settings, corpus = self._plan.settings, self._plan.corpus
        prints = corpus.fingerprint, corpus.text_fingerprint
        run = SavedRun(settings, corpus.vocabulary, *prints, parts, self.is_finished)
        arrays = self.trainer.state_dict(exact=not self.epochs.are_over)
        return Checkpoint(run, validated_weights or self.trainer.weights(self.clock.step), arrays)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.trainer.load_state_dict(checkpoint.arrays)
        for name, part in self._parts.items():
            part.load_state_dict(checkpoint.run.parts[name])

    def __init__(
        self, plan: Plan, trainer: Trainer, checkpointer: Checkpointer, reporter: Reporter
    ) -> None:
        settings, corpus, hardware = plan.settings, plan.corpus, trainer.hardware
        self._plan, self.trainer = plan, trainer
        self.checkpointer, self.reporter = checkpointer, reporter
        self.clock = Clock(plan.started, corpus, hardware)
        budget = Budget.of(settings, trainer.batches.steps_per_epoch)
        self.epochs = Epochs(
            trainer.batches, budget, self.clock, has_ngram_table=bool(trainer.table)
        )
        self.schedule = Schedule(
            plan.recipe.lr, settings.eval_every, corpus.val.chars, self.clock, self.epochs
        )
        self.validator = Validator(trainer, corpus, hardware, settings.time)
        self.health = Health(
            trainer, corpus, hardware, partial(checkpointer.describe_divergence, self.clock)
        )
        self.best = Best(settings.patience)
        self._parts: dict[str, Stateful] = {
            "clock": self.clock,
            "epochs": self.epochs,
            "schedule": self.schedule,
            "validator": self.validator,
            "health": self.health,
            "best": self.best,
            "means": trainer.means,
        }
