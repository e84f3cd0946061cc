"""What all documents share: their paragraphs become lines of running text, or items."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median

from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import clean, in_chunks
from charrnn.text.reading.formats.docx import read_docx
from charrnn.text.reading.formats.rtf import read_rtf

_TRIAL_PARAGRAPHS, _LONGEST_VERSE = 1000, 80


def document_text(source: Source, encoding: str | None, spaced: bool = False) -> Iterator[str]:
    """A paragraph to a line. If `spaced`, blank lines set apart what a writer would call one."""
    paragraphs = map(_tidy, _paragraphs(source, encoding))
    return map(clean, in_chunks(_spaced(paragraphs) if spaced else paragraphs))


def _paragraphs(source: Source, encoding: str | None) -> Iterator[str]:
    if source.format == "docx":
        return read_docx(source)
    if source.format == "rtf":
        return read_rtf(source, encoding)
    from charrnn.text.reading.formats import epub, html  # their library is slow to import

    return epub.read_epub(source) if source.format == "epub" else html.read_html(source, encoding)


def _tidy(paragraph: str) -> str:
    """Without the invisible marks that word processors add."""
    paragraph = paragraph.replace("\u00a0", " ").replace("\u00ad", "")
    return paragraph.strip("\f").rstrip(" \t").replace("\f", "\n") + "\n"


def _spaced(paragraphs: Iterator[str]) -> Iterable[str]:
    """A poet presses Enter after each line, and twice after a stanza. Others press it once."""
    first = list(islice(paragraphs, _TRIAL_PARAGRAPHS))
    has_gaps = "\n\n" in "".join(first).strip()
    if has_gaps and median(len(each) for each in first if each.strip()) < _LONGEST_VERSE:
        return chain(first, paragraphs)
    return (paragraph + "\n" for paragraph in chain(first, paragraphs))
