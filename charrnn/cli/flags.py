"""Flags made from the fields of `Settings` and of `Request`."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from charrnn.cli import terminal
from charrnn.options import flag

Command = Callable[..., None]

_SHORT = {"count": ["-n"], "temperature": ["-t"]}
_REPEATABLE = "field", "where", "include", "stop", "data", "mention", "avoid", "avoid_file"
# As against paths.
_TEXTS = "field", "where", "label", "delimiter", "prime", "stop", "pattern", "mention", "avoid"


def with_flags(fields: Mapping[str, FieldInfo]) -> Callable[[Command], Command]:
    """Show Typer these fields in place of a command's `**flags`."""

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        last = [p for p in own if p.kind is p.KEYWORD_ONLY]
        made = [_parameter(name, field) for name, field in fields.items()]
        parameters = [*(p for p in own if p not in last), *made, *last]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were typed."""
    typed = {name: value for name, value in flags.items() if value not in (None, False, [])}
    for name in typed.keys() & _TEXTS:
        value = typed[name]
        typed[name] = (
            [*map(terminal.typed, value)] if name in _REPEATABLE else terminal.typed(value)
        )
    return typed


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """Values pass as text, so that flags, YAML and keywords meet the very same checks."""
    extra: Any = field.json_schema_extra
    is_switch = field.default is False
    kind: Any = bool if is_switch else list[str] | None if name in _REPEATABLE else str | None
    has_default = not is_switch and field.default not in (None, "", [])
    option = typer.Option(
        flag(name),
        *_SHORT.get(name, []),
        metavar=extra["metavar"] or None,
        help=f"{field.description} Default: {field.default}." if has_default else field.description,
        show_default=False,
        rich_help_panel=extra["group"],
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if is_switch else None,
        annotation=Annotated[kind, option],
    )
