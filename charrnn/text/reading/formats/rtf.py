"""The paragraphs of a Rich Text file, with its tracked changes accepted.

The libraries for it keep hidden and deleted text, and garble Shift-JIS.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from charrnn.errors import InputError
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import without_half_characters

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?"
    rb"|(?P<hex>(?:\\'[0-9a-fA-F]{2})+)|\\(?P<symbol>.)|(?P<brace>[{}])|(?P<raw>[^\\{}]+)|\\",
    re.S,
)
_LONGEST_WORD = 45
# A word with its reading above it is a formula in a field: EQ \o(\s\up 9(reading),word)
_RUBY = re.compile(r"\s*EQ [^(]*\(\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\)")
# fmt: off
_MARKS = {
    b"line": "\n", b"tab": "\t", b"page": "\f", b"column": "\f", b"bullet": "•", b"emdash": "—",
    b"endash": "–", b"emspace": "\u2003", b"enspace": "\u2002", b"qmspace": "\u2005",
    b"lquote": "‘", b"rquote": "’", b"ldblquote": "“", b"rdblquote": "”", b"zwj": "\u200d",
    b"zwnj": "\u200c", b"~": " ", b"_": "-",
}
_PARAGRAPH_ENDS = {b"par", b"sect", b"cell", b"nestcell", b"\n", b"\r"}
_UNKNOWN = b"?"
_NOT_THE_TEXT = {
    b"colortbl", b"stylesheet", b"info", b"listtable", b"revtbl", b"footnote", b"annotation",
    b"header", b"headerl", b"headerr", b"headerf", b"footer", b"footerl", b"footerr", b"footerf",
    b"pict", b"object", b"NeXTGraphic", b"sp", b"shprslt", b"nonesttables", b"listtext", b"pntext",
    b"pn", b"xe", b"tc", _UNKNOWN,
}
_CODE_PAGES = {  # by a font's character set
    0: "cp1252", 2: "cp1252", 77: "mac_roman", 78: "cp932", 79: "cp949", 80: "cp936", 81: "cp950",
    128: "cp932", 129: "cp949", 130: "cp1361", 134: "cp936", 136: "cp950", 161: "cp1253",
    162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251",
    222: "cp874", 238: "cp1250", 254: "cp437", 255: "cp850",
}
# fmt: on
_TEXT_BOXES = {b"shptxt", b"dptxbxtext"}
_READ_THOUGH_STARRED = {b"fldinst", b"shpinst", b"do"}  # \* marks a group that a reader may skip


def read_rtf(source: Source, encoding: str | None) -> Iterator[str]:
    if not source.head(100).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
        raise InputError(f"{source.name} is not Rich Text. Give it the ending that it should have.")
    document = _Document(encoding)
    try:
        for token in _tokens(source):
            document.read(token)
            if document.paragraphs:
                yield from document.paragraphs
                document.paragraphs.clear()
        yield from document.finish()
    except (ValueError, LookupError, OverflowError) as error:
        raise InputError(f"{source.name} is damaged ({error}). Save it again, as text.") from None


def _tokens(source: Source) -> Iterator[re.Match[bytes]]:
    data, position = b"", source.head(100).index(b"{")
    for chunk in chain(source.chunks(), [b""]):
        data, position = data[position:] + chunk, max(position - len(data), 0)
        end = len(data) - _LONGEST_WORD if chunk else len(data)
        while position < end and (token := _TOKEN.match(data, position)):
            position = token.end()
            if token["word"] == b"bin":  # so many bytes of a picture follow
                position += abs(int(token["number"] or 0))
            yield token


class _Paragraph:
    """Bytes wait to be decoded together, since one character's may stand in several tokens."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._bytes, self._encoding = bytearray(), "ascii"

    def add_bytes(self, data: bytes, encoding: str) -> None:
        if encoding != self._encoding and not data.isascii():
            self.add("")
            self._encoding = encoding
        self._bytes += data

    def add(self, text: str) -> None:
        if self._bytes:
            self._parts.append(self._bytes.decode(self._encoding))
            self._bytes.clear()
        self._parts.append(text)

    def take(self) -> str:
        self.add("")
        text, self._parts = "".join(self._parts), []
        return without_half_characters(text).replace("\u2028", "\n")


class _Group(NamedTuple):
    """What holds until the closing brace."""

    paragraph: _Paragraph  # a text box and a field's instruction have their own
    kind: bytes = b""  # the control word that set it apart from the body, if any
    font: int | None = None
    hidden: bool = False
    deleted: bool = False
    stand_ins: int = 1  # how many characters follow each \u, for readers that lack Unicode


class _Document:
    def __init__(self, encoding: str | None) -> None:
        self.paragraphs: list[str] = []
        self._encoding = encoding
        self._group = _Group(_Paragraph())
        self._outer: list[_Group] = []
        self._code_page: str | None = None
        self._font_code_pages: dict[int | None, str] = {}
        self._default_font: int | None = None
        self._stand_ins_left = 0
        self._is_starred = False
        self._has_left_out = False  # some of this paragraph

    def read(self, token: re.Match[bytes]) -> None:
        word, number, hexadecimal, symbol, brace, raw = token.groups()
        if brace == b"{":
            self._outer.append(self._group)
        elif brace:
            self._close_group()
        elif self._group.kind in _NOT_THE_TEXT:
            return
        elif raw:
            self._add_bytes(raw.translate(None, b"\r\n\0"), is_raw=True)
        elif hexadecimal:
            self._add_bytes(bytes.fromhex(hexadecimal.replace(b"\\'", b"").decode()))
        elif symbol in (b"\\", b"{", b"}"):
            self._add_bytes(symbol)
        else:
            self._control(word or symbol, int(number or 1))

    def finish(self) -> list[str]:
        if self._outer:
            raise ValueError("it is cut short")
        last = self._group.paragraph.take()
        return [last] if last.strip() else []

    def _control(self, word: bytes, number: int) -> None:
        group = self._group
        if self._is_starred and word not in _READ_THOUGH_STARRED:
            word = _UNKNOWN
        self._is_starred, self._stand_ins_left = word == b"*", 0
        if word == b"u":
            self._add(chr(number + 0x10000 if number < 0 else number))
            self._stand_ins_left = group.stand_ins
        elif word in _MARKS:
            self._add(_MARKS[word])
        elif word in _PARAGRAPH_ENDS and self._is_shown and group.kind != b"fldinst":
            # LibreOffice deletes a paragraph's words and leaves its mark.
            if (text := group.paragraph.take()) or not self._has_left_out:
                self.paragraphs.append(text)
            self._has_left_out = False
        elif word in _NOT_THE_TEXT or word == b"fonttbl":
            self._group = group._replace(kind=word)
        elif word in _TEXT_BOXES or word == b"fldinst":
            self._group = group._replace(kind=word, paragraph=_Paragraph())
        elif word == b"plain":
            self._group = group._replace(font=None, hidden=False, deleted=False)
        elif word == b"f":
            self._group = group._replace(font=number)
        elif word == b"v":
            self._group = group._replace(hidden=bool(number))
        elif word == b"deleted":
            self._group = group._replace(deleted=bool(number))
        elif word == b"uc":
            self._group = group._replace(stand_ins=max(number, 0))
        elif word == b"fcharset" and number in _CODE_PAGES:
            self._font_code_pages[group.font] = _CODE_PAGES[number]
        elif word == b"deff":
            self._default_font = number
        elif word == b"ansicpg" and number:
            self._code_page = "mac_roman" if number == 10000 else f"cp{number}"

    def _close_group(self) -> None:
        inner, self._stand_ins_left, self._is_starred = self._group, 0, False
        self._group = self._outer.pop() if self._outer else inner
        if inner.paragraph is not self._group.paragraph and (text := inner.paragraph.take()):
            if inner.kind in _TEXT_BOXES:
                self.paragraphs.append(text)
            elif ruby := _RUBY.match(text):
                self._add(ruby[1])

    @property
    def _is_shown(self) -> bool:
        return not (self._group.hidden or self._group.deleted or self._group.kind == b"fonttbl")

    def _add(self, text: str) -> None:
        self._has_left_out |= self._group.hidden or self._group.deleted
        if self._is_shown:
            self._group.paragraph.add(text)

    def _add_bytes(self, data: bytes, is_raw: bool = False) -> None:
        skipped = min(self._stand_ins_left, len(data))
        self._stand_ins_left -= skipped
        if len(data) == skipped:
            return
        self._has_left_out |= self._group.hidden or self._group.deleted
        if self._is_shown:
            font = self._default_font if self._group.font is None else self._group.font
            encoding = self._font_code_pages.get(font) or self._code_page or "cp1252"
            if is_raw:  # word processors escape all but ASCII; scripts may not
                encoding = self._encoding or (encoding if self._code_page else "utf-8")
            self._group.paragraph.add_bytes(data[skipped:], encoding)
