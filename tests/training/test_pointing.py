"""The pointer in training: what a lane may see, and a long text in sections."""

from itertools import islice

import numpy as np
import pytest

import charrnn
from charrnn.model import pointer
from charrnn.text.batches import ItemBatches, TextBatches
from charrnn.text.encoder import Sequences
from charrnn.training.hardware.threads import Workers
from charrnn.training.pointing import Pointing
from tests.helpers import PROSE, TINY, same_weights, weights_of
from tests.training.helpers import Crash, crash_at


@pytest.fixture
def small_sections(monkeypatch):
    monkeypatch.setattr("charrnn.text.batches._SECTION_CHARS", 1200)


def test_an_epoch_in_sections_reads_each_place_once_and_holds_a_section_at_a_time(small_sections):
    batches = TextBatches(np.zeros(5120, np.uint8), 4, 32, 0, in_sections=True)
    epoch = list(islice(batches.starting_at(40), batches.steps_per_epoch))
    assert sorted(np.concatenate([batch.places.ravel() for batch in epoch])) == [*range(5120)]
    for batch in epoch:
        starts, ends = batch.spans.T
        assert (ends - starts).sum() <= 1200
        assert ((starts <= batch.places[..., None]) & (batch.places[..., None] < ends)).any(2).all()


@pytest.mark.parametrize("in_sections", [False, True])
def test_every_candidate_followed_a_match_behind_its_lane(small_sections, in_sections):
    ids = np.random.default_rng(0).integers(1, 4, 5000)
    batches, pointing = (
        TextBatches(ids, 2, 8, 0, in_sections=in_sections),
        Pointing(ids, 300, False, Workers()),
    )
    text, longest_at_first = "".join(map(chr, ids)), []
    for batch in islice(batches.starting_at(0), 600):
        found = pointing.candidates(batch)
        longest_at_first += [*found.distances[:, 0].max(axis=1)] * batch.fresh
        for lane, time in (0, 0), (1, 3), (1, 7):
            all_behind = pointer.candidates(text[: batch.places[lane, time] + 1][-300:])
            is_there = found.distances[lane, time] > 0
            assert (found.ids[lane, time] == all_behind.ids)[is_there].all()
    assert 0.2 < np.mean(np.equal(longest_at_first, 0)) < 0.8  # some lanes start cold


def test_very_long_items_are_searched_a_section_at_a_time(small_sections):
    ids = np.tile(np.arange(2, 12), 600)
    items = Sequences(ids, np.array([0, 4000]), np.array([3999, 1999]))
    batches, pointing = ItemBatches(items, 2, 50, 0), Pointing(ids, 99, True, Workers())
    for batch in islice(batches.starting_at(0), 1, batches.steps_per_epoch):
        assert np.diff(batch.spans).sum() <= 2400
        scored = batch.targets >= 0
        assert (pointing.candidates(batch).ids[..., -1] == batch.targets)[scored].all()


def test_a_run_in_sections_resumes_exactly(small_sections):
    settings = TINY | {"steps": 70, "batch_size": 2, "save_every": 13}
    whole = charrnn.train(PROSE, **settings)
    with pytest.raises(Crash):
        charrnn.train(PROSE, out="run", progress=crash_at(30), **settings)
    assert same_weights(weights_of(charrnn.train(out="run", resume=True)), weights_of(whole))
