"""Whether the weights are sound. They are tried on some training text before each save, since the
very last step may have ruined them."""

import math

from charrnn.inference.scoring.scorer import Score, cut_into_lanes, score
from charrnn.model.torch_network import Network
from charrnn.text.corpus import Corpus
from charrnn.training.hardware.machine import Hardware
from charrnn.training.schedule import Position
from charrnn.training.torch_engine import TorchEngine

_PROBE_ROWS, _PROBE_LENGTH = 8, 64
_MARGIN, _COLLAPSE, _WORST_START = 0.5, 1.5, 30  # nats


class HealthCheck:
    def __init__(
        self,
        corpus: Corpus,
        trained: Network,
        average: Network,
        position: Position,
        hardware: Hardware,
    ) -> None:
        device, _, self._world = hardware
        self._position, self._vocab_size = position, len(corpus.vocabulary)
        self._trained, self._average = TorchEngine(trained, device), TorchEngine(average, device)
        excerpts = corpus.train.excerpts(_PROBE_ROWS, _PROBE_LENGTH, corpus.vocabulary.items)
        self._probe = cut_into_lanes(excerpts)
        if position.first_probe_loss is None:  # a model to fine-tune may start worse than guessing
            start = self._loss(self._average)
            position.first_probe_loss = start if start < _WORST_START else 0.0
        self._verdict: tuple[int, bool] | None = None  # the last, with its step

    def passes(self) -> bool:
        position = self._position
        if self._verdict and self._verdict[0] == position.step:
            return self._verdict[1]
        trained, average = self._world.from_leader(
            lambda: (self._loss(self._trained), self._loss(self._average))
        )
        bar = max(math.log(self._vocab_size), position.first_probe_loss or 0) + _MARGIN
        best = math.inf if position.best_probe_loss is None else position.best_probe_loss
        healthy = trained <= bar and average <= min(bar, best + _COLLAPSE)
        if healthy:
            position.best_probe_loss = min(best, average)
        self._verdict = position.step, healthy
        return healthy

    def _loss(self, engine: TorchEngine) -> float:
        return Score.of(score(engine, self._probe, self._vocab_size).sum(axis=0)).loss
