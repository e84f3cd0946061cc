"""The API takes the values that Python programs really have."""

import csv
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch

import charrnn
from charrnn.config import parse
from charrnn.text.reading.reader import Reader
from tests.helpers import LIST, PROSE, TINY, memoryless, same_weights, weights_of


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


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
        assert torch.get_default_dtype() == dtype
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "mode",
    [
        torch.inference_mode,
        torch.no_grad,
        lambda: default_dtype(torch.float64),
        lambda: default_dtype(torch.bfloat16),
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
    ],
    ids=["inference", "no_grad", "float64", "bfloat16", "autocast", "meta"],
)
def test_the_callers_settings_of_torch_change_nothing(mode):
    options = {"steps": 12, "dropout": 0.1, "shards": 2, "threads": 2, **TINY}
    usual = charrnn.train(PROSE, **options)
    page = charrnn.load(usual).inspect("a.html", "The keeper").read_bytes()
    with mode():
        run = charrnn.train(PROSE, **options)
        assert charrnn.load(usual).inspect("a.html", "The keeper").read_bytes() == page
        module = charrnn.load(run).to_torch()
    assert same_weights(weights_of(run), weights_of(usual))
    module(module.encode("The"))[0].sum().backward()


def test_reading_a_table_leaves_the_process_as_it_was():
    limit = csv.field_size_limit()
    Path("a.csv").write_text(f"a,b\n1,{'x' * 2 * limit}\n2,y\n")
    reader = Reader(parse({"field": "b"}))
    for item, _ in reader.items(reader.find(["a.csv"])):
        assert csv.field_size_limit() == limit and len(item) in (1, 2 * limit)
