"""What the settings of training and the options of sampling share: one field is also a flag."""

from collections.abc import Iterable
from typing import Any

import pydantic

USUAL = "All that most runs need"  # the group that --help shows first

any_case = pydantic.BeforeValidator(
    lambda value: value.lower() if isinstance(value, str) else value
)


def option(
    metavar: str, help: str, default: object = None, group: str | None = None, **rules: Any
) -> Any:
    extra: dict[str, Any] = {"group": group, "metavar": metavar}
    return pydantic.Field(default, description=help, json_schema_extra=extra, **rules)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def one_or_more(value: object) -> list[object]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


def plain(value: Any) -> Any:
    """Python's own form of a NumPy or torch scalar or array."""
    return value.tolist() if hasattr(value, "tolist") else value


def explain(error: pydantic.ValidationError, as_flag: bool = True) -> str:
    """The first thing that is wrong, under the name that the user knows."""
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if not problem["loc"]:
        return message
    label = name = str(problem["loc"][0])
    if as_flag:
        label = f"{flag(name)} ({name})" if "_" in name else flag(name)
    return f"{label} cannot be {repr(problem['input'])[:80]}: {message}."
