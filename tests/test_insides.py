import math

import numpy as np
import pytest
import torch

import charrnn
from tests.helpers import random_weights, saved

LABELS = {"": 0, "x": 3, "y": 1}


def model_of(cell="lstm", **options):
    weights = random_weights(cell, **options)
    weights.arrays["head.bias"][0] = -50  # as in a trained model, which never expects the unknown
    return charrnn.load(saved(weights))


def test_probabilities_are_those_that_score_and_sample():
    model = model_of(labels=LABELS)
    probs = model.probabilities("abc", label="y")
    assert sorted(probs) == list("abcdef") and sum(probs.values()) == pytest.approx(1)
    before, after = (model.evaluate(text, label="y") for text in ("abc", "abcd"))
    assert -math.log(probs["d"]) == pytest.approx(3 * after.loss - 2 * before.loss, abs=1e-4)
    assert model.sample("abc", label="y", length=1, temperature=0)[-1] == next(iter(probs))
    assert model.probabilities("ABC", label="y") == probs != model.probabilities("abc")


def test_an_items_end_is_the_empty_string():
    model = model_of(items=True)
    prob = model.probabilities("")["a"] * model.probabilities("a")[""]
    assert -math.log(prob) / 2 == pytest.approx(model.evaluate(items=["a"]).loss, abs=1e-4)


@pytest.mark.parametrize("items", [False, True])
@pytest.mark.parametrize(("cell", "names"), [("lstm", "hcfio"), ("gru", "hrz"), ("rnn", "h")])
def test_states_and_the_torch_module_agree_with_the_rest(cell, names, items):
    model, text = model_of(cell, items=items, labels=LABELS), "abcfed"
    states, module = model.states(text), model.to_torch()
    assert states.keys() == set(names) and {a.shape for a in states.values()} == {(2, 6, 5)}
    logits, state = module(module.encode(text))
    assert state.state[:, 0, 0].detach().numpy() == pytest.approx(states["h"][:, -1], abs=1e-5)
    probs = dict(zip(module.symbols, logits[0, -1].softmax(0).tolist(), strict=True))
    assert {c: probs[c] for c in "abcdef"} == pytest.approx(
        {c: model.probabilities(text)[c] for c in "abcdef"}, abs=1e-5
    )
    if cell == "lstm":
        assert states["h"] == pytest.approx(states["o"] * np.tanh(states["c"]), abs=1e-6)


def test_states_have_a_place_for_each_character_as_typed():
    model = model_of()
    typed, known = model.states("aЖb")["c"], model.states("ab")["c"]
    assert np.array_equal(typed, known[:, [0, 0, 1]]) and model.states("")["h"].shape == (2, 0, 5)


def test_the_torch_module_is_a_copy_that_can_be_trained_and_saved():
    model = model_of()
    module, before = model.to_torch(), model.probabilities("ab")
    module(module.encode("ab"))[0].sum().backward()
    assert all(parameter.grad is not None for parameter in module.parameters())
    with torch.no_grad():
        for tensor in module.state_dict().values():
            tensor.zero_()
    assert not module.table.weight.any() and model.probabilities("ab") == before
    assert model.to_torch().table.weight.any()
