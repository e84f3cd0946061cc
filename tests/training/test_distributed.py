"""Real torchrun, with gloo on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import charrnn
from tests.helpers import (
    LIST,
    PROSE,
    TINY,
    TINY_FLAGS,
    metrics,
    wait_for_step,
    weights_of,
    wide_text,
)
from tests.training.helpers import Crash, crash_at

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
EXACT = {"dropout": 0.1, "precision": "fp32"}
EXACT_FLAGS = ["--dropout", 0.1, "--precision", "fp32"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def torchrun(*flags, launcher=("--nproc-per-node", 2), port=None, cwd=None):
    address = ["--master-addr", "127.0.0.1", "--master-port", port or free_port()]
    command = [sys.executable, "-m", "torch.distributed.run", *launcher, *address]
    command += ["-m", "charrnn", "train", *TINY_FLAGS, *flags]
    process = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            for started in [*workers(process), process]:
                started.kill()


def workers(process):
    return sorted(psutil.Process(process.pid).children(), key=lambda w: w.environ().get("RANK", ""))


def finish(process):
    out, said = process.communicate(timeout=120)
    assert process.returncode == 0, said
    return out, said


def losses(run):
    return [line[key] for line in metrics(run) for key in ("train_loss", "val_loss") if key in line]


@pytest.mark.parametrize("text", [PROSE.read_text(), wide_text()], ids=["prose", "large alphabet"])
def test_two_processes_learn_text_as_one_does_and_only_one_speaks(text):
    Path("text").write_text(text, "utf-8")
    alone = charrnn.train("text", steps=50, batch_size=7, **EXACT, **TINY)
    flags = "--steps", 50, "--batch-size", 7, "--shards", 3, "--json", *EXACT_FLAGS
    with torchrun("text", *flags) as process:
        out, said = finish(process)
    assert losses(json.loads(out)["run"]) == pytest.approx(losses(alone), abs=1e-3)
    assert said.count("To sample") == 1 and len(os.listdir("runs")) == 2


def test_two_agents_take_over_a_run_of_items_from_one_process():
    settings = {"lines": True, "steps": 70, "batch_size": 5, "seq_len": 4, "save_every": 13}
    alone = charrnn.train(LIST, **settings, **EXACT, **TINY)
    with pytest.raises(Crash):
        charrnn.train(LIST, out="run", progress=crash_at(20), **settings, **EXACT, **TINY)
    Path("other-machine").mkdir()
    flags, port = ["--out", "run", "--resume"], free_port()
    with (
        torchrun(*flags, launcher=["--nnodes", 2, "--node-rank", 0], port=port) as first,
        torchrun(
            *flags, launcher=["--nnodes", 2, "--node-rank", 1], port=port, cwd="other-machine"
        ) as second,
    ):
        finish(first), finish(second)
    assert losses("run") == pytest.approx(losses(alone), abs=1e-3)
    assert not os.listdir("other-machine")


def test_a_signal_to_one_rank_stops_all_and_one_process_goes_on():
    with torchrun(PROSE, "--out", "run", "--time", 100) as process:
        wait_for_step("run", 20)
        workers(process)[1].send_signal(signal.SIGTERM)
        assert process.communicate(timeout=60)[1].count("Stopped and saved") == 1
    step = weights_of("run").step
    assert charrnn.train(out="run", resume=True, steps=step + 5).steps == step + 5 > 20


def test_a_killed_worker_is_restarted_from_the_checkpoint():
    flags = [PROSE, "--out", "run", "--resume", "--steps", 400, "--save-every", 10]
    with torchrun(*flags, launcher=["--nproc-per-node", 2, "--max-restarts", 1]) as process:
        wait_for_step("run", 30)
        workers(process)[1].kill()
        _, said = finish(process)
    steps = [line["step"] for line in metrics("run")]
    assert "resumed at step" in said and steps == sorted(set(steps))
    assert metrics("run")[-1]["fraction"] == 1


def test_all_ranks_stop_early_together():
    flags = [LIST, "--lines", "--steps", 9999, "--patience", 1, "--eval-every", 10]
    with torchrun(*flags, "--batch-size", 1) as process:  # so one rank has only padding
        assert "Stopped early" in finish(process)[1]
