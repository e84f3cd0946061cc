"""What each constraint on sampling costs, and what it does to the text."""

import math
import random
import re
import shutil
from functools import partial
from pathlib import Path
from unittest.mock import patch

import charrnn
from base.spelling import aspell_words
from benchmarks.bench import CHARRNN, Bench, in_turns, row, run, seconds


def _flags(options: dict) -> list[object]:
    pairs = [("--" + name.replace("_", "-"), value) for name, value in options.items()]
    return [part for flag, value in pairs for part in ([flag] if value is True else [flag, value])]


def _cases(text: str, other: str, length: int) -> dict[str, dict]:
    words = sorted(set(re.findall("[a-z]+", text)))
    words += sorted({a + b for a, b in zip(words, words[7:], strict=False) if len(a + b) < 9})
    some = random.Random(0).sample(words, min(19_000, len(words)))
    return {
        "`--end sentence`": {"end": "sentence"},
        "`--real-words`": {"real_words": True},
        "`--max-copy 30`": {"max_copy": 30},
        "`--max-copy 15`": {"max_copy": 15},
        "`--no-repeat 12 -t 0.3`": {"no_repeat": 12, "temperature": 0.3},
        "`--blend`, of one size": {"blend": other},
        "`--pattern '(?s).{N}[.!?]'`": {"pattern": f"(?s).{{{length - 300},{length - 1}}}[.!?]"},
        "`--pattern '(?!.*e)[a-z ]{N}'`": {"pattern": f"(?!.*e)[a-z ]{{{length}}}"},
        f"a pattern of {len(some):,} words": {"pattern": f"(({'|'.join(some)}) )+"},
        "`--real-words --max-copy 30 --no-repeat 20`": {
            "real_words": True,
            "max_copy": 30,
            "no_repeat": 20,
        },
    }


def constraints(bench: Bench) -> None:
    """On a corpus of 3 MB, with the model that it gets by default."""
    if not (data := bench.corpus("warpeace")):
        return
    folder = bench.train(data, "--time", 15, start="auto")["run"]
    model, text = charrnn.load(folder), Path(data).read_text()

    def speed(length: int, **options) -> float:
        """Once it is set up, which the time of the whole command shows."""
        samples, written = model.samples(length=length, **options), []
        took = seconds(lambda: written.extend(samples))
        return len(written[0].text) / took

    for name in _cases(text, folder, 1000):
        shares = []
        for length in 2000, 20_000:
            options = _cases(text, model, length)[name]
            plain, ours = in_turns(partial(speed, length), partial(speed, length, **options))
            shares.append(ours / plain)
        options = _cases(text, folder, 500)[name]
        result = f"{shares[0]:.2f}×, {shares[1]:.2f}×"
        if len(options.get("pattern", "")) > 130_000:  # Linux takes no longer an argument
            added = seconds(lambda o=options: model.samples(**o))
        else:
            command = partial(run, *CHARRNN, "sample", folder)
            times = in_turns(
                lambda c=command: c()[1], lambda c=command, o=options: c(*_flags(o))[1]
            )
            added = times[1] - times[0]
        result += f"; {added:+.2f} s"
        met = min(shares) >= 1 / 3 and added < 1
        row(f"{name}, 2,000 and 20,000 characters", result, f"{plain:,.0f} chars/s", "⅓; 1 s", met)


def backtracking(bench: Bench) -> None:
    """Non-words under a constraint, against a sampler that forces the next best character."""
    dictionary = aspell_words("en")
    for name in "warpeace", "tinyshakespeare":
        if not (data := bench.corpus(name)):
            continue
        model = charrnn.load(bench.train(data, "--time", 15, start="auto")["run"])
        known = dictionary.union(re.findall("[a-z]+", Path(data).read_text().lower()))

        def non_words(options: dict, model=model, known=known) -> str:
            words = re.findall("[a-z]+", model.sample(length=20_000, seed=0, **options).lower())
            return f"{sum(word not in known for word in words) / len(words):.1%}"

        for options in (
            {"max_copy": 12},
            {"no_repeat": 10, "temperature": 0.3},
            {"pattern": "[^e]*"},
        ):
            with patch("charrnn.inference.sampling.backtracking._PLAUSIBLE", math.inf):
                forced = non_words(options)
            flags = " ".join(map(str, _flags(options)))
            row(f"non-words, {name}, `{flags}`", non_words(options), f"{forced} if forced")


def large_constraints(bench: Bench) -> None:
    """The whole command, on 200 MB of phrases drawn from a novel."""
    if not (data := bench.corpus("warpeace")):
        return
    words, file, rng = Path(data).read_text().split(" "), bench.scratch / "large", random.Random(0)
    with file.open("w") as out:
        while out.tell() < 200e6:
            starts = (rng.randrange(len(words)) for _ in range(10_000))
            out.write(" ".join(word for start in starts for word in words[start : start + 5]))
    folder = bench.train(file, "--time", 10)["run"]
    for flags in [], ["--real-words"], ["--max-copy", 30], ["--max-copy", 12]:
        took = run(*CHARRNN, "sample", folder, *flags)[1]
        row(f"`{' '.join(map(str, ['sample', *flags]))}`, 200 MB", f"{took:.1f} s")
    shutil.rmtree(folder)
