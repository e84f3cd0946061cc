"""Give standard input, or data in memory, the form of a file, so that one reader serves all."""

import io
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from charrnn import torchrun
from charrnn.errors import InputError
from charrnn.store.atomic import writing
from charrnn.store.run_folder import RunFolder
from charrnn.text.sources import STDIN, Source, spool
from charrnn.text.vocabulary import code_points


def list_of_texts(items: Iterable[str]) -> list[str]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError("items= takes a list of strings.")
    texts = list(items)
    if not all(isinstance(text, str) for text in texts):
        raise InputError("items= takes a list of strings, and this holds something else.")
    return texts


@contextmanager
def piped_source(
    names: Sequence[str], text: str | None = None, items: Iterable[str] | None = None
) -> Iterator[Source | None]:
    """What `-` among `names` stands for."""
    if STDIN not in names:
        yield None
        return
    if text is not None:
        if not isinstance(text, str):
            raise InputError("text= takes a string.")
        try:
            stream, name = io.BytesIO(text.encode()), "text="
        except UnicodeEncodeError as error:
            code_points(text[error.start])  # says what is wrong with it
            raise
    elif items is not None:
        stream, name = io.BytesIO(json.dumps(list_of_texts(items)).encode()), "items="
    elif torchrun.processes() > 1:
        raise InputError("Several processes cannot share standard input. Give a file.")
    elif sys.stdin is None or sys.stdin.isatty():
        raise InputError("- reads standard input, but nothing is piped in.")
    else:
        stream, name = sys.stdin.buffer, "standard input"  # type: ignore[assignment]
    with tempfile.TemporaryDirectory(prefix="charrnn-", ignore_cleanup_errors=True) as folder:
        scratch = RunFolder(folder)
        path: Path = scratch.piped_text if items is None else scratch.piped_items
        with writing(path):
            source = spool(stream, path, name)
        yield source
