import numpy as np
import pytest

import charrnn
from charrnn.text.batches import IGNORE, Batch
from charrnn.training.sampled_softmax import SymbolSampler
from tests.helpers import TINY, metrics, wide_text


def test_the_subset_holds_the_targets_and_gets_the_total_right_on_average():
    counts = 10**6 // np.arange(1, 5001)
    sampler = SymbolSampler(counts, 0, on_cpu=True)
    batch = Batch(None, np.array([[3, 4999, IGNORE]]), True)
    totals = []
    for step in range(200):
        narrowed, (ids, corrections, _) = sampler.narrow(batch, step)
        assert ids[narrowed.targets[0, :2]].tolist() == [3, 4999] and len(ids) < 1200
        assert narrowed.targets[0, 2] == IGNORE
        totals.append(corrections.exp().sum().item())  # the softmax's total, were every logit 0
    assert np.mean(totals) == pytest.approx(5000, rel=0.01)


@pytest.mark.parametrize("lines", [False, True])
def test_a_large_alphabet_trains_to_the_loss_that_the_whole_head_scores(lines):
    run = charrnn.train(text=wide_text(), lines=lines, steps=40, lr=0.002, **TINY)
    assert len(charrnn.load(run).info.vocab) > 2000
    assert metrics(run.path)[-1]["train_loss"] == pytest.approx(run.val_loss, abs=0.15)
