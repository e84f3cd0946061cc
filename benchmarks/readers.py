"""Each reader's time and memory, from the file to a split corpus. This needs Linux."""

import bz2
import json
import lzma
import sys
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import openpyxl

from benchmarks.bench import Bench, row, run

_MEASURE = """
import json, sys, time
from charrnn.config import parse
from charrnn.text.corpus import load_corpus
from charrnn.text.reading.reading import Reading
peak = lambda: 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
before, started = peak(), time.process_time()
corpus = load_corpus(Reading.of(parse(json.loads(sys.argv[1]))))
print(time.process_time() - started, (peak() - before) / (corpus.train.chars + corpus.val.chars))
"""
_READING = (
    {"txt": {}}  # the other running texts skip the search for copies, which is the same for all
    | {
        kind: {"val_fraction": 0}
        for kind in ("bz2", "xz", "zip", "fa", "html", "epub", "docx", "rtf")
    }
    | {kind: {"field": "text"} for kind in ("csv", "json", "jsonl", "xlsx")}
    | {kind: {"lines": True} for kind in ("lines", "names")}
)


def readers(bench: Bench) -> None:
    words = np.array(
        Path(bench.corpus("tinyshakespeare")).read_text().replace(",", "").split(), object
    )
    for kind, reading in _READING.items():
        results = []
        for megabytes in (20, 50) if kind == "names" else (20, 200):
            file = bench.scratch / f"data.{kind}"
            _write(file, kind, _lines(words, megabytes, {"names": 1, "lines": 8}.get(kind, 50)))
            printed, _ = run(
                sys.executable, "-c", _MEASURE, json.dumps({"data": str(file)} | reading)
            )
            results.append((megabytes, *map(float, printed.split())))
            file.unlink()
        figures = "; ".join(
            f"{size} MB: {took:.1f} s, {memory:.1f}×" for size, took, memory in results
        )
        row(f"reading {kind}", figures, "", "3× the text", max(r[2] for r in results) <= 3)


def _lines(words: np.ndarray, megabytes: int, length: int) -> Iterator[str]:
    """Shuffled, since copies would be left out."""
    rng, chars = np.random.default_rng(0), 0
    while chars < megabytes * 1e6:
        lines = list(map(" ".join, rng.choice(words, (100_000 // length, length)).tolist()))
        chars += sum(map(len, lines)) + len(lines)
        yield from lines


def _write(file: Path, kind: str, lines: Iterator[str]) -> None:
    def each(start: str, form: str, end: str = "") -> Iterable[bytes]:
        safe = (line.replace("&", "+") for line in lines)
        return map(str.encode, chain([start], map(form.format, safe), [end]))

    if kind in ("zip", "docx", "epub", "xlsx"):
        name, content, others = _packaged(file, kind, each)
        with zipfile.ZipFile(file, "w") as archive:
            for other, data in others.items():
                archive.writestr(other, data)
            with archive.open(name, "w", force_zip64=True) as part:
                part.writelines(content)
        return
    shapes = {
        "html": ("", "<p>{}</p>\n"),
        "rtf": ("{\\rtf1 ", "{}\\par\n", "}"),
        "fa": (">one\n", "{}\n"),
        "csv": ("id,text\n", "1,{}\n"),
        "json": ('{"posts": [', '{{"id": 1, "text": "{}"}},', '{"text": "end"}]}'),
        "jsonl": ("", '{{"id": 1, "text": "{}"}}\n'),
    }
    openers = {"bz2": partial(bz2.open, compresslevel=1), "xz": partial(lzma.open, preset=0)}
    with openers.get(kind, open)(file, "wb") as out:
        out.writelines(each(*shapes.get(kind, ("", "{}\n"))))


def _packaged(file: Path, kind: str, each) -> tuple[str, Iterable[bytes], dict]:
    """The part that holds the text, its content, and the other parts."""
    if kind == "zip":
        return "a.txt", each("", "{}\n"), {}
    if kind == "docx":
        links = '<R><R Type="officeDocument" Target="d.xml"/></R>'
        return "d.xml", each("<body>", "<p><r><t>{}</t></r></p>", "</body>"), {"_rels/.rels": links}
    if kind == "epub":
        index = '<p><item id="a" href="a.html"/><itemref idref="a"/></p>'
        others = {"META-INF/container.xml": '<c><rootfile full-path="i.opf"/></c>', "i.opf": index}
        return "a.html", each("", "<p>{}</p>\n"), others
    openpyxl.Workbook().save(file)
    with zipfile.ZipFile(file) as empty:
        others = {name: empty.read(name) for name in empty.namelist()}
    del others[sheet := "xl/worksheets/sheet1.xml"]
    cell = '<row><c t="inlineStr"><is><t>{}</t></is></c></row>'
    start = '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    start += '<dimension ref="A1"/><sheetData>' + cell.format("text")
    return sheet, each(start, cell, "</sheetData></worksheet>"), others
