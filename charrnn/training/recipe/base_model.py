"""The model that a run starts from, if any: the one named, or English where that will help."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from charrnn import resources
from charrnn.config import AUTO, ENGLISH, NONE, SHAPE, Settings, parse
from charrnn.errors import InputError
from charrnn.model.weights import Architecture, Weights
from charrnn.options import flag
from charrnn.store.model_file import read_header, read_model
from charrnn.store.run_folder import locate_model
from charrnn.text.corpus import Corpus
from charrnn.training import recipe
from charrnn.training.hardware.backend import Backend
from charrnn.training.recipe.fine_tuning import FineTuning


class Start(NamedTuple):
    settings: Settings  # they say what was chosen, and have its cell and sizes
    base: Weights | None = None
    tuning: FineTuning | None = None
    why_no_base: str = ""  # for the summary, where `auto` passed it over


def read_named(settings: Settings) -> Weights | None:
    """It is read before the data, since a model of items has the data read as items."""
    if settings.init_from in (AUTO, NONE):
        return None
    is_english = settings.init_from == ENGLISH  # a path would be absolute by now
    weights = _read(resources.ENGLISH if is_english else locate_model(settings.init_from)[0])
    _shaped_like(weights, settings)  # so that a clash of sizes is told at once
    return weights


def choose(named: Weights | None, settings: Settings, corpus: Corpus, backend: Backend) -> Start:
    if named:
        return Start(_shaped_like(named, settings), named, FineTuning.of(named, corpus))
    scratch = settings.updated({"init_from": NONE})
    if settings.init_from == NONE:
        return Start(scratch)
    english = read_header(resources.ENGLISH)
    size = Architecture(**english.architecture.model_dump())
    known = corpus.counts[np.isin(corpus.vocabulary.symbols, list(english.vocab))].sum()
    if known <= corpus.counts.sum() / 2:  # which spares a trial that is sure to fail
        return Start(scratch, why_no_base="the English model does not know this script")
    if clash := _clash(_shape_of(size), settings):
        return Start(scratch, why_no_base=clash.format("the English model"))
    # What is typed is the base's own shape, so the choice must be that of typing nothing.
    untyped = parse({name: v for name, v in settings.given().items() if name not in SHAPE})
    if not recipe.suits_budget(size, untyped, corpus, backend):
        return Start(scratch, why_no_base="the English model's size does not suit this budget")
    base = _read(resources.ENGLISH)
    if not (tuning := FineTuning.of(base, corpus)).is_head_start:
        return Start(scratch, why_no_base="this text is too unlike the English model's")
    return Start(_shaped_like(base, settings.updated({"init_from": ENGLISH})), base, tuning)


def _read(path: Path) -> Weights:
    return read_model(path)[0]


def _shaped_like(base: Weights, settings: Settings) -> Settings:
    shape = _shape_of(base.architecture)
    wants_table = settings.ngrams or settings.ngram_rows
    if wants_table and not base.table:  # a table starts blank, so one can be added
        del shape["ngrams"], shape["ngram_rows"]
    if clash := _clash(shape, settings):
        problem = clash.format("the --init-from model")
        raise InputError(f"{problem}. Leave it out, or give --init-from none.")
    return settings.updated(shape)


def _shape_of(size: Architecture) -> dict[str, Any]:
    return {name: getattr(size, name) for name in SHAPE}


def _clash(shape: dict[str, Any], settings: Settings) -> str:
    """The first typed size that differs, with a gap for the name of the model."""
    for name, value in settings.given().items():
        if shape.get(name, value) != value:
            return f"{flag(name)} is {value}, but {{}} has {shape[name]}"
    return ""
