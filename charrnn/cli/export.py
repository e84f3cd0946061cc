from typing import Annotated

from typer import Option

from charrnn.cli import terminal
from charrnn.cli.common import ModelArgument, open_model


def command(
    out: Annotated[
        str, Option(metavar="FILE", help="NAME.html for a page that writes text, or NAME.onnx.")
    ],
    model: ModelArgument = None,
) -> None:
    """Share a model as one web page, or as ONNX."""
    path = open_model(model).export(out)
    terminal.notice(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB).")
