"""Put a page's HTML, style, scripts and data into one file."""

import base64
import json
import re
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from charrnn.errors import InputError
from charrnn.model.weights import Weights
from charrnn.own_files import is_export
from charrnn.store.atomic import write_atomically, writing

_WEB = Path(__file__).parent / "web"


def render(template: str, name: str, weights: Weights, data: dict[str, Any]) -> bytes:
    """Fill each {{file}} and {{data}}, in one pass, so that nothing filled in is read again."""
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

    def fill(slot: re.Match[str]) -> str:
        return as_json if slot[1] == "data" else (_WEB / slot[1]).read_text("utf-8")

    return re.sub(r"\{\{([\w.]+)\}\}", fill, (_WEB / template).read_text("utf-8")).encode()


def pack(array: NDArray[Any]) -> str:
    return base64.b64encode(array.tobytes()).decode()


def save(path: Path, content: bytes) -> Path:
    """An earlier page or export is replaced. Any other file is the user's own."""
    with writing(path):
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                if not is_export(file.read(1000)):
                    raise InputError(f"{path} exists, and is not charrnn's. Give another --out.")
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return path
