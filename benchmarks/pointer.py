"""The pointer: its loss beside a compressor's, what it does to samples, and what it costs."""

import math
from functools import partial
from pathlib import Path

import charrnn
from benchmarks import measures
from benchmarks.bench import Bench, in_turns, middle, row, run, seconds
from charrnn.config import parse
from charrnn.text.corpus import load_corpus
from charrnn.text.reading.reading import Reading

_ALLOWED_GAPS = {"tinyshakespeare": 0.06, "warpeace": 0.04}
_TENTH = "--val-fraction", 0.1


def _split(data: str) -> tuple[str, str]:
    corpus = load_corpus(Reading.of(parse({"data": data, "val_fraction": 0.1, "split": "none"})))
    return corpus.vocabulary.decode(corpus.train.ids), corpus.vocabulary.decode(corpus.val.ids)


def _compressed(bench: Bench, text: str) -> tuple[int, float]:
    """Its bytes, and the seconds that it took."""
    plain, archive = (Path(folder := bench.folder(), "text"), Path(folder, "text.zpaq"))
    plain.write_text(text, "utf-8")
    _, took = run("zpaq", "add", archive, plain, "-m5", "-t1", quiet=True)
    return archive.stat().st_size, took


def zpaq(bench: Bench) -> None:
    """zpaq's loss is what the held-out tenth adds to an archive of the rest."""
    for name in filter(bench.corpus, bench.texts):
        train, val = _split(data := bench.corpus(name))
        (before, _), (after, took) = _compressed(bench, train), _compressed(bench, train + val)
        theirs, gap = (after - before) * math.log(256) / len(val), _ALLOWED_GAPS.get(name, 0)
        for budget in [10, 60] if name == "warpeace" else [10]:
            ours = middle(bench.train_seeds(data, *_TENTH, "--time", budget), "val_loss")
            allowed = gap if budget == 10 else 0
            peer = f"zpaq -m5: {theirs:.3f} in {took:.1f} s"
            row(f"{name}, {budget} s", f"{ours:.3f}", peer, f"+{allowed}", ours < theirs + allowed)
        if bench.previous:
            ours = middle(bench.train_seeds(data, *_TENTH, "--time", 4), "val_loss")
            flags = data, *_TENTH, "--time", 8, "--init-from", "none"
            old = middle(bench.train_seeds(*flags, previous=True), "val_loss")
            row(
                f"{name}, 4 s",
                f"{ours:.3f}",
                f"earlier release, 8 s: {old:.3f}",
                "lower",
                ours < old,
            )


def samples(bench: Bench) -> None:
    """Sixty of 2,000 characters, with and without the pointer, and as many pieces of the text."""
    for name in filter(bench.corpus, bench.texts):
        text, _ = _split(data := bench.corpus(name))
        real = [text[start : start + 2000] for start in range(0, len(text), len(text) // 60)]
        ours, without = (
            [
                each.text
                for each in charrnn.load(trained["run"]).samples("", 60, length=2000, seed=0)
            ]
            for flags in ([], ["--pointer", 0])
            for trained in [bench.train(data, "--time", 10, *flags)]
        )
        non_words = partial(measures.non_words, known=measures.words(text))
        cases = [
            ("repeat 30 characters", measures.repeating, 0, 2 * measures.repeating(real) + 0.02),
            ("non-words", non_words, 0, non_words(without) + 0.01),
            ("long words used again", measures.reusing_names, 0, 1),
        ]
        if name == "tinyshakespeare":
            cases.append(("speakers who answer", measures.answering, 0.5, 1))
            cases.append(
                ("speakers of the text", partial(measures.known_speakers, play=text), 0.9, 1)
            )
        for title, measure, least, most in cases:
            share, peers = (
                measure(ours),
                f"no pointer {measure(without):.1%}; real {measure(real):.1%}",
            )
            verdict = f"{least:.1%} to {most:.1%}", least <= share <= most
            row(f"{name}: {title}", f"{share:.1%}", peers, *verdict if least or most < 1 else ())


def costs(bench: Bench) -> None:
    data = bench.corpus("tinyshakespeare")
    for units in 64, 128, 256:
        ours, without = (
            charrnn.load(bench.train(data, "--hidden-size", units, "--steps", 150, *flags)["run"])
            for flags in ([], ["--pointer", 0])
        )
        for count, length in (1, 2000), (1, 20_000), (100, 500):

            def writing(model: charrnn.Model, count=count, length=length) -> float:
                return seconds(lambda: list(model.samples(count=count, length=length, seed=0)))

            took, before = in_turns(partial(writing, ours), partial(writing, without), rounds=3)
            measure = f"2×{units}, {count} of {length:,} characters: share of the speed"
            row(measure, f"{before / took:.2f}", "--pointer 0", "0.75", before / took >= 0.75)
