"""The paragraphs of a Rich Text file."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from charrnn.errors import InputError
from charrnn.text.decoding import read_text, without_half_characters
from charrnn.text.source import Source

_LINE_BREAK = "\u2028"
# Left to itself, the library would make a line a paragraph, and add bars and links' addresses.
_IN_PLACE_OF = {
    "\\\\": "\\\\",
    "HYPERLINK": "",
    "\\line": _LINE_BREAK,
    "\\cell": "\\par ",
    "\\row": "{}",
    "\\page": "{}",
}
_REWRITTEN = re.compile(r"\\\\|\\(?:line|cell|row|page)(?![a-z]) ?|HYPERLINK(?=\s+\")")


def read_rtf(source: Source, encoding: str | None) -> Iterator[str]:
    if not source.head(100).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
        raise InputError(f"{source.name} is not Rich Text. Give it the ending that it should have.")
    try:
        text = rtf_to_text(_rewritten(read_text(source, encoding or "latin-1")))
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(f"{source.name} is damaged ({error}). Save it again, as text.") from None
    for paragraph in re.finditer(r"([^\n\r]*)[\n\r]|([^\n\r]+)", text):
        whole = without_half_characters(paragraph[1] or paragraph[2] or "")
        yield whole.replace(_LINE_BREAK, "\n")


def _rewritten(rtf: str) -> str:
    return _REWRITTEN.sub(lambda match: _IN_PLACE_OF[match[0].rstrip()], rtf)
