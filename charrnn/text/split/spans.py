"""Stretches of a text, as rows of a start and an end."""

import numpy as np
from numpy.typing import NDArray

from charrnn.text.encoder import BLOCK
from charrnn.text.vocabulary import Ids

Places = NDArray[np.int64]
Spans = NDArray[np.int64]

NO_SPANS: Spans = np.empty((0, 2), np.int64)


def union(*spans: Spans) -> Spans:
    """What they cover, in order and with no overlaps, as the other functions here expect."""
    rows = np.concatenate(spans)
    rows = rows[rows[:, 0] < rows[:, 1]]
    if not len(rows):
        return NO_SPANS
    starts, ends = rows[np.argsort(rows[:, 0])].T
    ends = np.maximum.accumulate(ends)
    apart = starts[1:] > ends[:-1]
    return np.stack([starts[np.append(True, apart)], ends[np.append(apart, True)]], axis=1)


def without(spans: Spans, holes: Spans) -> Spans:
    edges = np.unique(np.concatenate([spans, holes]))
    pieces = np.stack([edges[:-1], edges[1:]], axis=1)
    return union(pieces[inside(edges[:-1], spans) & ~inside(edges[:-1], holes)])


def size(spans: Spans) -> int:
    return int(np.diff(spans).sum())


def places(spans: Spans) -> Places:
    """Every place that they cover."""
    lengths = np.diff(spans)[:, 0]
    return np.arange(lengths.sum()) + (spans[:, 1] - lengths.cumsum()).repeat(lengths)


def inside(places: Places, spans: Spans) -> NDArray[np.bool]:
    return spans.ravel().searchsorted(places, "right") % 2 == 1


def after_cutting(places: Places, spans: Spans) -> Places:
    """Where the places come to lie once the spans are cut out."""
    if not len(spans):
        return places
    cut_so_far = np.append(0, np.diff(spans).cumsum()).repeat(2)[1:-1]
    return places - np.interp(places, spans.ravel(), cut_so_far).round().astype(np.int64)


def cut_out(ids: Ids, spans: Spans) -> Ids:
    """The rest closes up in place, so the text is never copied."""
    if not len(spans):
        return ids
    kept = spans[0, 0]
    for start, stop in zip(spans[:, 1], [*spans[1:, 0], len(ids)], strict=True):
        for first in range(start, stop, BLOCK):
            block = ids[first : min(first + BLOCK, stop)]
            ids[kept : kept + len(block)] = block
            kept += len(block)
    return ids[:kept]
