"""The model that a run starts from, if any: the one named, or English where that will help."""

from pathlib import Path
from typing import NamedTuple

from charrnn import bundled
from charrnn.config import AUTO, ENGLISH, NONE, SHAPE, Settings
from charrnn.errors import InputError
from charrnn.model.weights import Weights
from charrnn.options import flag
from charrnn.store.model_file import read_model
from charrnn.store.run_folder import locate_model
from charrnn.text.corpus import Corpus
from charrnn.training import recipe
from charrnn.training.fine_tuning import FineTuning
from charrnn.training.hardware.device import Device


class Start(NamedTuple):
    settings: Settings  # they say what was chosen, and have its cell and sizes
    base: Weights | None = None
    tuning: FineTuning | None = None


def read_named(settings: Settings) -> Weights | None:
    """It is read before the data, since a model of items has the data read as items."""
    if settings.init_from in (AUTO, NONE):
        return None
    is_english = settings.init_from == ENGLISH  # a path would be absolute by now
    weights = _read(bundled.ENGLISH if is_english else locate_model(settings.init_from)[0])
    _shaped_like(weights, settings)  # so that a clash of sizes is told at once
    return weights


def choose(named: Weights | None, settings: Settings, corpus: Corpus, device: Device) -> Start:
    if named:
        return Start(_shaped_like(named, settings), named, FineTuning.of(named, corpus))
    if settings.init_from == AUTO and settings.given().keys().isdisjoint(SHAPE):
        english = _read(bundled.ENGLISH)
        known = corpus.counts[
            [c in english.vocabulary.ids for c in corpus.vocabulary.symbols]
        ].sum()
        is_its_script = known > corpus.counts.sum() / 2  # which spares a trial that is sure to fail
        if is_its_script and recipe.suits_budget(english.architecture, settings, corpus, device):
            tuning = FineTuning.of(english, corpus)
            if tuning.is_head_start:
                settings = _shaped_like(english, settings.updated({"init_from": ENGLISH}))
                return Start(settings, english, tuning)
    return Start(settings.updated({"init_from": NONE}))


def _read(path: Path) -> Weights:
    return read_model(path)[0]


def _shaped_like(base: Weights, settings: Settings) -> Settings:
    shape = {name: getattr(base.architecture, name) for name in SHAPE}
    wants_table = settings.ngrams or settings.ngram_rows
    if wants_table and not base.table:  # a table starts blank, so one can be added
        del shape["ngrams"], shape["ngram_rows"]
    for name, value in settings.given().items():
        if shape.get(name, value) != value:
            raise InputError(
                f"{flag(name)} is {value}, but the --init-from model has {shape[name]}. "
                "Leave it out, or give --init-from none."
            )
    return settings.updated(shape)
