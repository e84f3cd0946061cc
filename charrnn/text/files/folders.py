"""The files of a folder or a zip that are worth reading."""

import glob
import os
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from charrnn.display.printable import shorten
from charrnn.errors import InputError
from charrnn.text.files import archive, file_types, own_files
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source

Listing = dict[PurePosixPath, Source]  # by their paths within the folder

_LITTER = "__macosx", "thumbs.db", "desktop.ini", "icon\r", "~$*", own_files.EVENTS


def is_folder(name: str) -> bool:
    return os.path.isdir(name) or (name.lower().endswith(".zip") and os.path.isfile(name))


def listing(name: str, skipped: Skipped) -> Listing:
    root = Path(name)
    found = dict(_walk(root, skipped)) if root.is_dir() else _unzipped(root, skipped)
    runs = {path.parent for path in found if path.name in (own_files.BEST, own_files.LAST)}
    saved_pages = {f"{path.stem}_files" for path in found if path.suffix in file_types.PAGES}
    for path, source in list(found.items()):
        if path.parent in runs and path.name in own_files.IN_A_RUN:  # the user's may lie beside
            skipped.add("the files of runs", shorten(found.pop(path).path.parent))
        elif not saved_pages.isdisjoint(path.parts[:-1]):
            skipped.add("the parts of saved web pages", found.pop(path).name)
        elif any(fnmatchcase(part.lower(), each) for part in path.parts for each in _LITTER):
            del found[path]
        else:
            subfolder = path.parts[0] if len(path.parts) > 1 else ""
            found[path] = replace(source, in_folder=True, subfolder=subfolder)
    return found


def _walk(root: Path, skipped: Skipped) -> Iterator[tuple[PurePosixPath, Source]]:
    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, files in os.walk(root, onerror=unreadable):
        for name in folders + files:
            if name.startswith(".") and name != ".lock":
                skipped.add("hidden files and folders", shorten(Path(parent, name)))
            elif name in folders and Path(parent, name).is_symlink():
                skipped.add("links to folders", shorten(Path(parent, name)))
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            yield PurePosixPath(path.relative_to(root).as_posix()), Source(path, shorten(path))


def _unzipped(file: Path, skipped: Skipped) -> Listing:
    found = {}
    for name, source in archive.members(Source(file, shorten(file))).items():
        path = PurePosixPath(name)
        if not any(part.startswith(".") or part == "__MACOSX" for part in path.parts):
            found[path] = source
        elif "__MACOSX" not in path.parts and path.name != ".DS_Store":
            skipped.add("hidden files and folders", source.name)
    # Zipping a folder puts all that it holds under its name.
    if len({path.parts[0] for path in found}) == 1 and all(len(p.parts) > 1 for p in found):
        return {PurePosixPath(*path.parts[1:]): source for path, source in found.items()}
    return found


def included(listings: dict[str, Listing], include: Sequence[str]) -> dict[str, Listing]:
    """Each folder's files that match. A glob that is some file's very name means just that name."""
    if not include:
        return listings
    spellings = {path: _spellings(path) for files in listings.values() for path in files}
    existing = {name for names in spellings.values() for name in names}
    globs = [_folded(each.removeprefix("./")) for each in include]
    globs = [glob.escape(each) if each in existing else each for each in globs]

    def matches(path: PurePosixPath) -> bool:
        return any(fnmatchcase(name, each) for each in globs for name in spellings[path])

    return {
        folder: {path: source for path, source in files.items() if matches(path)}
        for folder, files in listings.items()
    }


def _spellings(relative: PurePosixPath) -> list[str]:
    path = _folded(str(relative))
    return [_folded(relative.name), path, "/" + path]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def texts(
    files: list[Source], among_code: bool, encoding: str | None, skipped: Skipped
) -> list[Source]:
    """In a fixed order, and each with its format."""
    found = []
    is_site = not among_code and any(file.ending in file_types.PAGES for file in files)
    for file in sorted(files, key=lambda f: unicodedata.normalize("NFC", f.path.as_posix())):
        if file.is_regular:
            file = file_types.with_format(file, among_code)
            reason = file_types.reason_to_skip(file, encoding)
        else:
            reason = "broken links and special files"
        if is_site and file.format == "text" and file.ending in (".css", ".js"):
            reason = "the parts of saved web pages"
        if reason:
            skipped.add(reason, file.name)
        else:
            found.append(file)
    return found
