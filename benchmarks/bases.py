"""What the bundled models are worth on texts that they have not read."""

import gzip
import json
import random
from functools import cache, partial
from pathlib import Path

import charrnn
from base.language import Language
from base.spelling import aspell_words
from benchmarks import measures
from benchmarks.bench import Bench, in_turns, row, row_of_no_rise, seconds
from benchmarks.writing import three_hundred_poems
from charrnn import resources
from charrnn.config import parse
from charrnn.text.corpus import load_corpus
from charrnn.text.reading.reading import Reading
from charrnn.training.recipe import base_model
from charrnn.training.recipe.workload import Workload

_FEW_PAGES = 15_000  # bytes


def languages(bench: Bench) -> None:
    """A few pages of an old book and of modern text, in each language."""
    for name in resources.MODELS:
        has_spaces = Language.read(name).has_spaces
        gains = {"book": 0.5 if has_spaces else 1.0, "modern": 0.3}
        for kind, source in _trials(bench, name):
            file, measure = _excerpt(bench, source, _FEW_PAGES), f"{name}, {_stem(source)}"
            ours, scratch = bench.train(file, start="auto"), bench.train(file)
            met = scratch["val_loss"] - ours["val_loss"] >= gains[kind]
            row(measure, _loss(ours), _loss(scratch), f"{gains[kind]} lower", met)
            limit = 6 if has_spaces else 12
            walls = f"{ours['wall']:.1f} s", f"{scratch['wall']:.1f} s", f"{limit} s"
            row(f"{measure}, the command", *walls, ours["wall"] <= limit)
            if has_spaces:
                known = _words(bench, name) | measures.words(file.read_text("utf-8"))
                wrong, were = (measures.non_words(_written(run), known) for run in (ours, scratch))
                most = {"russian": 0.08, "english": 0.04}.get(name, 0.05)
                shares = f"{wrong:.1%}", f"{were:.1%}", f"{most:.0%}"
                row(f"{measure}, non-words", *shares, wrong <= most)


def english(bench: Bench) -> None:
    for _, source in _trials(bench, "english") if bench.previous else []:
        file = _excerpt(bench, source, _FEW_PAGES)
        ours, before = bench.train(file, start="auto"), bench.train(file, previous=True)
        met = before["val_loss"] - ours["val_loss"] >= 0.07
        row(f"{_stem(source)}, by the earlier release", _loss(ours), _loss(before), "−0.07", met)
    if data := bench.corpus("headlines"):
        file = bench.scratch / "headlines.txt"
        file.write_bytes(Path(data).read_bytes().split(b"\n", 1)[1])
        ours = bench.train(file, "--lines", start="auto")
        result = f"{_loss(ours)} in {ours['wall']:.1f} s"
        row("headlines", result, "textgenrnn 1.646", "1.52", ours["val_loss"] <= 1.52)
    ours = bench.train(bench.corpus("tinyshakespeare"), "--time", 10, start="auto")
    row("tinyshakespeare, 10 s", _loss(ours), "zpaq 1.209", "lower", ours["val_loss"] < 1.209)


def verse(bench: Bench) -> None:
    if not (file := three_hundred_poems(bench)):
        return
    runs = [bench.train(file, "--field", "paragraphs", start=start) for start in ("auto", "none")]
    row("300 Tang poems", *map(_loss, runs))
    written = (
        [each.text for each in charrnn.load(r["run"]).samples(count=300, seed=0)] for r in runs
    )
    ours, scratch = map(measures.regular_lines, written)
    real = measures.regular_lines(["".join(p["paragraphs"]) for p in json.loads(file.read_bytes())])
    others = f"{scratch:.0%}; the poems, {real:.0%}"
    row("those with regular lines", f"{ours:.0%}", others, "90%", ours >= 0.9)


def slurs(bench: Bench) -> None:
    """With `raft.txt`, a story in the dialect of books that are full of them, English tuned too."""
    models = {name: (name, name) for name in resources.MODELS}
    if raft := bench.corpus("raft"):
        models["english, tuned on raft"] = "english", bench.train(raft, start="auto")["run"]
    for measure, (name, model) in models.items():
        samples = charrnn.load(model).samples(count=10_000, length=500, seed=0)
        language = Language.read(name)
        texts = [each.text for each in samples]
        texts = [text.rpartition(" ")[0] for text in texts] if language.has_spaces else texts
        found = language.offences("\n".join(texts))  # without each last word, which may be cut
        listed = " ".join([str(len(found)), *sorted(set(found))])
        row(f"{measure}, in 5 million characters", listed, "", "none", not found)


def choice(bench: Bench) -> None:
    """Where no base is at home, `auto` must cost next to nothing, in loss and in time."""
    dna = bench.scratch / "dna.txt"
    dna.write_text("".join(random.Random(0).choices("ACGT", k=200_000)))
    others = sorted(Path(bench.corpus("others") or bench.scratch).glob("*.txt"))
    for source in dict.fromkeys([*others, dna]):
        for size in _FEW_PAGES, 10 * _FEW_PAGES:
            file, measure = _excerpt(bench, source, size), f"{source.stem}, {size:,} bytes"
            corpus = load_corpus(Reading.of(settings := parse({"data": file})))
            choose = partial(base_model.choose, None, settings, corpus, Workload.of(corpus, "cpu"))
            (took,) = in_turns(partial(seconds, choose), rounds=3)
            start = choose().settings.init_from
            row(f"{measure}, choosing", f"{start} in {took:.2f} s", "", "0.3 s", took <= 0.3)
            if start != "none":
                ours, scratch = bench.train(file, start="auto"), bench.train(file)
                met = ours["val_loss"] <= scratch["val_loss"] + 0.02
                row(measure, _loss(ours), _loss(scratch), "at most 0.02 higher", met)


def longer(bench: Bench) -> None:
    """More time must not give a worse model."""
    if data := bench.corpus("warpeace"):
        file = _excerpt(bench, Path(data), _FEW_PAGES)
        losses = [bench.train(file, "--time", s, start="auto")["val_loss"] for s in (1, 3, 10, 30)]
        row_of_no_rise("15 KB, 1, 3, 10 and 30 s", losses, noise=0.005)


def _trials(bench: Bench, language: str) -> list[tuple[str, Path]]:
    if language == "english":
        named = ("book", "warpeace"), ("book", "pride"), ("modern", "jargon")
        return [(kind, Path(file)) for kind, name in named if (file := bench.corpus(name))]
    places = {"book": f"languages/{language}/trial/*", "modern": f"modern/{language}*"}
    folder = bench.corpora or bench.scratch
    return [(kind, file) for kind, place in places.items() for file in sorted(folder.glob(place))]


def _read(file: Path) -> str:
    with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8-sig") as opened:
        return opened.read()


def _excerpt(bench: Bench, source: Path, size: int) -> Path:
    """From a tenth of the way in, past any title page and contents."""
    text = _read(source)
    excerpt = text[len(text) // 10 :].encode()[:size].decode(errors="ignore")
    (file := Path(bench.folder(), "text.txt")).write_text(excerpt, "utf-8")
    return file


def _stem(file: Path) -> str:
    return file.name.partition(".")[0]


def _loss(run: dict) -> str:
    return f"{run['val_loss']:.3f}"


def _written(run: dict) -> list[str]:
    return [each.text for each in charrnn.load(run["run"]).samples(count=20, length=1000, seed=0)]


def _words(bench: Bench, name: str) -> set[str]:
    """Those of Debian's dictionaries for Aspell, and of the base's books."""
    folder = (bench.corpora or bench.scratch) / (name if name == "english" else f"languages/{name}")
    return _words_of(name, folder)


@cache
def _words_of(name: str, folder: Path) -> set[str]:
    language = Language.read(name)
    books = [book for each in language.copies for book in (folder / each).glob("*.txt*")]
    lists = map(aspell_words, language.dictionaries)
    return set().union(*lists, *(measures.words(_read(book)) for book in books))
