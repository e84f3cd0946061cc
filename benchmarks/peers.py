"""charrnn beside the classic recipe, a counting model and an earlier release, on the same split."""

import time
from pathlib import Path
from statistics import median

import numpy as np
import torch

from benchmarks import baselines
from benchmarks.bench import Bench, middle, row
from charrnn.config import parse
from charrnn.inference.scoring.kneser_ney import counting_loss
from charrnn.text.corpus import Corpus, load_corpus
from charrnn.text.reading.reading import Reading
from charrnn.training.hardware.backend import choose_backend

Curve = list[tuple[float, float]]  # seconds and loss


def peers(bench: Bench) -> None:
    has_bf16 = choose_backend(parse({"device": "cpu"})).precision == "bf16"
    for name in bench.texts:
        if not (data := bench.corpus(name)):
            continue
        corpus = load_corpus(Reading.of(parse({"data": data, "val_fraction": 0.1})))
        curves = [_classic_curve(corpus, seed) for seed in range(bench.baseline_seeds)]
        counted = counting_loss(corpus)
        rivals = [
            (2 if has_bf16 else 4, "classic, 120 s", median(curve[-1][1] for curve in curves)),
            (8 if has_bf16 else 15, "counting", counted),
        ]
        if bench.previous:
            rivals.append((15, "earlier release, 40 s", _previous_loss(bench, corpus)))
        if has_bf16:
            rivals.insert(1, (4, *rivals[0][1:]))
        runs_at = {
            budget: bench.train_seeds(data, "--time", budget, "--val-fraction", 0.1)
            for budget in sorted({budget for budget, _, _ in rivals})
        }
        points = {}
        for budget, rival, theirs in rivals:
            runs = runs_at[budget]
            ours, extra = middle(runs, "val_loss"), middle(runs, "wall") - budget
            result, met = f"{ours:.3f}; the command +{extra:.1f} s", ours <= theirs and extra <= 4
            row(f"{name}, {budget} s", result, f"{rival}: {theirs:.3f}", "as low; +4 s", met)
            points[budget] = ours
        if name == "tinyshakespeare":
            more = {s: bench.train(data, "--time", s)["val_loss"] for s in {2, 8, 40} - {*points}}
            _plot(bench.plot, sorted((more | points).items()), curves[0], counted)


def items(bench: Bench) -> None:
    """Lists and poems, against the earlier release at equal time."""
    cases = [("names", ["--lines"], 10), ("tang", ["--field", "paragraphs"], 30)]
    for name, reading, budget in cases:
        if not (data := bench.corpus(name)):
            continue
        flags = data, *reading, "--time", budget
        ours = middle(bench.train_seeds(*flags), "val_loss")
        if not bench.previous:
            row(f"{name}, {budget} s", f"{ours:.3f}")
            continue
        theirs = middle(bench.train_seeds(*flags, previous=True), "val_loss")
        row(f"{name}, {budget} s", f"{ours:.3f}", f"{theirs:.3f}", "as low", ours <= theirs)


def defaults(bench: Bench) -> None:
    """With no budget, against counting: on the beginnings of a text, then on whole ones."""
    text, cases = Path(bench.corpus("idiot")).read_text("utf-8"), {}
    for size in 20_000, 100_000:
        cases[f"{size:,} characters of idiot"] = path = bench.scratch / f"{size}.txt"
        path.write_text(text[:size], "utf-8")
    for name, data in (cases | {name: bench.corpus(name) for name in bench.texts}).items():
        if data:
            corpus, ours = load_corpus(Reading.of(parse({"data": data}))), bench.train(data)
            theirs = counting_loss(corpus)
            result = f"{ours['val_loss']:.3f} in {ours['seconds']:.0f} s"
            row(f"{name}, no budget", result, f"{theirs:.3f}", "lower", ours["val_loss"] < theirs)


def _previous_loss(bench: Bench, corpus: Corpus) -> float:
    """It gets our split as two files, since it may read and split the data otherwise."""
    train, val = bench.scratch / "train.txt", bench.scratch / "val.txt"
    for path, part in (train, corpus.train), (val, corpus.val):
        path.write_bytes(corpus.vocabulary.decode(part.ids).encode())
    flags = train, "--val", val, "--time", 40
    seeds = range(bench.baseline_seeds)
    return middle([bench.train(*flags, "--seed", s, previous=True) for s in seeds], "val_loss")


def _classic_curve(corpus: Corpus, seed: int) -> Curve:
    """The best validation loss so far. Scoring is not on its clock, and uses few, long lanes."""
    train, val = (torch.tensor(part.ids.astype(np.int64)) for part in (corpus.train, corpus.val))
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    network = baselines.Stock(len(corpus.vocabulary))
    steps, spent, best, curve = baselines.training_steps(network, train), 0.0, np.inf, []
    next(steps)
    for mark in 2, 4, 8, 15, 30, 60, 90, 110, 120:
        started = time.perf_counter() - spent
        while (spent := time.perf_counter() - started) < mark:
            next(steps)
        best = min(best, baselines.score(network, val, lanes=16, width=256))
        curve.append((spent, best))
    return curve


def _plot(file: Path, ours: Curve, classic: Curve, counted: float) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "charrnn"})
    figure, axes = plt.subplots(figsize=(6.4, 3.2), layout="constrained")
    axes.plot(*zip(*classic, strict=True), "s--", color="#d97a06", label="classic char-rnn recipe")
    axes.axhline(counted, linestyle=":", color="#444444", label="Kneser-Ney counting, best order")
    label = "charrnn --time (each point is a run)"
    axes.plot(*zip(*ours, strict=True), "o-", color="#0b66b2", label=label)
    axes.set(xscale="log", xlabel="seconds of training", ylabel="validation loss (nats)")
    marks = [2, 4, 8, 15, 40, 120]
    axes.set_xticks(marks, map(str, marks))
    axes.set_title("Tiny Shakespeare on two cores")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, metadata={"Date": None})
