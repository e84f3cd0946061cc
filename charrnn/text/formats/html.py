"""The paragraphs of a web page, as a browser would show them."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

import webencodings

from charrnn.text.decoding import read_chunks
from charrnn.text.source import Source

# fmt: off
_BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details",
    "div", "dl", "dt", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6",
    "header", "hr", "li", "main", "ol", "p", "pre", "section", "summary", "table", "td", "th", "ul",
}
_UNSEEN = {"title", "script", "style", "template", "noscript", "nav", "svg", "select", "rt", "xml"}
# fmt: on
_HIDEABLE = {"div", "span", "section", "aside"}  # their end tags are never left out
_SPACES = re.compile(r"[\t\n\f ]{2,}|[\t\n\f]")
_CHARSET = re.compile(rb"<(?:meta|\?xml)[^>]{0,200}(?:charset|encoding)=[\"']?([\w-]+)", re.I)


def read_html(source: Source, encoding: str | None) -> Iterator[str]:
    declared = _CHARSET.search(source.head(8192))
    label = declared[1].decode() if declared and webencodings.lookup(declared[1].decode()) else None
    parser = _Paragraphs()
    for chunk in read_chunks(source, encoding, label or "utf-8"):
        parser.feed(chunk)
        yield from parser.take()
    parser.close()
    parser.end_paragraph()
    yield from parser.take()


class _Paragraphs(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._finished: list[str] = []
        self._lines: list[list[str]] = [[]]
        self._unseen: list[str] = []  # the element that is being passed over, as often as it nests
        self._preformatted = False

    def take(self) -> list[str]:
        finished, self._finished = self._finished, []
        return finished

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unseen:
            self._unseen += [tag] * (tag == self._unseen[0])
        elif tag in _UNSEEN or (tag in _HIDEABLE and _is_hidden(dict(attrs))):
            self._unseen = [tag]
        elif tag == "br":
            self._lines.append([])
        elif tag in _BLOCKS:
            self.end_paragraph()
            self._preformatted |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            if tag == self._unseen[0]:
                self._unseen.pop()
        elif tag in _BLOCKS:
            self.end_paragraph()
            self._preformatted &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._lines[-1].append(data)

    def end_paragraph(self) -> None:
        lines, self._lines = list(map("".join, self._lines)), [[]]
        if self._preformatted:
            lines = "\n".join(lines).removeprefix("\n").split("\n")
        else:
            lines = [_SPACES.sub(" ", line).strip(" ") for line in lines]
        if not lines[-1]:  # a break at the end opens no line
            lines.pop()
        if lines:
            self._finished += lines if self._preformatted else ["\n".join(lines)]


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    """Or is an e-book's title page, which is no part of its text."""
    return "hidden" in attributes or attributes.get("epub:type") in ("titlepage", "pagebreak")
