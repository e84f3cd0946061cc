"""The paragraphs of a web page, as a browser would show them."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

import webencodings

from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import read_chunks

# fmt: off
_BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details",
    "div", "dl", "dt", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6",
    "header", "hr", "li", "main", "ol", "p", "pre", "section", "summary", "table", "td", "th", "ul",
}
_UNSEEN = {
    "button", "dialog", "iframe", "nav", "noscript", "rp", "rt", "script", "select", "style", "svg",
    "template", "title", "xml",
}
_EMPTY = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
_ENDED_BY_THE_NEXT = {"dd", "dt", "li", "p", "td", "th", "tr"}
_NOT_THE_TEXT = {
    "backlink", "endnotes", "footnote", "footnotes", "noteref", "pagebreak", "titlepage",
}
# fmt: on
_SPACES = re.compile(r"[\t\n\f ]{2,}|[\t\n\f]")
_CHARSET = re.compile(rb"<(?:meta|\?xml)[^>]{0,200}(?:charset|encoding)=[\"']?([\w-]+)", re.I)


def read_html(source: Source, encoding: str | None) -> Iterator[str]:
    declared = _CHARSET.search(re.sub(rb"(?s)<!--.*?-->", b"", source.head(8192)))
    label = declared[1].decode().lower() if declared else "utf-8"
    if not webencodings.lookup(label) or label.startswith(("utf-16", "unicode")):
        label = "utf-8"  # as in a browser: real UTF-16 has a byte order mark, which wins
    parser = _Paragraphs()
    for chunk in read_chunks(source, encoding, label):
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
        self._unseen: list[str] = []  # the element that is being passed over, and those open in it
        self._preformatted = False

    def take(self) -> list[str]:
        finished, self._finished = self._finished, []
        return finished

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Word writes these. A browser takes them for comments, where the library may fail."""
        return self.parse_bogus_comment(i)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_next = self._unseen == [tag] and tag in _ENDED_BY_THE_NEXT
        if is_next or (self._unseen == ["p"] and tag in _BLOCKS):
            self._unseen = []
        if tag not in _EMPTY and (self._unseen or tag in _UNSEEN or _is_hidden(dict(attrs))):
            self._unseen.append(tag)
        elif self._unseen:
            return
        elif tag == "br":
            self._lines.append([])
        elif tag in _BLOCKS:
            self.end_paragraph()
            self._preformatted |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if tag in self._unseen:
            while self._unseen.pop() != tag:
                pass
            return
        if tag not in _EMPTY:
            self._unseen = []  # what holds it has ended
        if tag in _BLOCKS:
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
    """Or is what a book has besides its text, such as notes."""
    roles = (
        (attributes.get("epub:type") or attributes.get("role") or "").replace("doc-", "").split()
    )
    style = (attributes.get("style") or "").replace(" ", "")
    return (
        "hidden" in attributes or "display:none" in style or bool(_NOT_THE_TEXT.intersection(roles))
    )
