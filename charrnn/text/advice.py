"""What the summary says of the data, so that a misreading is seen at once."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from charrnn.config import Settings
from charrnn.text.files.file_types import opens_like_json
from charrnn.text.files.source import Source
from charrnn.text.split.held_out import Split
from charrnn.text.vocabulary import Vocabulary

_SENTENCE_BREAK = re.compile(r"(?<![A-Z])[.!?][\"”’']? +[^a-z]|[。！？].")


def notes_on(
    counts: Counter[str],
    vocabulary: Vocabulary,
    split: Split,
    files: Sequence[Source],
    settings: Settings,
) -> list[str]:
    notes = []
    if split.copied_chars:
        notes.append(f"Left out {split.copied_chars:,} characters that repeat other passages.")
    if folded := [count for char, count in counts.items() if char not in vocabulary.ids]:
        notes.append(
            f"Folded the {len(folded):,} rarest characters, {sum(folded) / counts.total():.2%} "
            "of the text, into the unknown symbol."
        )
    if not vocabulary.items and not settings.splitting and files[0].format != "fasta":
        start = vocabulary.decode(split.train.ids[:50_000])
        if files[0].format == "text" and opens_like_json(start):
            notes.append("This looks like JSON. To learn only the text in it, give --field.")
        elif _looks_like_a_list(start):
            notes.append("This looks like a list. To learn each line as an item, add --lines.")
    has_tables = any(file.format in ("csv", "json") for file in files)
    if settings.splitting == "lines" and has_tables and not settings.field:
        notes.append("--lines takes a table's rows whole, header too. --field takes one column.")
    return notes


def _looks_like_a_list(text: str) -> bool:
    """Each line stands alone: it is not blank, indented, a whole paragraph, or a part of one."""
    lines = text.strip().split("\n")
    if len(lines) < 10:
        return False
    alone = sum(
        line[:1].strip() != ""
        and line.rstrip()[-1] not in ",;:{}(—"
        and len(_SENTENCE_BREAK.findall(line)) < 3
        for line in lines
    )
    return alone > 0.85 * len(lines) and not _is_wrapped(lines) and not _is_dialogue(lines)


def _is_wrapped(lines: list[str]) -> bool:
    """Most lines end just where the next word would not have fitted."""
    width = sorted(map(len, lines))[len(lines) * 19 // 20]
    full = sum(" " in a and len(a) + len(b.partition(" ")[0]) >= width for a, b in pairwise(lines))
    return width >= 45 and full > 0.6 * len(lines)


def _is_dialogue(lines: list[str]) -> bool:
    return 0.2 < sum(line.startswith(tuple("\"“‘'—«「")) for line in lines) / len(lines) < 0.9
