import math
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import charrnn
from charrnn.training import step
from tests.helpers import (
    CELLS,
    LIST,
    PROSE,
    TINY,
    metrics,
    same_weights,
    weights_of,
)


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


def test_one_seed_gives_one_model_however_often_it_validates():
    def model(**settings):
        return weights_of(charrnn.train(PROSE, steps=30, dropout=0.2, **TINY, **settings).path)

    assert same_weights(model(eval_every=1), model(eval_every=100))
    assert not same_weights(model(), model(seed=1))


def test_the_rate_warms_up_and_decays_and_a_time_budget_ends_the_run(fake_clock):
    run = charrnn.train(PROSE, time=2, eval_every=3, **TINY)
    rates = [line["lr"] for line in metrics(run.path)]
    assert rates[0] < max(rates) == run.settings.lr and rates[-1] < 0.3 * max(rates)
    assert metrics(run.path)[-1]["fraction"] == 1


def test_one_spike_is_counted_and_the_run_goes_on(monkeypatch, capsys):
    clip, calls = step.clip_by_norm, iter(range(99))

    def spiking(gradient, limit):
        return clip(gradient.mul_(math.nan if next(calls) == 12 else 1), limit)

    monkeypatch.setattr(step, "clip_by_norm", spiking)
    run = charrnn.train(PROSE, steps=40, **TINY | {"quiet": False})
    assert metrics(run.path)[-1]["skipped_steps"] == 1 and run.val_loss < 3.2
    assert "Skipped 1 step" in capsys.readouterr().err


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
        charrnn.train(
            PROSE, steps=12, threads=2, shards=2, dropout=0.1, progress=reports.append, **TINY
        )
    assert caller() == before
    assert [report.step for report in reports if report.sample] == [reports[-1].step] == [12]
    with ThreadPoolExecutor() as pool:
        assert pool.submit(charrnn.train, PROSE, steps=2, **TINY).result().steps == 2
