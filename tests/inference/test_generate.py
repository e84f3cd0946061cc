"""The sampler writes what the plain loop does, and every engine gives log-probabilities."""

import numpy as np
import pytest

import charrnn
from charrnn.inference.blend import blended
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling import echo
from charrnn.inference.sampling.generate import generate
from charrnn.model.numpy_network import NumpyNetwork
from tests.helpers import CELLS, random_weights, saved


def language_model(weights):
    return LanguageModel.of(weights, NumpyNetwork(weights))


@pytest.mark.parametrize("prime", ["", "a", "fed. cab"])
@pytest.mark.parametrize("temperature", [0, 0.5, 1, 2])
@pytest.mark.parametrize("cell", CELLS)
def test_the_sampler_writes_what_the_plain_loop_does(cell, temperature, prime):
    weights = random_weights(cell, chars="abcdef. \n", pointer=200 * (cell == "lstm"))
    model, texts = charrnn.load(saved(weights)), set()
    damped = echo.damped(language_model(weights), temperature)
    for seed in range(2):
        rng = np.random.default_rng(seed)
        # Long enough for the sampler to make a second stock of noise.
        plain = "".join(generate(damped, prime, 900, temperature, rng))
        assert model.sample(prime, length=900, temperature=temperature, seed=seed) == prime + plain
        texts.add(plain)
    assert len(texts) == (2 if temperature else 1)


@pytest.mark.parametrize("ids", [2, np.array([2, 2, 2])], ids=["one text", "a batch"])
@pytest.mark.parametrize("items", [False, True])
def test_a_blend_gives_log_probabilities(items, ids):
    first, second = random_weights(items=items), random_weights("gru", chars="abxy")
    blend = blended(language_model(first), language_model(second), 0.3)
    log_probs, _ = blend.engine.step(ids, None)
    assert np.exp(log_probs).sum(axis=-1) == pytest.approx(1, abs=1e-5)
