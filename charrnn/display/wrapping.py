"""Break long lines between words, as the text arrives. A terminal would break them anywhere."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

from charrnn.display.printable import escape_controls


def wrapped(pieces: Iterable[str], width: int) -> Iterator[str]:
    """In pieces, each given as soon as it is known which line it belongs on."""
    column, gap, word, word_width = 0, "", "", 0
    for char in chain(chain.from_iterable(map(escape_controls, pieces)), [""]):
        is_gap = char in " \t\n"
        # A line may also break before a Chinese character, though not before its punctuation.
        if word and (is_gap or word_width >= width or (_width(char) == 2 and char.isalnum())):
            start = len(f"{' ' * column}{gap}".expandtabs())
            if start + word_width > width:
                gap, start = "\n" if column else "", 0
            yield gap + word
            column, gap, word, word_width = start + word_width, "", "", 0
        if char == "\n":
            yield "\n"
            column, gap = 0, ""
        elif is_gap:
            gap += char
        else:
            word, word_width = word + char, word_width + _width(char)


def width_of(text: str) -> int:
    """In the columns of a terminal."""
    return sum(map(_width, text))


def _width(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1
