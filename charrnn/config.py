"""The training settings. One field gives the flag, the YAML key, the keyword, help and limits."""

import codecs
import difflib
import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
import yaml
from pydantic import AfterValidator, BeforeValidator, PlainValidator

from charrnn import limits, resources
from charrnn.errors import InputError
from charrnn.options import USUAL, any_case, explain, flag, one_or_more, option, plain

BUDGETS = ("steps", "epochs", "time")
BASES_SHAPE = ("cell", "layers", "hidden_size", "embedding_size", "ngrams", "ngram_rows")
SHAPE = (*BASES_SHAPE, "label_rows", "pointer")  # which a trained model can gain or lose
AUTO, NONE = "auto", "none"
STARTS = (AUTO, NONE, *resources.MODELS)  # --init-from, if it is no path
_RIVALS = (
    BUDGETS,
    ("lines", "split"),
    ("label", "label_by_file"),
    ("resume", "overwrite"),
    ("val", "val_fraction"),
)


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    number = r"\d+\.?\d*|\.\d+"
    match = re.fullmatch(
        rf"(?:({number})h)?(?:({number})m(?:in)?)?(?:({number})s?)?", value.lower().replace(" ", "")
    )
    if not match:
        raise ValueError("give a time such as 90s, 5m or 2h")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def _name(value: object) -> str:
    """Text as the system gave it: pydantic's own `str` refuses names that are not Unicode."""
    if not isinstance(value, str | os.PathLike) or not os.fspath(value):
        raise ValueError("give a name")
    return os.fspath(value)


def _column(value: object) -> str:
    return str(value) if isinstance(value, int) else _name(value)


def _fields(value: object) -> str | list[str] | None:
    names = list(map(_column, one_or_more(value)))
    return names[0] if len(names) == 1 else names or None


def _condition(text: str) -> str:
    if text.find("=") < 1:
        raise ValueError("give a column and a value, as in lang=en")
    return text


def _delimiter(name: str) -> str:
    char = "\t" if name.lower() in ("tab", "\\t") else name
    if len(char) != 1 or char in '"\r\n':
        raise ValueError("give one character, such as ';', or the word tab")
    return char


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("give an encoding that Python knows, such as cp1252 or gbk") from None
    return codecs.lookup(name).name


def _device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise ValueError("give auto, cpu, cuda, cuda:N or mps")
    return name


_or_auto = BeforeValidator(lambda value: None if value == "auto" else value)
Name = Annotated[str, PlainValidator(_name)]
Names = Annotated[list[Name], BeforeValidator(one_or_more)]
Conditions = Annotated[
    list[Annotated[str, AfterValidator(_condition)]], BeforeValidator(one_or_more)
]

# The groups of `train --help`.
_usual, _data, _budget, _run, _model, _optimiser, _machine, _reports = (
    partial(option, group=group)
    for group in (USUAL, "Data", "Budget", "Run", "Model", "Optimiser", "Machine", "Reports")
)


class Settings(pydantic.BaseModel):
    """All that can be set for a run. None leaves the choice to training/recipe/."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # fmt: off
    data: Names = _data(
        "DATA", "Files, folders, - for standard input, or a name from the catalogue.", [])
    lines: bool = _usual(
        "", "Each line is an item of its own, such as a name.", False)
    split: Annotated[Literal["lines", "paragraphs", "files", "none"], any_case] | None = _data(
        "HOW", "What an item is: lines, paragraphs or files. none reads running text.")
    field: Annotated[str | list[str] | None, PlainValidator(_fields)] = _usual(
        "NAME", "Take items from this column, by name, number or JSON path. Repeat it to join.")
    where: Conditions = _data(
        "NAME=VALUE", "Keep only the rows with this value in that column. Repeatable.", [])
    label: Annotated[str, BeforeValidator(_column)] | None = _usual(
        "NAME", "The column that holds each item's label, such as its author.")
    label_by_file: bool = _data(
        "", "Label each text by its file's name, or by its subfolder's.", False)
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = _data(
        "X", "What separates a table's cells: one character, or the word tab.")
    include: Names = _data(
        "GLOB", "In folders, read only the files that match, as in '*.py'. Repeatable.", [])
    encoding: Annotated[str, AfterValidator(_encoding)] | None = _data(
        "NAME", "The files' encoding, if not UTF-8 or UTF-16.")
    max_vocab: int | None = _data(
        "N", "Keep the N commonest characters; fold the rest into an unknown symbol.", ge=1)
    keep_details: bool = _data(
        "", "Learn addresses, long numbers and codes as they stand, not just their form.", False)
    val_fraction: float | None = _data(
        "X", "The share held out to validate. Default: a tenth, up to a cap.", ge=0, lt=1)
    val: Name | None = _data(
        "FILE", "Validate on this file, and train on all the rest of DATA.")

    steps: int | None = _budget(
        "N", "Train for N steps.", ge=1, le=10**12)
    epochs: float | None = _budget(
        "X", "Train for X passes over the data.", gt=0, le=10**9)
    time: Annotated[float, BeforeValidator(_seconds)] | None = _usual(
        "TIME", "Train for this long: 90s, 5m, 2h.", gt=0, le=10**9)
    patience: int | None = _budget(
        "N", "Stop after N validations in a row with no new best.", ge=1)

    out: Name | None = _usual(
        "DIR", "The run's folder. Default: runs/NAME, then runs/NAME-2.", exclude=True)
    resume: bool = _usual(
        "", "Continue the run in --out, or the latest one.", False, exclude=True)
    overwrite: bool = _run(
        "", "Replace the run in --out.", False, exclude=True)
    init_from: Name = _run(
        "MODEL", f"Start from a model, a bundled one ({', '.join(resources.MODELS)}) or none. "
        "auto takes a bundled one where it will help.", AUTO)
    seed: int = _run(
        "N", "Decides the first weights, the batches and dropout.", 0, ge=0, lt=2**63)

    cell: Annotated[Literal["lstm", "gru", "rnn"], any_case] = _model(
        "NAME", "The recurrent cell: lstm, gru or rnn.", "lstm")
    layers: int = _model(
        "N", "Recurrent layers.", 2, ge=1, le=limits.MAX_LAYERS)
    hidden_size: int | None = _model(
        "N", "Units in each layer.", ge=1, le=limits.MAX_UNITS)
    embedding_size: int | None = _model(
        "N", "Numbers that stand for each character.", ge=1, le=limits.MAX_UNITS)
    ngrams: int | None = _model(
        "N", "The longest n-gram in the embedding. 0 is no table.",
        ge=0, le=limits.MAX_NGRAM)
    ngram_rows: int | None = _model(
        "N", "Rows in the table that the n-grams share.", ge=0)
    label_rows: int | None = _model(
        "N", "Further rows, for each label's own n-grams.", ge=0)
    pointer: int | None = _model(
        "N", "How many characters back the pointer may look. 0 is no pointer.",
        ge=0, le=limits.MAX_REACH)
    dropout: float | None = _model(
        "X", "The share of each layer's outputs dropped in training.", ge=0, lt=1)

    batch_size: int | None = _optimiser(
        "N", "Lanes of text, or items, in a step, over all processes.", ge=1)
    seq_len: int | None = _optimiser(
        "N", "The window: how many characters the gradient flows back through.", ge=1)
    lr: float | None = _optimiser(
        "X", "The peak learning rate.", gt=0, le=1e30)
    ngram_lr: float | None = _optimiser(
        "X", "The learning rate of the n-gram table.", ge=0, le=1000)
    weight_decay: float | None = _optimiser(
        "X", "How strongly matrices are pulled toward zero.", ge=0, le=1000)
    clip: float = _optimiser(
        "X", "The largest norm of the gradient. 0 turns clipping off.", 1.0, ge=0)

    device: Annotated[str, any_case, AfterValidator(_device)] = _machine(
        "NAME", "auto, cpu, cuda, cuda:N or mps.", "auto")
    precision: Annotated[Literal["auto", "fp32", "bf16", "fp16"], any_case] = _machine(
        "NAME", "auto, fp32, bf16 or fp16.", "auto")
    threads: Annotated[int | None, _or_auto] = _machine(
        "N", "CPU threads. They change the speed, and not the model.", ge=1, le=1024)
    shards: int | None = _machine(
        "N", "The parts that a step is cut into for the threads.", ge=1, le=1024)

    eval_every: int | None = _reports(
        "N", "Validate every N steps.", ge=1)
    save_every: int | None = _reports(
        "N", "Save every N steps, as well as every 30 seconds.", ge=1)
    quiet: bool = _reports(
        "", "Print nothing but errors.", False, exclude=True)
    # fmt: on

    @pydantic.model_validator(mode="after")
    def _refuse_conflicts(self) -> Settings:
        for rivals in _RIVALS:
            given = [flag(name) for name in rivals if _is_on(getattr(self, name))]
            if len(given) > 1:
                raise ValueError(f"{' and '.join(given)} do not go together. Give one of them.")
        if self.label and self.label.casefold() in map(str.casefold, self.fields):
            raise ValueError("--label and --field name the same column. A label is not the text.")
        if self.ngrams and self.ngram_rows == 0:
            raise ValueError("--ngrams needs rows, and --ngram-rows is 0. Leave one out.")
        if self.ngrams == 1:
            raise ValueError("--ngrams is 2 or more, or 0 for none.")
        if (self.batch_size or 1) * (self.seq_len or 1) > limits.MAX_STEP_CHARS:
            raise ValueError(
                f"--batch-size times --seq-len is over the limit of {limits.MAX_STEP_CHARS:,}."
            )
        return self

    @property
    def fields(self) -> list[str]:
        return [self.field] if isinstance(self.field, str) else self.field or []

    @property
    def splitting(self) -> str | None:
        return "lines" if self.lines else self.split

    def given(self) -> dict[str, Any]:
        """The settings that were set, as against left at their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def updated(self, changes: Mapping[str, Any]) -> Settings:
        """These settings with others laid over them. A budget replaces a budget of any kind."""
        kept = self.given()
        for rivals in _RIVALS:
            if any(_is_on(changes.get(name)) for name in rivals):
                kept = {name: value for name, value in kept.items() if name not in rivals}
        return parse(kept | dict(changes))

    def overridden(self, flags: Mapping[str, Any]) -> Settings:
        """A config with flags laid over it. What followed from a value that they change is left
        open again: a dry run's config names a base, and rates that suit only that."""
        saved, stale = self.given(), list[str]()
        reshapes = any(
            flags.get(name, saved[name]) != saved[name] for name in saved.keys() & BASES_SHAPE
        )
        if reshapes and self.init_from in resources.MODELS:
            stale += "init_from", "lr", "ngram_lr"
        if self.ngrams == 0 and (flags.get("ngrams") or flags.get("ngram_rows")):
            stale += "ngrams", "ngram_rows", "label_rows", "ngram_lr"
        if self.label_rows == 0 and (flags.get("label") or flags.get("label_by_file")):
            stale.append("label_rows")
        return self.updated(dict.fromkeys(stale) | dict(flags))

    def shareable(self) -> dict[str, Any]:
        """Without those that hold a path, or a value from the data."""
        private = {"data", "val", "include", "where"}
        return self.model_dump(
            exclude=private if self.init_from in STARTS else private | {"init_from"}
        )

    def to_yaml(self) -> str:
        values = self.model_dump() | {"threads": self.threads or "auto"}
        return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)


def _is_on(value: object) -> bool:
    return value is not None and value is not False


def parse(values: Mapping[str, Any], file: Path | None = None) -> Settings:
    """Check settings from flags, keywords or a file, and name the first that is wrong."""
    where = f"{file}: " if file else ""
    for name in values:
        if name not in Settings.model_fields:
            nearest = difflib.get_close_matches(name.lower(), Settings.model_fields, 1)
            advice = f"Did you mean {nearest[0]!r}?" if nearest else "Leave it out."
            raise InputError(f"{where}There is no setting {name!r}. {advice}")
    try:
        return Settings(
            **{name: plain(value) for name, value in values.items() if value is not None}
        )
    except pydantic.ValidationError as error:
        raise InputError(where + explain(error, as_flag=not file)) from None


def presets() -> list[str]:
    return sorted(path.stem for path in resources.CONFIGS.glob("*.yaml"))


def read_config(name: str | os.PathLike[str]) -> Settings:
    """The settings in a YAML file, or in the preset of that name."""
    path = Path(name)
    if not path.is_file():
        if str(name) not in presets():
            raise InputError(f"No config file {name}. The presets are {', '.join(presets())}.")
        path = resources.CONFIGS / f"{name}.yaml"
    if path.stat().st_size > limits.MAX_CONFIG_BYTES:
        raise InputError(f"{path} is too large to be a config file.")
    try:
        # Nodes, not values: PyYAML would read 010 as 8 and `no` as False, and hide repeated keys.
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not readable YAML: {' '.join(str(error).split())}") from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path} should hold lines such as 'hidden_size: 256'.")
    values: dict[str, Any] = {}
    for key_node, node in root.value if root else []:
        key = _scalar(key_node, path) or ""
        if key in values:
            raise InputError(f"{path} sets {key} twice. Keep one.")
        is_list = isinstance(node, yaml.SequenceNode)
        values[key] = [_scalar(n, path) for n in node.value] if is_list else _scalar(node, path)
    return parse(values, path)


def _scalar(node: yaml.Node, path: Path) -> str | None:
    if not isinstance(node, yaml.ScalarNode):
        line = node.start_mark.line + 1
        raise InputError(f"{path}, line {line}: settings are flat, as in 'hidden_size: 256'.")
    return None if node.tag.endswith(":null") else node.value
