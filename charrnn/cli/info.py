from typing import Annotated

from typer import Option

from charrnn.cli import terminal
from charrnn.cli.common import ModelArgument, open_model
from charrnn.display.printable import json_line, one_line
from charrnn.display.wrapping import wrapped


def command(
    model: ModelArgument = None,
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Describe a model."""
    info = open_model(model).info
    if json:
        return terminal.write(json_line(vars(info)))
    chars = repr("".join(info.vocab[:100])) + (" ..." if len(info.vocab) > 100 else "")
    table = f"up to {info.ngrams} long, in {info.ngram_rows:,} rows" if info.ngrams else "none"
    labels = f"{len(info.labels):,}: {one_line(', '.join(info.labels), 200)}"
    chars = "".join(wrapped(chars, 68)).replace("\n", "\n" + " " * 12)
    terminal.write(
        f"cell        {info.cell}, {info.layers} layers of {info.hidden_size} units\n"
        f"n-grams     {table}\n"
        f"pointer     {f'up to {info.pointer:,} characters back' if info.pointer else 'none'}\n"
        f"parameters  {info.parameters:,}\n"
        f"writes      {'items' if info.items else 'running text'}\n"
        f"vocabulary  {len(info.vocab):,} characters:\n            {chars}\n"
        f"labels      {labels if info.labels else 'none'}\n"
        f"step        {info.step:,}\n"
        f"val loss    {'none' if info.val_loss is None else f'{info.val_loss:.4f}'}\n"
        f"format      {info.format}\n"
    )
