from typing import Annotated

from typer import Option

from charrnn.cli import terminal
from charrnn.cli.common import Encoding, ModelArgument, open_model


def command(
    model: ModelArgument = None,
    text: Annotated[
        str | None,
        Option("--text", metavar="TEXT", help="What the model reads. Default: a sample."),
    ] = None,
    file: Annotated[
        str | None, Option("--file", metavar="FILE", help="Take the text from this file.")
    ] = None,
    encoding: Encoding = None,
    label: Annotated[
        str | None,
        Option("--label", metavar="NAME", help="Read it under this label. Default: the commonest."),
    ] = None,
    out: Annotated[str, Option(metavar="PAGE.html", help="The page to write.")] = "inspect.html",
) -> None:
    """Write a web page that shows the gates and memory at work."""
    page = open_model(model).inspect(
        out, text and terminal.typed(text), file, label and terminal.typed(label), encoding
    )
    terminal.notice(f"Wrote {page}. Open it in a browser.")
