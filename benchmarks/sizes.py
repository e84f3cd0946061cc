"""Each call of the API and each command: on a tiny input, the usual one, and ten times that."""

import csv
import io
from collections import deque
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import charrnn
from benchmarks.bench import CHARRNN, Bench, row, run, seconds


def sizes(bench: Bench) -> None:
    prose = Path(bench.corpus("tinyshakespeare")).read_text("utf-8")
    names = Path(bench.corpus("names")).read_text("utf-8").split()
    page = bench.scratch / "page.html"

    def text(size: int) -> str:
        """Copies would be left out of training, so each has its letters swapped about."""
        swaps = (
            dict(zip(range(97, 123), [*range(97 + n, 123), *range(97, 97 + n)], strict=True))
            for n in range(size // len(prose) + 1)
        )
        return "".join(map(prose.translate, swaps))[:size]

    def items(count: int) -> list[str]:
        return list(islice(cycle(names), count))

    def file(content: str, suffix: str = ".txt") -> Path:
        path = Path(bench.folder(), "data" + suffix)
        path.write_text(content, "utf-8", newline="")
        return path

    def table(count: int) -> Path:
        buffer = io.StringIO()
        csv.writer(buffer).writerows([("id", "name"), *enumerate(items(count))])
        return file(buffer.getvalue(), ".csv")

    def folder(count: int) -> str:
        path = bench.folder()
        for number in range(count):
            Path(path, f"{number}.txt").write_text(prose[100 * number :][:100])
        return path

    def train(*data, steps: int = 1, **settings):
        out = bench.folder()
        usual = {"out": out, "device": "cpu", "quiet": True}
        return charrnn.train(*data, steps=steps, **usual, **settings)

    def run_on(size: int) -> Path:
        return train(text=text(size), init_from="none").path

    def units(count: int) -> Path:
        return train(text=text(5000), init_from="none", hidden_size=count).path

    def lines(count: int) -> Path:
        return file("\n".join(items(count)))

    def command(*words: object):
        return lambda last: run(*CHARRNN, *words, last)

    def drain(iterator) -> None:
        deque(iterator, 0)

    writer = charrnn.load(train(text=prose, steps=300, hidden_size=128))
    namer = charrnn.load(train(items=names, steps=600))
    onnx, fresh = bench.scratch / "model.onnx", {"new_only": True, "pattern": "m.{3,7}"}
    # What is timed, what its size counts, the three sizes, how to make an input, and the call.
    chars, rows, widths = (1000, 10**6, 10**7), (10, 10**4, 10**5), (16, 256, 832)
    written, few = (10, 2000, 20_000), (1, 100, 1000)
    cases = [
        ("`train(text=)`, one step", "characters", chars, text, lambda x: train(text=x)),
        ("`train(items=)`, one step", "items", (30, 10**5, 10**6), items, lambda x: train(items=x)),
        (
            "`train` on CSV, one step",
            "rows",
            (30, 10**5, 10**6),
            table,
            lambda x: train(x, field="name"),
        ),
        ("`train` on a folder, one step", "files", (1, 1000, 10_000), folder, train),
        (
            "`train`, resuming a finished run",
            "units",
            widths,
            units,
            lambda x: charrnn.train(out=x, resume=True, quiet=True),
        ),
        ("`load`", "units", widths, units, charrnn.load),
        ("`export` to a page", "units", widths, units, lambda x: charrnn.load(x).export(page)),
        ("`export` to ONNX", "units", widths, units, lambda x: charrnn.load(x).export(onnx)),
        ("`sample`", "characters", written, int, lambda x: writer.sample(length=x)),
        (
            "`stream`, top-k and top-p",
            "characters",
            written,
            int,
            lambda x: drain(writer.stream(length=x, top_k=20, top_p=0.9)),
        ),
        (
            "`sample`, a pattern",
            "characters",
            written,
            int,
            lambda x: writer.sample(length=x, pattern="[^e]*"),
        ),
        ("`sample`, a prime", "characters", written, text, lambda x: writer.sample(x, length=1)),
        ("`samples` of text", "texts", few, int, lambda x: drain(writer.samples(count=x))),
        ("`samples` of items", "items", rows, int, lambda x: drain(namer.samples(count=x))),
        (
            "`samples`, new and by pattern",
            "items",
            (10, 1000, 10_000),
            int,
            lambda x: drain(namer.samples(count=x, **fresh)),
        ),
        ("`evaluate`", "characters", (100, 10**5, 10**6), text, writer.evaluate),
        ("`evaluate_each`", "items", rows, items, lambda x: drain(namer.evaluate_each(items=x))),
        ("`probabilities`", "characters", written, text, writer.probabilities),
        ("`states`", "characters", (10, 400, 4000), text, writer.states),
        ("`to_torch`", "units", widths, units, lambda x: charrnn.load(x).to_torch()),
        ("`charrnn compare`", "characters", chars, run_on, command("compare")),
        ("`charrnn eval RUN`", "characters", chars, run_on, command("eval")),
        (
            "`charrnn sample --real-words --max-copy 30`",
            "characters",
            chars,
            run_on,
            command("sample", "--real-words", "--max-copy", 30),
        ),
        (
            "`charrnn sample --prime-file`",
            "characters",
            chars,
            lambda x: file(prose * (x // len(prose)) + prose[: x % len(prose)]),
            command("sample", writer.path, "--prime-file"),
        ),
        ("`inspect`", "characters", (10, 400, 4000), text, lambda x: writer.inspect(page, x)),
        ("`charrnn info`", "units", widths, units, command("info")),
        (
            "`charrnn sample`",
            "characters",
            written,
            int,
            command("sample", writer.path, "--length"),
        ),
        ("`charrnn sample`", "items", rows, int, command("sample", namer.path, "-n")),
        ("`charrnn eval --each`", "items", rows, lines, command("eval", namer.path, "--each")),
        (
            "`charrnn inspect`",
            "characters",
            (10, 400, 4000),
            text,
            command("inspect", writer.path, "--out", page, "--text"),
        ),
        ("`charrnn export` to a page", "units", widths, units, command("export", "--out", page)),
        (
            "`charrnn train --dry-run`",
            "characters",
            chars,
            lambda x: file(text(x)),
            command("train", "--quiet", "--dry-run"),
        ),
    ]
    for measure, unit, amounts, make, call in cases:
        times = [seconds(partial(call, make(amount))) for amount in amounts]
        counts = " / ".join(f"{amount:,}" for amount in amounts)
        row(f"{measure}: {counts} {unit}", " / ".join(f"{time:.2f}" for time in times) + " s")
