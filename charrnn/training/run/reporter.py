"""Tell of a run's progress: to its folder, to the console and to a caller's callback."""

import time
from collections.abc import Callable

from charrnn.inference.sampling.preview import preview
from charrnn.inference.scoring.scorer import Score
from charrnn.model.weights import Weights
from charrnn.training.clock import Clock
from charrnn.training.run.console import Console
from charrnn.training.run.metrics import MetricsLog
from charrnn.training.run.progress import Progress
from charrnn.training.running_means import Means

Callback = Callable[[Progress], object]


class Reporter:
    def __init__(
        self,
        seed: int,
        metrics: MetricsLog,
        console: Console,
        callback: Callback | None,
        is_leader: bool,
    ) -> None:
        self._seed, self._is_leader = seed, is_leader
        self._metrics, self._console, self._callback = metrics, console, callback
        self._since = 0, 0.0

    def restart_speed(self, clock: Clock) -> None:
        """Measure the speed from here, leaving out what came before, such as a validation."""
        self._since = clock.chars, clock.seconds

    def advance(self, spent: float) -> None:
        self._console.advance(spent)

    def report(
        self,
        clock: Clock,
        means: Means,
        lr: float,
        spent: float,
        score: Score | None = None,
        weights: Weights | None = None,
        estimate: Score | None = None,
    ) -> None:
        """With `weights`, the report has a sample of what they write."""
        if not self._is_leader:
            return
        chars, seconds = self._since
        self.restart_speed(clock)
        score = score or estimate
        progress = Progress(
            step=clock.step,
            fraction=spent,
            seconds=clock.seconds,
            wall_time=time.time(),
            lr=lr,
            chars_per_second=(clock.chars - chars) / max(clock.seconds - seconds, 1e-6),
            skipped_steps=means.skipped_in_all,
            train_loss=means.loss,
            grad_norm=means.grad_norm,
            val_loss=score.loss if score else None,
            val_accuracy=score.accuracy if score else None,
            sample="\n".join(preview(weights, self._seed)) if weights else None,
            clipped=means.clipped,
            val_is_estimate=True if estimate else None,
        )
        self._metrics.add(progress)
        self._console.show(progress)
        if self._callback:
            self._callback(progress)
