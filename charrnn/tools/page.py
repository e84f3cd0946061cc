"""Put a page's HTML, style, scripts and data into one file."""

import base64
import json
import re
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from charrnn.errors import InputError
from charrnn.model.weights import Weights
from charrnn.store.atomic import write_atomically, writing
from charrnn.text.files.own_files import is_export

_WEB = Path(__file__).parent / "web"


def fill(template: str, **slots: str) -> bytes:
    """Fill each {{file}} and {{slot}}, in one pass, so that nothing filled in is read again."""

    def content(slot: re.Match[str]) -> str:
        return slots[slot[1]] if slot[1] in slots else (_WEB / slot[1]).read_text("utf-8")

    page = re.sub(r"\{\{([\w.]+)\}\}", content, (_WEB / template).read_text("utf-8"))
    return page.encode(errors="replace")  # a folder's name may not be sound Unicode


def render(template: str, name: str, weights: Weights, data: dict[str, Any]) -> bytes:
    """A page about one model, whose scripts find `data` in it."""
    size = weights.architecture
    about = {
        "name": name,
        "cell": size.cell,
        "layers": size.layers,
        "units": size.hidden_size,
        "items": weights.vocabulary.items,
        "symbols": weights.vocabulary.symbols,
    }
    # With no "<" in it, no text can close the script element that holds it.
    as_json = json.dumps(about | data, separators=(",", ":")).replace("<", "\\u003c")
    return fill(template, data=as_json)


def check_is_html(path: Path, flag: str) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{flag} {path} should end in .html.")


def pack(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()


def save(path: Path, content: bytes) -> Path:
    """An earlier page or export is replaced. Any other file is the user's own."""
    with writing(path):
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                if not is_export(file.read(1000)):
                    raise InputError(f"{path} exists, and is not charrnn's. Give another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return path
