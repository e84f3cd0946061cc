"""What all documents share: their paragraphs become lines of running text, or items."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import chain, islice

from charrnn.text.decoding import clean, in_chunks
from charrnn.text.source import Source

_TRIAL_PARAGRAPHS, _SHARE_BLANK = 1000, 0.04


def document_text(source: Source, encoding: str | None, spaced: bool = False) -> Iterator[str]:
    """A paragraph to a line. If `spaced`, blank lines set apart what a writer would call one."""
    # A reader's library is imported only when a file needs it.
    read = getattr(import_module(f"charrnn.text.formats.{source.format}"), f"read_{source.format}")
    paragraphs = map(_tidy, read(source, encoding))
    return map(clean, in_chunks(_spaced(paragraphs) if spaced else paragraphs))


def _tidy(paragraph: str) -> str:
    """Without the invisible marks that word processors add."""
    return paragraph.replace("\u00a0", " ").replace("\u00ad", "").rstrip(" ") + "\n"


def _spaced(paragraphs: Iterator[str]) -> Iterable[str]:
    """A poet presses Enter after each line, and twice after a stanza. Others press it once."""
    first = list(islice(paragraphs, _TRIAL_PARAGRAPHS))
    inner = "".join(first).strip()
    if inner.count("\n\n") > _SHARE_BLANK * inner.count("\n"):
        return chain(first, paragraphs)
    return (paragraph + "\n" for paragraph in chain(first, paragraphs))
