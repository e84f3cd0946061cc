"""Users' text, made harmless for a terminal, a log, a spreadsheet or a command line."""

import json
import os
import shlex
import subprocess
from pathlib import Path

_CONTROLS = [code for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"]
_AS_HEX = {code: f"\\x{code:02x}" for code in _CONTROLS}
_AS_JSON = {code: f"\\u{code:04x}" for code in (*_CONTROLS, 0x2028, 0x2029)}


def escape_controls(text: str) -> str:
    """Spell out the control characters, other than newline and tab, that drive a terminal."""
    return text.translate(_AS_HEX)


def one_line(text: str, width: int) -> str:
    """Its beginning, with ↵ for each line's end."""
    line = escape_controls(text[: width + 1].replace("\n", "↵").replace("\t", " "))
    return line if len(line) <= width else line[: width - 1] + "…"


def shorten(path: str | Path) -> str:
    """A path as a person would type it here."""
    here = Path.cwd()
    return str(Path(path).relative_to(here) if Path(path).is_relative_to(here) else path)


def json_line(value: object) -> str:
    """JSON that keeps letters readable, and that no reader takes for several lines."""
    return json.dumps(value, ensure_ascii=False).translate(_AS_JSON) + "\n"


def table_cell(text: str) -> str:
    """One cell of a tab-separated row, which a spreadsheet takes as text and not as a formula."""
    text = text.replace("\n", "\\n").replace("\t", "\\t")
    if text.lstrip().startswith(tuple("=+-@＝＋－＠")):
        return "'" + text
    if text.lstrip().startswith('"'):  # which would open a cell that swallows the next rows
        return '"' + text.replace('"', '""') + '"'
    return text


def command(*words: object) -> str:
    """A charrnn command that can be pasted into a shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["charrnn", *map(str, words)])


def setting(value: object) -> str:
    """A setting's value, as briefly as it can be told."""
    if isinstance(value, list):
        return ",".join(map(setting, value))
    if isinstance(value, float):
        return f"{value:g}"
    return shorten(value) if isinstance(value, str) else str(value).lower()
