"""What a caller can ask of the sampler."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from charrnn.errors import InputError

DEFAULT_LENGTH = 500
DEFAULT_TEMPERATURE = 0.8
DEFAULT_ITEM_COUNT = 10


class SampleOptions(TypedDict, total=False):
    """The keywords of `Model.sample`, which are the flags of `charrnn sample`."""

    length: int | None
    temperature: float
    top_k: int | None
    top_p: float | None
    seed: int | None
    stop: str | Sequence[str] | None
    pattern: str | None
    new_only: bool


@dataclass(frozen=True)
class Request:
    prime: str = ""
    count: int = 1
    length: int | None = None
    temperature: float = DEFAULT_TEMPERATURE
    top_k: int | None = None
    top_p: float | None = None
    seed: int | None = None
    stop: str | Sequence[str] | None = None
    pattern: str | None = None
    new_only: bool = False

    def __post_init__(self) -> None:
        for name, least in ("count", 1), ("length", 0), ("top_k", 1), ("seed", 0):
            check_count(name, getattr(self, name), least)
        if not isinstance(self.temperature, int | float) or not 0 <= self.temperature <= 1e6:
            raise InputError(f"--temperature is from 0 to a million, not {self.temperature!r}.")
        top_p = self.top_p
        if top_p is not None and not (isinstance(top_p, int | float) and 0 < top_p <= 1):
            raise InputError(f"--top-p is above 0 and at most 1, not {top_p!r}.")
        if not all(isinstance(text, str) for text in [self.prime, self.pattern or "", *self.stops]):
            raise InputError("The prime, --pattern and --stop are text.")
        if "" in self.stops:
            raise InputError("--stop needs some text.")

    @property
    def stops(self) -> list[str]:
        return [self.stop] if isinstance(self.stop, str) else list(self.stop or ())


def check_count(name: str, value: object, least: int) -> None:
    if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= least):
        flag = "--" + name.replace("_", "-")
        raise InputError(f"{flag} is a whole number, {least} or more, not {value!r}.")
