import math
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

import charrnn
from charrnn.config import parse
from charrnn.text.batches import TextBatches
from charrnn.training import pacer
from charrnn.training import recipe as recipes
from charrnn.training.machine import Machine, choose_machine, explaining_memory_errors, thread_count
from charrnn.training.optimizer import Optimizer
from charrnn.training.schedule import Budget, Position, smoothing_share
from charrnn.training.session import prepare
from charrnn.training.team import Team
from tests.helpers import (
    CELLS,
    LIST,
    PROSE,
    TINY,
    cli,
    corpus_of,
    metrics,
    same_weights,
    weights_of,
    wide_text,
)


def session_of(machine=None, **settings):
    settings = parse({"data": PROSE, **TINY, **settings})
    return prepare(settings, None, None, machine or choose_machine(settings), Team())


def take_steps(session, count, first=0):
    for step, batch in enumerate(islice(session.trainer.batches.starting_at(first), count), first):
        session.trainer.step(batch, step, 0.01)


@pytest.mark.parametrize("cell", CELLS)
def test_on_random_characters_the_loss_is_their_entropy(cell):
    chances = [0.5, 0.25, 0.125, 0.125]
    text = "".join(random.Random(0).choices("abcd", chances, k=100_000))
    run = charrnn.train(text=text, cell=cell, steps=60, **TINY)
    assert run.val_loss == pytest.approx(1.75 * math.log(2), abs=0.015)


def test_the_state_is_carried_from_window_to_window():
    """With a window of one character, only the carried state can tell where in 'aab' we are."""
    charrnn.train(text="aab" * 2000, seq_len=1, batch_size=16, steps=300, out="run", **TINY)
    assert metrics("run")[-1]["train_loss"] < 0.1


def test_validation_is_what_eval_gives():
    run = charrnn.train(PROSE, steps=50, dropout=0.3, precision="fp32", **TINY)
    text = PROSE.read_text()
    assert run.val_loss == pytest.approx(
        charrnn.load(run).evaluate(text[len(text) * 9 // 10 :]).loss
    )


def test_clipping_bounds_the_norm():
    session = session_of(clip=0.01, precision="fp32")
    take_steps(session, 1)
    norm = torch.nn.utils.get_total_norm([p.grad for p in session.trainer.network.parameters()])
    assert norm == pytest.approx(0.01, rel=1e-3)
    assert session.trainer.tally.take_means()[1] > 0.05  # the norm is reported before clipping


def test_averaging_survives_the_weights_moving_in_memory_as_cudnn_moves_them():
    session = session_of()
    weight = session.trainer.average.layers[0].weight_hh_l0
    weight.data = weight.data.clone()
    take_steps(session, 1)
    assert torch.equal(weight, session.trainer.network.layers[0].weight_hh_l0)


def test_one_seed_gives_one_model_however_often_it_validates():
    def model(**settings):
        return weights_of(charrnn.train(PROSE, steps=30, dropout=0.2, **TINY, **settings).path)

    assert same_weights(model(eval_every=1), model(eval_every=100))
    assert not same_weights(model(), model(seed=1))


def test_trying_fewer_threads_leaves_the_model_as_it_is():
    flags = ["train", PROSE, "--steps", 500, "--hidden-size", 64, "--device", "cpu"]
    cli(*flags, "--out", "paced", env={"OMP_NUM_THREADS": "2"})
    cli(*flags, "--out", "again", "--eval-every", 7, env={"OMP_NUM_THREADS": "2"})
    assert same_weights(weights_of("paced"), weights_of("again"))


@pytest.mark.parametrize(("may_use", "threads"), [(True, 1), (False, 2)])
def test_a_crowded_machine_gets_fewer_threads_from_the_start(monkeypatch, may_use, threads):
    monkeypatch.setattr(pacer, "crowded", lambda _: True)
    with thread_count(2):
        pacer.Pacer(2, lambda _: may_use, reluctant=True)
        assert torch.get_num_threads() == threads


def test_the_rate_warms_up_and_decays_and_a_time_budget_ends_the_run():
    run = charrnn.train(PROSE, time=2, eval_every=3, **TINY)
    rates = [line["lr"] for line in metrics(run.path)]
    assert rates[0] < max(rates) == run.settings.lr and rates[-1] < 0.3 * max(rates)
    assert metrics(run.path)[-1]["fraction"] == 1


def test_smoothing_fades_with_the_text_read_and_is_gone_by_the_end():
    def share(step, steps, steps_per_epoch=10**6):
        position = Position(step, chars=1000 * step)
        return smoothing_share(0.8, position, Budget(steps, None), steps_per_epoch)

    assert [share(step, 5000) for step in (0, 1000, 2000)] == pytest.approx([0.8, 0.4, 0])
    assert share(99, 100) < 0.04 and share(20, 100, steps_per_epoch=10) == 0


def test_smoothing_speeds_a_short_run_and_is_refused_for_items():
    settings = TINY | {"steps": 60, "batch_size": 4, "seq_len": 16, "val_fraction": 0.01}
    smoothed, plain = (charrnn.train("python", smoothing=x, **settings) for x in (None, 0))
    assert smoothed.settings.smoothing == 0.75 and smoothed.val_loss < plain.val_loss - 0.01
    with pytest.raises(charrnn.InputError, match="running text"):
        charrnn.train(LIST, lines=True, smoothing=0.5)


def test_a_step_with_a_non_finite_gradient_is_skipped():
    session = session_of()
    take_steps(session, 5)
    before = session.trainer.network.arrays()
    hook = session.trainer.network.head.bias.register_hook(lambda gradient: gradient * math.inf)
    take_steps(session, 1, first=5)
    hook.remove()
    assert all(np.array_equal(a, before[n]) for n, a in session.trainer.network.arrays().items())
    take_steps(session, 2, first=6)
    loss, _, good_steps = session.trainer.tally.take_means()
    assert good_steps == 7 and math.isfinite(loss)


def test_one_spike_is_counted_and_the_run_goes_on(monkeypatch, capsys):
    clip, calls = torch.nn.utils.clip_grad_norm_, iter(range(99))

    def spiking(parameters, limit):
        parameters[0].grad *= math.nan if next(calls) == 12 else 1
        return clip(parameters, limit)

    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", spiking)
    run = charrnn.train(PROSE, steps=40, **TINY | {"quiet": False})
    assert metrics(run.path)[-1]["skipped_steps"] == 1 and run.val_loss < 3.2
    assert "Skipped 1 step" in capsys.readouterr().err


@pytest.mark.parametrize("lr", [30, 1e4, 1e30])
def test_a_diverging_run_stops_with_advice_and_whole_checkpoints(lr):
    with pytest.raises(charrnn.DivergedError, match="lower --lr"):
        charrnn.train(PROSE, lr=lr, steps=500, save_every=1, out="run", **TINY)
    for name in "best", "last":
        assert all(np.isfinite(a).all() for a in weights_of("run", name).arrays.values())


def test_a_list_trained_far_too_long_keeps_its_best_and_says_so(capsys):
    names = LIST.read_text().splitlines()[::4][:30]
    run = charrnn.train(items=names, steps=700, dropout=0, weight_decay=0, hidden_size=48)
    losses = [line["val_loss"] for line in metrics(run.path) if "val_loss" in line]
    assert charrnn.load(run).info.val_loss == run.val_loss == min(losses) < losses[-1] - 0.5
    said = capsys.readouterr().err
    assert "started to memorise" in said and "% of samples are copies" in said


def test_patience_stops_early(capsys):
    settings = TINY | {"quiet": False}
    run = charrnn.train(LIST, lines=True, steps=9999, patience=2, eval_every=20, **settings)
    assert "Stopped early, after 2" in capsys.readouterr().err
    assert run.steps == charrnn.load(run).info.step + 40 < 9999


def test_with_no_validation_the_last_model_is_the_best():
    run = charrnn.train(PROSE, steps=20, val_fraction=0, **TINY)
    assert run.val_loss is None and same_weights(weights_of(run, "best"), weights_of(run))
    assert charrnn.load(run).info.step == 20


def test_the_recipe_grows_with_the_budget_and_keeps_what_is_set():
    corpus = corpus_of("python")

    def resolve(speed=1e5, **given):
        return recipes.resolve(parse(given), corpus, False, lambda recipe, seconds: speed)

    sizes = [resolve(time=seconds).hidden_size for seconds in (2, 20, 200, 2000)]
    assert sizes == sorted(set(sizes))
    assert resolve(time=20, speed=1e6).hidden_size > sizes[1]
    assert resolve(epochs=1).dropout == 0 < resolve(epochs=20).dropout
    assert resolve(time=5).lr > resolve(time=5, batch_size=4, seq_len=16).lr  # fewer, longer steps
    mine = {"hidden_size": 7, "batch_size": 3, "seq_len": 5, "dropout": 0, "weight_decay": 0}
    assert resolve(time=2000, **mine).given().items() >= mine.items()


def test_a_large_alphabet_gets_large_steps_however_slow_the_trial():
    Path("wide.txt").write_text(wide_text(12_000), "utf-8")
    chosen = recipes.resolve(parse({"time": 5}), corpus_of("wide.txt"), False, lambda *_: 5000)
    assert chosen.batch_size * chosen.seq_len == 2048


def test_training_leaves_the_caller_as_it_was_and_works_off_the_main_thread():
    def caller():
        numpy_state = np.random.get_state()[1].tobytes()
        torch_state = torch.get_rng_state().numpy().tobytes()
        handlers = signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)
        denormal = (torch.tensor(1e-39) * 1).item()
        return (
            random.getstate(),
            numpy_state,
            torch_state,
            torch.get_num_threads(),
            handlers,
            denormal,
        )

    before, reports = caller(), []
    with torch.no_grad():
        charrnn.train(PROSE, steps=12, threads=2, dropout=0.1, progress=reports.append, **TINY)
    assert caller() == before
    assert [(report.step, report.sample is None) for report in reports] == [(10, True), (12, False)]
    with ThreadPoolExecutor() as pool:
        assert pool.submit(charrnn.train, PROSE, steps=2, **TINY).result().steps == 2


def test_a_device_or_precision_that_is_not_there_is_refused():
    message = "There is no cuda:99" if torch.backends.cuda.is_built() else "has no CUDA"
    with pytest.raises(charrnn.InputError, match=message):
        charrnn.train(PROSE, device="cuda:99")
    flags = ["train", PROSE, "--device", "cpu", "--dry-run"]
    avx2 = {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert "cpu, fp32" in cli(*flags, env=avx2).stderr
    assert "no fast path" in cli(*flags, "--precision", "bf16", env=avx2, status=2).stderr
    assert not Path("runs").exists()


def test_running_out_of_memory_names_the_setting():
    with pytest.raises(charrnn.CharRNNError, match="--batch-size"), explaining_memory_errors():
        torch.empty(2**50)


def test_fp16_scales_the_loss_and_backs_off_on_overflow():
    session = session_of(Machine(torch.device("cpu"), "fp16", 1), cell="gru")
    session.trainer.restore(session.trainer.snapshot() | {"loss_scale": np.float32(2**30)})
    take_steps(session, 30)
    loss, norm, good_steps = session.trainer.tally.take_means()
    assert 20 < good_steps < 30 and loss < 3.2 and 0.1 < norm < 10


def test_the_optimiser_moves_between_a_device_that_rotates_and_one_that_does_not():
    session = session_of()
    take_steps(session, 25)
    saved = {name: torch.tensor(array) for name, array in session.trainer.snapshot().items()}
    network, on_gpu = session.trainer.network, Machine(torch.device("cuda"), "fp32", 1)
    plain = Optimizer(network, on_gpu, 0.1, agree=print)
    plain.restore(saved)
    expected = saved["mean/head.weight"] @ saved["basis/head.weight"].T
    assert torch.allclose(plain.tensors()["mean/head.weight"], expected)
    before = network.head.weight.clone()
    plain.step(25, 0.01, skip=torch.zeros(()))
    assert not torch.equal(network.head.weight, before)

    rotating = Optimizer(network, session.trainer.machine, 0.1, agree=print)
    rotating.restore(plain.tensors())
    assert torch.equal(rotating.tensors()["mean/head.weight"], plain.tensors()["mean/head.weight"])


def test_a_corpus_kept_as_a_tensor_gives_the_same_batches():
    machine, ids = Machine(torch.device("cpu"), "fp32", 1), corpus_of(PROSE).train.ids
    on_host = next(TextBatches(ids, 4, 8, 0).starting_at(5))
    on_device = next(TextBatches(ids, 4, 8, 0, put=machine.ids).starting_at(5))
    assert on_device.targets.tolist() == on_host.targets.tolist() and on_device.chars == 32
