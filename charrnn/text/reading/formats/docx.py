"""The paragraphs of a Word document, with its tracked changes accepted.

The libraries for it keep hidden text, and lose words that have ruby above them.
"""

import posixpath
from collections.abc import Iterator
from xml.parsers import expat

from charrnn.text.files.archive import package, xml_of
from charrnn.text.files.source import Source

_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DELETED = {"del", "moveFrom"}
# Tab stops, earlier formatting, the second copy of a text box or an emoji, and ruby.
_PASSED_OVER = {"tabs", "rPrChange", "pPrChange", "Fallback", "rt", *_DELETED}
_HEEDED = {"txbxContent", "vanish", "rStyle", "pStyle", "symEx", *_MARKS, *_PASSED_OVER}
_OFF = "0", "false", "off"


def read_docx(source: Source) -> Iterator[str]:
    """The XML is streamed: as a tree it would take tens of times the memory of its text."""
    with package(source, "a Word document") as parts:
        (main,) = (
            link.attrib["Target"].lstrip("/")
            for link in xml_of(parts["_rels/.rels"])
            if link.get("Type", "").endswith("officeDocument")
        )
        styles = parts.get(posixpath.join(posixpath.dirname(main), "styles.xml"))
        body = _Body(_hidden_styles(styles) if styles else set())
        for chunk in parts[main].chunks():
            body.parser.Parse(chunk)
            yield from body.paragraphs
            body.paragraphs.clear()
        yield from body.finish()


def _hidden_styles(styles: Source) -> set[str]:
    root = xml_of(styles)
    w = root.tag.removesuffix("styles")  # the namespace
    return {
        style.get(f"{w}styleId", "")
        for style in root
        for vanish in style.iterfind(f"{w}rPr/{w}vanish")
        if vanish.get(f"{w}val") not in _OFF
    }


class _Story:
    """The body, or a text box within one of its paragraphs."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.style_is_hidden = False
        self.runs_on = False  # the mark that would end this paragraph is hidden or deleted


class _Body:
    def __init__(self, hidden_styles: set[str]) -> None:
        self.paragraphs: list[str] = []
        self._hidden_styles = hidden_styles
        self._story = _Story()
        self._outer: list[_Story] = []
        self._passing_over = 0
        self._in_text = False
        self._is_hidden = False  # this run or, ahead of the first, the paragraph's mark
        self.parser = parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.buffer_text = self._text, True

    def finish(self) -> list[str]:
        self.parser.Parse(b"", True)
        self._end_story()
        return self.paragraphs

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if self._passing_over:
            self._passing_over += 1
        elif tag == "t":
            self._in_text = not self._is_hidden
        elif tag == "r":
            self._is_hidden = self._story.style_is_hidden
        elif tag == "p":
            self._is_hidden = self._story.style_is_hidden = self._story.runs_on = False
        elif tag in _HEEDED:
            self._heed(tag, attributes)

    def _heed(self, tag: str, attributes: dict[str, str]) -> None:
        value = attributes.get("w:val")
        if tag in _PASSED_OVER:
            self._passing_over = 1
            self._is_hidden |= tag in _DELETED
        elif tag == "txbxContent":
            self._outer.append(self._story)
            self._story = _Story()
        elif tag == "vanish":
            self._is_hidden = value not in _OFF
        elif tag == "rStyle":
            self._is_hidden |= value in self._hidden_styles
        elif tag == "pStyle":
            self._is_hidden = self._story.style_is_hidden = value in self._hidden_styles
        elif self._is_hidden:
            return
        elif tag == "symEx":
            self._story.words.append(chr(int(attributes["w16se:char"], 16)))
        else:
            turns_page = attributes.get("w:type") in ("page", "column")
            self._story.words.append("\f" if turns_page else _MARKS[tag])

    def _text(self, text: str) -> None:
        if self._in_text:
            self._story.words.append(text)

    def _end(self, tag: str) -> None:
        if self._in_text:
            self._in_text = False
        elif self._passing_over:
            self._passing_over -= 1
        elif (tag := tag.rpartition(":")[2]) == "p" and not self._story.runs_on:
            self.paragraphs.append("".join(self._story.words))
            self._story.words.clear()
        elif tag == "pPr":
            self._story.runs_on = self._is_hidden
        elif tag == "txbxContent":
            self._end_story()
            self._story = self._outer.pop()

    def _end_story(self) -> None:
        if self._story.words:
            self.paragraphs.append("".join(self._story.words))
