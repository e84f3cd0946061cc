"""The loss that a budget buys."""

import random
import string
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median
from unittest.mock import patch

import charrnn
from benchmarks.bench import Bench, row, row_of_no_rise
from charrnn.text.lookup.rolling_hash import longest_copy
from charrnn.text.vocabulary import Vocabulary
from charrnn.training.optim.adam import Adam


def cold_window_loss(data: str, run: dict) -> float:
    """As nanoGPT scores: the last tenth, in windows of 256 that start with no context."""
    text = Path(data).read_text("utf-8")
    return charrnn.load(run["run"]).evaluate(text[len(text) * 9 // 10 :], window=256).loss


def targets(bench: Bench) -> None:
    data = bench.corpus("tinyshakespeare")
    for budget in 10, 25:
        loss = median(cold_window_loss(data, r) for r in bench.train_seeds(data, "--time", budget))
        measure = f"tinyshakespeare, {budget} s, `eval --window 256`"
        row(measure, f"{loss:.4f}", "nanoGPT 1.4697", "lower", loss < 1.4697)


def long(bench: Bench) -> None:
    if data := bench.corpus("warpeace"):
        loss = bench.train(data, "--time", "10m", "--val-fraction", 0.1)["val_loss"]
        row("warpeace, 10 minutes", f"{loss:.3f}", "", "1.08, in bf16", loss <= 1.08)


def recital(bench: Bench) -> None:
    """How much a model gives away: of random strings planted once, and in its own samples."""
    rng, text = random.Random(0), Path(bench.corpus("pride")).read_text("utf-8")[1000:301_000]
    planted = ["".join(rng.choices(string.ascii_lowercase, k=24)) for _ in range(100)]
    text = "".join(f"{text[3000 * i : 3000 * (i + 1)]} {each} " for i, each in enumerate(planted))
    (file := bench.scratch / "planted.txt").write_text(text, "utf-8")
    vocabulary = Vocabulary(text, items=False)
    ids = vocabulary.encode(text)
    kinds = {"with the table": {}, "`--ngrams 0`": {}} | {"earlier release": {"previous": True}}
    for kind, options in kinds.items():
        if options and not bench.previous:
            continue
        flags = ["--ngrams", 0] if "ngrams" in kind else []
        model = charrnn.load(bench.train(file, "--time", 20, *flags, **options)["run"])
        right = model.evaluate(items=planted[:90]).accuracy  # the last ten validate
        samples = model.samples(count=20, length=1000, seed=0)
        copied = [len(longest_copy([sample.text], ids, vocabulary)) for sample in samples]
        row(f"planted letters guessed, {kind}", f"{right:.1%}", "chance 3.8%")
        row(f"longest copy in 20 samples, {kind}", f"{max(copied)}; median {median(copied):g}")


def budgets(bench: Bench) -> None:
    """More time must not give a worse model, even where a text has little to teach."""
    small = bench.scratch / "small.txt"
    small.write_text(Path(bench.corpus("pride")).read_text("utf-8")[300_000:320_000], "utf-8")
    losses = [bench.train(small, "--time", budget)["val_loss"] for budget in (2, 6, 20, 60)]
    row_of_no_rise("20 KB of prose, 2, 6, 20 and 60 s", losses, noise=0.01)


def soap(bench: Bench) -> None:
    """What SOAP is worth at equal time."""
    kinds = {"tinyshakespeare": {}, "python": {}, "tang": {"field": "paragraphs"}}
    for (name, reading), budget in product(kinds.items(), [4, 15, 60]):
        if data := bench.corpus(name):
            usual = {"init_from": "none", "device": "cpu", "quiet": True}
            train = partial(charrnn.train, data, **reading, time=budget, **usual)
            ours = train(out=bench.folder()).val_loss
            with patch("charrnn.training.step.Soap", Adam):
                plain = train(out=bench.folder()).val_loss
            row(f"{name}, {budget} s", f"{ours:.3f}", f"Adam {plain:.3f}", "lower", ours < plain)
