"""--mention: put a word where the model finds it likelier than in most places.

Some text of the model's own shows how likely the word is at a usual place within a sentence. The
word is then offered at the best few places in a hundred, and at ever worse ones as room runs out.
A name is offered again and again, which the pointer alone would not do: no match foretells a
word's first letter.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from charrnn.errors import InputError
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.adjuster import Adjuster
from charrnn.inference.sampling.constraints.words import joins
from charrnn.inference.sampling.lacked import read_as
from charrnn.inference.sampling.rules import Rules
from charrnn.model.weights import Floats
from charrnn.text.labels import NO_LABEL
from charrnn.text.vocabulary import UNKNOWN, Ids

_BEST_SHARE, _ANY_PLACE_FROM = 0.05, 0.75  # of the places; and of the room
_GAP, _GAP_TO_ITSELF = 25, 70  # characters from one mention to the next
_OFFER = 2.5  # nats over the likeliest character: little enough that a constraint can decline
_INSIST = 30
_TRIAL_ROWS, _TRIAL_CHARS = 32, 100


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
        latest = tuple(-_GAP_TO_ITSELF if word in rules.prime else -np.inf for word in self._words)
        super().__init__(model.engine, _Note(-len(context), latest))
        ids = {char: id for id, char in enumerate(rules.symbols)}
        self._ids = [[ids[char] for char in word] for word in self._words]
        self._read_as = read_as(model.vocabulary, rules.lacked)
        self._letters = np.array([joins(char) for char in rules.symbols])
        self._capitals = np.array([char.isupper() and char != "I" for char in rules.symbols])
        self._capitals[len(model.vocabulary) :] = False
        self._usual, usual_length = self._try_out(model, context)
        self._room = max(min(usual_length, rules.length) if rules.items else rules.length, 1)

    def adjust(
        self, log_probs: Floats, ids: list[int], notes: list[_Note], inner: Any
    ) -> list[_Note]:
        notes = list(map(self._read, notes, ids, log_probs, strict=True))
        for word in np.argsort(notes[0].latest, kind="stable").tolist():  # the longest unsaid first
            rows = np.array(
                [row for row, note in enumerate(notes) if self._is_due(word, note)], int
            )
            if not len(rows):
                continue
            labels = inner[1][rows] if isinstance(inner[1], np.ndarray) else inner[1]
            scores = self._scores(word, log_probs[rows], self.engine.select(inner[0], rows), labels)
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
            log_probs[self._letters & self._letters[id]] -= _INSIST
            latest = (*latest[:word], length + 1, *latest[word + 1 :])
        return _Note(length + 1, latest, (tail + self._symbols[id])[-2:], word, max(left, 0))

    def _is_due(self, word: int, note: _Note) -> bool:
        if note.length < 0 or note.left or not self._is_a_place(note.tail):
            return False
        if note.latest[word] == -np.inf:
            return note.length > max(note.latest) + min(_GAP, self._room / 10)
        is_a_name = not self._words[word][0].islower()
        earliest = max(note.latest[word] + _GAP_TO_ITSELF, max(note.latest) + _GAP)
        return is_a_name and note.length >= earliest

    def _is_a_place(self, tail: str) -> bool:
        """Within a sentence: after a word and a space or, in Chinese, after any character."""
        if tail[-1:] == " ":
            return tail[:1].isalnum() or tail[:1] == ","
        is_unspaced = tail[-1:].isalpha() and not joins(tail[-1])
        return is_unspaced or tail[-1:] in ("，", "、")

    def _share_accepted(self, word: int, note: _Note) -> float:
        if note.latest[word] > -np.inf:
            return _BEST_SHARE
        return _BEST_SHARE + (note.length / (_ANY_PLACE_FROM * self._room)) ** 3

    def _scores(self, word: int, log_probs: Floats, state: Any, labels: Any) -> Floats:
        """The word's log-probability after each row. Any capital counts for a name's own."""
        ids, scores = self._ids[word], np.zeros(len(log_probs))
        for place, id in enumerate(ids):
            if place == 0 and self._symbols[id].isupper() and self._capitals.any():
                scores += np.logaddexp.reduce(log_probs[:, self._capitals], axis=1)
            elif self._read_as[id] != UNKNOWN:
                scores += log_probs[:, self._read_as[id]]
            log_probs, state = self.engine.step(np.full(len(scores), id), state, labels)
        may_follow = ~(self._letters & self._letters[ids[-1]])
        return scores + np.log(np.exp(log_probs) @ may_follow + 1e-30)

    def _try_out(self, model: LanguageModel, context: list[int]) -> tuple[list[Floats], float]:
        """Each word's sorted scores at the places of some trial texts, and those texts' length."""
        rng, engine = np.random.default_rng(0), self.engine
        label = NO_LABEL if model.labels else None
        log_probs, state = model.read(context[-_TRIAL_CHARS:], label)
        rows: Ids = np.zeros(_TRIAL_ROWS, int)
        log_probs, state = log_probs[None][rows], engine.select(state, rows)
        texts, chars, places = [""] * _TRIAL_ROWS, 0, []
        for _ in range(_TRIAL_CHARS):
            log_probs[:, UNKNOWN] = -np.inf
            ids = (log_probs + rng.gumbel(size=log_probs.shape)).argmax(axis=1)
            rows = np.flatnonzero([bool(self._symbols[id]) for id in ids])  # items drop out
            if not len(rows):
                break
            texts, chars = [texts[row] + self._symbols[ids[row]] for row in rows], chars + len(rows)
            log_probs, state = engine.step(ids[rows], engine.select(state, rows), label)
            rows = np.flatnonzero([self._is_a_place(text[-2:]) for text in texts])
            places.append((log_probs[rows], engine.select(state, rows)))
        if not any(len(each) for each, _ in places):
            raise InputError(
                "--mention needs sentences, and this model writes none. Use --pattern."
            )
        all_log_probs, states = zip(*places, strict=True)
        at_places = np.concatenate(all_log_probs), engine.stack(list(states)), label
        scores = [np.sort(self._scores(word, *at_places)) for word in range(len(self._words))]
        return scores, chars / _TRIAL_ROWS if len(texts) < _TRIAL_ROWS / 2 else np.inf
