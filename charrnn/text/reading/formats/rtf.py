"""The paragraphs of a Rich Text file."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from striprtf.striprtf import rtf_to_text

from charrnn.errors import InputError
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import read_chunks, without_half_characters

_LINE_BREAK = "\u2028"
# Left to itself, the library would make a line a paragraph, keep what was deleted, and add bars
# between cells and addresses to links. It passes over a group from \* on.
_IN_PLACE_OF = {
    "\\": "\\\\",
    "line": _LINE_BREAK,
    "page": "\f",
    "cell": "\\par ",
    "nestcell": "\\par ",
    "row": "{}",
    "fldinst": "\\*",
    "deleted": "\\*",
    "v": "\\*",  # hidden text
}
# Where either ends before its group does.
_SWITCHED_OFF = re.compile(r"(?<!\\)\\(deleted|v)(?![a-z\d])[^{}]*?(?=\\\1[0]|\\plain)")
# To a font with no character set, the library would give the next font's, and not the document's.
_FONT_WITH_NO_CHARSET = re.compile(r"(\\f\d+)(?=(?:(?!\\fcharset)[^;]){0,200};)|\\fcharset1(?!\d)")
_CODE_PAGE = re.compile(r"\\ansicpg([1-9]\d+)")
_DEFAULT_FONT = re.compile(r"\\deff(\d+)")  # whose code page holds until a font is chosen
_REWRITTEN = re.compile(r"\\(\\|(?:line|page|cell|nestcell|row|fldinst|deleted|v)(?![a-z\d]) ?)")


def read_rtf(source: Source, encoding: str | None) -> Iterator[str]:
    if not source.head(100).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
        raise InputError(f"{source.name} is not Rich Text. Give it the ending that it should have.")
    rtf = "".join(_rewritten(read_chunks(source, encoding)))
    try:
        code_page = _CODE_PAGE.search(rtf, endpos=1000)
        text = rtf_to_text(rtf, f"cp{code_page[1] if code_page else 1252}")
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(f"{source.name} is damaged ({error}). Save it again, as text.") from None
    del rtf
    for paragraph in re.finditer(r"([^\n\r]*)[\n\r]|([^\n\r]+)", text):
        whole = without_half_characters(paragraph[1] or paragraph[2] or "")
        yield whole.replace(_LINE_BREAK, "\n")


def _rewritten(chunks: Iterable[str]) -> Iterator[str]:
    yield "{"  # pandoc writes a group for each paragraph, with none around them
    held = ""
    for chunk in chain(chunks, ["}"]):
        held += chunk
        cut = 1 + held.rfind("}")  # never within a control word
        whole, held = _DEFAULT_FONT.sub(r"\g<0>\\f\1", held[:cut]), held[cut:]
        if "\\fonttbl" in whole:
            whole = _FONT_WITH_NO_CHARSET.sub(r"\1\\fcharset999", whole)
        whole = _SWITCHED_OFF.sub("", whole)
        yield _REWRITTEN.sub(lambda match: _IN_PLACE_OF[match[1].rstrip()], whole)
