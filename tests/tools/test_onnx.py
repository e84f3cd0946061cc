import json

import numpy as np
import onnx
import onnxruntime
import pytest

import charrnn
from charrnn.model.network import log_softmax
from charrnn.model.numpy_network import NumpyNetwork
from tests.helpers import CELLS, random_weights, saved


@pytest.mark.parametrize(("layers", "ngrams"), [(1, 0), (2, 2), (3, 12)])
@pytest.mark.parametrize("cell", CELLS)
def test_onnx_runtime_agrees_for_any_batch_and_length(cell, layers, ngrams):
    weights = random_weights(cell, layers, items=True, ngrams=ngrams)
    path = charrnn.load(saved(weights)).export("model.onnx")
    onnx.checker.check_model(path, full_check=True)
    session, network = onnxruntime.InferenceSession(path), NumpyNetwork(weights)
    assert json.loads(session.get_modelmeta().custom_metadata_map["vocab"]) == [
        None,
        None,
        *"abcdef",
    ]

    names = "hc" if cell == "lstm" else "h"
    for rows in 1, 4:
        ours, theirs = (
            None,
            [np.zeros((session.get_inputs()[1].shape[0], rows, 5), np.float32) for _ in names],
        )
        for length in 7, 1, 14:
            ids = np.random.default_rng(0).integers(8, size=(length, rows))
            feed = {"ids": ids, **dict(zip(names, theirs, strict=True))}
            logits, *theirs = session.run(["logits", *(f"{name}_out" for name in names)], feed)
            for time in range(length):
                expected, ours = network.step(ids[time], ours)
                np.testing.assert_allclose(log_softmax(logits[time]), expected, atol=1e-4, rtol=0)
