from typing import Annotated, Any

import typer

from charrnn.api.runs import train
from charrnn.cli import terminal
from charrnn.cli.allocator import keep_freed_memory
from charrnn.cli.flags import given, with_flags
from charrnn.cli.notes import show_notes
from charrnn.config import Settings, presets, read_config
from charrnn.display.printable import json_line
from charrnn.training.hardware import torchrun


@with_flags({name: field for name, field in Settings.model_fields.items() if name != "data"})
def command(
    data: Annotated[
        list[str] | None,
        typer.Argument(metavar="DATA", help=Settings.model_fields["data"].description),
    ] = None,
    *,
    config: Annotated[
        str | None,
        typer.Option(metavar="FILE", help=f"A YAML file, or a preset: {', '.join(presets())}."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the settings as YAML, and train nothing.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    **settings: Any,
) -> None:
    """Train a model on text, a list or a table.

    With no DATA, it learns from Python's standard library. Whatever you leave unset is chosen
    to suit the data and the budget, so `charrnn train FILE --time 2m` is usually all you need.
    """
    quiet = settings["quiet"] or (config and read_config(config).quiet)
    if not quiet and torchrun.local_rank() == 0:
        show_notes()
    keep_freed_memory()
    data = terminal.paths(data or [])
    if dry_run:
        result = train(*data, config=config, dry_run=True, **given(settings)).to_yaml()
    else:
        run = train(*data, config=config, **given(settings))
        names = "steps", "seconds", "chars_per_second", "val_loss"
        result = json_line({"run": str(run.path)} | {name: getattr(run, name) for name in names})
    if (dry_run or json) and torchrun.rank() == 0:
        terminal.write(result)
