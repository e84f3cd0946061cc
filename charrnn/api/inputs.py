"""Give standard input, or data in memory, the form of a file, so that one reader serves all."""

import io
import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext

from charrnn.errors import InputError
from charrnn.text.files.own_files import PIPED_ITEMS, PIPED_TEXT
from charrnn.text.files.source import STDIN, Source, spooled
from charrnn.text.vocabulary import code_points
from charrnn.training.hardware import torchrun


def list_of_texts(items: Iterable[str]) -> list[str]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError("items= takes a list of strings.")
    texts = list(items)
    if not all(isinstance(text, str) for text in texts):
        raise InputError("items= takes a list of strings, and this holds something else.")
    return texts


def piped_source(
    names: Sequence[str], text: str | None = None, items: Iterable[str] | None = None
) -> AbstractContextManager[Source | None]:
    """What `-` among `names` stands for."""
    if STDIN not in names:
        return nullcontext()
    if text is not None:
        if not isinstance(text, str):
            raise InputError("text= takes a string.")
        try:
            return spooled(io.BytesIO(text.encode()), PIPED_TEXT, "text=")
        except UnicodeEncodeError as error:
            code_points(text[error.start])  # says what is wrong with it
            raise
    if items is not None:
        return spooled(io.BytesIO(json.dumps(list_of_texts(items)).encode()), PIPED_ITEMS, "items=")
    if torchrun.processes() > 1:
        raise InputError("Several processes cannot share standard input. Give a file.")
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("- reads standard input, but nothing is piped in.")
    return spooled(sys.stdin.buffer, PIPED_TEXT, "standard input")
