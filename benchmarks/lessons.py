"""The experiments that docs/how-it-works.md reports."""

import random

import charrnn
from benchmarks.bench import Bench, row

SEEDS = range(5)
USUAL = {"ngrams": 0, "device": "cpu", "precision": "fp32", "quiet": True}


def clipping(bench: Bench) -> None:
    """A plain RNN with a long window and a bold rate, whose gradient explodes now and then."""
    settings = {"cell": "rnn", "hidden_size": 256, "seq_len": 128, "batch_size": 16, "lr": 0.04}
    for clip in 1, 0:
        losses, norms, shares = [], [], []
        for seed in SEEDS:
            history = []
            own = {"clip": clip, "seed": seed, "out": bench.folder(), "progress": history.append}
            charrnn.train(bench.corpus("tinyshakespeare"), steps=200, **settings, **own, **USUAL)
            losses.append(f"{history[-1].val_loss:.2f}")
            norms.append(f"{max(line.grad_norm or 0 for line in history):.0e}")
            shares.append(f"{sum(line.clipped or 0 for line in history) / len(history):.0%}")
        result = f"loss {', '.join(losses)}; norm {', '.join(norms)}; clipped {', '.join(shares)}"
        row(f"`--clip {clip}`", result)


def memory(bench: Bench) -> None:
    """Each item opens with one of 8 letters, and repeats it after a gap of random digits."""
    rng = random.Random(0)

    def item(gap: int) -> str:
        key = rng.choice("ABCDEFGH")
        return f"{key}{''.join(rng.choices('01', k=gap))}={key}"

    for longest in 10, 100:
        items = [item(rng.randint(longest // 10, longest)) for _ in range(20_000)]
        probes = [item(longest) for _ in range(100)]
        for cell in "lstm", "gru", "rnn":
            settings = {"cell": cell, "hidden_size": 64, "batch_size": 32, "steps": 600, **USUAL}
            recalled = []
            for seed in SEEDS:
                model = charrnn.load(
                    charrnn.train(items=items, seed=seed, out=bench.folder(), **settings)
                )
                right = sum(next(iter(model.probabilities(p[:-1]))) == p[-1] for p in probes)
                recalled.append(f"{right}%")
            row(f"{cell}, letter recalled after {longest}", ", ".join(recalled), "chance 12.5%")
