"""What the pointer may see, and that every way of finding its candidates agrees."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import charrnn
from charrnn.inference.sampling import echo
from charrnn.model import fast_pointer, pointer
from charrnn.model.fast_pointer import Matches
from tests.helpers import PROSE, TINY, random_weights, saved

texts = st.lists(
    st.sampled_from(["\1", "\2", "\1\2\3\1\2\1\1\2\2", "\0\u0300"]), min_size=1, max_size=25
).map("".join)


def by_definition(text):
    distances = []
    for length in pointer.LENGTHS:
        ends = range(len(text) - 1, length - 1, -1)
        found = [len(text) - end for end in ends if text[end - length : end] == text[-length:]]
        distances += [*found, *[0] * pointer.DEPTH][: pointer.DEPTH]
    return [ord(text[-back]) if back else 0 for back in distances], distances


def test_a_candidate_is_what_followed_a_match():
    found = pointer.candidates("to be, or not to b")
    assert {chr(id) for id in found.ids if id} == {"e"}
    assert pointer.longest(found) == (2, ord("e"))
    assert pointer.longest(pointer.candidates("abc")) == (0, 0)


@given(texts)
def test_the_search_finds_the_latest_matches(text):
    assert pointer.candidates(text) == by_definition(text)


@given(texts, st.integers(1, 300), st.integers(0, 9), st.integers(0, 200))
def test_sorting_finds_what_the_search_does(text, reach, first, behind):
    ids, first = np.array([*map(ord, text)]), min(first, len(text) - 1)
    places = np.arange(first, len(ids))[None]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fast_pointer, "_BLOCK", 37)
        found = Matches(ids, np.array([[first, len(ids)]]), reach).candidates(places, behind)
    for time, place in enumerate(places[0]):
        expected = pointer.candidates(text[max(first, place - behind) : place + 1][-reach:])
        assert found.ids[0, time].tolist() == expected.ids
        assert found.distances[0, time].tolist() == expected.distances


def trusting(items=False, trust=7):
    """A model that all but copies, wherever three characters match."""
    weights = random_weights(chars="abcdefghijklmnop", items=items, pointer=5000, scale=0.01)
    weights.arrays["pointer.trust.bias"][:] = np.repeat([-9, 3, 4, trust, trust], pointer.DEPTH)
    return charrnn.load(saved(weights))


def noise(length, seed=0, alphabet="abcdefghijklmnop"):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def test_scoring_sees_back_across_its_lanes_but_not_past_the_reach_or_a_window():
    model, guessing = trusting(), math.log(16)
    assert model.evaluate(noise(3000) * 4).loss < 0.4 * guessing
    assert model.evaluate(noise(6000) * 2).loss > guessing
    assert model.evaluate(noise(300) * 9, window=300).loss > guessing
    assert model.evaluate(noise(300) * 9, window=900).loss < 0.5 * guessing


def test_an_item_sees_itself_and_no_other():
    model = trusting(items=True)
    alone = model.evaluate(items=[noise(80)]).loss
    assert model.evaluate(items=[noise(80)] * 20).loss == pytest.approx(alone)
    assert model.evaluate(items=[noise(80) * 2]).loss < 0.7 * alone


@pytest.mark.parametrize("items", [False, True])
def test_on_random_text_the_loss_stays_at_the_entropy(items):
    pieces = [noise(250, seed, "abcd") for seed in range(400)]
    # Each item comes twice, so a look across items would pay.
    data = {"items": sorted(pieces * 2)} if items else {"text": "".join(pieces)}
    reports = []
    run = charrnn.train(
        **data, pointer=60_000, steps=60, progress=reports.append, **TINY | {"ngrams": 0}
    )
    losses = [run.val_loss, *(report.train_loss for report in reports)]
    assert math.log(4) - 0.005 < min(losses) < math.log(4) + 0.04


def test_validation_does_not_point_into_the_training_text(tmp_path):
    """The training text teaches it to copy, and ends in what validates."""
    passages = [noise(60, seed) for seed in range(300)]
    (tmp_path / "val.txt").write_text("".join(passages[-20:]))
    text = "".join(each + each for each in passages)
    run = charrnn.train(text=text, val="val.txt", steps=120, **TINY | {"ngrams": 0})
    assert run.val_loss > math.log(16) - 0.02
    assert charrnn.load(run.path / "last.safetensors").evaluate(
        noise(60, 999) * 2
    ).loss < 0.75 * math.log(16)


def test_it_is_on_for_running_text_and_items_that_repeat_and_can_be_added_or_dropped(prose_run):
    def reach(*data, **settings):
        return charrnn.train(*data, dry_run=True, quiet=True, **settings).pointer

    assert reach(PROSE, init_from="none") and reach(items=[noise(40, n) * 2 for n in range(9)])
    assert not reach(items=[noise(400, n) for n in range(9)])
    assert not reach(PROSE, lines=True, init_from="none") and not reach(PROSE, pointer=0)
    without = charrnn.train(PROSE, init_from=prose_run, pointer=0, steps=1, quiet=True)
    again = charrnn.train(PROSE, init_from=without, pointer=99, steps=1, quiet=True)
    assert [charrnn.load(run).info.pointer for run in (without, again)] == [0, 99]


def test_a_low_temperature_does_not_make_an_echo_run_on(monkeypatch):
    model, prime = trusting(trust=4), noise(40) + noise(40)[:20]

    def going_on(**options):
        samples = model.samples(prime, 300, length=20, seed=0, **options)
        return np.mean([sample.text == noise(40) * 2 for sample in samples])

    damped = going_on(temperature=0.8)
    assert going_on(temperature=0) == going_on(top_k=1) == 1
    monkeypatch.setattr(echo, "PENALTY", 0)
    assert going_on(temperature=1) < going_on(temperature=0.8) > damped


def test_an_endless_stream_keeps_only_the_reach():
    engine, state = trusting()._engine, None
    for id in np.random.default_rng(0).integers(1, 16, 5100).tolist():
        _, state = engine.step(id, state)
    assert [len(text) for text in state[-1]] == [5000]
