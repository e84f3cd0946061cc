"""The experiments that docs/how-it-works.md reports."""

import random
from unittest.mock import patch

import charrnn
from benchmarks.bench import Bench, row
from charrnn.model.init import initial_weights

SEEDS = range(5)
USUAL = {
    "ngrams": 0,
    "pointer": 0,
    "embedding_size": 64,
    "device": "cpu",
    "precision": "fp32",
    "quiet": True,
}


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

    def recalled(cell: str) -> str:
        settings = {"cell": cell, "hidden_size": 64, "batch_size": 32, "steps": 600, **USUAL}
        runs = (charrnn.train(items=items, seed=s, out=bench.folder(), **settings) for s in SEEDS)
        return ", ".join(
            f"{sum(next(iter(model.probabilities(p[:-1]))) == p[-1] for p in probes)}%"
            for model in map(charrnn.load, runs)
        )

    for longest in 10, 100:
        items = [item(rng.randint(longest // 10, longest)) for _ in range(20_000)]
        probes = [item(longest) for _ in range(100)]
        for cell in "lstm", "gru", "rnn":
            row(f"{cell}, letter recalled after {longest}", recalled(cell), "chance 12.5%")
    with patch("charrnn.training.run.setup.initial_weights", _with_gates_set_to_keep):
        row("the same, for an LSTM that starts out keeping", recalled("lstm"))


def _with_gates_set_to_keep(architecture, *others):
    """Forget gates near 0.98, and input gates near 0.02."""
    weights, units = initial_weights(architecture, *others), architecture.hidden_size
    for layer in range(architecture.layers):
        weights.layer(layer).b_x[: 2 * units] = [-4] * units + [4] * units
    return weights
