"""Flags made from the fields of `Settings`."""

import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer

from charrnn.cli import terminal
from charrnn.config import Settings, flag

Command = Callable[..., None]


def with_flags(names: Iterable[str]) -> Callable[[Command], Command]:
    """Show Typer these settings in place of a command's `**settings`."""

    def decorate(command: Command) -> Command:
        first, *own, _ = inspect.signature(command).parameters.values()
        last = [p for p in own if p.kind is p.KEYWORD_ONLY]
        parameters = [first, *(p for p in own if p not in last), *map(_parameter, names), *last]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed."""
    if settings.get("field"):
        settings["field"] = terminal.typed(settings["field"])
    return {name: value for name, value in settings.items() if value not in (None, False, [])}


def _parameter(name: str) -> inspect.Parameter:
    """Values pass as text, so that flags, YAML and keywords meet the very same checks."""
    field = Settings.model_fields[name]
    extra: Any = field.json_schema_extra
    kind: Any = {bool: bool, list: list[str] | None}.get(type(field.default), str | None)
    default = f" Default: {field.default}." if field.default or field.default == 0 else ""
    option = typer.Option(
        flag(name),
        metavar=extra["metavar"] or None,
        help=f"{field.description}{'' if kind is bool else default}",
        show_default=False,
        rich_help_panel=extra["group"],
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind, option],
    )
