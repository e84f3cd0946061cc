import shutil
from itertools import groupby
from typing import Annotated

from typer import Argument, Option

from charrnn.api.comparison import Row, compare
from charrnn.cli import terminal
from charrnn.cli.notes import show_notes
from charrnn.display.printable import json_line, one_line, setting
from charrnn.display.wrapping import width_of, wrapped

_HEADER = ["run", "cell", "units", "parameters", "steps", "seconds", "val loss", "counting"]
_INDENT = "    "


def command(
    runs: Annotated[
        list[str] | None, Argument(metavar="RUN", help="Run folders. Default: all under runs/.")
    ] = None,
    plot: Annotated[
        str | None, Option(metavar="FILE.html", help="Also draw their loss against time.")
    ] = None,
    json: Annotated[bool, Option("--json", help="Print JSON, an object a run.")] = False,
) -> None:
    """Rank runs by their validation loss.

    Under each run are the settings in which it differs. `counting` is the loss of a model that
    only counts n-grams, on the same split: a good run is below it.
    """
    show_notes()
    rows = compare(*terminal.paths(runs or []), plot=plot)
    terminal.write("".join(map(json_line, rows)) if json else _table(rows))
    if plot:
        terminal.notice(f"Wrote {plot}. Open it in a browser.")


def _table(rows: list[Row]) -> str:
    widths = [
        max(map(width_of, column)) for column in zip(_HEADER, *map(_cells, rows), strict=True)
    ]

    def aligned(cells: list[str]) -> str:
        gaps = [" " * (width - width_of(cell)) for cell, width in zip(cells, widths, strict=True)]
        names = [cell + gap for cell, gap in zip(cells[:2], gaps, strict=False)]
        numbers = [gap + cell for cell, gap in zip(cells[2:], gaps[2:], strict=True)]
        return "  ".join(names + numbers)

    parts = []
    for _, (first, *others) in groupby(rows, key=lambda row: row["group"]):
        name = first["validates_on"]
        lines = [
            f"Validated on {one_line(name, 200)}" if name else "Not validated, and so not ranked"
        ]
        lines.append(aligned(_HEADER))
        for row in first, *others:
            lines += aligned(_cells(row)), *_differences(row)
        parts.append("\n".join(lines) + "\n")
    return "\n".join(parts)


def _cells(row: Row) -> list[str]:
    losses = [
        "-" if loss is None else f"{loss:.4f}" for loss in (row["val_loss"], row["baseline_loss"])
    ]
    sizes = [
        str(row["hidden_size"]),
        f"{row['parameters']:,}",
        f"{row['steps']:,}",
        f"{row['seconds']:,.1f}",
    ]
    return [one_line(row["run"], 200), row["cell"], *sizes, *losses]


def _differences(row: Row) -> list[str]:
    given = [(name, value) for name, value in row["differences"].items() if value not in (None, [])]
    words = [] if row["finished"] else ["(unfinished)"]
    words += [f"{name}={one_line(setting(value), 60)}" for name, value in given]
    text = "".join(wrapped(" ".join(words), max(shutil.get_terminal_size().columns - 4, 20)))
    return [_INDENT + line for line in text.splitlines()]
