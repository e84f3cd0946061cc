"""The loss that a budget buys."""

import json
import random
import time
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np
import torch

import charrnn
from benchmarks import baselines
from benchmarks.bench import Bench, middle, row
from charrnn.config import parse
from charrnn.text.corpus import load_corpus
from charrnn.training import optimizer


def classic(bench: Bench) -> None:
    for name in bench.texts:
        if not (data := bench.corpus(name)):
            continue
        curves = [_classic_curve(data, seed) for seed in range(bench.baseline_seeds)]
        theirs = median(curve[-1][1] for curve in curves)
        runs = bench.train_seeds(data, "--time", "12s", "--val-fraction", 0.1)
        ours, wall = middle(runs, "val_loss"), middle(runs, "wall")
        result, met = f"{ours:.3f}; the command {wall:.1f} s", ours <= theirs and wall <= 18
        row(f"{name}, 12 s", result, f"{theirs:.3f} in 120 s", "as low; 18 s", met)
        if name == "tinyshakespeare":
            _plot(bench, data, curves[0])


def _classic_curve(data: str, seed: int) -> list[tuple[float, float]]:
    """The best validation loss so far. Scoring is not on its clock, and uses few, long lanes."""
    corpus = load_corpus(parse({"data": data, "val_fraction": 0.1}))
    train, val = (torch.tensor(part.ids.astype(np.int64)) for part in (corpus.train, corpus.val))
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    network = baselines.Stock(len(corpus.vocabulary))
    steps, spent, best, curve = baselines.training_steps(network, train), 0.0, np.inf, []
    next(steps)
    for mark in 2, 4, 8, 15, 30, 45, 60, 80, 100, 110, 120:
        started = time.perf_counter() - spent
        while (spent := time.perf_counter() - started) < mark:
            next(steps)
        best = min(best, baselines.score(network, val, lanes=16, width=256))
        curve.append((spent, best))
    return curve


def _plot(bench: Bench, data: str, classic_curve: list[tuple[float, float]]) -> None:
    import matplotlib.pyplot as plt

    runs = [bench.train(data, "--time", budget) for budget in (2, 4, 12, 30)]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "charrnn"})
    figure, axes = plt.subplots(figsize=(6.4, 3.2), layout="constrained")
    axes.plot(*zip(*classic_curve, strict=True), "s--", color="#d97a06", label="classic recipe")
    points = [[run[key] for run in runs] for key in ("seconds", "val_loss")]
    axes.plot(*points, "o-", color="#0b66b2", label="charrnn --time (each point is a run)")
    axes.set(xscale="log", xlabel="seconds of training", ylabel="validation loss (nats)")
    axes.set_xticks([2, 4, 12, 30, 60, 120], ["2", "4", "12", "30", "60", "120"])
    axes.set_title("Tiny Shakespeare on two cores")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(bench.plot, metadata={"Date": None})


def cold_window_loss(data: str, run: dict) -> float:
    """As nanoGPT scores: the last tenth, in windows of 256 that start with no context."""
    text = Path(data).read_text("utf-8")
    return charrnn.load(run["run"]).evaluate(text[len(text) * 9 // 10 :], window=256).loss


def targets(bench: Bench) -> None:
    data = bench.corpus("tinyshakespeare")
    for budget in 120, 30:
        loss = median(cold_window_loss(data, r) for r in bench.train_seeds(data, "--time", budget))
        measure = f"tinyshakespeare, {budget} s, `eval --window 256`"
        row(measure, f"{loss:.4f}", "nanoGPT 1.4697", "lower", loss < 1.4697)
    for budget, target in (10, 2.017), (30, 1.95):
        runs = bench.train_seeds(bench.corpus("names"), "--lines", "--time", budget)
        loss = middle(runs, "val_loss")
        row(f"names, {budget} s", f"{loss:.3f}", "", str(target), loss <= target)
    if tang := bench.corpus("tang"):
        files = sorted(Path(tang).glob("*.json"))
        poems = ["".join(p["paragraphs"])[:128] for f in files for p in json.loads(f.read_bytes())]
        prepared = bench.scratch / "tang.txt"
        prepared.write_text("\n".join(dict.fromkeys(poems)), "utf-8")
        runs = bench.train_seeds(prepared, "--lines", "--max-vocab", 2500, "--time", 60)
        loss = middle(runs, "val_loss")
        row("Tang poems, 2,500 characters, 60 s", f"{loss:.3f}", "", "4.70", loss <= 4.7)


def budgets(bench: Bench) -> None:
    """More time must not give a worse model, even where a text has little to teach."""
    small = bench.scratch / "small.txt"
    small.write_text(Path(bench.corpus("pride")).read_text("utf-8")[300_000:320_000], "utf-8")
    losses = [bench.train(small, "--time", budget)["val_loss"] for budget in (2, 6, 20, 60)]
    met = all(loss <= min(losses[: i + 1]) + 0.01 for i, loss in enumerate(losses))
    row(
        "20 KB of prose, 2, 6, 20 and 60 s",
        ", ".join(f"{x:.3f}" for x in losses),
        "",
        "no rise",
        met,
    )


def rotation(bench: Bench) -> None:
    """What the optimiser's rotation is worth at equal time. Plain AdamW gets two rates."""
    kinds = {name: {} for name in bench.texts} | {"names": {"lines": True}}
    for name, reading in (kinds | {"tang": {"field": "paragraphs"}}).items():
        if not (data := bench.corpus(name)):
            continue
        train = partial(charrnn.train, data, **reading, time=10, device="cpu", quiet=True)
        ours = train(out=bench.folder())
        with patch.object(optimizer, "_WIDEST", 0):
            plain = [train(out=bench.folder(), lr=ours.settings.lr * x).val_loss for x in (1, 0.6)]
        met = ours.val_loss < min(plain)
        row(f"{name}, 10 s", f"{ours.val_loss:.3f}", f"AdamW {min(plain):.3f}", "lower", met)


def memory(bench: Bench) -> None:
    """Each item opens with one of 8 letters, and repeats it after a gap of random digits."""
    rng = random.Random(0)

    def item(gap: int) -> str:
        key = rng.choice("ABCDEFGH")
        return f"{key}{''.join(rng.choices('01', k=gap))}={key}"

    for longest in 10, 100:
        items = [item(rng.randint(longest // 10, longest)) for _ in range(20_000)]
        probes = [item(longest) for _ in range(100)]
        recalled = []
        for cell in "lstm", "gru", "rnn":
            settings = {"hidden_size": 64, "batch_size": 32, "steps": 600, "device": "cpu"}
            run = charrnn.train(items=items, cell=cell, out=bench.folder(), quiet=True, **settings)
            model = charrnn.load(run)
            right = sum(model.sample(p[:-1], temperature=0, pattern=".*=.") == p for p in probes)
            recalled.append(f"{cell} {right}%")
        row(f"letter recalled after {longest} characters", ", ".join(recalled), "chance 12.5%")
