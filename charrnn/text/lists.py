"""What a list's items are like, as far as choosing a start and drawing samples need to know."""

import numpy as np
from numpy.typing import NDArray

from charrnn import limits
from charrnn.text import offensive
from charrnn.text.corpus import Corpus
from charrnn.text.vocabulary import END, UNKNOWN

Triples = NDArray[np.uint16]  # a row of three ids for each

_LONGEST_NAMES, _MOST_SPACES = 20, 0.5  # for an item, on average
_MOST_ITEMS = 5000  # more teach the model itself how to spell
_FEWEST_FORKS = 0.4
_MOST_CHARS_READ, _PIECES = 1_000_000, 100


def are_names(corpus: Corpus) -> bool:
    """As against phrases, which are made of a language's words."""
    ids = corpus.vocabulary.ids
    spaces = corpus.counts[ids[" "]] if " " in ids else 0
    return _are_short(corpus) and spaces < _MOST_SPACES * len(corpus.train)


def _are_short(corpus: Corpus) -> bool:
    vocabulary, items = corpus.vocabulary, corpus.train
    has_few_symbols = len(vocabulary) <= limits.MAX_SYMBOLS_IN_NAMES
    return vocabulary.items and has_few_symbols and items.chars <= _LONGEST_NAMES * len(items)


def triples(corpus: Corpus) -> Triples | None:
    """Each three ids in a row in a short list of names, where END pads a name's start."""
    if not _are_short(corpus) or len(corpus.train) > _MOST_ITEMS:
        return None
    ids = np.append([END, END], corpus.train.targets())  # what validates keeps its private details
    found = np.stack([np.where(ids[1:-1] == END, END, ids[:-2]), ids[1:-1], ids[2:]], axis=1)
    distinct = np.unique(found[(found != UNKNOWN).all(axis=1)], axis=0)
    ways_on = np.zeros((len(corpus.vocabulary),) * 2, int)
    np.add.at(ways_on, (distinct[:, 0], distinct[:, 1]), 1)
    # Where few pairs have two ways on, as in codes, the triples would only spell out the items.
    forks = (ways_on[found[:, 0], found[:, 1]] > 1)[(found[:, :2] != END).all(axis=1)]
    return distinct.astype(np.uint16) if forks.sum() > _FEWEST_FORKS * len(forks) else None


def offensive_words(corpus: Corpus) -> offensive.OwnWords:
    """Of a very long list, pieces from all over are read."""
    if not corpus.vocabulary.items:
        return {}
    ids, symbols = corpus.train.ids, np.array([each or "\n" for each in corpus.vocabulary.symbols])
    if len(ids) > _MOST_CHARS_READ:
        pieces = np.array_split(ids, _PIECES)
        ids = np.concatenate([piece[: _MOST_CHARS_READ // _PIECES] for piece in pieces])
    return offensive.found_in(symbols.astype("<U1")[ids].tobytes().decode("utf-32-le"))
