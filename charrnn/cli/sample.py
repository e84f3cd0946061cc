import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic.fields import FieldInfo
from typer import Argument, Option

from charrnn.api.model import Model, load
from charrnn.cli import terminal
from charrnn.cli.common import Device, Encoding, ModelArgument, open_model
from charrnn.cli.flags import given, with_flags
from charrnn.display.printable import json_line
from charrnn.display.wrapping import wrapped
from charrnn.errors import CharRNNError, InputError
from charrnn.inference.sampling.request import Request, SampleOptions, parse_request
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import clean, known_encoding, read_text

_RULE = "-" * 40 + "\n"


_HINTS = get_type_hints(Request, include_extras=True)
_FLAGS = {
    name: FieldInfo.from_annotation(_HINTS[name])
    for name in ("prime", "count", *SampleOptions.__annotations__)
}


@with_flags(_FLAGS)
def command(
    model: ModelArgument = None,
    stray: Annotated[list[str] | None, Argument(hidden=True)] = None,
    *,
    prime_file: Annotated[
        str | None, Option(metavar="FILE", help="Read the prime from this file.")
    ] = None,
    encoding: Encoding = None,
    interactive: Annotated[
        bool, Option("--interactive", "-i", help="Continue each line that you type.")
    ] = False,
    device: Device = "cpu",
    json: Annotated[bool, Option("--json", help="Print a JSON object for each sample.")] = False,
    **flags: Any,
) -> None:
    """Write new text with a trained model."""
    if stray:
        raise InputError(f"{stray[0]!r} is one too many. A text to continue goes in --prime.")
    options = dict(parse_request(**given(flags)))
    prime = str(options.pop("prime"))
    if prime and prime_file:
        raise InputError("--prime and --prime-file do not go together. Give one of them.")
    options["data"] = terminal.paths(flags["data"] or [])
    loaded = open_model(model, device)
    if options["blend"] is not None:
        options["blend"] = load(str(options["blend"]), device)  # once, however many lines are typed
    if prime_file:
        prime = read_text(Source(Path(prime_file), prime_file), known_encoding(encoding))
        prime = prime.removesuffix("\n") if loaded.info.items else prime
    if interactive:
        _converse(loaded, prime, json, **options)
    else:
        _print_samples(loaded, prime, json, **options)


def _converse(model: Model, prime: str, json: bool, **options: Any) -> None:
    model.samples(prime, **options)  # so that a bad flag is an error at once
    for line in _typed_lines():
        try:
            _print_samples(model, prime + line, json, **options)
        except CharRNNError as error:
            terminal.notice(f"Error: {error}")
        terminal.write(flush=True)


def _print_samples(model: Model, prime: str, json: bool, **options: Any) -> None:
    info, count = model.info, options.pop("count")
    items, other = info.items, options["blend"]
    if not items and not json and count in (None, 1) and options["pattern"] is None:
        return _print_as_drawn(chain(clean(prime), model.stream(prime, **options)))
    keys = ["text", "new"] if items else ["text"]
    if info.labels or (other and other.info.labels):
        keys.append("label")
    multiline = model.multiline or (other and other.info.items and other.multiline)
    between = _RULE if not items else "\n" if multiline else ""
    for index, sample in enumerate(model.samples(prime, count, **options)):
        if json:
            terminal.write(json_line({key: getattr(sample, key) for key in keys}))
            continue
        # Marks are for a reader. In a pipe, each line is just the item.
        marked = sample.new is not None and terminal.on_terminal() and not options["new_only"]
        mark = ("  (new)" if sample.new else "  (seen)") if marked else ""
        if sample.label and not options["label"] and terminal.on_terminal():
            mark += f"  [{sample.label}]"
        # An item's own last newline would set it farther from the next than the others are.
        text = sample.text.rstrip("\n") if items else sample.text
        terminal.write("".join([between if index else "", *_fitted([text, mark]), "\n"]))


def _fitted(pieces: Iterable[str]) -> Iterable[str]:
    return wrapped(pieces, shutil.get_terminal_size().columns) if terminal.on_terminal() else pieces


def _print_as_drawn(chars: Iterator[str]) -> None:
    """In bursts, since a write for each character would be slow."""
    pending, flushed_at = [], 0.0
    try:
        for piece in _fitted(chars):
            pending.append(piece)
            if time.monotonic() - flushed_at > 0.02:
                terminal.write("".join(pending), flush=True)
                pending, flushed_at = [], time.monotonic()
    finally:  # an error too starts on a line of its own
        terminal.write("".join(pending) + "\n")


def _typed_lines() -> Iterator[str]:
    at_keyboard = sys.stdin.isatty() and terminal.on_terminal()
    if at_keyboard:
        terminal.notice("Type a beginning and press Enter. Ctrl-C leaves.")
        with suppress(ImportError):
            import readline  # noqa: F401  gives `input` its editing and history
    try:
        with suppress(EOFError):
            while True:
                yield terminal.typed(input("> " if at_keyboard else "")).removesuffix("\r")
    finally:
        terminal.write("\n" if at_keyboard else "")  # or the shell's prompt would follow ours
