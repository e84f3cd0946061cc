"""A Project Gutenberg book, without the header and the licence that wrap it."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

# A marker starts its line. The title between the stars may go on for a few lines.
_MARKER = re.compile(
    r"\*\*\*(?<![^\n]\*\*\*) ?(?:(?P<start>START)|END) OF TH(?:E|IS) [\w ]{0,20}PROJECT GUTENBERG"
    r"(?:[^*\n]*(?:\n[^*\n]+){0,3}\*\*\*)?.*\n?",
    re.IGNORECASE,
)
_LAST_WORDS = re.compile(r"newsletter\s+to\s+hear\s+about\s+new\s+ebooks\.\s*", re.IGNORECASE)
_LONGEST_HEADER, _LONGEST_LICENCE = 20_000, 40_000
_LOOKAHEAD = _LONGEST_HEADER + _LONGEST_LICENCE


def unwrapped(chunks: Iterable[str], on_found: Callable[[], None]) -> Iterator[str]:
    """Text with no markers passes as it is. So does other text that was joined to a book."""
    text, at_top = "", True  # of the file, or just past a licence: where a header may stand
    for chunk in chain(chunks, [None]):
        text += chunk or ""
        waiting = 0 if chunk is None else _LOOKAHEAD  # the end of it, which may be cut short
        while (marker := _MARKER.search(text)) and marker.start() < len(text) - waiting:
            on_found()
            is_header = marker["start"] and at_top and marker.start() < _LONGEST_HEADER
            yield "" if is_header else text[: marker.start()]
            text, at_top = text[marker.end() :], not marker["start"]
            if at_top:
                text = text[_licence_length(text) :]
        if len(text) > waiting + _LONGEST_HEADER or chunk is None:
            cut = len(text) - waiting
            yield text[:cut]
            text, at_top = text[cut:], False


def _licence_length(text: str) -> int:
    next_book = _MARKER.search(text, endpos=_LONGEST_LICENCE)
    reach = next_book.start() if next_book else _LONGEST_LICENCE
    last_words = _LAST_WORDS.search(text, endpos=reach)
    if last_words:
        return last_words.end()
    return reach if next_book or len(text) < reach else 0  # so much more is no licence
