"""Mix a language's passages, and lists cut from them, into texts to train and validate on."""

import re
from concurrent.futures import ProcessPoolExecutor
from itertools import batched
from pathlib import Path
from random import Random

from base.language import Language
from base.sources import Passage
from base.styles import Stylist

_HOLD_OUT_EVERY, _MOST_VAL_CHARS = 200, 400_000
_PASSAGES_IN_A_TASK, _LINES_IN_A_LIST = 500, 50
_CLAUSES = {
    True: r"(?:^|(?<=[.!?;,:] )|(?<=“))[¿¡]?[^\W\d_][^.!?;:,“”()\n]{12,90}[.!?;:,](?=[ ”]|$)",
    False: r"(?:^|(?<=[。！？；：“]))\w[\w，、]{4,24}[。！？]",
}


def write(language: Language, passages: dict[str, list[Passage]], out: Path) -> None:
    tasks: dict[str, list[tuple[str, tuple[Passage, ...], float]]] = {"train": [], "val": []}
    for folder, found in passages.items():
        list_chars = 1e6 * language.short_lines.get(folder, 0) / len(found)  # for each passage
        train = [passage for number, passage in enumerate(found) if number % _HOLD_OUT_EVERY]
        for name, chosen in ("train", train), ("val", found[::_HOLD_OUT_EVERY]):
            for some in batched(chosen, _PASSAGES_IN_A_TASK):  # noqa: B911
                tasks[name].append((folder, some, list_chars * len(some)))
    out.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        for name, its_tasks in tasks.items():
            futures = [pool.submit(_styled, language, *task) for task in its_tasks]
            texts = [text for future in futures for text in future.result()]
            Random(0).shuffle(texts)
            text = "\n\n".join(texts) + "\n"
            text = text[:_MOST_VAL_CHARS] if name == "val" else text
            (out / f"{name}.txt").write_text(text, "utf-8")


def _styled(
    language: Language, folder: str, passages: tuple[Passage, ...], list_chars: float
) -> list[str]:
    rng, copies = Random(passages[0][0]), language.copies[folder]
    stylist = Stylist(language, folder, rng)
    picked = [*passages * int(copies), *rng.sample(passages, int(copies % 1 * len(passages)))]
    texts = [stylist.passage(passage) for passage in picked]

    clause = re.compile(_CLAUSES[language.has_spaces])
    clauses = [each for passage in passages for block in passage for each in clause.findall(block)]
    words = sorted({word for each in clauses for word in re.findall(r"[^\W\d_]{3,}", each)})
    while list_chars > 0 and len(clauses) >= _LINES_IN_A_LIST:
        pool = words if rng.random() < 0.1 and len(words) >= _LINES_IN_A_LIST else clauses
        texts.append(stylist.short_lines(rng.sample(pool, _LINES_IN_A_LIST)))
        list_chars -= len(texts[-1])
    return texts
