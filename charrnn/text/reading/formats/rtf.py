"""The paragraphs of a Rich Text file, with its tracked changes accepted.

The libraries for it keep hidden and deleted text, and garble Shift-JIS.
"""

import re
from binascii import unhexlify
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from charrnn.errors import InputError
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import undecodable, without_half_characters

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
_NOT_THE_TEXT = {
    b"colortbl", b"stylesheet", b"info", b"listtable", b"revtbl", b"footnote", b"annotation",
    b"header", b"headerl", b"headerr", b"headerf", b"footer", b"footerl", b"footerr", b"footerf",
    b"pict", b"object", b"NeXTGraphic", b"sp", b"shprslt", b"nonesttables", b"listtext", b"pntext",
    b"pn", b"xe", b"tc", b"*",
}
_CODE_PAGES = {  # by a font's character set
    0: "cp1252", 2: "cp1252", 77: "mac_roman", 78: "cp932", 79: "cp949", 80: "cp936", 81: "cp950",
    128: "cp932", 129: "cp949", 130: "cp1361", 134: "cp936", 136: "cp950", 161: "cp1253",
    162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251",
    222: "cp874", 238: "cp1250", 254: "cp437", 255: "cp850",
}
# fmt: on
_TEXT_BOXES = {b"shptxt", b"dptxbxtext"}
_SETTINGS = b"plain f v deleted uc u bin fonttbl fcharset deff ansicpg fldinst".split()
_HEEDED = {*_MARKS, *_PARAGRAPH_ENDS, *_NOT_THE_TEXT, *_TEXT_BOXES, *_SETTINGS}

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<brace>[{}])|(?P<raw>[^\\{}]+)"
    rb"|(?P<hex>(?:\\'[0-9a-fA-F]{2})+)"
    rb"|\\\*(?=\s*\\(?:fldinst|shpinst|do)\b)"  # any other group with a star is passed over
    rb"|\\(?P<symbol>.)",
    re.S,
)
# Most of a text in another script. It would be slow to take token by token.
_LETTERS = re.compile(rb"(?:\\u-?\d{1,5} ?(?:\\'[0-9a-f]{2}|\?))+")
_CODES = re.compile(rb"u(-?\d+)")
_LONGEST_WORD = 45


def read_rtf(source: Source, encoding: str | None) -> Iterator[str]:
    if not source.head(100).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
        raise InputError(f"{source.name} is not Rich Text. Give it the ending that it should have.")
    document = _Document(encoding)
    data, position = b"", source.head(100).index(b"{")
    try:
        for chunk in chain(source.chunks(), [b""]):
            data, position = data[position:] + chunk, max(position - len(data), 0)
            end = len(data) - _LONGEST_WORD if chunk else len(data)
            position = document.read(data, position, end)
            yield from document.paragraphs
            document.paragraphs.clear()
        yield from document.finish()
    except (ValueError, LookupError, OverflowError) as error:
        if isinstance(error, UnicodeDecodeError) and error.encoding == "utf-8":
            raise undecodable(source, "UTF-8", f"byte 0x{error.object[error.start]:02x}") from None
        raise InputError(f"{source.name} is damaged ({error}). Save it again, as text.") from None


def _letter(code: int | bytes) -> str:
    number = int(code)
    return chr(number + 0x10000 if number < 0 else number)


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
        self._has_left_out = False  # some of this paragraph

    def read(self, data: bytes, position: int, end: int) -> int:
        """Take the tokens that begin before `end`, and say where the next begins."""
        while position < end and (token := _TOKEN.search(data, position)):
            position = token.end()
            word, number, brace, raw, hexadecimal, symbol = token.groups()
            if word and word not in _HEEDED:
                continue
            if word == b"bin":  # so many bytes of a picture follow
                position += abs(int(number or 0))
            elif brace == b"{":
                self._outer.append(self._group)
            elif brace:
                self._close_group()
            elif self._group.kind in _NOT_THE_TEXT:
                continue
            elif (
                word == b"u"
                and self._group.stand_ins == 1
                and (run := _LETTERS.match(data, token.start()))
            ):
                position = run.end()
                self._add("".join(map(_letter, _CODES.findall(run[0]))))
            elif raw:
                self._add_bytes(raw.translate(None, b"\r\n\0"), is_raw=True)
            elif hexadecimal:
                self._add_bytes(unhexlify(hexadecimal.replace(b"\\'", b"")))
            elif symbol in (b"\\", b"{", b"}"):
                self._add_bytes(symbol)
            else:
                self._control(word or symbol, int(number or 1))
        return position

    def finish(self) -> list[str]:
        if self._outer:
            raise ValueError("it is cut short")
        last = self._group.paragraph.take()
        return [last] if last.strip() else []

    def _control(self, word: bytes, number: int) -> None:
        group = self._group
        self._stand_ins_left = 0
        if word == b"u":
            self._add(_letter(number))
            self._stand_ins_left = group.stand_ins
        elif word in _MARKS:
            self._add(_MARKS[word])
        elif word in _PARAGRAPH_ENDS and not (
            group.hidden or group.deleted or group.kind == b"fldinst"
        ):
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
        inner, self._stand_ins_left = self._group, 0
        self._group = self._outer.pop() if self._outer else inner
        if inner.paragraph is not self._group.paragraph and (text := inner.paragraph.take()):
            if inner.kind in _TEXT_BOXES:
                self.paragraphs.append(text)
            elif ruby := _RUBY.match(text):
                self._add(ruby[1])

    def _add(self, text: str) -> None:
        if self._group.hidden or self._group.deleted:
            self._has_left_out = True
        else:
            self._group.paragraph.add(text)

    def _add_bytes(self, data: bytes, is_raw: bool = False) -> None:
        group = self._group
        if stand_ins := self._stand_ins_left:
            self._stand_ins_left = stand_ins - len(data[:stand_ins])
            data = data[stand_ins:]
        if not data or group.kind == b"fonttbl":
            return
        if group.hidden or group.deleted:
            self._has_left_out = True
            return
        font = self._default_font if group.font is None else group.font
        encoding = self._font_code_pages.get(font) or self._code_page or "cp1252"
        if (
            is_raw
        ):  # word processors escape all but ASCII; scripts write UTF-8, whatever they declare
            encoding = self._encoding or "utf-8"
        group.paragraph.add_bytes(data, encoding)
