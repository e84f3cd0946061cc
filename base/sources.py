"""Read the books, and undo their layout: each becomes a list of blocks in one plain form.

A block is a paragraph on one line, or a stanza. Quotes are straight, and every dash is —.
"""

import gzip
import re
from pathlib import Path

import numpy as np

_PLAIN = str.maketrans("“”‘’\xa0ſ–‐", "\"\"'' s--")
# Other characters are too rare here to learn, and many are errors of scanning.
_TOO_RARE = re.compile(r"[^\n -~—£°áàâäæçéèêëíïñóöúü]")
_WIDEST_WRAP = 110


def blocks(file: Path) -> list[str]:
    text = gzip.decompress(file.read_bytes()).decode().translate(_PLAIN).replace("\t", " ")
    if file.parent.name == "verse":
        found = [stanza.strip("\n") for stanza in re.split(r"\n\s*\n", text)]
    else:
        found = [" ".join(paragraph.split()) for paragraph in _paragraphs(text)]
    found = [re.sub(r" ?--+ ?| - ", "—", block) for block in found]
    return [block for block in found if block.strip() and not _TOO_RARE.search(block)]


def _paragraphs(text: str) -> list[str]:
    lines = text.split("\n")
    width = np.percentile([len(line) for line in lines], 95)
    if width > _WIDEST_WRAP:
        return lines
    if lines.count("") > len(lines) / 25:
        return re.split(r"\n\s*\n", text)
    # With no blank lines, a paragraph ends at a sentence that leaves room for the next word.
    marked = [
        line + ("\n" if _ends_early(line, following, width) else " ")
        for line, following in zip(lines, [*lines[1:], ""], strict=True)
    ]
    return "".join(marked).split("\n")


def _ends_early(line: str, following: str, width: float) -> bool:
    has_room = len(line) + len(following.partition(" ")[0]) < width - 6
    starts_speech = following.startswith(('"', "'"))
    return line.isupper() or (
        line.rstrip().endswith(tuple(".!?\"'")) and (has_room or starts_speech)
    )
