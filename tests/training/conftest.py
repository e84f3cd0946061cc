import pytest

from charrnn.training.step import Trainer


@pytest.fixture
def fake_clock(monkeypatch):
    """Each step takes 20 ms, and nothing else takes any time."""
    now, step = [0.0], Trainer.step

    def timed_step(*arguments):
        now[0] += 0.02
        step(*arguments)

    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    monkeypatch.setattr(Trainer, "step", timed_step)
