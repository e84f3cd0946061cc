"""From the bytes of a web page to the trees that a browser would build of them."""

import html
import re
from collections.abc import Iterable, Iterator

import turbohtml
import turbohtml.detect  # registers the whatwg-* codecs
import webencodings

from charrnn.text.files.source import CHUNK_BYTES, Source
from charrnn.text.reading.decoding import read_chunks, undecodable

MAX_DEPTH = 512  # the parser's, which is Chrome's
PIECE_CHARS = 2**19  # a tree takes 5 to 40 bytes for each character of its markup
_XHTML = re.compile(rb"<\?xml|/1999/xhtml")
_XML_ENCODING = re.compile(rb"\s*<\?xml[^>]*encoding=[\"']([\w-]+)")
# XML may close any element within its tag. To HTML, <title/> would swallow all that follows.
_SELF_CLOSED = re.compile(r"<(?!br\b)([A-Za-z][\w:-]*+)([^<>]*)/>", re.I)
_UP_TO_LAST_BLOCK = re.compile(r".+(?=<(?:p|div|li|td|dd|h[1-6]|pre)[\s>])", re.I | re.S)
_CUT = "charrnn-cut"


def parse_page(source: Source, encoding: str | None, is_chapter: bool) -> Iterator[turbohtml.Node]:
    """One tree; or of a long page, a tree for each piece, which ends where a paragraph does."""
    is_xml = is_chapter or source.ending == ".xhtml" or _XHTML.search(source.head(1024))

    def parse(markup: str) -> turbohtml.Node:
        markup = _SELF_CLOSED.sub(r"<\1\2></\1>", markup) if is_xml else markup
        return turbohtml.parse(markup, positions=False, scripting=True)

    held, enough = "", PIECE_CHARS
    for chunk in _markup(source, encoding, is_chapter):
        held += chunk
        if len(held) < enough:
            continue
        piece = _UP_TO_LAST_BLOCK.match(held)
        # A mark in place of the block shows what is open there. In a script or comment it is lost.
        tree = parse(f"{piece[0]}<template id={_CUT}>") if piece else None
        if piece and tree is not None and (cut := tree.select_one(f"#{_CUT}")) is not None:
            held = _reopened(cut.ancestors) + held[piece.end() :]
            cut.decompose()
            yield tree
        enough = max(PIECE_CHARS, 2 * len(held))  # so that trying in vain takes linear time
    yield parse(held)


def _reopened(ancestors: Iterable[turbohtml.Node]) -> str:
    """Their start tags, the outermost first."""
    tags = []
    for node in ancestors:
        if isinstance(node, turbohtml.Element):
            attributes = (f'{name}="{html.escape(node.attr(name) or "")}"' for name in node.attrs)
            tags.append(f"<{node.tag} {' '.join(attributes)}>")
    return "".join(reversed(tags))


def _markup(source: Source, encoding: str | None, is_chapter: bool) -> Iterator[str]:
    declared = "utf-8" if encoding else _declared_encoding(source.head(8192), is_chapter)
    if declared.startswith("utf-"):  # as in a browser: real UTF-16 has a byte order mark
        return read_chunks(source, encoding)
    # The web's encodings are wider than Python's of the same name.
    markup = b"".join(source.chunks()).decode(f"whatwg-{declared}")
    if (fault := markup.find("\ufffd")) >= 0:
        line = 1 + markup.count("\n", 0, fault)
        raise undecodable(source, declared.upper(), f"line {line}")
    return (markup[start : start + CHUNK_BYTES] for start in range(0, len(markup), CHUNK_BYTES))


def _declared_encoding(head: bytes, is_chapter: bool) -> str:
    """A book's chapter is XML, in which a <meta> has no say."""
    if not is_chapter and (page := turbohtml.parse(head)).encoding_confidence == "certain":
        return str(page.encoding).lower()
    label = _XML_ENCODING.match(head)
    known = label and webencodings.lookup(label[1].decode())
    return known.name if known else "utf-8"
