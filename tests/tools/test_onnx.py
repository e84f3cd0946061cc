import json

import numpy as np
import onnx
import onnxruntime
import pytest

import charrnn
from charrnn.model.network import log_softmax
from charrnn.model.numpy_network import NumpyNetwork
from tests.helpers import CELLS, random_weights, saved


@pytest.mark.parametrize(("layers", "ngrams", "pointer"), [(1, 0, 0), (2, 2, 9), (3, 12, 99)])
@pytest.mark.parametrize("cell", CELLS)
def test_onnx_runtime_agrees_for_any_batch_and_length(cell, layers, ngrams, pointer):
    weights = random_weights(cell, layers, items=True, ngrams=ngrams, pointer=pointer)
    path = charrnn.load(saved(weights)).export("model.onnx")
    onnx.checker.check_model(path, full_check=True)
    session, network = onnxruntime.InferenceSession(path), NumpyNetwork(weights)
    assert json.loads(session.get_modelmeta().custom_metadata_map["vocab"]) == [
        None,
        None,
        *"abcdef",
    ]

    for rows in 1, 4:
        zeros = np.zeros((session.get_inputs()[1].shape[0], rows, 5), np.float32)
        ours, theirs = None, dict.fromkeys("hc" if cell == "lstm" else "h", zeros)
        if pointer:
            with pytest.raises(ValueError, match="text"):  # a loop that knows of no pointer
                session.run(None, {"ids": np.ones((1, rows), int), **theirs})
            theirs["text"] = np.zeros((0, rows), np.int64)
        for length in 1, 7, 1, 20, 20:
            ids = np.random.default_rng(0).integers(8, size=(length, rows))
            names = ["logits", *(f"{name}_out" for name in theirs)]
            logits, *state = session.run(names, {"ids": ids, **theirs})
            theirs = dict(zip(theirs, state, strict=True))
            for time in range(length):
                expected, ours = network.step(ids[time], ours)
                np.testing.assert_allclose(log_softmax(logits[time]), expected, atol=1e-4, rtol=0)
