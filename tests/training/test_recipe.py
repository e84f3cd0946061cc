"""What the recipe gives. After a change, `python -m tests.training.test_recipe` writes the table
anew, and the diff shows what moved."""

from pathlib import Path

import numpy as np
import pytest

from charrnn.config import parse
from charrnn.model.weights import Architecture
from charrnn.training.recipe import Recipe, resolve, suits_budget
from charrnn.training.recipe.fine_tuning import FineTuning
from charrnn.training.recipe.workload import Workload

TABLE = Path(__file__).with_name("recipes.txt")
COLUMNS = (
    "hidden_size embedding_size ngrams ngram_rows pointer batch_size seq_len lr ngram_lr dropout"
)
COLUMNS += " weight_decay steps"
PLAY, NOVEL = Workload(1_000_000, 66), Workload(3_000_000, 90)
BASE = {"hidden_size": 160, "embedding_size": 48, "ngrams": 7, "ngram_rows": 150_000}


def items(count, shortest, longest, symbols, labels=0):
    lengths = np.resize(np.arange(shortest, longest + 1), count)
    return Workload(int(lengths.sum()), symbols, lengths, labels)


WORKLOADS = {
    "story": (Workload(18_000, 70), {}),
    "story, from a base": (Workload(18_000, 70), BASE, FineTuning(0.7)),
    "story, from a base, 30 epochs": (Workload(18_000, 70), BASE | {"epochs": 30}, FineTuning(0.7)),
    "Japanese story": (Workload(18_000, 1200), {}),
    "play": (PLAY, {}),
    "play, 2 s": (PLAY, {"time": 2}),
    "play, no table, 1,000 steps": (PLAY, {"ngrams": 0, "steps": 1000}),
    "play, GRU, 1 min": (PLAY, {"cell": "gru", "time": 60}),
    "novel, 10 min": (NOVEL, {"time": 600}),
    "100 MB, 8 h": (Workload(100_000_000, 200), {"time": "8h"}),
    "novel, CUDA": (Workload(3_000_000, 90, device="cuda"), {}),
    "300 names": (items(300, 5, 14, 50), {}),
    "30,000 names": (items(30_000, 4, 10, 28), {}),
    "labelled headlines, from a base": (items(2000, 30, 120, 95, 4), BASE, FineTuning(1)),
    "Tang poems, 10 s": (items(20_000, 24, 100, 7000), {"time": 10}),
}


def chosen(data, given, tuning=None, speed=2e5):
    return resolve(parse(given), data, lambda _: speed, tuning)


def table():
    rows = [["", *COLUMNS.split(), "shards_on_16"]]
    for name, (data, *rest) in WORKLOADS.items():
        settings = chosen(data, *rest)
        values = [getattr(settings, column) for column in COLUMNS.split()]
        rows.append([name, *map(str, values), str(Recipe.of(settings, data, 16).shards)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.rjust, row, widths, strict=True)) + "\n" for row in rows)


def test_the_table_is_what_the_recipe_gives():
    assert table() == TABLE.read_text()


def test_the_model_grows_with_the_budget_and_the_machine():
    sizes = [chosen(NOVEL, {"time": seconds}).hidden_size for seconds in (2, 20, 200, 2000)]
    assert sizes == sorted(set(sizes))
    assert chosen(NOVEL, {"time": 20}, speed=2e6).hidden_size > sizes[1]


def test_what_is_set_stands():
    mine = {"hidden_size": 7, "batch_size": 3, "seq_len": 5, "dropout": 0, "weight_decay": 0}
    assert chosen(NOVEL, {"time": 2000, **mine}).given().items() >= mine.items()


@pytest.mark.parametrize("budget", [{}, {"time": 2}, {"time": 60}, {"steps": 2000}])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_table_leaves_a_default_model_under_10_mb(budget, device):
    data = Workload(3_000_000, 160, device=device)
    size = Recipe.of(chosen(data, budget), data, 2).architecture
    assert size.ngram_rows > 50_000
    assert 4 * size.dense_parameters + size.ngram_rows * (size.embedding_size + 4) < 9.96e6


def test_a_base_suits_neither_a_very_long_run_nor_one_too_short_to_validate_it():
    def suits(**budget):
        base = Architecture("lstm", 2, 160, 48, 100)
        return suits_budget(base, parse(budget), Workload(10_000_000, 100), val_chars=400)

    assert suits(time="2m") and suits(steps=1000)
    assert not (suits(time="8h") or suits(epochs=30) or suits(time=0.001))


def test_shards_follow_from_the_work_and_the_cores():
    def shards(units, lanes, cores):
        settings = chosen(PLAY, {"hidden_size": units, "batch_size": lanes, "seq_len": 32})
        return Recipe.of(settings, PLAY, cores).shards

    assert [shards(256, 64, cores) for cores in (1, 2, 8, 16, 64)] == [1, 2, 8, 16, 16]
    assert shards(32, 4, 16) == 1 < shards(32, 64, 16) < shards(128, 64, 16) < 16
    assert shards(4096, 64, 16) == 2  # each has a gradient of 800 MB


if __name__ == "__main__":
    TABLE.write_text(table())
