"""The training loop: take steps, and now and then validate, report and save."""

import math
from dataclasses import dataclass, replace

from charrnn.errors import DivergedError, Interrupted
from charrnn.inference.scoring.scorer import Score
from charrnn.model.weights import Weights
from charrnn.training import schedule
from charrnn.training.clock import Clock
from charrnn.training.epochs import Passes
from charrnn.training.health import HealthCheck
from charrnn.training.recipe import Recipe
from charrnn.training.run.checkpointer import Checkpointer
from charrnn.training.run.reporter import Reporter
from charrnn.training.run.signals import StopSignals
from charrnn.training.running_means import Means
from charrnn.training.schedule import Position
from charrnn.training.step import Trainer
from charrnn.training.validation import Validator

_BAD_STEPS_TO_DIVERGE = 100


@dataclass
class Loop:
    trainer: Trainer
    validator: Validator
    health: HealthCheck
    checkpointer: Checkpointer
    reporter: Reporter
    clock: Clock
    position: Position
    passes: Passes
    by_time: bool
    recipe: Recipe
    eval_every: int | None
    patience: int | None

    def run(self, signals: StopSignals) -> None:
        position = self.position
        for batch in self.passes:
            lr = schedule.learning_rate(self.recipe.lr, position, self.spent)
            self.trainer.step(batch, position.step, lr)
            position.step += 1
            position.chars += batch.chars
            stop_signal = self.clock.after_step(signals.received)
            position.finished = self.spent >= 1
            self.reporter.advance(self.spent)

            val_loss = None
            if position.finished or self._validation_is_due():
                val_loss = self._validate(lr)
            elif self._estimate_is_due():
                self._estimate(lr)
            elif schedule.report_is_due(position):
                self.reporter.report(self._take_means(), lr, self.spent)

            if position.finished or stop_signal or self.checkpointer.save_is_due():
                self.trainer.average()  # which the check reads
                if self.health.passes():
                    self.checkpointer.save_last(val_loss)
                elif position.finished:
                    raise self._diverged()
                else:
                    self.checkpointer.postpone()
            if position.finished:
                return
            if stop_signal:
                raise Interrupted(self.checkpointer.describe_stop(), stop_signal)

    @property
    def spent(self) -> float:
        return self.passes.spent

    def _validation_is_due(self) -> bool:
        if self.eval_every:
            return self.position.step % self.eval_every == 0
        closing_seconds = self.clock.closing_seconds if self.by_time else 0
        return schedule.validation_is_due(
            self.position, self.spent, self.validator.chars, closing_seconds
        )

    def _estimate_is_due(self) -> bool:
        is_wanted = self.validator.chars > 0 and not self.eval_every
        return is_wanted and schedule.estimate_is_due(self.position, self.spent)

    def _estimate(self, lr: float) -> None:
        """It is only a point on the curve, and decides nothing."""
        means = self._take_means()
        self.position.val_points += 1
        if self.trainer.table:
            self.trainer.table.average_only(self.validator.rows_for_estimate)
        score = self.validator.estimate()
        self.reporter.report(
            means, lr, self.spent, estimate=score if math.isfinite(score.loss) else None
        )

    def _validate(self, lr: float) -> float | None:
        means, spent, weights = self._take_means(), self.spent, self.checkpointer.weights()
        self.position.validated_step = self.position.step
        self.position.val_points += 1
        score = self.validator.validate() if self.validator.chars else None
        if score:
            self._keep_if_best(score, weights)
        self.reporter.report(means, lr, spent, score, weights)
        self.clock.after_validation()
        self.reporter.restart_speed()
        return score.loss if score else None

    def _keep_if_best(self, score: Score, weights: Weights) -> None:
        position = self.position
        if not math.isfinite(score.loss):
            raise self._diverged()
        position.stale_validations += 1
        is_best = position.best_loss is None or score.loss < position.best_loss
        if is_best and self.health.passes():
            position.best_loss, position.stale_validations = score.loss, 0
            self.checkpointer.save_best(replace(weights, val_loss=score.loss))
        if position.stale_validations >= (self.patience or math.inf):
            position.finished = True

    def _take_means(self) -> Means:
        """Sum up the steps since the last report, and give up if they have long been hopeless."""
        position, means = self.position, self.trainer.means.take()
        steps, position.reported_step = position.step - position.reported_step, position.step
        position.skipped_steps += steps - means.steps
        position.clipped_steps += round(means.steps * (means.clipped or 0))
        guessing = math.log(self.recipe.architecture.vocab_size)
        is_bad = means.loss is None or means.loss > 2 * guessing + 3
        position.bad_steps = position.bad_steps + steps if is_bad else 0
        if position.bad_steps >= (10 if position.finished else _BAD_STEPS_TO_DIVERGE):
            raise self._diverged()
        return means

    def _diverged(self) -> DivergedError:
        return DivergedError(
            f"Training diverged by step {self.position.step:,}. {self.checkpointer.describe_kept()}"
            f"\nStart again with a lower --lr (it was {self.recipe.lr:g}), or leave --lr out."
        )
