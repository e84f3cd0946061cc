"""How good the weights are: on the text that was held out, and whether they are sound at all."""

import math
from dataclasses import replace

import numpy as np

from charrnn.inference.scorer import Lanes, Score, cut_into_lanes, excerpt_lanes, score
from charrnn.model.torch_network import Network
from charrnn.text.batches import window
from charrnn.text.corpus import Corpus
from charrnn.training.hardware import Hardware
from charrnn.training.schedule import Position
from charrnn.training.torch_engine import TorchEngine

_FEWEST_LANES = 4  # in a shard
_ESTIMATE_CHARS, _ESTIMATE_LOGITS = 6000, 15_000_000
_PROBE_ROWS, _PROBE_LENGTH = 8, 64
_MARGIN, _COLLAPSE, _WORST_START = 0.5, 1.5, 30  # nats


class Validator:
    def __init__(
        self,
        corpus: Corpus,
        trained: Network,
        average: Network,
        position: Position,
        hardware: Hardware,
    ) -> None:
        device, self._workers, self._world = hardware
        self.chars, self._vocab_size = corpus.val.chars, len(corpus.vocabulary)
        self._trained, self._average = TorchEngine(trained, device), TorchEngine(average, device)
        cores = self._world.gather(device.cores)[0]
        self._shards = self._shared_out(cut_into_lanes(corpus.val), cores)
        if self.chars:
            chars = min(_ESTIMATE_CHARS, _ESTIMATE_LOGITS // self._vocab_size)
            some = excerpt_lanes(corpus.val, chars, corpus.vocabulary.items)
            self._excerpts = self._shared_out(some, cores)
            ids = device.ids(window(some.rows, 0, int(some.rows.lengths[0])).inputs)
            if average.table:
                hashes, _ = average.table.hashes(ids, average.empty_memory(len(ids)).history)
                self.rows_for_estimate = (hashes % len(average.table.weight)).unique()
        excerpts = corpus.train.excerpts(_PROBE_ROWS, _PROBE_LENGTH, corpus.vocabulary.items)
        self._probe = cut_into_lanes(excerpts)
        self._position = position
        if position.first_probe_loss is None:  # a model to fine-tune may start worse than guessing
            start = self._probe_loss(self._average)
            position.first_probe_loss = start if start < _WORST_START else 0.0

    def validate(self) -> Score:
        """The averaged weights' score."""
        whole, position = self._score(self._shards), self._position
        if not position.finished:
            bias = self._score(self._excerpts).loss - whole.loss
            position.estimate_bias = bias if math.isfinite(bias) else 0.0
        return whole

    def estimate(self) -> Score:
        """The same from excerpts, less what they were last found to be harder than the whole."""
        part = self._score(self._excerpts)
        return replace(part, loss=part.loss - self._position.estimate_bias)

    def _score(self, shards: list[Lanes]) -> Score:
        parts = self._workers.map(
            lambda lanes: score(self._average, lanes, self._vocab_size).sum(axis=0), shards
        )
        return Score.of(np.sum(self._world.gather(sum(parts, np.zeros(4))), axis=0))

    def _shared_out(self, lanes: Lanes, cores: int) -> list[Lanes]:
        count = max(1, min(cores, len(lanes.rows) // _FEWEST_LANES))
        return [lanes.select(rows) for rows in self._world.my_shards(len(lanes.rows), count)]

    def weights_are_healthy(self) -> bool:
        """Try them on some training text, since the very last step may have ruined them."""
        position = self._position
        trained, average = self._world.from_leader(
            lambda: (self._probe_loss(self._trained), self._probe_loss(self._average))
        )
        bar = max(math.log(self._vocab_size), position.first_probe_loss or 0) + _MARGIN
        best = math.inf if position.best_probe_loss is None else position.best_probe_loss
        healthy = trained <= bar and average <= min(bar, best + _COLLAPSE)
        if healthy:
            position.best_probe_loss = min(best, average)
        return healthy

    def _probe_loss(self, engine: TorchEngine) -> float:
        return Score.of(score(engine, self._probe, self._vocab_size).sum(axis=0)).loss
