"""Threads change the time that a run takes, and nothing else."""

import threading
from pathlib import Path

import pytest
import torch

import charrnn
from charrnn.config import parse
from charrnn.training.hardware.backend import Backend
from charrnn.training.hardware.threads import start_workers
from tests.helpers import LIST, PROSE, metrics, same_weights, weights_of, wide_text
from tests.training.helpers import Crash, crash_at
from tests.training.test_step import HARDWARE

DATA = {
    "text": {"text": PROSE.read_text(), "batch_size": 12, "seq_len": 8},
    "items": {"items": LIST.read_text().splitlines(), "batch_size": 11, "seq_len": 6},
    "large alphabet": {"text": wide_text(1800), "batch_size": 12, "seq_len": 8},
}


@pytest.mark.parametrize("units", [32, 64, 128, 256])
@pytest.mark.parametrize("kind", DATA)
def test_any_threads_give_the_same_bits_stopped_or_not(kind, units):
    settings = DATA[kind] | {"hidden_size": units, "steps": 22, "dropout": 0.2, "shards": 3}
    settings |= {"val_fraction": 0.05, "save_every": 7, "device": "cpu", "quiet": True}
    whole = charrnn.train(threads=1, **settings)
    with pytest.raises(Crash):
        charrnn.train(out="run", threads=2, progress=crash_at(10), **settings)
    charrnn.train(out="run", resume=True, threads=5, quiet=True)
    for name in "last", "best":
        assert same_weights(weights_of("run", name), weights_of(whole, name))
    assert metrics("run")[-1]["val_loss"] == metrics(whole)[-1]["val_loss"]


def test_threads_have_a_say_in_the_shards_only_under_a_budget_of_time():
    hardware = HARDWARE._replace(backend=Backend(torch.device("cpu"), "fp32", cores=8, threads=3))
    assert [hardware.cores_for(parse(budget)) for budget in ({}, {"time": 9})] == [8, 3]


def test_a_run_keeps_its_shards_on_another_machine(monkeypatch):
    def train(cores, **settings):
        monkeypatch.setattr("charrnn.training.hardware.backend._cores", lambda: cores)
        return charrnn.train(PROSE, batch_size=32, device="cpu", quiet=True, **settings)

    assert train(2, steps=1, out="run").settings.shards == 2
    assert train(8, steps=2, out="run", resume=True).settings.shards == 2
    assert "shards: 2" in Path("run/config.yaml").read_text()


def test_workers_run_side_by_side_each_set_up_alike():
    meeting = threading.Barrier(3, timeout=60)

    def task(number):
        meeting.wait()
        return number, torch.get_num_threads(), (torch.tensor(1e-39) * 1).item()

    with start_workers(3) as workers:
        assert workers.map(task, range(3)) == [(number, 1, 0) for number in range(3)]
        with pytest.raises(ZeroDivisionError):
            workers.map(lambda number: 1 / number, [1, 0, 2])
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("charrnn")]
