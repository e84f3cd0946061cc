"""The model that a run starts from, if any: the one named, or a bundled one that will help."""

from typing import Any, NamedTuple

import numpy as np

from charrnn import resources
from charrnn.config import AUTO, BASES_SHAPE, NONE, SHAPE, Settings
from charrnn.errors import InputError
from charrnn.model.weights import Architecture, Weights
from charrnn.options import flag
from charrnn.store.model_file import read_header, read_model
from charrnn.store.run_folder import locate_model
from charrnn.text import lists
from charrnn.text.corpus import Corpus
from charrnn.text.profile import nearest_model
from charrnn.training.recipe import suits_budget
from charrnn.training.recipe.fine_tuning import FineTuning
from charrnn.training.recipe.workload import Workload

_EXCERPTS, _EXCERPT_CHARS = 64, 128


class Start(NamedTuple):
    settings: Settings  # they say what was chosen, and have its cell and sizes
    base: Weights | None = None
    tuning: FineTuning | None = None
    why_no_base: str = ""  # for the summary, where `auto` passed it over
    fits_none: bool = False  # then the text is the reason, and not a flag


def read_named(settings: Settings) -> Weights | None:
    """It is read before the data, since a model of items has the data read as items."""
    if settings.init_from in (AUTO, NONE):
        return None
    path = resources.MODELS.get(settings.init_from)  # a user's own is an absolute path by now
    weights, _ = read_model(path or locate_model(settings.init_from)[0])
    _shaped_like(weights, settings)  # so that a clash of sizes is told at once
    return weights


def choose(named: Weights | None, settings: Settings, corpus: Corpus, data: Workload) -> Start:
    if named:
        return Start(_shaped_like(named, settings), named, FineTuning.of(named, corpus))
    scratch = settings.updated({"init_from": NONE})
    if settings.init_from == NONE:
        return Start(scratch)
    if lists.are_names(corpus):  # its loss would be lower, but it would write its language's words
        return Start(scratch, why_no_base="names come out better without a base")
    name = nearest_model(_some_text(corpus))
    header = read_header(resources.MODELS[name])
    title, size = f"the {name.title()} model", Architecture(**dict(header.architecture))
    if _share_known(header.vocab, corpus) <= 0.5:  # which spares a trial that must fail
        return Start(scratch, why_no_base="no bundled model knows this script", fits_none=True)
    if clash := _clash(_shape_of(size), settings):
        return Start(scratch, why_no_base=clash.format(title))
    # What is typed is the base's own shape, so the choice must be that of typing nothing.
    untyped = settings.updated(dict.fromkeys(SHAPE))
    if not suits_budget(size, untyped, data, corpus.val.chars):
        return Start(scratch, why_no_base=f"{title}'s size does not suit this budget")
    base, _ = read_model(resources.MODELS[name])
    if not (tuning := FineTuning.of(base, corpus)).is_head_start:
        return Start(scratch, why_no_base="no bundled model fits this text", fits_none=True)
    return Start(_shaped_like(base, settings.updated({"init_from": name})), base, tuning)


def _some_text(corpus: Corpus) -> str:
    some = corpus.train.excerpts(_EXCERPTS, _EXCERPT_CHARS, corpus.vocabulary.items)
    return " ".join(corpus.vocabulary.decode(some.ids[start:end]) for start, end in some.spans)


def _share_known(alphabet: str, corpus: Corpus) -> float:
    known = np.isin(corpus.vocabulary.symbols, list(alphabet))
    return corpus.counts[known].sum() / corpus.counts.sum()


def _shaped_like(base: Weights, settings: Settings) -> Settings:
    shape = _shape_of(base.architecture)
    wants_table = settings.ngrams or settings.ngram_rows
    if wants_table and not base.table:  # a table starts blank, so one can be added
        del shape["ngrams"], shape["ngram_rows"]
    if clash := _clash(shape, settings):
        problem = clash.format("the --init-from model")
        raise InputError(f"{problem}. Leave it out, or give --init-from none.")
    if base.architecture.pointer and settings.pointer is None:
        shape["pointer"] = base.architecture.pointer
    if base.architecture.label_rows and settings.label_rows is None:
        shape["label_rows"] = base.architecture.label_rows
    return settings.updated(shape)


def _shape_of(size: Architecture) -> dict[str, Any]:
    return {name: getattr(size, name) for name in BASES_SHAPE}


def _clash(shape: dict[str, Any], settings: Settings) -> str:
    """The first typed size that differs, with a gap for the name of the model."""
    for name, value in settings.given().items():
        if shape.get(name, value) != value:
            return f"{flag(name)} is {value}, but {{}} has {shape[name]}"
    return ""
