"""How a budget is spent, under a fake clock."""

from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

from charrnn.text.batches import TextBatches
from charrnn.training.clock import Clock
from charrnn.training.epochs import Budget, Epochs
from charrnn.training.schedule import Schedule
from tests.helpers import PROSE, corpus_of
from tests.training.test_step import HARDWARE


@pytest.fixture
def now(monkeypatch):
    seconds = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: seconds[0])
    return seconds


def spend(budget, step, hardware=HARDWARE, epoch=100):
    """The lengths of the epochs, the rates and the seconds. `step` is called with each number."""
    clock = Clock(0, corpus_of(PROSE, val_fraction=0), hardware)
    epochs = Epochs(TextBatches(np.arange(epoch), 1, 1, 0), budget, clock, has_ngram_table=True)
    schedule, lengths, rates = Schedule(2, None, 0, clock, epochs), [], []
    for batch in epochs:
        lengths += [0] * batch.opens_epoch
        lengths[-1] += 1
        rates.append(schedule.lr)
        step(clock.step)
        clock.count_step(1, 0)
        epochs.count_step()
        if epochs.are_over:
            return lengths, rates, clock.seconds


def taking(now, seconds_of):
    def step(number):
        now[0] += seconds_of(number)

    return step


@pytest.mark.parametrize(
    ("steps", "lengths"),
    [(40, [40]), (100, [100]), (130, [30, 100]), (250, [100, 50, 100]), (300, [100] * 3)],
)
def test_a_budget_of_steps_ends_on_a_whole_epoch_or_inside_the_first(steps, lengths):
    assert spend(Budget(steps, None), lambda _: None)[0] == lengths


@pytest.mark.parametrize("later_pace", [0.7, 1, 1.025])
@pytest.mark.parametrize("seconds", [4, 9.7, 10.4, 13, 20.3, 25, 99.9])
def test_so_does_a_budget_of_time_even_if_the_speed_changes(now, seconds, later_pace):
    step = taking(now, lambda _: 0.1 * (later_pace if now[0] > seconds - 9 else 1))
    lengths, _, taken = spend(Budget(None, seconds), step)
    assert lengths[-1] == 100 or len(lengths) == 1
    assert 0.6 * seconds < taken <= min(seconds * 1.1, seconds + 1)


@pytest.mark.parametrize("slow", [{3: 0.4}, dict.fromkeys(range(12), 0.035), {300: 5}], ids=len)
def test_a_stall_does_not_end_a_timed_run_early(now, slow):
    step = taking(now, lambda number: slow.get(number, 0.015))
    lengths, _, taken = spend(Budget(None, 15), step, epoch=250)
    assert 14 < taken < 15.5 and lengths[-1] == 250


@pytest.mark.parametrize("seconds", [5, 9, 15])
def test_a_gpu_that_works_behind_the_host_is_not_taken_to_stall(now, seconds):
    ends = deque([0.0], maxlen=1)  # of the work that is queued

    def wait_until(moment):
        now[0] = max(now[0], moment)

    def step(number):
        now[0] += 0.001
        ends.append(max(ends[0], now[0]) + 0.015)
        if number % 10 == 9:  # a report reads the loss
            wait_until(ends[0])

    gpu = SimpleNamespace(is_cpu=False, mark=lambda: lambda end=ends[0]: wait_until(end))
    lengths, _, taken = spend(Budget(None, seconds), step, HARDWARE._replace(backend=gpu), 250)
    assert seconds - 0.5 < taken < seconds + 0.5 and lengths[-1] == 250


def test_the_rate_rises_holds_and_falls_to_nothing():
    _, rates, _ = spend(Budget(1000, None), lambda _: None)
    assert rates[0] < rates[4] < rates[20] == rates[200] == 2
    assert np.diff(rates[500:]) == pytest.approx(-rates[-1])


def test_a_budget_of_time_keeps_back_its_closing_seconds_but_at_most_half():
    spent = [Budget(None, 10).spent(SimpleNamespace(seconds=4), closing) for closing in (0, 2, 9)]
    assert spent == pytest.approx([0.4, 0.5, 0.8])
