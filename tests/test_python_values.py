"""The API takes the values that Python programs really have."""

from pathlib import Path

import numpy as np

import charrnn
from tests.helpers import LIST, PROSE, TINY, memoryless


def test_any_iterable_serves_as_a_list(prose_run):
    model = charrnn.load(memoryless({"a": 0.9, "b": 0.1}))
    for stops in (char for char in "b"), {"b"}, np.array(["b"]):
        assert model.sample(stop=stops, seed=0).lstrip("a") == "b"
    model = charrnn.load(prose_run)
    assert model.evaluate(files=PROSE.parent.glob(PROSE.name)) == model.evaluate(files=PROSE)


def test_numpy_scalars_serve_as_numbers():
    given = {"steps": np.int64(3), "lr": np.float32(0.5), "lines": np.True_, "time": None}
    run = charrnn.train(LIST, seed=np.uint8(1), **given, **TINY)
    assert (run.steps, run.settings.lr, run.settings.lines) == (3, 0.5, True)
    assert "numpy" not in Path(run, "config.yaml").read_text()
    model = charrnn.load(run)
    options = {"count": 2, "temperature": 0.5, "top_p": 0.75, "top_k": 9, "seed": 1, "length": 30}
    as_numpy = {k: np.float32(v) if v < 1 else np.int32(v) for k, v in options.items()}
    assert list(model.samples(**as_numpy)) == list(model.samples(**options))
    assert model.evaluate("Oak", window=np.int64(2)) == model.evaluate("Oak", window=2)


def test_every_item_gets_a_score_in_its_place(prose_run, list_run):
    items = ["", "the sea", "  ", "a"]
    for run, chars in (prose_run, [0, 6, 1, 0]), (list_run, [1, 8, 1, 2]):
        scored = list(charrnn.load(run).evaluate_each(items=iter(items)))
        assert [text.strip() for text, _ in scored] == [item.strip() for item in items]
        assert [score.chars for _, score in scored] == chars
        assert len(list(charrnn.load(run).evaluate_each(items=[""]))) == 1
