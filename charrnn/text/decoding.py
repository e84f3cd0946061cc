"""From bytes to text, a chunk at a time. Line ends become "\\n" and letters become NFC."""

import codecs
import io
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.kinds import is_document
from charrnn.text.source import Source


def clean(text: str) -> str:
    """Give text from memory or the command line the form that text from a file has."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def tidy_item(item: str) -> str:
    """No spaces around it, and plain ones for the no-break spaces that web pages leave."""
    return item.strip().replace("\u00a0", " ")


def read_chunks(source: Source, encoding: str | None) -> Iterator[str]:
    held = ""
    for chunk in _decode(source, encoding):
        text = held + chunk
        cut = _last_safe_cut(text)
        held = text[cut:]
        yield unicodedata.normalize("NFC", text[:cut])
    yield unicodedata.normalize("NFC", held)


def read_text(source: Source, encoding: str | None) -> str:
    return "".join(read_chunks(source, encoding))


def read_lines(source: Source, encoding: str | None) -> Iterator[str]:
    return split_lines(read_chunks(source, encoding), source)


def split_lines(chunks: Iterable[str], source: Source) -> Iterator[str]:
    """The lines without their ends. Unlike `str.splitlines`, only a newline ends one."""
    unfinished = ""
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split("\n")
        check_item_length(len(unfinished), source)
        yield from lines
    if unfinished:
        yield unfinished


def check_item_length(length: int, source: Source) -> None:
    if length > limits.MAX_ITEM_CHARS:
        raise InputError(
            f"{source.name} has an item over the limit of {limits.MAX_ITEM_CHARS:,} characters. "
            "Split it, or train on it as running text."
        )


def _decode(source: Source, encoding: str | None) -> Iterator[str]:
    if encoding:
        decoder = codecs.getincrementaldecoder(encoding)()
    else:
        decoder = webencodings.IncrementalDecoder("utf-8", errors="strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    bytes_read, line = 0, 1
    for data in chain(source.chunks(), [b""]):
        bytes_read += len(data)
        try:
            text = newlines.decode(decoder.decode(data, final=not data), final=not data)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            offset = bytes_read - len(error.object) + error.start
            place = f"byte 0x{error.object[error.start]:02x} at line {line}, offset {offset}"
            raise _undecodable(source, encoding, place) from None
        except UnicodeError as error:
            raise _undecodable(source, encoding, str(error)) from None
        if data and bytes_read == len(data):
            text = text.removeprefix("\ufeff")
            if text.count("\0") > len(text) / 10:  # how UTF-16 with no BOM reads as UTF-8
                raise _undecodable(source, encoding, "it is full of NUL bytes")
        line += text.count("\n")
        yield text


def _undecodable(source: Source, encoding: str | None, place: str) -> InputError:
    if is_document(source.head()):
        return InputError(
            f"{source.name} is a document, a workbook or a zip, not text. "
            "Save it as plain text or CSV, or unpack it."
        )
    return InputError(
        f"{source.name} is not {encoding or 'UTF-8'} text ({place}).\n"
        "Name its encoding with --encoding (cp1252, cp1251, gbk, utf-16-le, ...), "
        "or save it as plain UTF-8 text."
    )


def _last_safe_cut(text: str) -> int:
    """Before the last character that cannot join the one before it, as accents and jamo do."""
    for index in range(len(text) - 1, max(len(text) - 100, -1), -1):
        char = text[index]
        if unicodedata.category(char)[0] != "M" and not "\u1160" <= char <= "\u11ff":
            return index
    return len(text)
