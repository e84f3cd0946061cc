"""Zips: those that stand for a folder, and those that documents and workbooks are made of."""

import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from charrnn.errors import InputError
from charrnn.text.files.source import READ_ERRORS, Source, check_total

_NAMES_ARE_UTF8, _ENCRYPTED = 0x800, 0x1
_ENTRY = b"PK\x01\x02"
_MALFORMED = LookupError, ValueError, TypeError, AttributeError, SyntaxError, ExpatError


def members(source: Source) -> dict[str, Source]:
    """The files in a zip, by their paths within it."""
    try:
        archive = zipfile.ZipFile(source.open() if source.is_packed else source.path)
    except (*READ_ERRORS, UnicodeError):
        raise InputError(
            f"{source.name} is damaged, is locked by a password, or is not what its ending says."
        ) from None
    found: dict[str, Source] = {}
    for info in archive.infolist():
        if _ENTRY in info.comment + info.extra:  # a wrong length hides the files that follow
            raise InputError(f"{source.name} is damaged (its list of files). Get a fresh copy.")
        if info.flag_bits & _ENCRYPTED:
            raise InputError(f"{source.name} is locked by a password. Unpack it first.")
        if not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16):
            if (name := _name(info)) in found:
                found[name].head(1)  # an older version is passed over, but a damaged name fails
            found[name] = Source(
                source.path / name, f"{source.name}/{name}", member=(archive, info)
            )
    return found


def _name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _NAMES_ARE_UTF8:  # which macOS leaves unsaid, though they are
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/").lstrip("/").removeprefix("./")


@contextmanager
def package(source: Source, kind: str) -> Iterator[dict[str, Source]]:
    """The parts of a document. Whatever is missing or malformed among them is one plain error."""
    parts = members(source)
    check_total(sum(part.size for part in parts.values()), source.name)
    try:
        yield parts
    except InputError:
        raise
    except (*_MALFORMED, *READ_ERRORS) as error:
        cause = str(error)[:100]
        raise InputError(f"{source.name} is damaged, or is not {kind} ({cause}).") from None


def xml_of(part: Source) -> ElementTree.Element:
    return ElementTree.fromstring(b"".join(part.chunks()))
