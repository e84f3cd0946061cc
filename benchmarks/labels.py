"""Whether a label lowers the loss, and whether samples follow it."""

import csv
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import charrnn
from benchmarks.bench import Bench, row


def labels(bench: Bench) -> None:
    if data := bench.corpus("subreddits"):
        with open(data, encoding="utf-8") as file:
            rows = [(each["title"], each["context_label"]) for each in csv.DictReader(file)]
        for start in "auto", "none":
            plain = bench.train(data, "--field", "title", start=start)
            run = bench.train(data, "--field", "title", "--label", "context_label", start=start)
            measure, ours, theirs = f"subreddits, from {start}", run["val_loss"], plain["val_loss"]
            row(measure, f"{ours:.3f}", f"no label {theirs:.3f}", "lower", ours < theirs)
            _follows(measure, run, _classifier(rows), lambda text: text, count=300)

    if data := bench.corpus("packages"):
        with open(data, encoding="utf-8") as file:
            rows = [(each["text"], each["section"]) for each in csv.DictReader(file)]
        for start in "auto", "none":
            run = bench.train(data, "--field", "text", "--label", "section", start=start)
            _follows(f"packages, from {start}", run, _classifier(rows), str, 0.9, count=400)

    names, folder = ("pride", "warpeace"), Path(bench.folder())
    if all(map(bench.corpus, names)):
        texts = {
            n: " ".join(Path(bench.corpus(n)).read_text("utf-8").split())[300_000:400_000]
            for n in names
        }
        for name, text in texts.items():
            (folder / f"{name}.txt").write_text(text, "utf-8")
        run = bench.train(folder, "--label-by-file", start="auto")
        classify = _classifier((text, name) for name, text in texts.items())
        measure = "two novels, the last 500 of 3,000 characters"
        _follows(measure, run, classify, lambda text: text[-500:], count=30, length=3000)


def _follows(
    measure: str,
    run: dict,
    classify: Callable,
    part: Callable,
    target: float = 0.85,
    **options: int,
) -> None:
    model = charrnn.load(run["run"])
    right = [
        classify(part(sample.text)) == label
        for label in model.info.labels
        for sample in model.samples(label=label, seed=0, **options)
    ]
    share = sum(right) / len(right)
    row(
        f"{measure}: samples given their label",
        f"{share:.1%}",
        f"{1 / len(model.info.labels):.0%}",
        f"{target:.0%}",
        share >= target,
    )


def _classifier(rows: Iterable[tuple[str, str]]) -> Callable[[str], str]:
    """Naive Bayes on word counts."""
    counts: defaultdict[str, Counter] = defaultdict(Counter)
    for text, label in rows:
        counts[label].update(re.findall(r"\w+", text.lower()))
    known = set().union(*counts.values())
    totals = {label: words.total() + len(known) for label, words in counts.items()}

    def classify(text: str) -> str:
        words = [word for word in re.findall(r"\w+", text.lower()) if word in known]
        return max(
            counts, key=lambda k: sum(math.log((counts[k][w] + 1) / totals[k]) for w in words)
        )

    return classify
