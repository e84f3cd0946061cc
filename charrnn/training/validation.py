"""How good the averaged weights are on the text that was held out."""

import math
from dataclasses import replace

import numpy as np

from charrnn.inference.scoring.scorer import Lanes, Score, cut_into_lanes, excerpt_lanes, score
from charrnn.model.torch_network import Network
from charrnn.text.batches import window
from charrnn.text.corpus import Corpus
from charrnn.training.hardware.machine import Hardware
from charrnn.training.schedule import Budget, Position
from charrnn.training.torch_engine import TorchEngine

_FEWEST_LANES = 4  # in a shard
_ESTIMATE_CHARS, _ESTIMATE_LOGITS, _ESTIMATE_CHARS_PER_SECOND = 6000, 15_000_000, 500


class Validator:
    def __init__(
        self,
        corpus: Corpus,
        average: Network,
        position: Position,
        hardware: Hardware,
        budget: Budget,
    ) -> None:
        backend, self._workers, self._world = hardware
        self.chars, self._vocab_size = corpus.val.chars, len(corpus.vocabulary)
        self._average, self._position = TorchEngine(average, backend), position
        cores = self._world.gather(backend.cores)[0]
        self._shards = self._shared_out(cut_into_lanes(corpus.val), cores)
        if self.chars:
            chars = min(_ESTIMATE_CHARS, _ESTIMATE_LOGITS // self._vocab_size)
            if budget.seconds:  # a run of seconds can spare only a few milliseconds for each
                chars = min(chars, round(_ESTIMATE_CHARS_PER_SECOND * max(budget.seconds, 1)))
            some = excerpt_lanes(corpus.val, chars, corpus.vocabulary.items)
            self._excerpts = self._shared_out(some, cores)
            ids = backend.ids(window(some.rows, 0, int(some.rows.lengths[0])).inputs)
            if average.table:
                hashes, _ = average.table.hashes(ids, average.empty_state(len(ids)).history)
                self.rows_for_estimate = (hashes % len(average.table.weight)).unique()

    def validate(self) -> Score:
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
