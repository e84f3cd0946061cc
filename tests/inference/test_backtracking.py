"""The search, on a model and a constraint that are small enough to follow by hand."""

import pytest

import charrnn
from charrnn.inference.sampling import sampler
from charrnn.inference.sampling.backtracking import SearchBudget
from tests.helpers import memoryless


@pytest.fixture
def greedy():
    """The model likes a, would put up with b, and finds z implausible."""
    model = charrnn.load(memoryless({"a": 0.7, "b": 0.299, "z": 0.001}))
    return lambda pattern: model.sample(pattern=pattern, temperature=0)


def test_a_plausible_character_takes_the_place_of_one_that_is_ruled_out(greedy):
    assert greedy("a[bz]a|bbb") == "aba"


def test_from_a_dead_end_it_goes_back_to_the_latest_choice_with_a_way_on(greedy):
    assert greedy("aaaz|abaa|baaa") == "abaa"


def test_with_no_way_round_a_dead_end_it_returns_there_and_forces_a_character(greedy):
    assert greedy("aaaza|abz..|bz...") == "aaaza"


def test_with_no_budget_it_forces_a_character_at_once(greedy, monkeypatch):
    monkeypatch.setattr(sampler, "SearchBudget", lambda: SearchBudget(steps=-9))
    assert greedy("aaaz|abaa|baaa") == "aaaz"


@pytest.mark.parametrize(("between", "first"), [(20, "b"), (40, "a")])
def test_it_goes_back_only_so_far(greedy, between, first):
    assert greedy(f"aa{{{between}}}z|ba{{{between}}}a")[0] == first
