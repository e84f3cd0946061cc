"""What the commands that take a model share."""

from typing import Annotated

import typer

from charrnn.api.model import Model, load
from charrnn.cli import terminal
from charrnn.cli.notes import show_notes
from charrnn.resources import MODELS

ModelArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="MODEL",
        help=f"A run folder, a .safetensors file or {', '.join(MODELS)}. Default: the latest run.",
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's encoding, if not UTF-8 or UTF-16.")
]
Device = Annotated[str, typer.Option(metavar="NAME", help="cpu, auto, cuda, cuda:N or mps.")]


def open_model(name: str | None, device: str = "cpu") -> Model:
    show_notes()
    model = load(name, device)
    if name is None:
        terminal.notice(f"Using the latest run, {model.path}")
    return model
