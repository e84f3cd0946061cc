from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from charrnn.text import neighbours
from charrnn.text.batches import TextBatches
from charrnn.text.neighbours import Neighbours


@pytest.mark.parametrize("most_places", [10**6, 7000])
def test_like_places_give_the_chances_of_the_next_id(monkeypatch, most_places):
    """After 1 to 8 comes 9 a quarter of the time, and else 10."""
    monkeypatch.setattr(neighbours, "_MOST_PLACES", most_places)
    rng = np.random.default_rng(0)
    ids = np.ravel([[*range(1, 9), 9 + (rng.random() > 0.25)] for _ in range(3000)])
    found = Neighbours(ids.astype(np.uint16))
    after_8 = found.followers(np.flatnonzero(ids == 8), 16)
    assert np.mean(after_8 == 9) == pytest.approx(0.25, abs=0.03)
    assert np.mean(after_8 == 10) == pytest.approx(0.75, abs=0.03)
    assert np.mean(found.followers(np.flatnonzero(ids == 3), 16) == 4) > 0.98


@given(st.lists(st.sampled_from([0, 1, 2, 40_000, 65_535]), min_size=2, max_size=40), st.data())
def test_any_text_has_neighbours(text, data):
    ids, place = np.array(text, np.uint16), data.draw(st.integers(0, 2 * len(text)))
    followers = Neighbours(ids).followers(np.array([[place]]), 5)
    assert followers.shape == (1, 1, 5) and set(followers.flat) <= set(text[1:])


def test_the_neighbours_votes_fade_and_follow_from_the_step():
    ids = np.random.default_rng(0).integers(50, size=4000)
    batches = TextBatches(ids, 10, 20, seed=0, smoothing=0.75)
    stream = list(islice(batches.starting_at(0), 41))
    own = [np.mean(stream[i].votes == stream[i].targets[..., None]) for i in (0, 20)]
    assert own == pytest.approx([0.3, 0.67], abs=0.05) and stream[40].votes is None
    assert np.array_equal(next(batches.starting_at(23)).votes, stream[23].votes)
