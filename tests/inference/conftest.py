import pytest

from charrnn.inference.sampling import sampler


@pytest.fixture
def impatient(monkeypatch):
    """The sampler steers, and then gives up, after a tenth of the work."""
    monkeypatch.setattr(sampler, "_PATIENCE", sampler._PATIENCE / 10)
