from itertools import chain
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic.fields import FieldInfo
from typer import Argument, Option

from charrnn.api.model import Model, load
from charrnn.cli import terminal
from charrnn.cli.common import Device, Encoding, ModelArgument, open_model
from charrnn.cli.flags import given, with_flags
from charrnn.cli.printing import at_keyboard, fitted, print_as_drawn, typed_lines
from charrnn.cli.story import write_together
from charrnn.display.printable import json_line
from charrnn.errors import CharRNNError, InputError
from charrnn.inference.sampling.request import Request, SampleOptions, parse_request
from charrnn.inference.sampling.word_lists import in_files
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
        bool,
        Option(
            "--interactive",
            "-i",
            help="Take turns with the model at a story, or have it continue each line.",
        ),
    ] = False,
    device: Device = "cpu",
    json: Annotated[bool, Option("--json", help="Print a JSON object for each sample.")] = False,
    **flags: Any,
) -> None:
    """Write new text with a trained model."""
    if stray:
        raise InputError(f"{stray[0]!r} is one too many. A text to continue goes in --prime.")
    options: dict[str, Any] = dict(parse_request(**given(flags)))
    prime = str(options.pop("prime"))
    if prime and prime_file:
        raise InputError("--prime and --prime-file do not go together. Give one of them.")
    options["data"] = terminal.paths(flags["data"] or [])
    avoided = in_files(terminal.paths(flags["avoid_file"] or []), known_encoding(encoding))
    options |= {"avoid": [*options["avoid"], *avoided], "avoid_file": None}
    loaded = open_model(model, device)
    if options["blend"] is not None:
        options["blend"] = load(str(options["blend"]), device)  # once, however many lines are typed
    if prime_file:
        prime = read_text(Source(Path(prime_file), prime_file), known_encoding(encoding))
        prime = prime.removesuffix("\n") if loaded.info.items else prime
    is_one_text = not (
        loaded.info.items or json or options["pattern"] or (options["count"] or 1) > 1
    )
    if interactive and is_one_text and at_keyboard():
        del options["count"]
        write_together(loaded, clean(prime), options)
    elif interactive:
        _converse(loaded, prime, json, **options)
    else:
        _print_samples(loaded, prime, json, **options)


def _converse(model: Model, prime: str, json: bool, **options: Any) -> None:
    model.samples(prime, **options)  # so that a bad flag is an error at once
    for line in typed_lines("Type a beginning and press Enter. Ctrl-C leaves."):
        try:
            _print_samples(model, prime + line, json, **options)
        except CharRNNError as error:
            terminal.notice(f"Error: {error}")
        terminal.write(flush=True)


def _print_samples(model: Model, prime: str, json: bool, **options: Any) -> None:
    info, count = model.info, options.pop("count")
    items, other = info.items, options["blend"]
    if not items and not json and count in (None, 1) and options["pattern"] is None:
        return print_as_drawn(chain(clean(prime), model.stream(prime, **options)))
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
        terminal.write("".join([between if index else "", *fitted([text, mark]), "\n"]))
