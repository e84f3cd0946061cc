"""The paragraphs of a web page, as a browser would show them."""

import re
from collections.abc import Iterator

from turbohtml import Element, Node, Text

from charrnn.errors import InputError
from charrnn.text.files.source import Source
from charrnn.text.reading.formats.html_parsing import MAX_DEPTH, parse_page

# fmt: off
_BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details",
    "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4",
    "h5", "h6", "header", "hr", "legend", "li", "main", "ol", "p", "pre", "section", "summary",
    "table", "td", "th", "ul",
}
_UNSEEN = {
    "annotation", "audio", "button", "canvas", "datalist", "dialog", "iframe", "nav", "noembed",
    "noframes", "noscript", "rp", "rt", "script", "select", "style", "svg", "template", "title",
    "video", "xml",
}
_NOT_THE_TEXT = {
    "backlink", "endnote", "endnotes", "footnote", "footnotes", "navigation", "noteref",
    "titlepage",
}
# fmt: on
_SPACES = re.compile(r"[\t\n\f ]{2,}|[\t\n\f]")
_NO_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*none", re.I)
_PAGE_NUMBER = re.compile(r"\W{0,3}(?:\w{1,6}\W{0,2})?(?:\d+\w?|\b[ivxlc]+)\W{0,3}|", re.I)


def read_html(source: Source, encoding: str | None, is_chapter: bool = False) -> Iterator[str]:
    for tree in parse_page(source, encoding, is_chapter):
        yield from _paragraphs(tree, source)


def _paragraphs(tree: Node, source: Source) -> Iterator[str]:
    lines: list[list[str]] = [[]]
    path = [("", iter(tree.children), False)]  # each open tag, what is left in it, and if in <pre>
    while path:
        tag, children, preformatted = path[-1]
        node = next(children, None)
        if node is None:
            path.pop()
        elif isinstance(node, Text):
            lines[-1].append(node.data)
            continue
        elif not isinstance(node, Element):
            continue
        elif _is_unseen(node):
            if len(path) >= MAX_DEPTH:  # where the parser spills an element's text out of it
                raise InputError(
                    f"{source.name} nests its tags over {MAX_DEPTH} deep. Save it as text."
                )
            continue
        else:
            tag = node.tag
            path.append((tag, iter(node.children), preformatted or tag == "pre"))
            if tag == "br":
                lines.append([])
        if tag in _BLOCKS and lines != [[]]:
            yield from _laid_out(list(map("".join, lines)), preformatted)
            lines = [[]]


def _laid_out(lines: list[str], preformatted: bool) -> list[str]:
    """One paragraph or none. Of preformatted text, each line is one."""
    if preformatted:
        lines = "\n".join(lines).split("\n")
    else:
        lines = [_SPACES.sub(" ", line).strip(" ") for line in lines]
    if not lines[-1]:  # a break at the end opens no line
        lines.pop()
    return ["\n".join(lines)] if lines and not preformatted else lines


def _is_unseen(element: Element) -> bool:
    """Or is what a book has besides its text, such as notes."""
    if element.tag in _UNSEEN:
        return True
    if not element.attrs or element.tag in ("html", "body"):  # which a script will reveal
        return False
    roles = f"{element.attr('epub:type') or ''} {element.attr('role') or ''}"
    names = roles.replace("doc-", "").split()
    hidden = element.attr("hidden")
    return bool(
        (hidden is not None and hidden.lower() != "until-found")  # that is only folded away
        or _NO_DISPLAY.search(element.attr("style") or "")
        or _NOT_THE_TEXT.intersection(names)
        # Some books put this mark on the paragraph that opens the page.
        or ("pagebreak" in names and _PAGE_NUMBER.fullmatch(element.text.strip()[:20]))
    )
