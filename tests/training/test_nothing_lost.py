"""No failure, and no flag, costs the user a model or a file."""

import math
import os
import shutil
import signal
import stat
import subprocess
from itertools import count
from pathlib import Path

import pytest

import charrnn
from charrnn.store.model_file import read_model
from charrnn.training.step import Trainer
from tests.helpers import (
    CHARRNN,
    LIST,
    PROSE,
    TINY,
    TINY_FLAGS,
    cli,
    metrics,
    wait_for,
    wait_for_step,
    weights_of,
)
from tests.training.helpers import Crash
from tests.training.test_resuming import contents, logged_steps, posix_only


def press_ctrl_c(at_step):
    return lambda progress: progress.step >= at_step and signal.raise_signal(signal.SIGINT)


def assert_healthy(run):
    for name in "best", "last":
        model = charrnn.load(f"{run}/{name}.safetensors")
        assert model.evaluate(files=PROSE).loss < math.log(len(model.info.vocab))
    _, training = read_model(Path(run, "last.safetensors"))
    assert max(abs(a).max() for n, a in training.arrays.items() if n.startswith("weights/")) < 20


@pytest.mark.parametrize("lr", [30, 1e4, 1e30])
@pytest.mark.parametrize("validation", [{"eval_every": 5}, {"val_fraction": 0}], ids=str)
@pytest.mark.parametrize("steps", [3, 500])
def test_a_diverging_run_stops_with_advice_and_saves_nothing_of_it(lr, validation, steps):
    with pytest.raises(charrnn.DivergedError, match="lower --lr"):
        charrnn.train(PROSE, lr=lr, steps=steps, save_every=1, out="run", **validation, **TINY)
    assert_healthy("run")


@pytest.mark.parametrize("val_fraction", [0.1, 0])
@pytest.mark.parametrize("saving", ["Ctrl-C", "by steps", "by the clock"])
def test_weights_that_the_last_step_ruined_are_not_saved(monkeypatch, saving, val_fraction):
    """The training loss is taken before the update, so it does not show this."""
    step = Trainer.step
    monkeypatch.setattr(
        Trainer, "step", lambda self, batch, n, lr: step(self, batch, n, 1e4 if n >= 59 else lr)
    )
    settings = {"save_every": 1 if saving == "by steps" else 50, "val_fraction": val_fraction}
    if saving == "by the clock":
        monkeypatch.setattr("charrnn.training.run.checkpointer.SAVE_SECONDS", 0)
    with pytest.raises(charrnn.Interrupted, match=r"diverging.*as of step 5\d"):
        charrnn.train(PROSE, out="run", steps=999, progress=press_ctrl_c(60), **settings, **TINY)
    assert_healthy("run")
    assert charrnn.load("run").evaluate(files=PROSE).loss < 2.8


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"lr": 1e6, "steps": 500}, charrnn.DivergedError),
        ({"lr": 1e6, "steps": 2, "val_fraction": 0}, charrnn.DivergedError),
        ({"lr": 10, "steps": 500, "save_every": 1}, charrnn.DivergedError),
        (
            {"lr": 1e6, "steps": 500, "pointer": 0, "progress": press_ctrl_c(50)},
            charrnn.Interrupted,
        ),
        ({"steps": 500, "progress": press_ctrl_c(10)}, charrnn.Interrupted),
    ],
)
def test_overwrite_keeps_the_old_run_until_the_new_one_is_healthy(list_run, settings, error):
    shutil.copytree(list_run, "run")
    before = contents("run")
    with pytest.raises(error, match="earlier run in run is as it was"):
        charrnn.train(PROSE, out="run", overwrite=True, **settings, **TINY)
    assert contents("run") == before


def test_an_overwriting_run_has_its_whole_history_and_resumes(list_run):
    shutil.copytree(list_run, "run")
    settings = {"text": PROSE.read_text(), "steps": 60, "eval_every": 10, **TINY}
    with pytest.raises(charrnn.Interrupted, match="saved at step 41"):
        charrnn.train(out="run", overwrite=True, progress=press_ctrl_c(40), **settings)
    run, unbroken = charrnn.train(out="run", resume=True), charrnn.train(**settings)
    assert run.val_loss == unbroken.val_loss and logged_steps("run") == [10, 20, 30, 40, 50, 60]
    assert Path("run/samples.txt").read_text() == Path(unbroken, "samples.txt").read_text()


@posix_only
def test_overwrite_on_a_full_disk_keeps_the_old_run(list_run):
    import resource

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    shutil.copytree(list_run, "run")
    before, names = contents("run"), sorted(os.listdir("run"))
    flags = "--out", "run", "--overwrite", "--steps", 3, *TINY_FLAGS
    assert "Cannot write" in cli("train", PROSE, *flags, status=1, preexec_fn=little_room).stderr
    assert contents("run") == before and sorted(os.listdir("run")) == names


def test_a_crash_at_any_rename_leaves_one_whole_run_or_the_other(list_run, monkeypatch):
    rename, outcomes = os.replace, []
    for fatal in count():
        calls, out = count(), shutil.copytree(list_run, f"run-{fatal}")

        def crashing(*paths, calls=calls, fatal=fatal):
            if next(calls) == fatal:
                raise Crash
            rename(*paths)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", crashing)
            try:
                charrnn.train(text=PROSE.read_text(), out=out, overwrite=True, steps=2, **TINY)
                break
            except Crash:
                assert charrnn.load(out).sample()
        run = charrnn.train(out=out, resume=True, quiet=True)
        is_old = run.steps == 300
        assert charrnn.load(out).info.items == Path(out, "seen.hashes").exists() == is_old
        assert metrics(out)[-1]["step"] == run.steps
        outcomes.append(is_old)
    assert outcomes == sorted(outcomes, reverse=True) and set(outcomes) == {True, False}


@pytest.mark.parametrize("name", ["seen.hashes", "piped-input", "piped-input.json"])
@pytest.mark.parametrize("has_a_run", [False, True])
def test_a_users_file_with_a_name_of_ours_is_not_deleted(prose_run, name, has_a_run):
    shutil.copytree(prose_run, "run") if has_a_run else os.mkdir("run")
    Path("run", name).write_text("mine")
    with pytest.raises(charrnn.InputError, match=f"{name} is in the way"):
        charrnn.train(LIST, lines=True, out="run", overwrite=True, steps=1, **TINY)
    assert Path("run", name).read_text() == "mine"


@pytest.mark.parametrize("again", [{"resume": True}, {"overwrite": True}])
def test_a_model_copied_among_a_users_files_does_not_make_them_a_runs(prose_run, again):
    os.mkdir("mine")
    shutil.copy(prose_run / "last.safetensors", "mine")
    Path("mine/config.yaml").write_text("port: 80")
    with pytest.raises(charrnn.InputError, match=r"config\.yaml is in the way"):
        charrnn.train(PROSE, out="mine", steps=201, **again)


def test_clearing_tensorboards_folder_does_not_end_the_run():
    def clear(_):
        shutil.rmtree("run/tensorboard")

    assert charrnn.train(PROSE, out="run", steps=30, progress=clear, **TINY).steps == 30


@posix_only
@pytest.mark.parametrize("again", [{"resume": True}, {"overwrite": True, "data": PROSE, **TINY}])
def test_private_files_stay_private(prose_run, again):
    shutil.copytree(prose_run, "run")
    for path in contents("run"):
        path.chmod(0o600)
    charrnn.train(out="run", steps=210, **again)
    assert weights_of("run").step == 210
    assert {stat.S_IMODE(path.stat().st_mode) for path in contents("run")} == {0o600}


@posix_only
def test_closing_the_terminal_saves_and_leaves_no_copy_of_piped_input():
    import fcntl
    import pty
    import termios

    ours, theirs = pty.openpty()
    os.mkdir("temporary")
    with PROSE.open() as text:
        process = subprocess.Popen(
            [CHARRNN, "train", "-", "--out", "run", "--time", "100", *TINY_FLAGS],
            stdin=text,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TMPDIR": os.path.abspath("temporary")},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY),
        )
    os.close(theirs)
    wait_for(lambda: os.read(ours, 4096) and metrics("run"))
    assert not os.listdir("temporary")  # so even SIGKILL would leave none
    os.close(ours)
    assert process.wait(60) == 128 + signal.SIGHUP and weights_of("run").step >= 10


@posix_only
def test_under_nohup_a_hang_up_does_not_stop_the_run():
    command = ["nohup", CHARRNN, "train", PROSE, "--out", "run", "--steps", "400", *TINY_FLAGS]
    with subprocess.Popen([*command, "--quiet"], stdout=subprocess.DEVNULL) as process:
        wait_for_step("run", 10)
        process.send_signal(signal.SIGHUP)
    assert process.returncode == 0 and weights_of("run").step == 400


def test_a_run_inside_its_data_folder_resumes():
    os.makedirs("texts/more")
    shutil.copy(PROSE, "texts/a.txt"), shutil.copy(LIST, "texts/more/b.txt")
    charrnn.train("texts", out="texts/more", steps=2, **TINY)
    assert charrnn.train(out="texts/more", resume=True, steps=4).steps == 4
