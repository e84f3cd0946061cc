"""What people ask a model for: names, rhymes, and a scene with their own characters."""

import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from pypinyin import Style, lazy_pinyin
from rapidfuzz.distance.Levenshtein import normalized_similarity
from rapidfuzz.process import cdist

import charrnn
from benchmarks.bench import CHARRNN, Bench, row, run

_COUNT = 200


def names(bench: Bench) -> None:
    """Some of a list trains, and new samples are judged against the rest of it."""
    for file in sorted(Path(bench.corpus("lists") or bench.scratch).glob("*.txt")):
        for size in 100, 300:
            splits = [_judged_split(bench, file, size, seed) for seed in range(bench.seeds)]
            ours, second, third = (
                {key: mean(each[key] for each in column) for key in column[0]}
                for column in zip(*splits, strict=True)
            )
            better = max(second, third, key=lambda chain: chain["like real"])
            targets = {
                "like real": (better["like real"] + 0.04, 1),
                "covers": (better["covers"], 1),
                "odd": (0, 0.15),
                "near copies": (0, third["near copies"] + 0.05),
                "length": (0.85, 1.15),
            }
            for key, (low, high) in targets.items():
                chains = f"{second[key]:.3f}, {third[key]:.3f}"
                measure, met = f"{size} {file.stem}, {key}", low <= ours[key] <= high
                row(measure, f"{ours[key]:.3f}", chains, f"{low:.3f} to {high:.3f}", met)


def many_names(bench: Bench) -> None:
    towns = Path(bench.corpus("lists") or bench.scratch, "towns.txt")
    for data in filter(Path.exists, [towns, Path(bench.corpus("names"))]):
        model = bench.train(data, "--lines", start="auto")["run"]
        _, seconds = run(*CHARRNN, "sample", model, "-n", 10_000, "--new-only")
        row(f"10,000 new from {data.stem}", f"{seconds:.1f} s", "", "3 s", seconds < 3)


def _judged_split(bench: Bench, file: Path, size: int, seed: int) -> list[dict[str, float]]:
    items = list(dict.fromkeys(filter(None, map(str.strip, file.read_text("utf-8").split("\n")))))
    random.Random(seed).shuffle(items)
    train, unseen = items[:size], items[size:]
    model = charrnn.load(charrnn.train(items=train, out=bench.folder(), quiet=True))
    ours = [each.text for each in model.samples(count=_COUNT, new_only=True, seed=0)]
    return [_judged(each, train, unseen) for each in (ours, _chain(train, 2), _chain(train, 3))]


def _judged(samples: list[str], train: list[str], unseen: list[str]) -> dict[str, float]:
    to_unseen, to_train = (cdist(samples, x, scorer=normalized_similarity) for x in (unseen, train))
    real = set().union(*map(_triples, train + unseen))
    return {
        "like real": float(to_unseen.max(axis=1).mean()),
        "covers": float(to_unseen.max(axis=0).mean()),
        "odd": mean(not _triples(name) <= real for name in samples),
        "near copies": float((to_train.max(axis=1) >= 0.8).mean()),
        "length": mean(map(len, samples)) / mean(map(len, train)),
    }


def _triples(name: str) -> set[str]:
    return {f"\n{name}\n"[at : at + 3] for at in range(len(name))}


def _chain(items: list[str], order: int) -> list[str]:
    """New names from a Markov chain, no longer or shorter than any in the list."""
    following, rng, lengths = defaultdict(list), random.Random(1), sorted(map(len, items))
    for item in items:
        for at, char in enumerate(item + "\n"):
            following[item[:at][-order:]].append(char)
    found: dict[str, None] = {}
    for _ in range(60 * _COUNT):
        name = ""
        while len(name) <= lengths[-1] and (char := rng.choice(following[name[-order:]])) != "\n":
            name += char
        if lengths[0] <= len(name) <= lengths[-1] and name not in items:
            found[name] = None
    return list(found)[:_COUNT]


def rhymes(bench: Bench) -> None:
    """The quatrains are those among free samples."""
    if not (file := three_hundred_poems(bench)):
        return
    model = charrnn.load(bench.train(file, "--field", "paragraphs", start="auto")["run"])
    shares = []
    for rhyme in True, False:
        poems = (each.text for each in model.samples(count=500, rhyme=rhyme, seed=0))
        ends = [pair for poem in poems if len(pair := re.findall("(.)。", poem)) == 2]
        shares.append(mean(a != b and _final(a) == _final(b) for a, b in ends))
    row("quatrains that rhyme", f"{shares[0]:.0%}", f"{shares[1]:.0%}", "95%", shares[0] >= 0.95)


def _final(char: str) -> str:
    """Apart from the product's own rule: pinyin's final from its main vowel on."""
    final = lazy_pinyin(char, Style.FINALS)[0]
    return re.sub("^[iuv](?=[aeo])", "", re.sub("^[iuv](?=n)", "e", final))


def three_hundred_poems(bench: Bench) -> Path | None:
    if not (folder := bench.corpus("tang")):
        return None
    poems = [poem for f in sorted(Path(folder).iterdir()) for poem in json.loads(f.read_bytes())]
    chosen = random.Random(0).sample([poem for poem in poems if poem["paragraphs"]], 300)
    (file := bench.scratch / "poems.json").write_text(json.dumps(chosen))
    return file


def mentions(bench: Bench) -> None:
    """Any other name that a sample has is the text's or the base's."""
    for source in filter(None, map(bench.corpus, ["pride", "warpeace"])):
        text = Path(source).read_text("utf-8")[100_000:115_000]
        model = charrnn.load(charrnn.train(text=text, out=bench.folder(), quiet=True))
        ours, others, wins = [], [], []
        for sample in model.samples(count=50, length=1000, mention=["Zelda", "Marcus"], seed=0):
            counts = Counter(re.findall(r"(?<=[a-z,]\s)[A-Z][a-z]{2,}", sample.text))
            ours.append(min(counts.pop("Zelda", 0), counts.pop("Marcus", 0)))
            others.append(max((n for name, n in counts.items() if name not in text), default=0))
            wins.append(ours[-1] > others[-1])
        result = f"{mean(ours):.1f}; more in {mean(wins):.0%} of samples"
        measure = f"{Path(source).stem}: the rarer of two names, and the base's commonest"
        row(measure, result, f"{mean(others):.1f}", "more", mean(ours) > mean(others))
