"""The paragraphs of a Word document, with its tracked changes accepted."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.parsers import expat

from charrnn.text.files.archive import package
from charrnn.text.files.source import Source

_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tab stops, earlier formatting, deleted or moved text, a text box's second copy, and ruby.
_PASSED_OVER = {"pPr", "rPrChange", "del", "moveFrom", "Fallback", "rt"}


def read_docx(source: Source, encoding: str | None) -> Iterator[str]:
    """The XML is streamed: as a tree it would take tens of times the memory of its text."""
    with package(source, "a Word document") as parts:
        links = ElementTree.fromstring(b"".join(parts["_rels/.rels"].chunks()))
        (main,) = (
            e.attrib["Target"] for e in links if e.get("Type", "").endswith("officeDocument")
        )
        body = _Body()
        for chunk in parts[main.lstrip("/")].chunks():
            body.parser.Parse(chunk)
            yield from body.paragraphs
            body.paragraphs.clear()
        body.parser.Parse(b"", True)
        yield from body.paragraphs


class _Body:
    def __init__(self) -> None:
        self.paragraphs: list[str] = []
        self._open: list[list[str]] = [[]]  # a text box has paragraphs within a paragraph
        self._passing_over = 0
        self._in_text = self._run_is_hidden = False
        self.parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.buffer_text = self._text, True

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if self._passing_over or tag in _PASSED_OVER:
            self._passing_over += 1
        elif tag == "p":
            self._open.append([])
        elif tag == "r":
            self._run_is_hidden = False
        elif tag == "vanish":
            self._run_is_hidden = attributes.get("w:val") not in ("0", "false", "off")
        elif tag == "t":
            self._in_text = not self._run_is_hidden
        elif tag in _MARKS:
            turns_page = attributes.get("w:type") in ("page", "column")
            self._open[-1].append("\f" if turns_page else _MARKS[tag])

    def _text(self, text: str) -> None:
        if self._in_text:
            self._open[-1].append(text)

    def _end(self, tag: str) -> None:
        self._in_text = False
        if self._passing_over:
            self._passing_over -= 1
        elif tag.rpartition(":")[2] == "p":
            self.paragraphs.append("".join(self._open.pop()))
