"""Flags in, text out. Each command is a thin module over the Python API."""

import atexit
import gc
import signal
import sys
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperOption

from charrnn.cli import terminal
from charrnn.options import USUAL
from charrnn.training.run.signals import ending_signals

COMMANDS = "train", "sample", "eval", "compare", "info", "inspect", "export"


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.write(f"charrnn {version('charrnn')}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Train a character-level LSTM on any text, and write more of it.

    Start with `charrnn train FILE`, then `charrnn sample`.
    """


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Left to itself, Typer would keep the last of two values and drop the first."""
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(typed).items():
            if (
                times > 1
                and isinstance(option, TyperOption)
                and not (option.multiple or option.is_flag)
            ):
                ctx.fail(f"{option.opts[0]} takes one value, and is given {times} times. Keep one.")
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Braces, in which Typer puts what is required, read as a template left unfilled."""
        shown = [p for p in self.get_params(ctx) if isinstance(p, TyperArgument) and not p.hidden]
        names = [f"{p.metavar}{'...' if p.nargs < 0 else ''}" for p in shown]
        pairs = zip(names, shown, strict=True)
        return ["[OPTIONS]", *(name if p.required else f"[{name}]" for name, p in pairs)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Typer heads its groups of options only when Rich draws the help."""
        groups: dict[str, list[tuple[str, str]]] = {"Arguments": [], USUAL: []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                group = getattr(parameter, "rich_help_panel", None)
                if isinstance(parameter, TyperArgument):
                    group, record = "Arguments", (parameter.metavar or "", parameter.help or "")
                groups.setdefault(group or "Options", []).append(record)
        for group in filter(groups.get, groups):
            with formatter.section(group):
                formatter.write_dl(groups[group])


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,  # Rich would eat [brackets], and is slow to import
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in commands:
        command = import_module(f"charrnn.cli.{name}").command
        app.command(name, cls=_Command)(terminal.reporting_errors(command))
    return app


def main() -> None:
    # Imports leave no garbage, and looking for some takes a tenth of a quick command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    terminal.use_utf8()
    for ending in ending_signals():
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    asked_for = [name for name in sys.argv[1:2] if name in COMMANDS]
    try:
        app = build_app(asked_for or COMMANDS)  # building all of them takes a while
        app(prog_name="charrnn", windows_expand_args=False)  # or --pattern '.*' would list files
    except KeyboardInterrupt:  # during the imports
        sys.exit(130)
