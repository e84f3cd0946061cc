"""Whether training has diverged: by the steps' loss, by validation, and by a trial of the weights.

A step's loss is taken before its update. So the weights are tried on some training text before each
save, since the very last step may have ruined them.
"""

import math
from collections.abc import Callable

from charrnn.errors import DivergedError
from charrnn.inference.scoring.scorer import Score, cut_into_lanes, score
from charrnn.model.torch_network import Network
from charrnn.text.corpus import Corpus
from charrnn.training.hardware.machine import Hardware
from charrnn.training.running_means import Means
from charrnn.training.stateful import Stateful
from charrnn.training.step import Trainer
from charrnn.training.torch_engine import TorchEngine

_PROBE_LANES, _PROBE_LENGTH = 8, 64
_MARGIN, _COLLAPSE, _WORST_START = 0.5, 1.5, 30  # nats
_MOST_BAD_STEPS, _MOST_BAD_LAST_STEPS = 100, 10


class Health(Stateful):
    SAVED = "bad_steps", "first_loss", "lowest_loss"

    def __init__(
        self, trainer: Trainer, corpus: Corpus, hardware: Hardware, explain: Callable[[], str]
    ) -> None:
        self._explain = explain
        self._trainer, self._hardware, self._vocab_size = trainer, hardware, len(corpus.vocabulary)
        self._guessing = math.log(self._vocab_size)
        excerpts = corpus.train.excerpts(_PROBE_LANES, _PROBE_LENGTH, corpus.vocabulary.items)
        self._probe = cut_into_lanes(excerpts)
        self.bad_steps = 0  # in a row, whose loss was far worse than guessing
        # On the probe. A model to fine-tune may start worse than guessing.
        self.first_loss = loss if (loss := self._loss(trainer.network)) < _WORST_START else 0.0
        self.lowest_loss: float | None = None

    def check_steps(self, means: Means, are_the_last: bool) -> None:
        are_bad = means.loss is None or means.loss > 2 * self._guessing + 3
        self.bad_steps = self.bad_steps + means.steps if are_bad else 0
        if self.bad_steps >= (_MOST_BAD_LAST_STEPS if are_the_last else _MOST_BAD_STEPS):
            raise DivergedError(self._explain())

    def check_val_loss(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise DivergedError(self._explain())

    def check_final_weights(self) -> None:
        if not self.weights_are_sound():
            raise DivergedError(self._explain())

    def weights_are_sound(self) -> bool:
        networks = self._trainer.network, self._trainer.averaged()
        trained, averaged = self._hardware.world.from_leader(lambda: [*map(self._loss, networks)])
        bar = max(self._guessing, self.first_loss) + _MARGIN
        lowest = math.inf if self.lowest_loss is None else self.lowest_loss
        are_sound = trained <= bar and averaged <= min(bar, lowest + _COLLAPSE)
        if are_sound:
            self.lowest_loss = min(lowest, averaged)
        return are_sound

    def _loss(self, network: Network) -> float:
        engine = TorchEngine(network, self._hardware.backend)
        return Score.of(score(engine, self._probe, self._vocab_size).sum(axis=0)).loss
