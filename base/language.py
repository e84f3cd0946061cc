"""A language's config: what to read, how its texts vary, and the settings to train with."""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import yaml
from opencc import OpenCC
from pydantic import BaseModel

FOLDER = Path(__file__).with_name("languages")
_OFFENSIVE = Path(__file__).with_name("offensive.yaml")

converter = cache(OpenCC)

Rules = dict[re.Pattern[str], str]  # each pattern, and what replaces it


def rewritten(text: str, rules: Rules) -> str:
    for pattern, replacement in rules.items():
        text = pattern.sub(replacement, text)
    return text


class Variant(BaseModel, extra="forbid"):
    chance: float  # that a passage is written so
    rules: Rules
    only: str | None = None  # the one folder that it is for


class Language(BaseModel, extra="forbid"):
    name: str
    copies: dict[str, float]  # how often the mix has each folder, each time in a new style
    short_lines: dict[str, float]  # millions of characters of lists that are cut from each
    has_spaces: bool = True  # between its words
    tidy: Rules = {}  # for the books' own habits
    junk: re.Pattern[str] | None = None  # a paragraph that has this is left out
    dictionaries: list[str] = []  # Aspell's, of today's spelling
    alike: Rules = {}  # these turn an old and a new spelling into one
    accents_have_changed: bool = False  # then words that differ only in those are alike too
    respell: Rules = {}  # for what no dictionary can tell
    quotes: dict[str, float]  # how often each pair is used. A space parts the two marks
    dashes: dict[str, float]
    scripts: dict[str, float] = {}  # OpenCC's conversions
    variants: list[Variant] = []
    small_words: set[str] = set()  # if it has title case: those that stay in lower case
    train: dict[str, Any] = {}  # settings of `charrnn train`, over those of train.yaml

    @staticmethod
    def read(name: str) -> Language:
        config = yaml.safe_load((FOLDER / f"{name}.yaml").read_bytes())
        return Language(name=name, **config)

    def offences(self, text: str) -> list[str]:
        """The slurs and gross obscenities in it. Chinese ones are listed in one script only."""
        return self._offensive.findall(converter("t2s").convert(text) if self.scripts else text)

    @cached_property
    def _offensive(self) -> re.Pattern[str]:
        words = "|".join(yaml.safe_load(_OFFENSIVE.read_bytes())[self.name].split())
        whole = rf"(?<![^\W\d_])(?:{words})(?![^\W\d_])"
        return re.compile(whole if self.has_spaces else words, re.IGNORECASE)
