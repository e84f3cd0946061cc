"""How well a model predicts text."""

import math
import threading
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from charrnn.inference.engine import Engine
from charrnn.model.fast_pointer import Matches
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.text.batches import IGNORE, shard_lanes, window
from charrnn.text.encoder import Sequences
from charrnn.text.vocabulary import UNKNOWN

# A long text is cut into lanes that are scored side by side. Each lane first reads the text
# before it, unscored, which keeps the loss within 0.001 of one unbroken pass.
_WARM_UP = 200
_SHORTEST_LANE, _LONGEST_LANE, _EXCERPT = 2000, 8000, 96
_LANES = 128
_MOST_LOGITS, _FEWEST_PLACES = 2**21, 128  # at a time. Each time, all of the head is read
_MOST_WORKERS = 4  # with more, they would queue for the interpreter
_MOST_UNITS_FOR_WORKERS = 384  # past this the products are nearly all, and BLAS has every core
_BLAS_LIMIT = threading.Lock()  # the limit is the whole process's, so one caller sets it at a time

Totals = NDArray[np.float64]  # a row a sequence: summed loss, right guesses, characters, unknown


@dataclass(frozen=True)
class Score:
    """`loss` is in nats per character, and `accuracy` is the share of right top guesses."""

    loss: float
    bits_per_char: float
    perplexity: float
    accuracy: float
    chars: int
    unknown: int

    @staticmethod
    def of(totals: Totals) -> Score:
        summed_loss, right, chars, unknown = totals.tolist()
        loss, accuracy = (summed_loss / chars, right / chars) if chars else (math.nan, math.nan)
        perplexity = math.exp(min(loss, 700))  # past that, a float overflows
        return Score(loss, loss / math.log(2), perplexity, accuracy, int(chars), int(unknown))


@dataclass(frozen=True)
class Lanes:
    """Stretches of text that can be scored apart, longest first."""

    text: Sequences
    warm_ups: NDArray[np.int64]
    behind: NDArray[np.int64]  # the characters before each that the pointer may see
    owners: NDArray[np.int64]  # the sequence that each is a part of
    sequence_count: int

    def __len__(self) -> int:
        return len(self.text)

    def select(self, which: slice | NDArray[np.integer]) -> Lanes:
        text = self.text.select(which)
        parts = self.warm_ups[which], self.behind[which], self.owners[which]
        return Lanes(text, *parts, self.sequence_count)


def cut_into_lanes(
    sequences: Sequences, length: int | None = None, warm_up: int = _WARM_UP
) -> Lanes:
    usual = math.ceil(sequences.chars / (2 * _LANES))
    length = length or min(max(usual, _SHORTEST_LANE), _LONGEST_LANE)
    length = min(length, max(sequences.chars, 1))
    counts = -(-sequences.lengths // length)
    owners = np.repeat(np.arange(len(sequences)), counts)
    offsets = length * (np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners])
    warm_ups = np.minimum(offsets, warm_up)
    starts = sequences.starts[owners] + offsets - warm_ups
    lengths = np.minimum(sequences.lengths[owners] - offsets, length) + warm_ups
    lanes = Lanes(
        replace(sequences, starts=starts, lengths=lengths),
        warm_ups,
        (offsets - warm_ups) * bool(warm_up),
        owners,
        len(sequences),
    )
    return lanes.select(np.argsort(-lengths, kind="stable"))


def excerpt_lanes(sequences: Sequences, chars: int, items: bool) -> Lanes:
    """About so many characters, in short lanes from all over, which are quick to score."""
    if items:  # whole ones where they are short, since an item's start is unlike its end
        count = max(round(chars / sequences.lengths.clip(max=_WARM_UP).mean()), 1)
        some = sequences.select(np.unique(np.linspace(0, len(sequences) - 1, count, dtype=int)))
        return cut_into_lanes(replace(some, lengths=some.lengths.clip(max=_WARM_UP)))
    lanes = cut_into_lanes(sequences, length=_EXCERPT, warm_up=_EXCERPT // 3)
    return lanes.select(np.unique(np.linspace(0, len(lanes) - 1, chars // _EXCERPT, dtype=int)))


def score(engine: Engine, lanes: Lanes, vocab_size: int, matches: Matches | None = None) -> Totals:
    """A caller that scores one text again and again may keep the pointer's `matches` in it."""
    totals = np.zeros((lanes.sequence_count, 4))
    for first in range(0, len(lanes), _LANES):
        group = lanes.select(slice(first, first + _LANES))
        its_matches = matches or (matches_for(group, engine.reach) if engine.reach else None)
        np.add.at(totals, group.owners, _score_group(engine, group, vocab_size, its_matches))
    return totals


def score_on_all_cores(engine: Engine, lanes: Lanes, vocab_size: int) -> Totals:
    """BLAS would share out only the products. Lanes in threads share out the gates as well."""
    blas = ThreadpoolController().select(user_api="blas")
    cores = max((library["num_threads"] for library in blas.info()), default=1)
    workers = min(cores, _MOST_WORKERS, len(lanes) // 16)
    if (
        workers < 2
        or not isinstance(engine, NumpyNetwork)
        or engine.units > _MOST_UNITS_FOR_WORKERS
    ):
        return score(engine, lanes, vocab_size)
    shards = [lanes.select(shard) for shard in shard_lanes(len(lanes), workers)]
    with _BLAS_LIMIT, blas.limit(limits=1), ThreadPool(workers) as pool:
        return np.sum(pool.map(lambda shard: score(engine, shard, vocab_size), shards), axis=0)


def matches_for(lanes: Lanes, reach: int) -> Matches:
    spans = lanes.text.spans
    spans[:, 0] -= lanes.behind.clip(max=reach)
    return Matches(lanes.text.ids, spans, reach)


def _score_group(engine: Engine, lanes: Lanes, vocab_size: int, matches: Matches | None) -> Totals:
    totals = np.zeros((len(lanes), 4))
    width = engine.widest_window
    most_places = max(_MOST_LOGITS // vocab_size, _FEWEST_PLACES)
    while width > engine.widest_window // 8 and width * len(lanes) > most_places:
        width //= 2
    state = None
    for offset in range(0, lanes.text.lengths[0], width):
        batch = window(lanes.text, offset, width)
        count, times = batch.targets.shape
        batch.targets[offset + np.arange(times) < lanes.warm_ups[:count, None]] = IGNORE
        if matches:
            behind = lanes.behind[:count, None] + batch.chars_so_far
            batch = replace(batch, candidates=matches.candidates(batch.places, behind))
        state = None if batch.fresh else engine.select(state, np.arange(count))
        losses, right, state = engine.score(batch, state)
        counted = batch.targets != IGNORE
        lane_of = np.nonzero(counted)[0]
        for column, values in enumerate([losses, right, None, batch.targets[counted] == UNKNOWN]):
            totals[:, column] += np.bincount(lane_of, values, len(totals))
    return totals
