"""The paragraphs of an e-book, in the order of reading."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from charrnn.errors import InputError
from charrnn.text.files.archive import package, xml_of
from charrnn.text.files.source import Source
from charrnn.text.reading.formats.html import read_html


def read_epub(source: Source) -> Iterator[str]:
    with package(source, "an e-book") as parts:

        def elements(part: str, tag: str) -> list[dict[str, str]]:
            return [element.attrib for element in xml_of(parts[part]).iterfind(f".//{{*}}{tag}")]

        index = elements("META-INF/container.xml", "rootfile")[0]["full-path"]
        files = {item["id"]: item for item in elements(index, "item")}
        locks = "META-INF/encryption.xml"  # which a free book may have too, for its fonts
        locked = elements(locks, "CipherReference") if locks in parts else []
        for chapter in elements(index, "itemref"):
            file = files[chapter["idref"]]
            if chapter.get("linear") == "no" or "nav" in file.get("properties", "").split():
                continue
            name = posixpath.normpath(posixpath.join(index, "..", unquote(file["href"])))
            if any(unquote(each["URI"]) == name for each in locked):
                raise InputError(f"{source.name} is locked by DRM, so its text cannot be read.")
            yield from read_html(parts[name], None, is_chapter=True)
