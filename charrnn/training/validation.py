"""How good the averaged weights are on the text that was held out."""

import math
from dataclasses import replace

import numpy as np

from charrnn.inference.scoring.scorer import (
    Lanes,
    Score,
    cut_into_lanes,
    excerpt_lanes,
    matches_for,
    score,
)
from charrnn.model.fast_pointer import Matches
from charrnn.model.torch_network import Network
from charrnn.text.batches import window
from charrnn.text.corpus import Corpus
from charrnn.training.hardware.machine import Hardware
from charrnn.training.stateful import Stateful
from charrnn.training.step import Trainer
from charrnn.training.torch_engine import TorchEngine

_FEWEST_LANES = 4  # in a shard
_MOST_MATCHES_KEPT = 2_000_000  # characters
_ESTIMATE_CHARS, _ESTIMATE_LOGITS, _ESTIMATE_CHARS_PER_SECOND = 6000, 15_000_000, 500


class Validator(Stateful):
    SAVED = ("estimate_bias",)

    def __init__(
        self, trainer: Trainer, corpus: Corpus, hardware: Hardware, seconds: float | None
    ) -> None:
        self._trainer, (self._backend, self._workers, self._world) = trainer, hardware
        self._has_text, self._vocab_size = corpus.val.chars > 0, len(corpus.vocabulary)
        self._cores = self._world.gather(self._backend.cores)[0]
        self._lanes = cut_into_lanes(corpus.val)
        self.estimate_bias = 0.0  # how much harder the excerpts were last found than the whole
        if self._has_text:
            chars = min(_ESTIMATE_CHARS, _ESTIMATE_LOGITS // self._vocab_size)
            if seconds:  # a run of seconds can spare only a few milliseconds for each
                chars = min(chars, round(_ESTIMATE_CHARS_PER_SECOND * max(seconds, 1)))
            self._excerpts = excerpt_lanes(corpus.val, chars, corpus.vocabulary.items)
            self._all_matches = self._excerpt_matches = None
            reach = trainer.network.architecture.pointer
            if reach and corpus.val.chars <= _MOST_MATCHES_KEPT:
                self._all_matches = Matches(corpus.val.ids, corpus.val.spans, reach)
            if reach:
                self._excerpt_matches = self._all_matches or matches_for(self._excerpts, reach)
            text = self._excerpts.text
            self._excerpt_batch = window(text, 0, int(text.lengths[0]))

    def validate(self) -> Score | None:
        if not self._has_text:
            return None
        whole = self._score(self._trainer.averaged(), self._lanes, self._all_matches)
        bias = self._score_excerpts(self._trainer.averaged()).loss - whole.loss
        self.estimate_bias = bias if math.isfinite(bias) else 0.0
        return whole

    def estimate(self) -> Score | None:
        """The same from a few excerpts."""
        part = self._score_excerpts(self._trainer.averaged(only_for=self._excerpt_batch))
        loss = part.loss - self.estimate_bias
        return replace(part, loss=loss) if math.isfinite(loss) else None

    def _score_excerpts(self, network: Network) -> Score:
        return self._score(network, self._excerpts, self._excerpt_matches)

    def _score(self, network: Network, lanes: Lanes, matches: Matches | None) -> Score:
        engine, count = TorchEngine(network, self._backend), len(lanes)
        shards = self._world.my_shards(count, max(1, min(self._cores, count // _FEWEST_LANES)))
        parts = self._workers.map(
            lambda shard: score(engine, lanes.select(shard), self._vocab_size, matches).sum(axis=0),
            shards,
        )
        return Score.of(np.sum(self._world.gather(sum(parts, np.zeros(4))), axis=0))
