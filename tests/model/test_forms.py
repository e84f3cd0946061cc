"""The fast forms of the model give what its plain equations give."""

import math

import numpy as np
import pytest
import torch

from charrnn.model import cells, network
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.torch_network import Network
from charrnn.model.weights import Layer
from tests.helpers import CELLS, random_weights

IDS = np.random.default_rng(0).integers(7, size=(3, 12))
IDS = np.concatenate([IDS, IDS[:, 5:], IDS, IDS[:, 5:], IDS], axis=1)  # for the pointer to find
SIZES = [(1, 2, 0), (2, 0, 9), (2, 7, 1000), (4, 12, 0)]


def test_the_lstm_on_numbers_worked_out_by_hand():
    biases = np.array([0, math.log(3), math.atanh(0.5), -math.log(3)])  # i, f, the candidate, o
    layer = Layer(np.ones((4, 1)), np.ones((4, 1)), biases, np.zeros(4))
    (h, c), gates = cells.lstm(np.array([1.0]), (np.array([-1.0]), np.array([2.0])), layer)
    assert gates == pytest.approx({"i": 0.5, "f": 0.75, "o": 0.25})
    assert (c, h) == pytest.approx((1.75, 0.25 * math.tanh(1.75)))


@pytest.mark.filterwarnings("error")
def test_the_sigmoid_does_not_overflow():
    assert cells.sigmoid(np.float32([-1e9, 0, 1e9])) == pytest.approx([0, 0.5, 1])


def plainly(weights):
    """Log-probabilities, rows × time × symbols; the last states, layers × parts × rows × units."""
    all_log_probs, all_states = [], []
    for row in IDS:
        state = network.empty_state(weights)
        for id in row:
            log_probs, state, _ = network.read(weights, id, state)
            all_log_probs.append(log_probs)
        all_states.append(state.layers)
    return np.reshape(all_log_probs, (*IDS.shape, -1)), np.transpose(all_states, (1, 2, 0, 3))


def assert_close(fast, plain):
    np.testing.assert_allclose(fast, plain, atol=5e-5, rtol=0)


@pytest.mark.parametrize(("layers", "ngrams", "pointer"), SIZES)
@pytest.mark.parametrize("cell", CELLS)
def test_torch(cell, layers, ngrams, pointer):
    weights = random_weights(cell, layers, chars="abcd灯\U0010ffff", ngrams=ngrams, pointer=pointer)
    fast, (log_probs, states) = Network(weights).requires_grad_(False), plainly(weights)
    _, state = fast.predict(torch.tensor(IDS[:, :5]))
    predicted, state = fast.predict(torch.tensor(IDS[:, 5:]), state)
    assert_close(predicted, log_probs[:, 5:])
    assert_close(state.state, states)


@pytest.mark.parametrize(("layers", "ngrams", "pointer"), SIZES)
@pytest.mark.parametrize("cell", CELLS)
def test_numpy(cell, layers, ngrams, pointer):
    weights = random_weights(cell, layers, chars="abcd灯\U0010ffff", ngrams=ngrams, pointer=pointer)
    fast, (log_probs, states) = NumpyNetwork(weights), plainly(weights)
    batch = single = None
    for time, column in enumerate(IDS.T):
        of_batch, batch = fast.step(column, batch)
        of_single, single = fast.step(int(column[0]), single)
        assert_close(of_batch, log_probs[:, time])
        assert_close(of_single, log_probs[0, time])
    assert_close(batch[0], states)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("gain", "shift"), [(500, 0), (1, 300), (1, -300)])
def test_extreme_logits_do_not_overflow(gain, shift):
    weights = random_weights(chars="abcdefg")
    weights.arrays["head.weight"] *= gain
    weights.arrays["head.bias"] += shift
    fast, plain = NumpyNetwork(weights), plainly(weights)[0][:, 0]
    assert np.exp(plain).sum(axis=1) == pytest.approx(1)
    np.testing.assert_allclose(fast.step(IDS[:, 0], None)[0], plain, atol=2e-3)
    np.testing.assert_allclose(fast.step(int(IDS[0, 0]), None)[0], plain[0], atol=2e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["head.weight", "pointer.trust.weight"])
def test_nor_do_they_with_a_pointer(name):
    weights = random_weights(chars="abcdefg", pointer=99)
    weights.arrays[name] *= 500
    fast, plain, batch, single = NumpyNetwork(weights), plainly(weights)[0], None, None
    for time, column in enumerate(IDS.T):
        (of_batch, batch), (of_one, single) = fast.step(column, batch), fast.step(column[0], single)
        np.testing.assert_allclose(np.exp(of_batch), np.exp(plain[:, time]), atol=2e-3)
        np.testing.assert_allclose(np.exp(of_one), np.exp(plain[0, time]), atol=2e-3)
