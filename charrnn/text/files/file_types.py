"""What kind of file something is, by its name and its first bytes."""

import re
from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase

from charrnn.text.files import own_files
from charrnn.text.files.source import Format, Source

SECRET = "keys and secrets"
TABLES, DOCUMENTS = ("csv", "json", "xlsx"), ("docx", "epub", "html", "rtf")
PAGES = ".html", ".htm", ".xhtml"
TWITTER_PREFIX = re.compile(r"\s*(?:window\.YTD|Grailbird\.data)\.[\w.]+ ?= ?")  # then comes JSON

_ENDINGS: dict[Format, tuple[str, ...]] = {
    "csv": (".csv", ".tsv", ".tab"),
    "json": (".json", ".jsonl", ".ndjson"),
    "xlsx": (".xlsx", ".xlsm"),
    "fasta": (".fasta", ".fa", ".fna", ".faa", ".ffn", ".fas"),
    "docx": (".docx",),
    "epub": (".epub",),
    "html": PAGES,
    "rtf": (".rtf",),
}
_FORMATS = {ending: format for format, endings in _ENDINGS.items() for ending in endings}
# fmt: off
_CODE = {
    ".c", ".cpp", ".cs", ".go", ".h", ".java", ".js", ".jsx", ".kt", ".lua", ".php", ".pl", ".py",
    ".rb", ".rs", ".scala", ".sh", ".svelte", ".swift", ".ts", ".tsx", ".vue",
}
# fmt: on
_PAGES_FOR_A_SCRIPT = 4  # a site has many pages for each file of code, and a program few
_UNREADABLE = {
    rb"%PDF-": "is a PDF, which cannot be read. Save it as text or as a Word document",
    rb"\xd0\xcf\x11\xe0": "is an old Office file. Save it as .docx, .xlsx or plain text",
    rb"PK\x03\x04": "is a zip or a document, not text. Only .zip, .docx, .xlsx and .epub are read, "
    "by those endings. Save it as one of them, or as plain text",
    rb"\x28\xb5\x2f\xfd": "is compressed with Zstandard. Unpack it first, with zstd -d",
    rb"PAR1\x15": "is a Parquet file. Save it as CSV or JSON Lines",
    rb"(?s).{257}ustar[\0 ]": "is a tar archive. Unpack it, and give the folder",
}
_SECRET_NAMES = (
    *("env", "*.env", "*.env[._~-]*", "*.envrc", "*netrc", "*htpasswd"),
    *("env.local", "env.dev*", "env.test", "env.stag*", "env.prod*"),
    *("*.key", "*.tfvars", "*.tfstate*", "credentials", "credentials.json", "client_secret*.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
)
# A key's first line and the start of its body: code and prose may well mention the line alone.
_PRIVATE_KEYS = [
    re.compile(
        rb"BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-{4,5}(?:\\[rn]|\W){0,60}+"  # quotes, comment marks
        rb"(?:[A-Za-z0-9+/]{16}|[A-Za-z0-9+/=]+(?:\r|\n|\\[rn]|-Type:|: \S))"
    ),
    re.compile(rb"PuTTY-User-Key-File-\d: "),
    re.compile(rb"AGE-SECRET-KEY-1[A-Z0-9]{20}"),
]


def with_format(source: Source, among_code: bool = False) -> Source:
    format = "json" if is_from_twitter(source) else _FORMATS.get(source.ending, "text")
    return replace(source, format="text" if format == "html" and among_code else format)


def is_from_twitter(source: Source) -> bool:
    start = source.head(200).decode("utf-8-sig", "ignore") if source.ending == ".js" else ""
    return TWITTER_PREFIX.match(start) is not None


def is_about_the_rest(source: Source) -> bool:
    is_so_named = source.path.name.lower().startswith(("readme", "licen", "copying"))
    return is_so_named and source.in_folder and source.format not in TABLES


def is_source_code(files: Collection[Source]) -> bool:
    """Whether these are a program's files, among which HTML is source too."""
    pages = [file for file in files if file.ending in PAGES]
    code = [file for file in files if file.ending in _CODE and file.is_regular]
    if all(file.ending == ".js" for file in code):  # an exported chat has a little of that too
        sizes = [sum(file.size for file in kind if file.is_regular) for kind in (code, pages)]
        return 10 * sizes[0] > sizes[1]
    return _PAGES_FOR_A_SCRIPT * len(code) > len(pages)


def opens_like_json(text: str) -> bool:
    return re.match(r'\s*(\{\s*["}]|\[\s*([]["{\d]|null))', text) is not None


def why_unreadable(head: bytes) -> str | None:
    return next((why for start, why in _UNREADABLE.items() if re.match(start, head)), None)


def reason_to_skip(source: Source, encoding: str | None) -> str | None:
    """What a file in a folder is, if it is not text to learn from."""
    head = source.head()
    if source.format not in ("docx", "epub", "xlsx") and _is_binary(head, encoding):
        return "binary files"
    if own_files.is_export(head):
        return "pages that charrnn wrote"
    if source.path.name.startswith("deleted-") and is_from_twitter(source):
        return "deleted posts"
    return SECRET if _is_secret(source, head) else None


def _is_binary(head: bytes, encoding: str | None) -> bool:
    """Git's rule, a NUL near the start, which UTF-16 breaks and a PDF can slip past."""
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in "a".encode(encoding or "utf-8")
    return bool(why_unreadable(head)) or (b"\0" in head[:8192] and not wide)


def _is_secret(source: Source, head: bytes) -> bool:
    is_link = not source.member and source.path.is_symlink()
    files = [source, replace(source, path=source.path.resolve())] if is_link else [source]
    for name in (file.plain_name.lower() for file in files):
        if any(fnmatchcase(name, pattern) for pattern in _SECRET_NAMES):
            return True
    narrow = head.replace(b"\0", b"")  # which makes ASCII of the same letters in UTF-16
    return any(key.search(narrow) for key in _PRIVATE_KEYS)
