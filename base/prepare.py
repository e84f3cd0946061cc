"""Mix the books into one text to be read once: python -m base.prepare BOOKS OUT"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from base import sources, styles

# How often each folder is read, each time in a new style.
COPIES = {"novels": 2.4, "modern": 5, "household": 2, "verse": 8, "tales": 5, "plays": 10}
# Millions of characters of short lines that are cut from each.
SHORT_LINES = {"novels": 11, "modern": 15, "household": 1}

_PASSAGE_CHARS, _LINES_IN_A_LIST, _HOLD_OUT_EVERY = 4000, 50, 200
_MOST_CHARS = {"val": 400_000}
_STYLES = {"verse": styles.verse, "plays": styles.play}
_CLAUSE = re.compile(r"(?:^|(?<=[.!?;,:] )|(?<=\"))[A-Za-z][^.!?;:,\"()]{12,90}[.!?;:,](?=[ \"]|$)")


def passages(blocks: list[str]) -> Iterator[list[str]]:
    start = size = 0
    for end, block in enumerate(blocks, 1):
        size += len(block)
        if size >= _PASSAGE_CHARS:
            yield blocks[start:end]
            start, size = end, 0


def lists(chosen: list[list[str]], chars: float, rng: Random) -> Iterator[str]:
    clauses = [c for passage in chosen for block in passage for c in _CLAUSE.findall(block)]
    words = sorted({word for clause in clauses for word in re.findall("[A-Za-z]{3,}", clause)})
    while chars > 0:
        pool = words if rng.random() < 0.1 else clauses
        text = styles.short_lines(rng.sample(pool, _LINES_IN_A_LIST), rng)
        chars -= len(text)
        yield text


def styled(folder: str, chosen: list[list[str]], scale: float, rng: Random) -> list[str]:
    style, copies = _STYLES.get(folder, styles.prose), COPIES[folder]
    picked = chosen * int(copies) + rng.sample(chosen, int(copies % 1 * len(chosen)))
    texts = [style(passage, rng) for passage in picked]
    return texts + list(lists(chosen, 1e6 * scale * SHORT_LINES.get(folder, 0), rng))


def prepare(books: Path, out: Path) -> None:
    rng = Random(0)
    parts: dict[str, list[str]] = {"train": [], "val": []}
    for folder in COPIES:
        files = sorted((books / folder).glob("*.txt.gz"))
        train = [passage for file in files for passage in passages(sources.blocks(file))]
        val = train[::_HOLD_OUT_EVERY]
        del train[::_HOLD_OUT_EVERY]
        parts["train"] += styled(folder, train, 1, rng)
        parts["val"] += styled(folder, val, 1 / _HOLD_OUT_EVERY, rng)
    out.mkdir(parents=True, exist_ok=True)
    for name, texts in parts.items():
        rng.shuffle(texts)
        (out / f"{name}.txt").write_text(
            ("\n\n".join(texts) + "\n")[: _MOST_CHARS.get(name)], "utf-8"
        )


if __name__ == "__main__":
    prepare(*map(Path, sys.argv[1:]))
