"""The loop of generate.py for a whole request: in batches, under rules, and with retries."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from charrnn.errors import InputError, SamplingError
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling import echo, spelling
from charrnn.inference.sampling.backtracking import Backtracker, SearchBudget
from charrnn.inference.sampling.char_sampler import CharSampler
from charrnn.inference.sampling.constrained_draft import ConstrainedDraft
from charrnn.inference.sampling.constraints import REACH
from charrnn.inference.sampling.draft import Draft, Move
from charrnn.inference.sampling.label_sampler import LabelSampler
from charrnn.inference.sampling.lacked import able_to_write
from charrnn.inference.sampling.request import (
    DEFAULT_ITEM_COUNT,
    DEFAULT_TEMPERATURE,
    Request,
    parse_request,
)
from charrnn.inference.sampling.rules import Rules, Texts
from charrnn.model.weights import Floats
from charrnn.text.lookup.seen_items import Hashes, among, hash_samples
from charrnn.text.vocabulary import UNKNOWN

_MOST_ROWS = 512
_ROWS_TO_JUDGE_BY, _LEAST_YIELD = 200, 0.3
_CHARS_IN_MEMORY = 2**24
_LOG_PROBS_PER_STEP = 2**19  # of constrained drafts, which keep those of their last steps
_PATIENCE = 2e10  # arithmetic that may go on rejected samples in a row: about a second's worth


@dataclass(frozen=True)
class Sample:
    """`new` says whether an item is absent from the data, and is None where that is not known."""

    text: str
    new: bool | None = None
    label: str | None = None


class Sampler:
    """Serves one request. All that changes is kept here, so threads can share a model."""

    def __init__(
        self,
        model: LanguageModel,
        request: Request,
        seen: Hashes | None = None,
        texts: Texts = lambda _: [],
    ) -> None:
        self._plain_model, self._seen, self._request = model, seen, request
        vocabulary = model.vocabulary
        if request["new_only"] and not vocabulary.items:
            raise InputError("--new-only is for models of items, trained with --lines or --field.")
        if request["new_only"] and seen is None:
            raise InputError("--new-only needs the whole run folder: a model file knows no data.")
        self._labels = LabelSampler(model.labels, request["label"], request["seed"])
        self._rules = Rules.of(request, model, texts, partial(_some_text, model, request["label"]))
        self._context = model.context(self._rules.prime_as_read)
        self._count = request["count"] or (DEFAULT_ITEM_COUNT if vocabulary.items else 1)
        how = request["temperature"], request["top_k"], request["top_p"]
        keeps_spelling = how == (None, None, None) and model.triples is not None
        self._spelling_temperatures = list(spelling.TEMPERATURES) if keeps_spelling else []
        self._set_up()

        self._search_budget = SearchBudget()
        self._has_offended = False
        self._wasted = 0.0  # characters drawn since a sample was last accepted
        self._patience = _PATIENCE / (model.parameters + 200_000)

    def _set_up(self) -> None:
        request, keeps_spelling = self._request, bool(self._spelling_temperatures)
        usual = self._spelling_temperatures[0] if keeps_spelling else DEFAULT_TEMPERATURE
        temperature = usual if request["temperature"] is None else request["temperature"]
        how = temperature, request["top_k"], request["top_p"] or 1.0
        self._chars = CharSampler(request["seed"], *how, len(self._rules.symbols))
        # Each of these changes the log-probabilities of the one before.
        model = echo.damped(self._plain_model, 0 if request["top_k"] == 1 else temperature)
        model = spelling.like_the_list(model) if keeps_spelling else model
        model = able_to_write(model, self._rules.lacked)
        if self._rules.mentions:
            from charrnn.inference.sampling.mentioning import mentioning  # it imports `regex`

            model = mentioning(model, self._rules, self._context)
        self._model, self._engine = model, model.engine
        self._primed: tuple[list[int], Floats, Any] | None = None

    def _write(self, drafts: list[Draft]) -> Iterator[None]:
        """Grow the drafts side by side. With just one, pause after each character."""
        distinct, rows = np.unique([draft.label for draft in drafts], return_inverse=True)
        log_probs, state = self._after_prime(distinct.tolist())
        alone = len(drafts) == 1  # then they stay plain vectors, which is much quicker
        if not alone:
            log_probs, state = np.atleast_2d(log_probs)[rows], self._engine.select(state, rows)
        labels = self._labels.as_input([draft.label for draft in drafts])
        is_plain, sampler, engine = self._rules.are_plain, self._chars, self._engine
        while True:
            self._wasted += len(drafts) + 4  # a step has a cost of its own
            log_probs[..., UNKNOWN] = -np.inf
            drawn = sampler.draw(log_probs, is_plain)  # constraints come before top-k and top-p
            step = log_probs, state, () if is_plain else sampler.in_doubt(log_probs, drawn)
            if alone:
                move = drafts[0].extend(drawn[0], step, 0)
                yield
                if not move:
                    return
                ids, state, _ = move
            else:
                moves = [drafts[row].extend(id, step, row) for row, id in enumerate(drawn)]
                if not all(moves):
                    drafts = [draft for draft, move in zip(drafts, moves, strict=True) if move]
                    labels = self._labels.as_input([draft.label for draft in drafts])
                if not drafts:
                    return
                ids, state = self._gathered(moves, state)
            log_probs, state = engine.step(ids, state, labels)

    def _gathered(self, moves: list[Move | None], state: Any) -> tuple[Any, Any]:
        """The ids and the state of the drafts that go on. Some may have gone back to older ones."""
        ids, rows, older = [], [], []
        for id, its_state, row in filter(None, moves):
            if its_state is not state:
                older.append(self._engine.select(its_state, np.array([row])))
                row = len(moves) + len(older) - 1
            ids.append(id)
            rows.append(row)
        if older:
            state = self._engine.stack([state, *older])
        if older or len(rows) < len(moves):
            state = self._engine.select(state, np.array(rows))
        return np.array(ids), state

    def _after_prime(self, labels: list[int]) -> tuple[Floats, Any]:
        """The log-probabilities and the state under each label: plain vectors, for just one."""
        if not self._primed or self._primed[0] != labels:
            log_probs, state = self._model.read(self._context, self._labels.as_input(labels))
            log_probs.T[self._rules.barred_at_first] = -np.inf
            self._primed = labels, log_probs, state
        return self._primed[1:]

    def _drafts(self, count: int) -> list[Draft]:
        rules, labels = self._rules, self._labels.draw(count)
        if rules.are_plain:
            return [Draft(rules, label) for label in labels]
        search = partial(Backtracker, self._chars, self._search_budget)
        return [ConstrainedDraft(rules, label, search()) for label in labels]

    def stream(self) -> Iterator[str]:
        """The new characters of one sample: as they are drawn, unless it might be rejected."""
        if self._rules.may_be_rejected:
            return iter(next(self.samples()).text[len(self._rules.prime) :])
        return self.characters()

    def characters(self) -> Iterator[str]:
        """One text as it is drawn. An item may be cut short."""
        (draft,) = self._drafts(1)
        given, kept = 0, self._rules.longest_stop + 100
        for _ in self._write([draft]):
            settled = draft.settled
            while given < settled:
                yield draft.chars[given]
                given += 1
            if given > 1000 + kept:  # an endless stream must not keep it all
                draft.drop(1000)
                given -= 1000
        if not draft.is_good and not self._rules.items:
            raise self._give_up(0)

    def samples(self) -> Iterator[Sample]:
        """`count` samples, drawn side by side. One that is rejected is drawn again."""
        rules, wanted, rejected = self._rules, self._count, 0
        given: set[int] = set()
        most_rows = min(_MOST_ROWS, _CHARS_IN_MEMORY // (rules.length + 1))
        if not rules.are_plain:
            most_rows = min(most_rows, _LOG_PROBS_PER_STEP // len(rules.symbols))
        if self._model.has_pointer:  # each state holds its text, and backtracking holds states
            held = (len(self._context) + rules.length) * (1 if rules.are_plain else REACH)
            most_rows = min(most_rows, 4 * _CHARS_IN_MEMORY // held)
        # Batches start small, so that the first sample, or an error, comes soon.
        rows = 16 if rules.items or rules.are_plain else 2
        while True:
            rows = min(2 * rows, max(most_rows, 1), wanted + rejected)
            wanted_before = wanted
            for sample in self._attempt(rows, given):
                if sample is None:
                    rejected += 1
                    continue
                yield sample
                wanted, rejected, self._wasted = wanted - 1, 0, 0
                if not wanted:
                    return
            runs_dry = rows >= _ROWS_TO_JUDGE_BY and wanted_before - wanted < _LEAST_YIELD * rows
            if self._spelling_temperatures and runs_dry:
                del self._spelling_temperatures[0]
                self._set_up()
                self._wasted, rejected = 0, 0
            elif self._wasted > self._patience and rejected >= (10 if rules.items else 1):
                if self._rules.steers_to_an_end or rules.are_plain:
                    raise self._give_up(self._count - wanted)
                self._rules = replace(rules, steers_to_an_end=True)
                self._wasted, rejected = 0, 0

    def one_attempt(self) -> list[Sample]:
        """Those of `count` samples that are acceptable at the first try."""
        return [sample for sample in self._attempt(self._count, set()) if sample]

    def _attempt(self, rows: int, given: set[int]) -> Iterator[Sample | None]:
        """A sample for each row, or None if it is rejected. `given` holds the earlier hashes."""
        rules, drafts, new_only = self._rules, self._drafts(rows), self._request["new_only"]
        for _ in self._write(drafts):
            pass
        self._wasted += sum(draft.extra_steps for draft in drafts)
        texts = ["".join(draft.chars) for draft in drafts]
        keys: list[Any] = [None] * rows
        are_new: list[Any] = [None] * rows
        if self._seen is not None:
            hashes = hash_samples(rules.prime_as_read + text for text in texts)
            keys, are_new = hashes.tolist(), (~among(hashes, self._seen)).tolist()
        for draft, text, key, is_new in zip(drafts, texts, keys, are_new, strict=True):
            whole = rules.prime + (text.translate(rules.as_typed) if rules.as_typed else text)
            is_stale = new_only and (not is_new or key in given)
            if not draft.is_good or is_stale or not (is_new is False or self.is_fit_to_show(whole)):
                yield None
                continue
            if new_only:
                given.add(key)
            yield Sample(whole, is_new, self._labels.name(draft.label))

    def is_fit_to_show(self, text: str) -> bool:
        if self._rules.offends(text):
            self._has_offended = True
            return False
        return bool(text.strip()) or not self._rules.items

    def _give_up(self, found: int) -> SamplingError:
        rules, request = self._rules, self._request
        flags = " and ".join(filter(None, [rules.constraint.flag, request["end"] and "--end"]))
        if request["new_only"]:
            problem = f"the model has nothing new{flags and f' that keeps to {flags}'}"
            advice = "Try a higher --temperature" + (", or looser constraints" if flags else "")
        elif flags:
            problem = f"the model found no way to keep to {flags}"
            advice = "Loosen a constraint, or try another --length or --temperature"
            if request["end"] and not request["no_repeat"]:
                advice = "If it goes round in circles, add --no-repeat 20 or raise --temperature"
        else:
            problem = f"the rest did not end within {rules.length} characters"
            advice = "Try a larger --length or another --temperature"
        if self._has_offended:
            advice += ". Some were offensive, which --allow-offensive lets through"
        after = f" after {found:,} of {self._count:,} samples" if self._count > 1 else ""
        return SamplingError(f"Gave up{after}: {problem}. {advice}.")


def _some_text(model: LanguageModel, label: str | None) -> str:
    request = parse_request(count=24, length=300, seed=0, label=label)
    return " ".join(sample.text.strip() for sample in Sampler(model, request).one_attempt())
