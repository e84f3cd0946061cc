import os

# Tests run side by side, so each keeps to one core unless it says otherwise.
os.environ["OMP_NUM_THREADS"] = "1"

import hypothesis
import pytest

import charrnn
from tests.helpers import LIST, PROSE, TINY

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CHARRNN_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def prose_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("prose") / "run"
    return charrnn.train(PROSE, out=out, steps=200, **TINY | {"hidden_size": 32}).path


@pytest.fixture(scope="session")
def list_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("list") / "run"
    return charrnn.train(LIST, lines=True, out=out, steps=300, **TINY | {"hidden_size": 32}).path
