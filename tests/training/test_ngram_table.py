import random
import string
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
import torch

import charrnn
from charrnn.model import ngrams
from charrnn.training.optim.repeated_ngrams import RepeatedNgrams
from tests.helpers import LIST, PROSE, TINY, corpus_of, metrics, weights_of
from tests.training.helpers import take_steps, trainer_of
from tests.training.test_step import HARDWARE

WORDS = PROSE.read_text().split()


def salad(words, seed=0):
    return " ".join(random.Random(seed).choices(WORDS, k=words))


def test_the_hash_is_part_of_the_format():
    assert ngrams.orders(7) == [2, 3, 4, 5, 7] and ngrams.orders(10)[-3:] == [7, 9, 10]
    total = (ord("b") + 1) * 201_326_611 + (ord("a") + 1) * 86_028_157
    assert ngrams.hashes([99, 98, 5], [2]) == [total % (2**31 - 1)]
    assert (0x110002 * np.array(ngrams.MULTIPLIERS, object)).sum() < 2**53


def test_the_table_learns_to_spell_sooner():
    settings = TINY | {"text": salad(30_000), "epochs": 1, "embedding_size": 24, "pointer": 0}
    with_table, without = (charrnn.train(ngrams=n, **settings) for n in (None, 0))
    assert with_table.val_loss < without.val_loss - 0.3
    assert weights_of(without).table is None and charrnn.load(with_table).info.ngrams == 7


@pytest.mark.parametrize("items", [False, True])
def test_what_counts_as_repeated_is_what_training_reads_twice(items):
    trainer = trainer_of(data=LIST, lines=items, ngrams=7, batch_size=1, seq_len=999)
    read = []
    for batch in islice(trainer.batches.starting_at(0), trainer.batches.steps_per_epoch):
        trainer.sharder.shard(batch, 0)
        read.append(trainer.sharder.hashes[batch.targets >= 0])
    repeated = RepeatedNgrams(corpus_of(LIST, lines=items), ngrams.orders(7), HARDWARE)
    for of_one_order, least in zip(torch.cat(read).T, [12, 4, 2, 2, 2], strict=True):
        hashes, counts = of_one_order.unique(return_counts=True)
        assert (repeated.include(hashes) == (counts >= least)).float().mean() > 0.97


def test_a_string_that_occurs_once_is_recited_no_more_than_without_the_table():
    rng = random.Random(0)
    planted = ["".join(rng.choices(string.ascii_lowercase, k=24)) for _ in range(100)]
    text = "".join(f"{salad(250, seed)} {secret} " for seed, secret in enumerate(planted))

    def recited(**settings):
        sizes = {"hidden_size": 32, "embedding_size": 48, "epochs": 2, "val_fraction": 0}
        model = charrnn.load(charrnn.train(text=text, **TINY | sizes | settings))
        return model.evaluate(items=planted).accuracy

    assert recited() < recited(ngrams=0) + 0.015 < 0.07


def test_each_epoch_starts_the_table_anew_and_the_saved_one_does_not_forget():
    trainer = trainer_of(batch_size=8, seq_len=32)
    steps, live = trainer.batches.steps_per_epoch, trainer.network.table.weight
    take_steps(trainer, steps)
    full, rows_used = trainer.table.average().values(), live.any(dim=1).sum()
    np.testing.assert_allclose(full, live, atol=live.abs().max() / 250)
    take_steps(trainer, 1, first=steps)
    assert live.any(dim=1).sum() < rows_used / 3
    assert np.corrcoef(trainer.table.average().values().ravel(), full.ravel())[0, 1] > 0.99
    assert torch.equal(
        trainer.ema.network.table.weight, torch.tensor(trainer.table.average().values())
    )


def test_the_validation_curve_does_not_jump_when_an_epoch_begins():
    sizes = {"batch_size": 16, "seq_len": 32, "embedding_size": 24, "eval_every": 10}
    run = charrnn.train(text=salad(10_000), epochs=3, **TINY | sizes)
    losses = [line["val_loss"] for line in metrics(run)]
    assert len(losses) > 20 and max(b - a for a, b in pairwise(losses)) < 0.08
    assert losses[0] - losses[-1] > 1  # which is how far a blank table would set it back


def test_a_saved_config_can_gain_or_lose_its_table():
    for before, after in (0, 7), (7, 0):
        Path("c.yaml").write_text(charrnn.train(PROSE, ngrams=before, dry_run=True).to_yaml())
        settings = charrnn.train(config="c.yaml", ngrams=after, dry_run=True)
        assert bool(settings.ngram_rows) == bool(settings.ngram_lr) == bool(after)


def test_fine_tuning_keeps_the_bases_table_in_every_epoch_though_the_ids_shift(prose_run):
    text = "!#" + PROSE.read_text()[::-1]
    run = charrnn.train(text=text, init_from=prose_run, epochs=2.5, lr=1e-9, quiet=True)
    run = charrnn.train(out=run, resume=True, epochs=5, quiet=True)
    base, tuned = charrnn.load(prose_run), charrnn.load(run.path / "last.safetensors")
    probe = "the keeper was sent to the light"
    assert tuned.evaluate(probe).loss == pytest.approx(base.evaluate(probe).loss, abs=0.03)


def test_a_table_can_be_added_to_a_model_that_has_none():
    base = charrnn.train(PROSE, ngrams=0, steps=2, **TINY)
    assert charrnn.train(PROSE, init_from=base, dry_run=True, quiet=True).ngrams == 0
    assert weights_of(charrnn.train(PROSE, init_from=base, ngrams=4, steps=2, quiet=True)).table


def test_a_file_is_as_large_as_what_it_holds():
    run = charrnn.train(
        LIST, lines=True, init_from="none", ngram_rows=150_000, steps=30, quiet=True
    )
    assert 500 > weights_of(run).table.bytes.any(axis=1).sum() > 50
    model = charrnn.load(run)
    for path in run.path / "best.safetensors", model.export("m.html"), model.export("m.onnx"):
        assert path.stat().st_size < (1e6 if path.suffix == ".onnx" else 4e5)
