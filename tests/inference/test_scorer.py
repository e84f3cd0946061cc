import numpy as np
import pytest
import torch

import charrnn
from charrnn.config import parse
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.torch_network import Network
from charrnn.training.hardware.backend import choose_backend
from charrnn.training.torch_engine import TorchEngine
from tests.helpers import PROSE, random_weights, saved, weights_of


@pytest.mark.parametrize("items", [False, True])
def test_the_torch_engine_samples_and_scores_as_numpy_does(items):
    weights = random_weights(items=items, pointer=12)
    model = charrnn.load(saved(weights))
    device = choose_backend(parse({"device": "cpu", "precision": "fp32"}))
    engine = TorchEngine(Network(weights), device)
    other = charrnn.Model(weights, engine, model.path, None)
    for ids in 2, np.array([2, 3]):
        by_torch, by_numpy = (each.step(ids, None)[0] for each in (engine, NumpyNetwork(weights)))
        np.testing.assert_allclose(by_torch, by_numpy, atol=1e-5)
    for count in 1, 5:
        options = {"count": count, "seed": 1, "length": 30}
        assert list(other.samples("ab", **options)) == list(model.samples("ab", **options))
    assert vars(other.evaluate("abc\nfed")) == pytest.approx(vars(model.evaluate("abc\nfed")))


def unbroken_loss(weights, text):
    ids = torch.tensor(weights.vocabulary.encode(text).astype(np.int64))
    with torch.no_grad():
        log_probs, _ = Network(weights).predict(ids[None, :-1])
    return torch.nn.functional.nll_loss(log_probs[0], ids[1:]).item()


def test_scoring_in_lanes_matches_one_unbroken_pass(prose_run):
    text = PROSE.read_text() * 4
    score = charrnn.load(prose_run).evaluate(text)
    assert score.chars == len(text) - 1
    assert score.loss == pytest.approx(unbroken_loss(weights_of(prose_run, "best"), text), abs=1e-4)
    assert score.perplexity == pytest.approx(2**score.bits_per_char)


def test_a_window_starts_from_an_empty_state(prose_run):
    text, weights = PROSE.read_text()[:21], weights_of(prose_run, "best")
    halves = unbroken_loss(weights, text[:11]) + unbroken_loss(weights, text[10:])
    assert charrnn.load(prose_run).evaluate(text, window=10).loss == pytest.approx(halves / 2, 1e-5)


def test_unknown_characters_are_charged_and_counted(prose_run):
    model = charrnn.load(prose_run)
    score = model.evaluate("the 灯塔 stood")
    assert (score.unknown, score.chars) == (2, 11)
    assert score.loss > model.evaluate("the an stood").loss + 0.5


def test_each_item_is_scored_by_itself_with_its_end(list_run):
    model, items = charrnn.load(list_run), ["Oakenwick", "zzqq", "a" * 300]
    scored = list(model.evaluate_each(items=items))
    assert [(text, score.chars) for text, score in scored] == [(i, len(i) + 1) for i in items]
    for text, score in scored:
        assert score.loss == pytest.approx(model.evaluate(text).loss, abs=1e-5)
    assert scored[0][1].loss < scored[1][1].loss
