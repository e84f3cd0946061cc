"""What kind of file something is, by its name and its first bytes."""

import re
from fnmatch import fnmatchcase
from typing import Literal

from charrnn import own_files
from charrnn.text.source import Source

Format = Literal["text", "csv", "json", "fasta"]
SECRET = "keys and secrets"

_FORMATS: dict[Format, tuple[str, ...]] = {
    "csv": (".csv", ".tsv", ".tab"),
    "json": (".json", ".jsonl", ".ndjson"),
    "fasta": (".fasta", ".fa", ".fna", ".faa", ".ffn", ".fas"),
}
_DOCUMENT_SIGNATURES = b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0"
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


def format_of(source: Source) -> Format:
    return next((kind for kind, endings in _FORMATS.items() if source.ending in endings), "text")


def opens_like_json(text: str) -> bool:
    return re.match(r'\s*(\{\s*["}]|\[\s*([]["{\d]|null))', text) is not None


def is_document(head: bytes) -> bool:
    """A PDF, a zip, or a file of an office program."""
    return head.startswith(_DOCUMENT_SIGNATURES)


def reason_to_skip(source: Source, encoding: str | None) -> str | None:
    """What a file in a folder is, if it is not text to learn from."""
    if not source.path.is_file():
        return "broken links and special files"
    head = source.head()
    if _is_binary(head, encoding):
        return "binary files"
    if own_files.is_export(head):
        return "pages that charrnn wrote"
    return SECRET if _is_secret(source, head) else None


def _is_binary(head: bytes, encoding: str | None) -> bool:
    """Git's rule, a NUL near the start, which UTF-16 breaks and a PDF can slip past."""
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in "a".encode(encoding or "utf-8")
    return is_document(head) or (b"\0" in head[:8192] and not wide)


def _is_secret(source: Source, head: bytes) -> bool:
    paths = [source.path, source.path.resolve()] if source.path.is_symlink() else [source.path]
    for name in (path.name.lower().removesuffix(".gz") for path in paths):
        if any(fnmatchcase(name, pattern) for pattern in _SECRET_NAMES):
            return True
    narrow = head.replace(b"\0", b"")  # which makes ASCII of the same letters in UTF-16
    return any(key.search(narrow) for key in _PRIVATE_KEYS)
