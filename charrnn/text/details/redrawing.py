"""Let a model learn the form of private details, and not their values.

A model recites a card number that it has read three times. So each occurrence in the training text
is drawn anew, in the same shape, and no two agree.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from charrnn.text.corpus import Corpus
from charrnn.text.details.forms import ADDRESSES, Kind, details_in
from charrnn.text.details.subject import subject_of
from charrnn.text.encoder import BLOCK
from charrnn.text.lookup.seen_items import hash_items
from charrnn.text.split import spans
from charrnn.text.split.spans import Spans
from charrnn.text.vocabulary import END, UNKNOWN, Ids, Vocabulary

_REACH = 80  # every character of a detail lies this near to a digit, an @ or a change of case
_DIGIT_OR_AT, _SMALL, _CAPITAL, _OTHER = range(4)
_SURVEYED_PASSAGES, _PASSAGE_CHARS = 50, 4000


def with_details_redrawn(corpus: Corpus, seed: int) -> Corpus:
    """The training text changes in place. What validates is untouched."""
    vocabulary, train = corpus.vocabulary, corpus.train
    finder, redrawer = _Finder(train.ids, vocabulary), _Redrawer(vocabulary, seed)
    found = list(finder.details())
    seen = corpus.seen
    if seen is not None and found:  # a phone number could be guessed from its item's hash
        everywhere = np.concatenate([places for _, places in found])
        seen = np.setdiff1d(seen, hash_items(_items_with(everywhere, corpus)), assume_unique=True)
    redrawn: Counter[str] = Counter()
    for kind, places in found:
        places = places[train.holding(places[:, 0]) >= 0]
        redrawer.redraw(train.ids, places, by_sound=kind is ADDRESSES)
        redrawn[kind.name] += len(places)

    notes = list(corpus.notes)
    if listed := ", ".join(f"{kind}: {count:,}" for kind, count in redrawn.items() if count):
        notes.append(
            f"Redrew private details, so the model learns their form and not their values "
            f"({listed}). --keep-details keeps them."
        )
    if finder.subject.name:
        notes.append(f"Kept the {finder.subject.name}. The model may recite them.")
    counts = train.counts(len(vocabulary)) if found else corpus.counts
    return replace(corpus, counts=counts, seen=seen, notes=notes)


def with_details_blanked(ids: Ids, vocabulary: Vocabulary) -> Ids:
    """A copy, with the unknown symbol in place of whatever training would redraw."""
    blanked = ids.copy()
    for _, places in _Finder(ids, vocabulary).details():
        blanked[spans.places(places)] = UNKNOWN
    return blanked


class _Finder:
    def __init__(self, ids: Ids, vocabulary: Vocabulary) -> None:
        self._ids, symbols = ids, vocabulary.symbols
        self._classes = np.array(list(map(_class_of, symbols)), np.uint8)
        self._code_points = np.array([ord(char or "\0") for char in symbols], "<u4")
        if vocabulary.items:
            self._code_points[END] = ord("\r")  # no text has one, so no detail runs across it
        passages = np.array_split(ids, min(_SURVEYED_PASSAGES, len(ids) // _PASSAGE_CHARS + 1))
        sample = np.concatenate([passage[:_PASSAGE_CHARS] for passage in passages])
        is_searched = spans.size(self._near_signs(sample)) > len(sample) / 4
        self.subject = subject_of(self._text(sample) if is_searched else "")

    def details(self) -> Iterator[tuple[Kind, Spans]]:
        """Those that are not the subject, a block of the text at a time."""
        for first in range(0, len(self._ids), BLOCK):
            # It is read with its margins, so that a detail on an edge is seen whole.
            start = max(first - _REACH, 0)
            for kind, places in self._find(self._ids[start : first + BLOCK + _REACH]).items():
                starts, ends = (places + start).T
                if (is_here := (ends > first) & (starts < first + BLOCK)).any():
                    yield kind, places[is_here] + start

    def _find(self, ids: Ids) -> dict[Kind, Spans]:
        found: defaultdict[Kind, list[tuple[int, int]]] = defaultdict(list)
        for start, end in self._near_signs(ids).tolist():
            text = self._text(ids[start:end])
            for kind, a, b in details_in(text, self.subject.kinds, self.subject.forms):
                found[kind].append((start + a, start + b))
        return {kind: np.array(places) for kind, places in found.items()}

    def _near_signs(self, ids: Ids) -> Spans:
        """Only here can details lie, and in prose that is next to nothing."""
        classes = self._classes.take(ids)
        is_sign = classes == _DIGIT_OR_AT
        is_sign[1:] |= (classes[:-1] == _SMALL) & (classes[1:] == _CAPITAL)
        return spans.union((is_sign.nonzero()[0][:, None] + [-_REACH, _REACH]).clip(0))

    def _text(self, ids: Ids) -> str:
        return self._code_points.take(ids).tobytes().decode("utf-32-le")


def _class_of(char: str) -> int:
    if char.isdecimal() or char == "@":
        return _DIGIT_OR_AT
    return _SMALL if "a" <= char <= "z" else _CAPITAL if "A" <= char <= "Z" else _OTHER


class _Redrawer:
    """A digit becomes a digit, and a letter one of its script and case that the text has too."""

    def __init__(self, vocabulary: Vocabulary, seed: int) -> None:
        self._symbols, self._rng = vocabulary.symbols, np.random.default_rng([seed, 2])
        self._is_hex = np.array([not c.isalpha() or c in "abcdefABCDEF" for c in self._symbols])

    def redraw(self, ids: Ids, details: Spans, by_sound: bool) -> None:
        """`by_sound` keeps vowels apart, so that the result can be said. Hexadecimal stays so."""
        if not len(details):
            return
        places, lengths = spans.places(details), np.diff(details)[:, 0]
        old = ids[places]
        in_hex = np.logical_and.reduceat(self._is_hex[old], lengths.cumsum() - lengths)
        for is_hex in False, True:
            these = in_hex.repeat(lengths) == is_hex
            for pool in self._pools("abcdef" if is_hex else "aeiou" if by_sound else ""):
                chosen = places[these & np.isin(old, pool)]
                ids[chosen] = self._rng.choice(pool, len(chosen))

    def _pools(self, set_apart: str) -> Iterable[list[int]]:
        pools = defaultdict(list)
        for id, char in enumerate(self._symbols):
            category = unicodedata.category(char or " ")
            if category in ("Nd", "Ll", "Lu"):
                script = unicodedata.name(char, "").partition(" ")[0]
                pools[category, script, char.isascii(), char.lower() in set_apart].append(id)
        return pools.values()


def _items_with(details: Spans, corpus: Corpus) -> set[str]:
    items = set()
    for part in corpus.train, corpus.val:
        some = part.select(np.setdiff1d(part.holding(details[:, 0]), [-1]))
        for start, length in zip(some.starts.tolist(), some.lengths.tolist(), strict=True):
            items.add(corpus.vocabulary.decode(part.ids[start : start + length]))
    return items
