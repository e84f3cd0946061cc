"""The training loop."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from charrnn import printable
from charrnn.errors import Interrupted
from charrnn.inference.preview import preview
from charrnn.inference.scorer import Score, cut_into_lanes, score
from charrnn.progress import Progress
from charrnn.text.neighbours import Neighbours
from charrnn.training.clock import Clock
from charrnn.training.engine import TorchEngine
from charrnn.training.keeper import Keeper
from charrnn.training.schedule import learning_rate, smoothing_share, validation_is_due
from charrnn.training.session import Session
from charrnn.training.signals import StopSignals

SAVE_SECONDS = 30
_BAD_STEPS_TO_DIVERGE = 100


class Loop:
    def __init__(
        self, session: Session, keeper: Keeper, callback: Callable[[Progress], object] | None
    ) -> None:
        self._session, self._keeper, self._callback = session, keeper, callback
        self._position, self._budget, self._team = session.position, session.budget, session.team
        lanes = cut_into_lanes(session.corpus.val)
        self._val_lanes = lanes.select(slice(self._team.rank, None, self._team.size))
        self._saved_at = self._position.seconds
        self._reported = self._position.chars, self._position.seconds
        self._clock, self._pacer = Clock(session), session.make_pacer()

    def run(self, signals: StopSignals) -> None:
        session, position, budget = self._session, self._position, self._budget
        recipe, batches = session.recipe, session.trainer.batches
        neighbours = Neighbours(session.corpus.train.ids, len(session.corpus.vocabulary))
        for batch in batches.starting_at(position.step):
            lr = learning_rate(recipe.lr, position, budget)
            share = smoothing_share(recipe.smoothing, position, budget, batches.steps_per_epoch)
            session.trainer.step(neighbours.smooth(batch, share), position.step, lr)
            position.step += 1
            position.chars += batch.chars
            if self._pacer:
                self._pacer.after_step(batch.chars)
            stop_signal = self._clock.after_step(signals.received)
            spent = budget.spent(position)
            position.finished = spent >= 1
            session.console.advance(spent)

            val_loss = None
            if position.finished or self._validation_is_due():
                val_loss = self._validate(lr)
            elif position.step % (10 if position.step < 10_000 else 100) == 0:
                self._publish(self._measure(lr))

            if position.finished or stop_signal or self._save_is_due():
                self._keeper.save_last(val_loss)
                self._saved_at = position.seconds
            if position.finished:
                return
            if stop_signal:
                raise self._interrupted(stop_signal)

    def _every(self, steps: int | None) -> bool:
        return steps is not None and self._position.step % steps == 0

    def _save_is_due(self) -> bool:
        overdue = self._position.seconds - self._saved_at >= SAVE_SECONDS
        healthy = not self._position.bad_steps  # or it would replace a good checkpoint
        return healthy and (overdue or self._every(self._session.settings.save_every))

    def _validation_is_due(self) -> bool:
        if self._session.settings.eval_every:
            return self._every(self._session.settings.eval_every)
        return validation_is_due(self._position, self._budget, self._session.corpus.val.chars)

    def _validate(self, lr: float) -> float | None:
        session, position = self._session, self._position
        progress = self._measure(lr)
        position.validated_step = position.step
        weights = self._keeper.current_weights()
        if session.corpus.val.chars:
            engine = TorchEngine(session.trainer.average, session.trainer.machine)
            totals = score(engine, self._val_lanes, len(weights.vocabulary)).sum(axis=0)
            result = Score.of(np.sum(self._team.gather(totals), axis=0))
            if not math.isfinite(result.loss):
                raise self._keeper.diverged()
            progress = replace(progress, val_loss=result.loss, val_accuracy=result.accuracy)
            position.stale_validations += 1
            if position.best_loss is None or result.loss < position.best_loss:
                position.best_loss, position.stale_validations = result.loss, 0
                self._keeper.save_best(replace(weights, val_loss=result.loss))
            if position.stale_validations >= (session.settings.patience or math.inf):
                position.finished = True
        sample = "\n".join(preview(weights, session.recipe.seed)) if self._team.leads else None
        self._publish(replace(progress, sample=sample))
        seconds = self._clock.after_validation()
        if self._pacer:
            self._pacer.discount(seconds)
        self._reported = position.chars, position.seconds
        return progress.val_loss

    def _measure(self, lr: float) -> Progress:
        """Sum up the steps since the last report."""
        position = self._position
        loss, grad_norm, good_steps = self._session.trainer.tally.take_means()
        steps, position.reported_step = position.step - position.reported_step, position.step
        position.skipped_steps += steps - good_steps
        self._stop_if_diverged(loss, steps)
        chars, seconds = self._reported
        self._reported = position.chars, position.seconds
        return Progress(
            step=position.step,
            fraction=self._budget.spent(position),
            seconds=position.seconds,
            wall_time=time.time(),
            lr=lr,
            chars_per_second=(position.chars - chars) / max(position.seconds - seconds, 1e-6),
            skipped_steps=position.skipped_steps,
            train_loss=loss,
            grad_norm=grad_norm,
        )

    def _stop_if_diverged(self, loss: float | None, steps: int) -> None:
        position, guessing = self._position, math.log(len(self._session.corpus.vocabulary))
        is_bad = loss is None or loss > 2 * guessing + 3
        position.bad_steps = position.bad_steps + steps if is_bad else 0
        if position.bad_steps >= (10 if position.finished else _BAD_STEPS_TO_DIVERGE):
            raise self._keeper.diverged()

    def _publish(self, progress: Progress) -> None:
        self._keeper.record(progress)
        self._session.console.show(progress)
        if self._callback and self._team.leads:
            self._callback(progress)

    def _interrupted(self, signal_number: int) -> Interrupted:
        resume = printable.command("train", "--out", self._keeper.folder.path, "--resume")
        message = f"Stopped and saved at step {self._position.step:,}. To go on:\n  {resume}"
        return Interrupted(message, signal_number)
