"""What the bundled English model is worth on texts that it has not read."""

import gzip
import random
import re
from collections import Counter
from pathlib import Path

import charrnn
from benchmarks.bench import Bench, row, row_of_no_rise

_WORD = re.compile(r"[A-Za-z]+(?:'[a-z]+)?")
_NAME = re.compile(r"(?<=[a-z,.] )[A-Z][a-z]{2,}")
_SIZES = {15_000: (0.6, 0.03, 5), 100_000: (0.35, 0.05, 10)}  # gain, non-words and seconds


def english(bench: Bench) -> None:
    dictionary = set(bench.dictionary.read_text("utf-8").split())
    known, base_names = {word.lower() for word in dictionary}, _base_names(bench, dictionary)
    for name in "warpeace", "jargon":
        if not (data := bench.corpus(name)):
            continue
        for size, (gain, most_wrong, limit) in _SIZES.items():
            text = Path(data).read_text("utf-8")[1_000_000:][:size]
            (file := bench.scratch / f"{name}-{size}.txt").write_text(text, "utf-8")
            ours, theirs = bench.train(file, start="auto"), _from_scratch(bench, file)
            measure, lower = f"{size:,} characters of {name}", theirs["val_loss"] - ours["val_loss"]
            row(measure, _result(ours), _result(theirs), f"{gain} lower", lower >= gain)
            row(
                f"{measure}, the command",
                f"{ours['wall']:.1f} s",
                "",
                f"{limit} s",
                ours["wall"] <= limit,
            )

            written, before = _written(ours), _written(theirs)
            wrong, were_wrong = (_non_words(each, known, text) for each in (written, before))
            row(
                f"{measure}, non-words",
                f"{wrong:.1%}",
                f"{were_wrong:.1%}",
                f"{most_wrong:.0%}",
                wrong <= most_wrong,
            )
            names = [each for each in _NAME.findall(written) if each.lower() not in dictionary]
            strays = sum(each in base_names and each not in text for each in names)
            row(f"{measure}, names that are the base's own", f"{strays} of {len(names)}")

    if data := bench.corpus("headlines"):
        (file := bench.scratch / "headlines.txt").write_bytes(
            Path(data).read_bytes().split(b"\n", 1)[1]
        )
        ours = bench.train(file, "--lines", start="auto")
        met = ours["val_loss"] <= 1.58 and ours["wall"] <= 10
        row("headlines", _result(ours), "textgenrnn 1.646", "1.58 in 10 s", met)
    ours = bench.train(bench.corpus("tinyshakespeare"), "--time", 10, start="auto")
    row("tinyshakespeare, `--time 10s`", _result(ours), "", "1.31", ours["val_loss"] <= 1.31)


def foreign(bench: Bench) -> None:
    """Where the base cannot help, `auto` must cost next to nothing."""
    dna = bench.scratch / "dna.txt"
    dna.write_text("".join(random.Random(0).choices("ACGT", k=200_000)))
    tang = "--field", "paragraphs"
    cases = {"idiot": [], "tang": tang, "names": ["--lines"]}
    for data, *flags in [*([bench.corpus(name), *how] for name, how in cases.items()), [dna]]:
        if data:
            auto, none = (
                bench.train(data, *flags, "--steps", 50, start=s) for s in ("auto", "none")
            )
            met = auto["val_loss"] <= none["val_loss"]
            row(f"{Path(data).stem}, 50 steps", _result(auto), _result(none), "as low", met)


def longer(bench: Bench) -> None:
    """More time must not give a worse model."""
    if data := bench.corpus("warpeace"):
        file = bench.scratch / "short.txt"
        file.write_text(Path(data).read_text("utf-8")[2_000_000:][:15_000], "utf-8")
        losses = [bench.train(file, "--time", s, start="auto")["val_loss"] for s in (1, 3, 10, 30)]
        row_of_no_rise("15,000 characters, 1, 3, 10 and 30 s", losses, noise=0.005)


def _from_scratch(bench: Bench, file: Path) -> dict:
    return bench.train(file, previous=bool(bench.previous))


def _result(run: dict) -> str:
    return f"{run['val_loss']:.3f} in {run['seconds']:.1f} s, of {run['wall']:.1f}"


def _written(run: dict) -> str:
    samples = charrnn.load(run["run"]).samples(count=20, length=1000, seed=0)
    return "\n".join(sample.text.rpartition(" ")[0] for sample in samples)  # a last word is cut


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def _non_words(written: str, known: set[str], text: str) -> float:
    words, allowed = _words(written), known | set(_words(text))
    return sum(word not in allowed for word in words) / len(words)


def _base_names(bench: Bench, dictionary: set[str]) -> set[str]:
    """Capitalised words that are no common word, and that its books have 20 times or more."""
    counts = Counter()
    for book in Path(bench.corpus("english") or bench.scratch).glob("*/*.txt.gz"):
        counts.update(_NAME.findall(gzip.decompress(book.read_bytes()).decode()))
    return {
        name for name, count in counts.items() if count >= 20 and name.lower() not in dictionary
    }
