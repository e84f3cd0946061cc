import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

import charrnn
from charrnn.training.run.tensorboard import BEST_LOSS, BOTH_LOSSES
from tests.helpers import LIST, PROSE, TINY, metrics, wait_for
from tests.training.test_distributed import free_port

MAIN = "r/tensorboard"
KEYS = {
    BOTH_LOSSES: "train_loss",
    "loss/train": "train_loss",
    "loss/val": "val_loss",
    "accuracy/val": "val_accuracy",
    "grad_norm/share_clipped": "clipped",
    **{key: key for key in ("lr", "grad_norm", "chars_per_second")},
}


@pytest.fixture(params=["true", "false"], ids=["default loader", "python loader"])
def fetch(request, tmp_path):
    port = free_port()

    def fetch(path, **query):
        with suppress(OSError):
            address = f"http://127.0.0.1:{port}/data/plugin/{path}?{urlencode(query)}"
            return json.load(build_opener(ProxyHandler({})).open(address))

    (tmp_path / "runs").mkdir()
    flags = f"--logdir runs --host 127.0.0.1 --port {port} --reload_interval 1 --load_fast"
    command = [sys.executable, "-m", "tensorboard.main", *flags.split(), request.param]
    with subprocess.Popen(command) as server:
        yield fetch
        server.terminate()


def shown(fetch):
    """Every curve, the steps of the samples, and the rate that HParams gives."""
    curves = {
        (run.split("-")[0], tag): [(step, value) for _, step, value in points]
        for run, tags in (fetch("scalars/tags") or {}).items()
        for tag in tags
        if tag != BEST_LOSS and (points := fetch("scalars/scalars", run=run, tag=tag))
    }
    samples = [sample["step"] for sample in fetch("text/text", run=MAIN, tag="sample") or []]
    return curves, samples, [row["hparams"]["lr"] for row in rows(fetch)]


def rows(fetch):
    request = json.dumps({"allowedStatuses": ["STATUS_UNKNOWN"], "sliceSize": 9})
    return (fetch("hparams/session_groups", request=request) or {}).get("sessionGroups", [])


def recorded(run):
    lines = metrics(run)
    places = {(MAIN, tag): key for tag, key in KEYS.items()}
    places[f"{MAIN}/validation", BOTH_LOSSES] = "val_loss"
    curves = {
        place: points
        for place, key in places.items()
        if (
            points := [
                (line["step"], float(np.float32(line[key]))) for line in lines if key in line
            ]
        )
    }
    return curves, [line["step"] for line in lines if "sample" in line], [run.settings.lr]


def check(fetch, run):
    with suppress(AssertionError):
        wait_for(lambda: shown(fetch) == recorded(run), seconds=30)
    assert shown(fetch) == recorded(run)


def test_a_server_that_comes_later_shows_a_run_that_replaced_another(fetch):
    for steps in 20, 30:
        run = charrnn.train(PROSE, steps=steps, out="elsewhere", overwrite=True, **TINY)
    check(fetch, replace(run, path=run.path.rename("runs/r")))


def test_a_running_server_shows_just_what_the_run_has_recorded(fetch):
    text = "# <b>*a*</b> and then some more words " * 50
    options = {"text": text, "out": "runs/r", "pointer": 0, **TINY}
    check(fetch, charrnn.train(steps=60, lr=0.02, **options))
    sample = fetch("text/text", run=MAIN, tag="sample")[-1]["text"]
    assert "# &lt;b&gt;*a*&lt;/b&gt;" in sample and sample.count("\n") > 2

    check(fetch, charrnn.train(out="runs/r", resume=True, steps=80, quiet=True))
    check(fetch, charrnn.train(steps=100, lr=0.01, eval_every=70, overwrite=True, **options))
    charrnn.train(steps=3, overwrite=True, **options)
    check(fetch, charrnn.train(steps=40, lr=0.03, val_fraction=0, overwrite=True, **options))


def test_runs_that_once_had_one_folder_are_two_rows_with_their_best_losses(fetch, tmp_path):
    runs = []
    for seed, name in enumerate(["old", "r"]):
        options = {"steps": 250, "lr": 0.05, "weight_decay": 0, "dropout": 0, "eval_every": 25}
        run = charrnn.train(LIST, lines=True, seed=seed, out=tmp_path / "r", **options, **TINY)
        assert run.val_loss < metrics(run)[-1]["val_loss"]
        runs.append(replace(run, path=run.path.rename(f"runs/{name}")))

    def losses():
        return sorted(
            metric["value"] for row in rows(fetch) for metric in row.get("metricValues", [])
        )

    wait_for(lambda: len(losses()) >= 2)
    assert losses() == pytest.approx(sorted(run.val_loss for run in runs))
    assert len(rows(fetch)) == 2 and tmp_path.name not in json.dumps(rows(fetch))
