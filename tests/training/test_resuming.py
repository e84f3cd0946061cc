import os
import random
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader

import charrnn
from charrnn.training.step import clip_by_norm
from tests.helpers import (
    LIST,
    PROSE,
    TINY,
    TINY_FLAGS,
    cli,
    metrics,
    same_weights,
    start,
    wait_for,
    wait_for_step,
    weights_of,
    wide_text,
)
from tests.training.helpers import Crash, crash_at

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def logged_steps(run):
    files = Path(run, "tensorboard").glob("events.*")
    events = (event for file in files for event in EventFileLoader(str(file)).Load())
    return [e.step for e in events for value in e.summary.value if value.tag == "loss/train"]


def assert_same_run(run, unbroken):
    for name in "last", "best":
        assert same_weights(weights_of(run, name), weights_of(unbroken, name))
    curves = [
        [(line["step"], line["train_loss"], line.get("val_loss")) for line in metrics(folder)]
        for folder in (run, unbroken)
    ]
    assert curves[0] == curves[1]
    assert logged_steps(run) == [step for step, *_ in curves[0]]
    assert Path(run, "samples.txt").read_bytes() == Path(unbroken, "samples.txt").read_bytes()
    assert sorted(os.listdir(run)) == sorted(os.listdir(unbroken))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(
    "settings",
    [
        {"data": PROSE, "steps": 90},
        {"data": PROSE, "epochs": 3.5, "cell": "gru", "layers": 3},
        {"data": LIST, "lines": True, "steps": 90, "seq_len": 4, "batch_size": 7, "pointer": 9},
        {"text": PROSE.read_text(), "steps": 90, "cell": "rnn"},
        {"items": LIST.read_text().splitlines(), "steps": 90},
        {"text": wide_text(), "steps": 90, "batch_size": 8, "seq_len": 8},
    ],
    ids=["text", "epochs", "windows of items", "text in memory", "items in memory", "sampled"],
)
def test_a_resumed_run_is_the_unbroken_one(settings):
    settings = settings | TINY | {"dropout": 0.2, "save_every": 17, "eval_every": 10}
    charrnn.train(out="unbroken", **settings)
    with pytest.raises(Crash):
        charrnn.train(out="run", progress=crash_at(10), **settings)
    for step in 30, 80:
        with pytest.raises(Crash):
            charrnn.train(out="run", resume=True, progress=crash_at(step))
    charrnn.train(out="run", resume=True)
    assert_same_run("run", "unbroken")


@posix_only
def test_kills_and_signals_lose_nothing():
    flags = ["train", PROSE, "--steps", 700, "--dropout", 0.1, *TINY_FLAGS, "--resume"]
    flags += ["--shards", 2]
    unbroken = start(*flags, "--out", "unbroken")
    endings = [(signal.SIGKILL, -9)] * 3 + [(signal.SIGINT, 130), (signal.SIGTERM, 143)]
    rng, step = random.Random(0), 0
    for number, status in endings:
        process = start(
            *flags, "--out", "my run", "--save-every", 1, "--threads", rng.randint(1, 3)
        )
        wait_for_step("my run", step + 20)
        time.sleep(rng.random() / 30)
        process.send_signal(number)
        _, said = process.communicate()
        assert process.returncode == status and "Traceback" not in said
        assert status < 0 or "charrnn train --out 'my run' --resume" in said
        assert weights_of("my run", "best") and weights_of("my run").step > step
        step = weights_of("my run").step
    cli("train", "--out", "my run", "--resume", "--save-every", 1000)
    unbroken.communicate()
    assert_same_run("my run", "unbroken")


@posix_only
def test_a_second_ctrl_c_leaves_at_once():
    def press_twice(progress):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt) as stop:
        charrnn.train(PROSE, out="run", steps=99, progress=press_twice, **TINY)
    assert stop.type is KeyboardInterrupt and weights_of("run").step == 0


def test_a_run_saves_by_the_clock_and_goes_on_with_the_time_left(monkeypatch, fake_clock):
    monkeypatch.setattr("charrnn.training.run.checkpointer.SAVE_SECONDS", 0.1)

    def crash_late(progress):
        if progress.seconds > 1:
            raise Crash

    with pytest.raises(Crash):
        charrnn.train(PROSE, out="run", time=3, progress=crash_late, **TINY)
    assert weights_of("run").step > 0
    reports = []
    charrnn.train(out="run", resume=True, progress=reports.append)
    assert reports[0].seconds > 0.8 and reports[-1].fraction == 1


def test_a_finished_run_is_left_alone_until_its_budget_grows():
    first = charrnn.train(PROSE, steps=40, eval_every=2, **TINY)
    before = contents(first.path)
    assert charrnn.train(resume=True) == charrnn.train(resume=True) and contents(first) == before
    assert charrnn.train(resume=True, steps=10).steps == 40 and contents(first) == before
    longer = charrnn.train(PROSE, resume=True, steps=200)
    assert (longer.path, longer.steps) == (first.path, 200) and longer.val_loss < first.val_loss
    rates = {line["step"]: line["lr"] for line in metrics(first.path)}
    assert rates[42] < rates[52] > 20 * rates[200]


def test_resume_picks_the_latest_run_of_that_data():
    prose = charrnn.train(PROSE, steps=2, **TINY)
    charrnn.train(LIST, steps=2, **TINY)
    with pytest.raises(charrnn.InputError, match=r"not data.*--out .* --resume"):
        charrnn.train(prose.path, resume=True)
    damaged = charrnn.train(PROSE, steps=2, **TINY).path / "last.safetensors"
    damaged.write_bytes(damaged.read_bytes()[:-1] + b"?")
    assert len(charrnn.compare()) == 2
    assert charrnn.train(PROSE, resume=True, steps=4).path == prose.path


def test_what_cannot_change_is_refused_and_the_rest_is_taken():
    shutil.copy(PROSE, "a.txt")
    charrnn.train("a.txt", out="run", steps=5, **TINY)
    before = contents("run")
    with pytest.raises(charrnn.InputError, match=r"--hidden-size.*cannot change"):
        charrnn.train(out="run", resume=True, hidden_size=8)
    Path("a.txt").write_text(PROSE.read_text().replace("barley", "barely"))
    with pytest.raises(charrnn.InputError, match=r"(?s)has changed.*--init-from run"):
        charrnn.train(out="run", resume=True, steps=9)
    assert contents("run") == before
    moved = charrnn.train(PROSE, out="run", resume=True, steps=9, precision="fp32", threads=1)
    assert moved.steps == 9


def test_a_run_from_standard_input_resumes():
    cli("train", "-", "--out", "run", "--steps", 3, *TINY_FLAGS, input=PROSE.read_text())
    assert charrnn.train(out="run", resume=True, steps=6).steps == 6


def test_overwrite_removes_only_the_run_and_only_for_good_input():
    charrnn.train(LIST, lines=True, out="run", steps=5, **TINY)
    Path("run/notes.txt").write_text("mine")
    Path("run/tensorboard/events.out.tfevents.1.other").write_text("mine")
    Path("tiny.txt").write_text("x")
    before = contents("run")
    for data, settings in [
        (PROSE, {}),
        ("tiny.txt", {"overwrite": True}),
        ("run/samples.txt", {"overwrite": True}),
        (PROSE, {"overwrite": True, "hidden_size": 8192}),
    ]:
        with pytest.raises(charrnn.InputError):
            charrnn.train(data, out="run", **settings)
    assert contents("run") == before
    charrnn.train(PROSE, out="run", overwrite=True, steps=2, **TINY)
    assert list(contents("run").values()).count(b"mine") == 2
    assert not Path("run/seen.hashes").exists() and charrnn.load("run").info.step == 2


def test_a_run_never_replaces_its_own_inputs_or_a_users_files(prose_run):
    shutil.copytree(prose_run, "base")
    Path("corpus").mkdir()
    shutil.copy(PROSE, "corpus/a.txt")
    Path("config.yaml").write_text("steps: 2")
    before = contents(".")
    for data, settings in [
        (PROSE, {"out": ".", "config": "config.yaml"}),
        ("corpus", {"out": "corpus"}),
        (PROSE, {"out": "base", "init_from": "base"}),
    ]:
        with pytest.raises(charrnn.InputError, match="another --out"):
            charrnn.train(data, overwrite=True, **settings)
    assert contents(".") == before


def test_only_more_patience_or_budget_reopens_a_run_that_stopped_early():
    first = charrnn.train(LIST, lines=True, steps=9999, patience=2, eval_every=20, **TINY)
    assert charrnn.train(resume=True, patience=1).steps == first.steps
    assert charrnn.train(resume=True, steps=9000).steps == first.steps
    assert charrnn.train(resume=True, patience=3).steps > first.steps


def test_a_run_resumed_with_less_patience_is_still_saved_as_finished():
    settings = {"lines": True, "steps": 9999, "eval_every": 20, "save_every": 20, **TINY}
    stale_twice = charrnn.train(LIST, patience=2, **settings).steps
    with pytest.raises(Crash):
        charrnn.train(LIST, out="run", patience=9, progress=crash_at(stale_twice + 1), **settings)
    assert charrnn.train(out="run", resume=True, patience=1).steps > stale_twice
    assert charrnn.compare("run")[0]["finished"]


def test_a_skipped_last_step_is_still_saved(monkeypatch):
    clip, calls = clip_by_norm, iter(range(99))
    monkeypatch.setattr(
        "charrnn.training.step.clip_by_norm", lambda *given: clip(*given) / (next(calls) != 10)
    )
    run = charrnn.train(PROSE, steps=11, val_fraction=0, **TINY)
    assert metrics(run)[-1]["skipped_steps"] == 1
    assert weights_of(run).step == weights_of(run, "best").step == 11


def test_resume_never_starts_over_a_model_whose_checkpoint_is_gone():
    charrnn.train(PROSE, out="run", steps=5, **TINY)
    os.remove("run/last.safetensors")
    with pytest.raises(charrnn.InputError, match="--overwrite"):
        charrnn.train(PROSE, out="run", resume=True)


def test_a_live_run_can_be_sampled_but_not_shared():
    process = start("train", PROSE, "--out", "run", "--time", 90, "--save-every", 1, *TINY_FLAGS)
    try:
        wait_for(Path("run/best.safetensors").exists)
        for name in ["best", "last"] * 40:
            assert len(charrnn.load(f"run/{name}.safetensors").sample(length=5)) == 5
        for settings in {"resume": True}, {"overwrite": True}:
            with pytest.raises(charrnn.InputError, match="Another trainer"):
                charrnn.train(PROSE, out="run", **settings)
    finally:
        process.kill()
        process.communicate()
    assert charrnn.train(out="run", resume=True, steps=1).steps >= 1


@posix_only
def test_a_full_disk_leaves_the_checkpoints_whole():
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    charrnn.train(PROSE, out="run", steps=5, **TINY)
    before = contents("run")
    done = cli("train", "--out", "run", "--resume", "--steps", 9, status=1, preexec_fn=little_room)
    assert "Cannot write run/last.safetensors" in done.stderr
    assert contents("run") == before and not list(Path("run").glob("*.tmp"))


def test_a_folder_that_cannot_be_made_is_a_clear_error():
    Path("file").touch()
    with pytest.raises(charrnn.CharRNNError, match=r"Cannot write file.run"):
        charrnn.train(PROSE, out="file/run", steps=1, **TINY)
