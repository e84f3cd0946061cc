"""--mention: put a word where the model finds it likelier than in most places.

Some text of the model's own shows how likely the word is at a usual place within a sentence. The
word is then offered at the best few places in a hundred, and at ever worse ones as room runs out.
A name is offered again and again, which the pointer alone would not do: no match foretells a
word's first letter.
"""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from charrnn.errors import InputError
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.adjuster import Adjuster
from charrnn.inference.sampling.constraints.words import Mentions, joins
from charrnn.inference.sampling.lacked import read_as
from charrnn.inference.sampling.prime import PRIME_CHARS
from charrnn.inference.sampling.request import DEFAULT_TEMPERATURE
from charrnn.inference.sampling.rules import Rules
from charrnn.model.weights import TINY, Floats
from charrnn.text.labels import NO_LABEL
from charrnn.text.lookup.training_text import words_in
from charrnn.text.vocabulary import UNKNOWN

_BEST_SHARE, _ANY_PLACE_FROM = 0.05, 0.75  # of the places; and of the room
_GAP, _GAP_TO_ITSELF = 25, 70  # characters from one mention to the next
_OFFER = 2.5  # nats over the likeliest character: little enough that a constraint can decline
_INSIST = 30
_TRIAL_ROWS, _TRIAL_CHARS = 32, 100
_PRONOUNS = "he she him er sie ihm il elle lui él ella ele ela lei egli он она ему"
_MOST_PRONOUNS = 2

_Places = tuple[Floats, Any, Any]  # a row for each: the log-probabilities, the state and the labels


def mentioning(model: LanguageModel, rules: Rules, context: list[int]) -> LanguageModel:
    return replace(model, engine=_Mentioner(model, rules, context))


class _Note(NamedTuple):
    length: int  # of the new text, and so negative within the prime
    latest: tuple[float, ...]  # the length at each word's last mention
    tail: str = ""
    word: int = 0  # that is on offer, or being written
    left: int = 0  # of its characters


class _Mentioner(Adjuster[_Note]):
    def __init__(self, model: LanguageModel, rules: Rules, context: list[int]) -> None:
        self._words, self._symbols = rules.mentions, rules.symbols
        _, unsaid = Mentions(self._words, rules.items, rules.prime[-PRIME_CHARS:]).start()
        latest = tuple(-np.inf if word in unsaid else -_GAP_TO_ITSELF for word in self._words)
        super().__init__(model.engine, _Note(-len(context), latest))
        ids = {char: id for id, char in enumerate(rules.symbols)}
        self._ids = [[ids[char] for char in word] for word in self._words]
        self._read_as = read_as(model.vocabulary, rules.lacked)
        self._letters = np.array([joins(char) or char == "-" for char in rules.symbols])
        self._capitals = np.array([char.isupper() and char != "I" for char in rules.symbols])
        self._capitals[len(model.vocabulary) :] = False

        texts, places = _trial(model, rules.symbols, context)
        counts = Counter(words_in(" ".join(texts)))
        pronouns = sorted(filter(counts.get, _PRONOUNS.split()), key=counts.__getitem__)
        self._pronouns = [[ids[char] for char in pronoun] for pronoun in pronouns[-_MOST_PRONOUNS:]]
        self._usual = [np.sort(self._scores(word, places)) for word in range(len(self._words))]
        usual_length = sum(map(len, texts)) / len(texts) if rules.items else np.inf
        self._room = max(min(usual_length, rules.length), 1)

    def adjust(
        self, log_probs: Floats, ids: list[int], notes: list[_Note], inner: Any
    ) -> list[_Note]:
        notes = list(map(self._read, notes, ids, log_probs, strict=True))
        state, all_labels = inner
        for word in np.argsort(notes[0].latest, kind="stable").tolist():  # the longest unsaid first
            rows = np.array(
                [row for row, note in enumerate(notes) if self._is_due(word, note)], int
            )
            if not len(rows):
                continue
            labels = all_labels[rows] if isinstance(all_labels, np.ndarray) else all_labels
            places = log_probs[rows], self.engine.select(state, rows), labels
            scores = self._scores(word, places)
            better = 1 - self._usual[word].searchsorted(scores) / len(self._usual[word])
            for row, share in zip(rows.tolist(), better.tolist(), strict=True):
                if share <= self._share_accepted(word, notes[row]):
                    log_probs[row, self._ids[word][0]] = log_probs[row].max() + _OFFER
                    notes[row] = notes[row]._replace(word=word, left=len(self._ids[word]))
        return notes

    def _read(self, note: _Note, id: int, log_probs: Floats) -> _Note:
        """A word that has been begun is written to its end, and no letter may join it there."""
        length, latest, tail, word, left = note
        left = left - 1 if left and id == self._ids[word][-left] else -1
        if left > 0:
            log_probs[self._ids[word][-left]] = log_probs.max() + _INSIST
        elif left == 0:
            log_probs[self._joining(id)] -= _INSIST
            latest = (*latest[:word], length + 1, *latest[word + 1 :])
        return _Note(length + 1, latest, (tail + self._symbols[id])[-2:], word, max(left, 0))

    def _joining(self, id: int) -> NDArray[np.bool]:
        """The symbols that would run on from a word that ends so."""
        return self._letters & (not _is_unspaced(self._symbols[id]))

    def _is_due(self, word: int, note: _Note) -> bool:
        if note.length < 0 or note.left or not _is_a_place(note.tail):
            return False
        if note.latest[word] == -np.inf:
            return note.length > max(note.latest) + min(_GAP, self._room / 10)
        earliest = max(note.latest[word] + _GAP_TO_ITSELF, max(note.latest) + _GAP)
        return self._words[word][0].isupper() and note.length >= earliest

    def _share_accepted(self, word: int, note: _Note) -> float:
        if note.latest[word] > -np.inf:
            return _BEST_SHARE
        return _BEST_SHARE + (note.length / (_ANY_PLACE_FROM * self._room)) ** 3

    def _scores(self, word: int, places: _Places) -> Floats:
        """A name's own spelling tells little. It belongs where a capital or a pronoun could stand:
        by capitals alone, it would follow "the" as often as not."""
        if not self._words[word][0].isupper() or not (self._pronouns or self._capitals.any()):
            return self._log_probs_of(self._ids[word], places)
        pronouns = [self._log_probs_of(each, places) for each in self._pronouns]
        capital = np.log(np.exp(places[0]) @ self._capitals + TINY)
        return capital + (np.logaddexp.reduce(pronouns) if pronouns else 0)

    def _log_probs_of(self, ids: list[int], places: _Places) -> Floats:
        """Of this whole word at each place."""
        log_probs, state, labels = places
        total = np.zeros(len(log_probs), np.float32)
        for id in ids:
            if self._read_as[id] != UNKNOWN:
                total += log_probs[:, self._read_as[id]]
            log_probs, state = self.engine.step(np.full(len(total), id), state, labels)
        may_follow = ~self._joining(ids[-1])
        return total + np.log(np.exp(log_probs) @ may_follow + TINY)


def _is_a_place(tail: str) -> bool:
    """Within a sentence: after a word and a space or, in Chinese, after any character."""
    if tail[-1:] == " ":
        return tail[-2:-1].isalnum() or tail[-2:-1] == ","
    return _is_unspaced(tail[-1:]) or tail[-1:] in ("，", "、")


def _is_unspaced(char: str) -> bool:
    return char.isalpha() and not joins(char)


def _trial(
    model: LanguageModel, symbols: list[str], context: list[int]
) -> tuple[list[str], _Places]:
    """Some texts by the model, and the places in them."""
    rng, engine = np.random.default_rng(0), model.engine
    label = NO_LABEL if model.labels else None
    log_probs, state = model.read(context[-_TRIAL_CHARS:], label)
    log_probs, state = (
        np.tile(log_probs, (_TRIAL_ROWS, 1)),
        engine.select(state, np.zeros(_TRIAL_ROWS, int)),
    )
    texts, numbers, places = [""] * _TRIAL_ROWS, np.arange(_TRIAL_ROWS), []
    for _ in range(_TRIAL_CHARS):
        log_probs[:, UNKNOWN] = -np.inf
        ids = (log_probs + DEFAULT_TEMPERATURE * rng.gumbel(size=log_probs.shape)).argmax(axis=1)
        rows = np.flatnonzero([bool(symbols[id]) for id in ids])  # an item that ends drops out
        if not len(numbers := numbers[rows]):
            break
        for number, id in zip(numbers, ids[rows], strict=True):
            texts[number] += symbols[id]
        log_probs, state = engine.step(ids[rows], engine.select(state, rows), label)
        if len(rows := np.flatnonzero([_is_a_place(texts[number]) for number in numbers])):
            places.append((log_probs[rows], engine.select(state, rows)))
    if not places:
        raise InputError("--mention needs sentences, and this model writes none. Use --pattern.")
    all_log_probs, states = zip(*places, strict=True)
    return texts, (np.concatenate(all_log_probs), engine.stack(list(states)), label)
