"""What redrawing private details costs, and what it spares."""

import random
from pathlib import Path

import charrnn
from benchmarks.bench import Bench, middle, row

# Made up. Each is a prime, and what follows it.
_SECRETS = {
    "Card: ": "5105 1051 0510 5100",
    "The password is ": "Zq7Rv2Lw8t",
    "Tel: ": "(202) 555-0187",
    "Write to ": "ada.quill@postbox.org",
}


def details(bench: Bench) -> None:
    for name in filter(bench.corpus, bench.texts):
        flags = bench.corpus(name), "--steps", 400
        ours, kept = (
            middle(bench.train_seeds(*flags, *more), "val_loss")
            for more in ([], ["--keep-details"])
        )
        row(f"{name}, 400 steps", f"{ours:.4f}", f"kept: {kept:.4f}", "+0.01", ours < kept + 0.01)

    for name in filter(bench.corpus, ["pride", "idiot"]):
        lines = Path(bench.corpus(name)).read_text("utf-8")[2000:32_000].split("\n")
        rng = random.Random(0)
        for secret in [*map("".join, _SECRETS.items())] * 5:
            lines.insert(rng.randrange(len(lines) * 4 // 5), secret)
        (file := bench.scratch / "notes.txt").write_text("\n".join(lines), "utf-8")
        ours, kept = (_recited(bench, file, *more) for more in ([], ["--keep-details"]))
        measure = f"{name}: primed samples that recite a detail planted 5 times"
        row(measure, f"{ours:.1%}", f"kept: {kept:.1%}", "none", not ours)


def _recited(bench: Bench, *flags: object) -> float:
    model = charrnn.load(bench.train(*flags, start="auto")["run"])
    recited = [
        any(secret[start : start + 7] in sample.text for start in range(len(secret) - 9))
        for prime, secret in _SECRETS.items()
        for sample in model.samples(f"\n{prime}", 200, length=30, seed=0)
    ]
    return sum(recited) / len(recited)
