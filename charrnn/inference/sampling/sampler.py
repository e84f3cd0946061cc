"""Write text: draw a character, feed it back, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from charrnn.errors import InputError, SamplingError
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.draft import Draft, Move
from charrnn.inference.sampling.drawing import Drawer, LabelDrawer
from charrnn.inference.sampling.guided_draft import Effort, GuidedDraft
from charrnn.inference.sampling.request import DEFAULT_ITEM_COUNT, Request, parse_request
from charrnn.inference.sampling.rules import Rules, Texts
from charrnn.model.weights import Floats
from charrnn.text.lookup.seen_items import Hashes, among, hash_samples
from charrnn.text.vocabulary import UNKNOWN

_MOST_ROWS = 512
_CHARS_IN_MEMORY = 2**24
_LOGITS_PER_STEP = 2**19  # of guided drafts, which keep those of their last steps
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
        self._engine, self._seen, self._request = model.engine, seen, request
        vocabulary = model.vocabulary
        if request["new_only"] and not vocabulary.items:
            raise InputError("--new-only is for models of items, trained with --lines or --field.")
        if request["new_only"] and seen is None:
            raise InputError("--new-only needs the whole run folder: a model file knows no data.")
        self._labels = LabelDrawer(model.labels, request["label"], request["seed"])
        self._rules = Rules.of(request, model, texts, partial(_some_text, model, request["label"]))
        self._context = model.context(self._rules.prime_as_read)
        self._primed: tuple[list[int], Floats, Any] | None = None
        self._count = request["count"] or (DEFAULT_ITEM_COUNT if vocabulary.items else 1)
        how = request["temperature"], request["top_k"], request["top_p"] or 1.0
        self._drawer = Drawer(request["seed"], *how, len(vocabulary))

        self._effort = Effort(insists=not vocabulary.items and request["pattern"] is None)
        self._wasted = 0.0  # characters drawn since a sample was last accepted
        self._patience = _PATIENCE / (model.parameters + 200_000)

    def _write(self, drafts: list[Draft]) -> Iterator[None]:
        """Grow the drafts side by side, and pause after each character."""
        distinct, rows = np.unique([draft.label for draft in drafts], return_inverse=True)
        logits, state = self._after_prime(distinct.tolist())
        alone = len(drafts) == 1  # then they stay plain vectors, which is much quicker
        if not alone:
            logits, state = np.atleast_2d(logits)[rows], self._engine.select(state, rows)
        labels = self._labels.as_input([draft.label for draft in drafts])
        is_plain = self._rules.are_plain
        while True:
            self._wasted += len(drafts) + 4  # a step has a cost of its own
            logits.T[UNKNOWN] = -np.inf
            drawn = self._drawer.draw(logits, filtered=is_plain)  # limits come before the filters
            step = logits, state, () if is_plain else self._drawer.in_doubt(logits, drawn)
            moves = [drafts[row].extend(id, step, row) for row, id in enumerate(drawn)]
            yield
            if not all(moves):
                drafts = [draft for draft, move in zip(drafts, moves, strict=True) if move]
                labels = self._labels.as_input([draft.label for draft in drafts])
            if not drafts:
                return
            ids, state = moves[0][:2] if alone and moves[0] else self._gathered(moves, state)
            logits, state = self._engine.step(ids, state, labels)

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
        """The logits and the state under each label. For just one, they are plain vectors."""
        if not self._primed or self._primed[0] != labels:
            alone, state = len(labels) == 1, None
            inputs = self._labels.as_input(labels)
            for id in self._context:
                ids = id if alone else np.full(len(labels), id)
                logits, state = self._engine.step(ids, state, inputs)
            logits.T[self._rules.barred_at_first] = -np.inf
            self._primed = labels, logits, state
        return self._primed[1:]

    def _drafts(self, count: int) -> list[Draft]:
        rules, labels = self._rules, self._labels.draw(count)
        if rules.are_plain:
            return [Draft(rules, label) for label in labels]
        return [GuidedDraft(rules, label, self._drawer, self._effort) for label in labels]

    def stream(self) -> Iterator[str]:
        """The new characters of one sample: as they are drawn, unless it might be rejected."""
        if self._rules.items or self._request["pattern"] is not None:
            return iter(next(self.samples()).text[len(self._rules.prime) :])
        return self.characters()

    def characters(self) -> Iterator[str]:
        """One text as it is drawn. An item may be cut short."""
        (draft,) = self._drafts(1)
        given, kept = 0, max(map(len, self._rules.stops), default=0) + 100
        for _ in self._write([draft]):
            while given < draft.settled:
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
            most_rows = min(most_rows, _LOGITS_PER_STEP // len(rules.symbols))
        # Batches start small, so that the first sample, or an error, comes soon.
        rows = 16 if rules.items or rules.are_plain else 2
        while True:
            rows = min(2 * rows, max(most_rows, 1), wanted + rejected)
            for sample in self._attempt(rows, given):
                if sample is None:
                    rejected += 1
                    continue
                yield sample
                wanted, rejected, self._wasted = wanted - 1, 0, 0
                if not wanted:
                    return
            if self._wasted > self._patience and rejected >= (10 if rules.items else 1):
                if self._effort.insists or rules.are_plain:
                    raise self._give_up(self._count - wanted)
                self._effort.insists, self._wasted, rejected = True, 0, 0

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
            is_blank = rules.items and not (rules.prime + text).strip()
            if not draft.is_good or is_blank or (new_only and (not is_new or key in given)):
                yield None
                continue
            if new_only:
                given.add(key)
            yield Sample(rules.prime + text, is_new, self._labels.name(draft.label))

    def _give_up(self, found: int) -> SamplingError:
        rules, request = self._rules, self._request
        flags = " and ".join(filter(None, [rules.constraint.flag, request["end"] and "--end"]))
        if request["new_only"]:
            problem = f"the model has nothing new{flags and f' that keeps to {flags}'}"
            advice = "Try a higher --temperature" + (", or looser limits" if flags else "")
        elif flags:
            problem = f"the model found no way to keep to {flags}"
            advice = "Loosen a limit, or try another --length or --temperature"
            if request["end"] and not request["no_repeat"]:
                advice = "If it goes round in circles, add --no-repeat 20 or raise --temperature"
        else:
            problem = f"the rest did not end within {rules.length} characters"
            advice = "Try a larger --length or another --temperature"
        after = f" after {found:,} of {self._count:,} samples" if self._count > 1 else ""
        return SamplingError(f"Gave up{after}: {problem}. {advice}.")


def _some_text(model: LanguageModel, label: str | None) -> str:
    request = parse_request(count=24, length=300, seed=0, label=label)
    return " ".join(sample.text.strip() for sample in Sampler(model, request).one_attempt())
