import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from charrnn.api.model import Model
from charrnn.cli import terminal
from charrnn.cli.common import Device, ModelArgument, open_model
from charrnn.errors import CharRNNError, InputError
from charrnn.inference.request import DEFAULT_TEMPERATURE, SampleOptions
from charrnn.printable import json_line
from charrnn.text.decoding import clean, read_text
from charrnn.text.sources import Source

_RULE = "-" * 40 + "\n"


# fmt: off
def command(
    model: ModelArgument = None,
    stray: Annotated[list[str] | None, Argument(hidden=True)] = None,
    prime: Annotated[str, Option(
        metavar="TEXT", show_default=False, help="The text to continue.")] = "",
    prime_file: Annotated[str | None, Option(
        metavar="FILE", help="Read the prime from this file.")] = None,
    length: Annotated[int | None, Option(
        metavar="N", help="New characters: 500 by default. For items, the most allowed.")] = None,
    count: Annotated[int | None, Option(
        "--count", "-n", metavar="N", help="Samples: by default 1 text, or 10 items.")] = None,
    temperature: Annotated[float, Option(
        "--temperature", "-t", metavar="X", help="Higher is wilder; 0 is greedy.",
    )] = DEFAULT_TEMPERATURE,
    top_k: Annotated[int | None, Option(
        metavar="N", help="Draw from the N likeliest characters.")] = None,
    top_p: Annotated[float | None, Option(
        metavar="X", help="Draw from the likeliest characters that make up this share.")] = None,
    seed: Annotated[int | None, Option(
        metavar="N", help="Makes the output repeatable.")] = None,
    stop: Annotated[list[str] | None, Option(
        metavar="TEXT", help="End a sample at this. Repeatable. In bash, $'\\n' is a newline.",
    )] = None,
    pattern: Annotated[str | None, Option(
        metavar="REGEX", help="Every sample, with its prime, matches this in full.")] = None,
    new_only: Annotated[bool, Option(
        "--new-only", help="Give only items that are not in the data, and none twice.")] = False,
    interactive: Annotated[bool, Option(
        "--interactive", "-i", help="Continue each line that you type.")] = False,
    device: Device = "cpu",
    json: Annotated[bool, Option(
        "--json", help="Print a JSON object for each sample.")] = False,
) -> None:
    """Write new text with a trained model."""
    if stray:
        raise InputError(f"{stray[0]!r} is one too many. A text to continue goes in --prime.")
    if prime and prime_file:
        raise InputError("--prime and --prime-file do not go together. Give one of them.")
    loaded = open_model(model, device)
    if prime_file:
        prime = read_text(Source(Path(prime_file), prime_file), None)
        prime = prime.removesuffix("\n") if loaded.info.items else prime
    prime = terminal.typed(prime)
    options = SampleOptions(
        length=length,
        temperature=temperature,
        top_k=top_k,
        top_p=top_p,
        seed=seed,
        stop=[terminal.typed(text) for text in stop or []],
        pattern=pattern and terminal.typed(pattern),
        new_only=new_only,
    )
    if not interactive:
        return _print_samples(loaded, prime, count, options, json)
    loaded.samples(prime, count, **options)  # so that a bad flag is an error at once
    for line in _typed_lines():
        try:
            _print_samples(loaded, prime + line, count, options, json)
        except CharRNNError as error:
            terminal.notice(f"Error: {error}")
        terminal.write(flush=True)
# fmt: on


def _print_samples(
    model: Model, prime: str, count: int | None, options: SampleOptions, json: bool
) -> None:
    items = model.info.items
    if not items and not json and count in (None, 1):
        return _print_as_drawn(clean(prime), model.stream(prime, **options))
    between = _RULE if not items else "\n" if model.multiline else ""
    for index, sample in enumerate(model.samples(prime, count, **options)):
        if json:
            terminal.write(json_line(vars(sample) if items else {"text": sample.text}))
            continue
        # Marks are for a reader. In a pipe, each line is just the item.
        marked = sample.new is not None and terminal.on_terminal() and not options["new_only"]
        mark = ("  (new)" if sample.new else "  (seen)") if marked else ""
        terminal.write(f"{between if index else ''}{sample.text}{mark}\n")


def _print_as_drawn(prime: str, chars: Iterator[str]) -> None:
    """In bursts, since a write for each character would be slow."""
    pending, flushed_at = [prime], 0.0
    for char in chars:
        pending.append(char)
        if time.monotonic() - flushed_at > 0.02:
            terminal.write("".join(pending), flush=True)
            pending, flushed_at = [], time.monotonic()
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
        terminal.write("\n" * at_keyboard)  # or the shell's prompt would follow ours
