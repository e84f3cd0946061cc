"""From bytes to text, a chunk at a time. Line ends become "\\n" and letters become NFC."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.files.file_types import why_unreadable
from charrnn.text.files.source import CHUNK_BYTES, Source

_HALF = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Give text from memory or the command line the form that text from a file has."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def as_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError("The text must be a string.")
    return clean(text)


def known_encoding(name: str | None) -> str | None:
    if name is None:
        return None
    from charrnn.config import parse  # slow to import, and only needed here

    return parse({"encoding": name}).encoding


def tidy_item(item: str) -> str:
    """No spaces around it, and plain ones for the no-break spaces that web pages leave."""
    return item.strip().replace("\u00a0", " ")


def without_half_characters(text: str) -> str:
    """Escapes can spell a character in two halves, and a text that was cut can lack one."""
    if text.isascii() or not _HALF.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")


def in_chunks(pieces: Iterable[str]) -> Iterator[str]:
    held, length = [], 0
    for piece in pieces:
        held.append(piece)
        if (length := length + len(piece)) > CHUNK_BYTES:
            yield "".join(held)
            held, length = [], 0
    yield "".join(held)


def read_chunks(source: Source, encoding: str | None) -> Iterator[str]:
    """With no `encoding`, the text is UTF-8, or what its byte order mark says."""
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
    unfinished, count = "", 0
    for chunk in chunks:
        *lines, unfinished = (unfinished + chunk).split("\n")
        count += len(lines)
        check_item_length(len(unfinished), source, f"line {count + 1}")
        yield from lines
    if unfinished:
        yield unfinished


def check_item_length(length: int, source: Source, place: str = "") -> None:
    if length > limits.MAX_ITEM_CHARS:
        raise InputError(
            f"{source.name} has an item over the limit of {limits.MAX_ITEM_CHARS:,} characters"
            f"{place and f' ({place})'}. Split it, or read it as running text with --split none."
        )


def _decode(source: Source, encoding: str | None) -> Iterator[str]:
    expected = encoding or "UTF-8"
    if encoding:
        decoder = codecs.getincrementaldecoder(encoding)()
    else:
        decoder = webencodings.IncrementalDecoder("utf-8", errors="strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    bytes_read, line = 0, 1
    for data in chain(source.chunks(), [b""]):
        if not bytes_read and (why := why_unreadable(data)):
            raise InputError(f"{source.name} {why}.")
        bytes_read += len(data)
        try:
            text = newlines.decode(decoder.decode(data, final=not data), final=not data)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(error.encoding, "ignore")
            line += newlines.decode(before, final=True).count("\n")
            offset = bytes_read - len(error.object) + error.start
            place = f"byte 0x{error.object[error.start]:02x} at line {line}, offset {offset}"
            raise undecodable(source, expected, place) from None
        except UnicodeError as error:
            raise undecodable(source, expected, str(error)) from None
        if data and bytes_read == len(data):
            text = text.removeprefix("\ufeff")
            if text.count("\0") > len(text) / 10:  # how UTF-16 with no BOM reads as UTF-8
                raise undecodable(source, expected, "it is full of NUL bytes")
        line += text.count("\n")
        yield text


def undecodable(source: Source, encoding: str, place: str) -> InputError:
    return InputError(
        f"{source.name} is not {encoding} text ({place}).\n"
        "Save it as UTF-8, or name its encoding with --encoding: cp1252 for Excel or Notepad on "
        "Windows, mac_roman for Excel on a Mac, or cp1251, gbk, utf-16-le and so on."
    )


def _last_safe_cut(text: str) -> int:
    """Before the last character that cannot join the one before it, as accents and jamo do."""
    for index in range(len(text) - 1, max(len(text) - 100, -1), -1):
        char = text[index]
        if unicodedata.category(char)[0] != "M" and not "\u1160" <= char <= "\u11ff":
            return index
    return len(text)
