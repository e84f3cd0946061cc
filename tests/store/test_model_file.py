import json
import os
import re
import shutil
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import charrnn
from charrnn.model.weights import Architecture, Table
from charrnn.store import model_file
from charrnn.store.model_file import read_model
from tests.helpers import LIST, PROSE, ROOT, TINY, cli, random_weights, same_weights, saved

FIXTURES = ROOT / "tests/fixtures"


def refused(data, message=""):
    Path("bad.safetensors").write_bytes(data)
    with pytest.raises(charrnn.ModelFileError, match=rf"bad\.safetensors.*{message}"):
        charrnn.load("bad.safetensors")


def test_any_vocabulary_survives():
    weights = random_weights(chars='\0\x85\u2028😀"\\\n')
    again, _ = read_model(Path(saved(weights)))
    assert same_weights(weights, again) and again.vocabulary.chars == weights.vocabulary.chars


def test_a_flipped_bit_is_caught_anywhere():
    data = Path(saved(random_weights(units=2, layers=1))).read_bytes()
    for place in range(len(data)):
        refused(data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :])


def test_cut_empty_and_foreign_files_are_refused():
    data = Path(saved(random_weights())).read_bytes()
    for length in 0, 4, 100, len(data) - 1:
        refused(data[:length])
    refused(PROSE.read_bytes())
    refused(struct.pack("<Q", 2**60) + b"{}")
    refused(safetensors.numpy.save({"w": np.zeros(3)}), "no charrnn header")
    for header in (
        "[]",
        "3",
        "{}",
        '{"format": "1"}',
        '{"format": 1, "architecture": 2}',
        "[" * 9999,
    ):
        refused(safetensors.numpy.save({}, {"charrnn": header}))


@pytest.mark.parametrize(
    "change",
    [
        {"architecture": Architecture("lstm", 10**12, 5, 4, 7)},
        {"architecture": Architecture("lstm", 2, 10**6, 4, 7)},
        {"architecture": Architecture("gru", 2, 5, 4, 7)},
        {"architecture": Architecture("other", 2, 5, 4, 7)},
        {"vocabulary": random_weights(chars="ab").vocabulary},
        {"architecture": Architecture("lstm", 2, 5, 4, 7, 99, 37)},
        {"architecture": Architecture("lstm", 2, 5, 4, 7, 0, 37)},
        {"architecture": Architecture("lstm", 2, 5, 4, 7, 7, 10**9)},
        {"architecture": Architecture("lstm", 2, 5, 4, 7, 7, 37, pointer=9)},
        {"architecture": Architecture("lstm", 2, 5, 4, 7, 7, 30, label_rows=7)},
        {"table": None},
        {"table": Table(np.ones((37, 4), np.int8), np.full(37, np.nan, np.float32))},
        {"table": Table(np.ones((37, 4), np.float32), np.ones(37, np.float32))},
        {"longest_item": 10**15},
        {"val_loss": "low"},
        {"val_loss": 10**400},
        {"step": "\x1b[2J"},
        {"arrays": {name: a * np.nan for name, a in random_weights().arrays.items()}},
    ],
)
def test_a_header_that_lies_is_refused_despite_a_right_checksum(change):
    refused(Path(saved(replace(random_weights(), **change))).read_bytes())


def test_sizes_that_lie_take_no_memory():
    resource = pytest.importorskip("resource")
    header = json.dumps({"w": {"dtype": "F32", "shape": [2**33], "data_offsets": [0, 2**35]}})
    Path("bad.safetensors").write_bytes(struct.pack("<Q", len(header)) + header.encode())

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    assert "bad.safetensors" in cli("info", "bad.safetensors", status=2, preexec_fn=cap).stderr


def test_a_newer_format_asks_for_an_upgrade(monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(model_file, "FORMAT", 99)
        data = Path(saved(random_weights())).read_bytes()
    refused(data, "format 99.*Upgrade")


def test_a_copied_model_needs_nothing_else_and_tells_no_secrets():
    shutil.copy(LIST, "secret-name.txt")
    run = charrnn.train("secret-name.txt", lines=True, steps=20, **TINY)
    expected = charrnn.load(run).sample(seed=1)
    shutil.copy(run.path / "best.safetensors", "copy.safetensors")
    shutil.rmtree("runs")
    os.remove("secret-name.txt")
    assert next(charrnn.load("copy.safetensors").samples(count=1, seed=1)) == charrnn.Sample(
        expected
    )
    data = Path("copy.safetensors").read_bytes()
    assert b"secret" not in data and os.getcwd().encode() not in data
    assert Path("copy.safetensors").stat().st_mode == Path(saved(random_weights())).stat().st_mode


def test_a_model_of_format_1_opens():
    model = charrnn.load(FIXTURES / "format-1-model.safetensors")
    assert (model.info.format, model.info.ngrams) == (1, 0)
    expected = json.loads((FIXTURES / "format-1-expected.json").read_text())
    assert model.sample("The ", length=40, temperature=0) == expected["greedy"]
    assert model.evaluate("The keeper was sent.").loss == pytest.approx(expected["loss"], abs=1e-5)


def test_a_run_of_format_1_resumes():
    shutil.copytree(FIXTURES / "format-1-run", "run")
    run = charrnn.train(out="run", resume=True, quiet=True)
    expected = json.loads((FIXTURES / "format-1-expected.json").read_text())
    assert (run.steps, run.val_loss) == (60, pytest.approx(expected["resumed_loss"], abs=2e-3))
    assert next(charrnn.load(run).samples()).new is not None


@pytest.mark.parametrize("name", ["text", "items"])
def test_a_run_of_release_0_2_0_resumes_to_the_loss_that_it_would_have_reached(name):
    shutil.copytree(FIXTURES / "release-0.2.0" / name, "run")
    expected = json.loads((FIXTURES / "release-0.2.0/final-losses.json").read_text())[name]
    run = charrnn.train(out="run", resume=True, quiet=True)
    # The run of text was smoothed, and now goes on without that.
    assert (run.steps, run.val_loss) == (
        60,
        pytest.approx(expected, abs=0.02 if name == "text" else 2e-3),
    )
    assert charrnn.load(run).info.format == model_file.FORMAT and not charrnn.load(run).info.ngrams


def test_a_run_whose_data_now_splits_otherwise_says_so_and_still_serves():
    shutil.copytree(FIXTURES / "release-0.2.0/text-twice", "run")
    with pytest.raises(charrnn.InputError, match=r"(?s)differently than 0\.2\.0.*--init-from run"):
        charrnn.train(out="run", resume=True)
    assert len(charrnn.load("run").sample()) == 500
    assert charrnn.train("run/piped-input", init_from="run", steps=2, quiet=True).val_loss < 3


@pytest.mark.parametrize("name", ["text", "labels", "timed", "finished"])
def test_a_run_of_release_0_3_0_samples_scores_and_resumes_as_it_would_have(name):
    shutil.copytree(FIXTURES / "release-0.3.0" / name, "run")
    expected = json.loads((FIXTURES / "release-0.3.0/expected.json").read_text())[name]
    model, options = (
        charrnn.load("run"),
        {} if name == "labels" else {"temperature": 0, "length": 40},
    )
    assert model.sample(seed=0, **options) == expected["sample"]
    assert model.evaluate().loss == pytest.approx(expected["loss"], abs=1e-5)
    run = charrnn.train(out="run", resume=True, quiet=True)
    assert run.settings.keep_details and not Path("run/text.ids").exists()
    if "final_loss" in expected:
        assert (run.steps, run.val_loss) == (90, pytest.approx(expected["final_loss"], abs=2e-3))
    (row,) = charrnn.compare("run")
    assert row["finished"] and row["val_loss"] <= expected["loss"] + 1e-3 and row["baseline_loss"]
    assert charrnn.load("run").sample(max_copy=9, seed=0)


def test_a_run_of_release_0_3_0_has_its_words_though_its_data_is_gone():
    shutil.copytree(FIXTURES / "release-0.3.0/text", "run")
    words = set(re.findall(r"\w+", Path("run/piped-input").read_text()))
    os.remove("run/piped-input")
    assert set(re.findall(r"\w+", charrnn.load("run").sample(real_words=True, seed=0))) <= words


@pytest.mark.parametrize("width", [4, 5])
def test_a_base_is_stored_in_fewer_bits_and_comes_back_nearly_the_same(width):
    size = Architecture("lstm", 2, 64, width, 7, 7, 2000, pointer=9)
    rng = np.random.default_rng(0)
    arrays = {name: rng.standard_normal(shape, np.float32) for name, shape in size.shapes().items()}
    table = Table(rng.integers(-127, 128, (2000, width), np.int8), rng.random(2000, np.float32))
    table.bytes[::5], table.scales[::5] = 0, 0
    weights = replace(random_weights(), architecture=size, arrays=arrays, table=table)
    model_file.write_compact_model(base := Path("base.safetensors"), weights)
    again, _ = read_model(base)
    assert base.stat().st_size < 0.4 * Path(saved(weights)).stat().st_size
    for name, array in arrays.items():
        assert np.abs(again.arrays[name] - array).max() <= np.abs(array).max() / 253, name
        assert again.arrays[name].dtype == np.float32
    errors, values = again.table.values() - table.values(), table.values()
    assert (np.linalg.norm(errors, axis=1) <= 0.17 * np.linalg.norm(values, axis=1)).all()
    data = base.read_bytes()
    for place in range(0, len(data), 997):
        refused(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
