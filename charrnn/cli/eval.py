import math
from collections.abc import Iterable
from typing import Annotated, Any

from typer import Argument, Option

from charrnn.cli import terminal
from charrnn.cli.common import Device, ModelArgument, open_model
from charrnn.cli.flags import given, with_flags
from charrnn.config import Settings
from charrnn.display.printable import json_line, table_cell
from charrnn.inference.scoring.scorer import Score
from charrnn.text.reading.reader import READING


@with_flags({name: Settings.model_fields[name] for name in READING})
def command(
    model: ModelArgument = None,
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="FILE",
            help="Files, folders, or - for standard input. Default: the run's validation part.",
        ),
    ] = None,
    *,
    window: Annotated[
        int | None, Option(metavar="N", help="Start from an empty state every N characters.")
    ] = None,
    data: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="With no FILE: where the run's data is now, if it has moved."),
    ] = None,
    each: Annotated[bool, Option("--each", help="Score each line or item by itself.")] = False,
    device: Device = "cpu",
    json: Annotated[bool, Option("--json", help="Print JSON, an object a line.")] = False,
    **reading: Any,
) -> None:
    """Score how well a model predicts some text.

    The loss is in nats per character. The lower it is, the less the text surprised the model.
    """
    loaded, files = open_model(model, device), terminal.paths(files) if files else None
    reading["data"] = terminal.paths(data or [])
    if each:
        return _print_each(loaded.evaluate_each(files=files, window=window, **given(reading)), json)
    score = loaded.evaluate(files=files, window=window, **given(reading))
    terminal.write(
        json_line(vars(score))
        if json
        else f"loss           {score.loss:.4f} nats per character\n"
        f"bits per char  {score.bits_per_char:.4f}\n"
        f"perplexity     {score.perplexity:.3f}\n"
        f"accuracy       {score.accuracy:.2%}\n"
        f"characters     {score.chars:,}\n"
        f"unknown        {score.unknown:,}\n"
    )


def _print_each(scored: Iterable[tuple[str, Score]], json: bool) -> None:
    for index, (text, score) in enumerate(scored):
        if json:
            values = {k: None if math.isnan(v) else v for k, v in vars(score).items()}
            terminal.write(json_line({"text": text} | values))
            continue
        if index == 0:
            terminal.write("loss\tchars\tunknown\ttext\n")
        terminal.write(f"{score.loss:.4f}\t{score.chars}\t{score.unknown}\t{table_cell(text)}\n")
