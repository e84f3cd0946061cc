"""What a caller can ask of the sampler. One field gives the flag, the keyword, help and limits."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

import pydantic
from pydantic import BeforeValidator, StringConstraints

from charrnn.errors import InputError
from charrnn.options import any_case, explain, one_or_more, option, plain

DEFAULT_LENGTH = 500
DEFAULT_TEMPERATURE = 0.8
DEFAULT_ITEM_COUNT = 10
DEFAULT_SHARE = 0.5

_Texts = pydantic.GetPydanticSchema(
    lambda _, schema_of: schema_of(
        Annotated[
            list[Annotated[str, StringConstraints(min_length=1)]], BeforeValidator(one_or_more)
        ]
    )
)
_Paths = pydantic.GetPydanticSchema(
    lambda _, schema_of: schema_of(Annotated[list[Path], BeforeValidator(one_or_more)])
)


# fmt: off
class SampleOptions(TypedDict, total=False):
    """The keywords of `Model.sample`."""

    length: Annotated[int | None, option(
        "N", "New characters: 500 by default. For items, the most allowed.", ge=0)]
    label: Annotated[str | None, option(
        "NAME", "Write in this label's style. By default, each sample draws one.")]
    temperature: Annotated[float | None, option(
        "X", f"Higher is wilder; 0 is greedy. Default: {DEFAULT_TEMPERATURE}.", ge=0, le=1e6)]
    top_k: Annotated[int | None, option(
        "N", "Draw from the N likeliest characters.", ge=1)]
    top_p: Annotated[float | None, option(
        "X", "Draw from the likeliest characters that make up this share.", gt=0, le=1)]
    seed: Annotated[int | None, option(
        "N", "Makes the output repeatable.", ge=0)]
    stop: Annotated[str | Iterable[str] | None, _Texts, option(
        "TEXT", "End a sample at this. Repeatable. In bash, $'\\n' is a newline.", [])]
    end: Annotated[Literal["sentence", "line", "paragraph"] | None, any_case, option(
        "WHAT", "Write on past --length, to the end of the sentence, line or paragraph.")]
    real_words: Annotated[bool, option(
        "", "Write only words that occur in the training text.", False)]
    max_copy: Annotated[int | None, option(
        "N", "Copy at most N characters in a row from the training text.", ge=1, le=10**6)]
    no_repeat: Annotated[int | None, option(
        "N", "Write no stretch of N characters twice in a sample.", ge=1, le=10**6)]
    data: Annotated[Any, option(
        "PATH", "Where the training text is now, if it has moved. Repeatable.")]
    pattern: Annotated[str | None, option(
        "REGEX", "Every sample, with its prime, matches this in full.")]
    rhyme: Annotated[bool, option(
        "", "In Chinese verse, the characters before each 。 rhyme and differ.", False)]
    mention: Annotated[str | Iterable[str] | None, _Texts, option(
        "WORD", "Every sample has this word, within a sentence. Repeatable.", [])]
    avoid: Annotated[str | Iterable[str] | None, _Texts, option(
        "WORD", "No sample has this word, in any letter case. Repeatable.", [])]
    avoid_file: Annotated[Any, _Paths, option(
        "FILE", "The same for each line of this file. Repeatable.", [])]
    allow_offensive: Annotated[bool, option(
        "", "Give items with slurs or obscenities too, which are otherwise drawn again.", False)]
    new_only: Annotated[bool, option(
        "", "Give only items that are not in the data, and none twice.", False)]
    blend: Annotated[Any, option(
        "MODEL", "Mix in this model's probabilities.")]
    share: Annotated[float | None, option(
        "X", f"The share of --blend, from 0 to 1. Default: {DEFAULT_SHARE}.", ge=0, le=1)]


class Request(SampleOptions, total=False):
    """The flags of `charrnn sample`. After `parse_request`, every key is there."""

    prime: Annotated[str, option(
        "TEXT", "The text to continue.", "")]
    count: Annotated[int | None, option(
        "N", "Samples: by default 1 text, or 10 items.", ge=1)]
# fmt: on


def parse_request(**values: Any) -> Request:
    if unknown := values.keys() - Request.__annotations__.keys():
        known = ", ".join(SampleOptions.__annotations__)
        raise InputError(f"There is no option {min(unknown)!r}. The options are {known}.")
    if values.get("share") is not None and values.get("blend") is None:
        raise InputError("--share needs --blend, to name the model that has that share.")
    try:
        return _checker().validate_python({k: plain(v) for k, v in values.items() if v is not None})
    except pydantic.ValidationError as error:
        raise InputError(explain(error)) from None


@cache
def _checker() -> pydantic.TypeAdapter[Request]:
    return pydantic.TypeAdapter(Request)
