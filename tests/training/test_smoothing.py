import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from charrnn.text.batches import TextBatches
from charrnn.training import smoothing
from charrnn.training.smoothing import Neighbours


@pytest.mark.parametrize("most_places", [10**6, 15_000])
def test_like_places_give_the_chances_of_the_next_id(monkeypatch, most_places):
    """After 1 to 8 comes 9 a quarter of the time, and else 10. Every column must be indexed."""
    monkeypatch.setattr(smoothing, "_MOST_PLACES", most_places)
    monkeypatch.setattr(smoothing, "_PIECES", 7)
    rng = np.random.default_rng(0)
    ids = np.ravel([[*range(1, 9), 9 + (rng.random() > 0.25)] for _ in range(3000)])
    found = Neighbours(ids.astype(np.uint16), 11)
    after_8 = found.followers(np.flatnonzero(ids == 8), 16)
    assert np.mean(after_8 == 9) == pytest.approx(0.25, abs=0.03)
    assert np.mean(after_8 == 10) == pytest.approx(0.75, abs=0.03)
    for id in range(1, 8):
        assert np.mean(found.followers(np.flatnonzero(ids == id), 16) == id + 1) > 0.9


@given(st.lists(st.sampled_from([0, 1, 2, 40_000, 65_535]), min_size=2, max_size=40), st.data())
def test_any_text_has_neighbours(text, data):
    ids, place = np.array(text, np.uint16), data.draw(st.integers(0, 2 * len(text)))
    followers = Neighbours(ids, 65_536).followers(np.array([[place]]), 5)
    assert followers.shape == (1, 1, 5) and set(followers.flat) <= set(text[1:])


def test_the_true_id_keeps_the_votes_that_the_neighbours_do_not_get():
    ids = np.random.default_rng(0).integers(50, size=4000)
    batch = next(TextBatches(ids, 10, 20, seed=0).starting_at(7))
    found = Neighbours(ids, 50)
    own = [np.mean(found.smooth(batch, x).votes == batch.targets[..., None]) for x in (0.75, 0.25)]
    assert own == pytest.approx([0.3, 0.79], abs=0.03) and found.smooth(batch, 0).votes is None
