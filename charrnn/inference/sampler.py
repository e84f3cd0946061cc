"""Write text: draw a character, feed it back, and repeat."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from charrnn.errors import InputError, SamplingError
from charrnn.inference.drawing import GumbelNoise, LabelDrawer, keep_likeliest
from charrnn.inference.engine import Engine
from charrnn.inference.request import DEFAULT_ITEM_COUNT, DEFAULT_LENGTH, Request
from charrnn.model.weights import Floats, Weights
from charrnn.text.decoding import clean
from charrnn.text.seen import Hashes, among, hash_samples
from charrnn.text.vocabulary import END, UNKNOWN

_DEAD_END = UNKNOWN  # never drawn, so it can stand for "no character is allowed"
_MOST_ROWS = 512
_CHARS_IN_MEMORY = 2**24
_PATIENCE = 2e10  # arithmetic that may go on rejected samples in a row: about a second's worth


@dataclass(frozen=True)
class Sample:
    """`new` says whether an item is absent from the data, and is None where that is not known."""

    text: str
    new: bool | None = None
    label: str | None = None


@dataclass(slots=True)
class _Draft:
    label: int
    chars: list[str] = field(default_factory=list)
    ended: bool = False  # at an item's end or at a stop, as against for lack of room or of choice


class Sampler:
    """Serves one request. All that changes is kept here, so threads can share an engine."""

    def __init__(
        self, engine: Engine, weights: Weights, request: Request, seen: Hashes | None = None
    ) -> None:
        self._engine, self._seen = engine, seen
        self._symbols, self._items = weights.vocabulary.symbols, weights.vocabulary.items
        self._new_only = request["new_only"]
        if self._new_only and not self._items:
            raise InputError("--new-only is for models of items, trained with --lines or --field.")
        if self._new_only and seen is None:
            raise InputError("--new-only needs the whole run folder: a model file knows no data.")

        self.prime = clean(request["prime"])
        self._context = weights.vocabulary.context(self.prime)
        self._count = request["count"] or (DEFAULT_ITEM_COUNT if self._items else 1)
        default_length = weights.item_length_limit if self._items else DEFAULT_LENGTH
        self._length = default_length if request["length"] is None else request["length"]
        self._stops = tuple(map(clean, request["stop"] or ()))
        self._longest_stop = max(map(len, self._stops), default=0)
        self._noise = GumbelNoise(request["seed"], request["temperature"], len(self._symbols))
        self._filters = request["top_k"] is not None or request["top_p"] is not None
        self._likeliest = request["temperature"], request["top_k"], request["top_p"] or 1.0

        self._pattern = None
        if request["pattern"] is not None:
            from charrnn.inference.constraints.pattern import Pattern  # `regex` is slow to import

            self._pattern = Pattern(clean(request["pattern"]), weights.vocabulary)
            if not self._pattern.matches(self.prime, partial=True):
                raise InputError("The prime does not fit --pattern, which must match it too.")

        self._wasted = 0.0  # characters drawn since a sample was last accepted
        self._patience = _PATIENCE / (weights.architecture.dense_parameters + 200_000)
        self._insist = False  # set once the model has failed to match a pattern of its own accord

        self._labels = LabelDrawer(weights.labels, request["label"], request["seed"])
        self._primed: tuple[list[int], Floats, Any] | None = None

    def _after_prime(self, labels: list[int]) -> tuple[Floats, Any]:
        """The logits and the state under each label. For just one, they are plain vectors."""
        if not self._primed or self._primed[0] != labels:
            alone, state = len(labels) == 1, None
            inputs = self._labels.as_input(labels)
            for id in self._context:
                ids = id if alone else np.full(len(labels), id)
                logits, state = self._engine.step(ids, state, inputs)
            if self._items and not self.prime:
                logits.T[END] = -np.inf
            self._primed = labels, logits, state
        return self._primed[1:]

    def _write(self, drafts: list[_Draft]) -> Iterator[None]:
        """Grow the drafts side by side, and pause after each character."""
        distinct, rows = np.unique([draft.label for draft in drafts], return_inverse=True)
        logits, state = self._after_prime(distinct.tolist())
        alone = len(drafts) == 1  # then they stay plain vectors, which is much quicker
        if not alone:
            logits, state = np.atleast_2d(logits)[rows], self._engine.select(state, rows)
        labels = self._labels.as_input([draft.label for draft in drafts])
        for position in range(self._length + self._items):  # an item's end takes a step too
            ids, has_room = self._choose(logits, drafts), position < self._length
            going = [row for row, id in enumerate(ids) if self._extend(drafts[row], id, has_room)]
            yield
            if not going:
                return
            if len(going) < len(drafts):
                drafts, ids = [drafts[row] for row in going], [ids[row] for row in going]
                state = self._engine.select(state, np.array(going))
                labels = self._labels.as_input([draft.label for draft in drafts])
            logits, state = self._engine.step(ids[0] if alone else np.array(ids), state, labels)

    def _choose(self, logits: Floats, drafts: list[_Draft]) -> list[int]:
        self._wasted += len(drafts) + 4  # a step has a cost of its own
        logits.T[UNKNOWN] = -np.inf
        noise = self._noise.take(logits.shape)
        if self._pattern:
            return list(map(self._choose_by_pattern, *np.atleast_2d(logits, noise), drafts))
        if self._filters:
            logits = keep_likeliest(logits, *self._likeliest)
        noise += logits
        return [int(noise.argmax())] if noise.ndim == 1 else noise.argmax(axis=1).tolist()

    def _extend(self, draft: _Draft, id: int, has_room: bool) -> bool:
        """Whether the draft goes on after this id."""
        char = self._symbols[id]
        if not char or not has_room:
            draft.ended = self._items and id == END
            return False
        draft.chars.append(char)
        if self._stops:
            draft.ended = "".join(draft.chars[-self._longest_stop :]).endswith(self._stops)
        return not draft.ended

    def stream(self) -> Iterator[str]:
        """The new characters of one sample: as they are drawn, unless it might be rejected."""
        if self._items or self._pattern:
            return iter(next(self.samples()).text[len(self.prime) :])
        return self.characters()

    def characters(self) -> Iterator[str]:
        """One text as it is drawn, be it acceptable or not."""
        draft = _Draft(self._labels.draw(1)[0])
        kept = 0  # of what was given out. An endless stream must not keep it all
        for _ in self._write([draft]):
            if len(draft.chars) > kept:
                yield draft.chars[-1]
            if (kept := len(draft.chars)) > 1000 + self._longest_stop:
                del draft.chars[:1000]
                kept -= 1000

    def samples(self) -> Iterator[Sample]:
        """`count` samples, drawn side by side. One that is rejected is drawn again."""
        wanted, rejected = self._count, 0
        given: set[int] = set()
        most_rows = min(_MOST_ROWS, max(1, _CHARS_IN_MEMORY // (self._length + 1)))
        rows = 16  # batches start small, so that the first sample, or an error, comes soon
        while True:
            rows = min(2 * rows, most_rows, wanted + rejected)
            for sample in self._attempt(rows, given):
                if sample is None:
                    rejected += 1
                    continue
                yield sample
                wanted, rejected, self._wasted = wanted - 1, 0, 0
                if not wanted:
                    return
            if self._wasted > self._patience and rejected >= 10:
                if self._insist or not self._pattern:
                    raise self._give_up(self._count - wanted)
                self._insist, self._wasted, rejected = True, 0, 0

    def one_attempt(self) -> list[Sample]:
        """Those of `count` samples that are acceptable at the first try."""
        return [sample for sample in self._attempt(self._count, set()) if sample]

    def _attempt(self, rows: int, given: set[int]) -> Iterator[Sample | None]:
        """A sample for each row, or None if it is rejected. `given` holds the earlier hashes."""
        drafts = list(map(_Draft, self._labels.draw(rows)))
        for _ in self._write(drafts):
            pass
        texts = list(map(self._finish, drafts))
        labels = [self._labels.name(draft.label) for draft in drafts]
        if self._seen is None:
            for text, label in zip(texts, labels, strict=True):
                yield None if text is None else Sample(text, label=label)
            return
        hashes = hash_samples(text or "" for text in texts)
        copies = among(hashes, self._seen).tolist()
        for text, label, key, is_copy in zip(texts, labels, hashes.tolist(), copies, strict=True):
            if text is None or (self._new_only and (is_copy or key in given)):
                yield None
                continue
            if self._new_only:
                given.add(key)
            yield Sample(text, not is_copy, label)

    def _finish(self, draft: _Draft) -> str | None:
        if self._items and not draft.ended:
            return None
        new_text = "".join(draft.chars)
        text: str | None = self.prime + new_text
        if self._pattern:
            shortest = len(self.prime) + (len(new_text) if self._items else 0)  # no item is cut
            text = self._pattern.longest_match(self.prime + new_text, shortest)
            if text is None and self._insist:
                text = self._pattern.completed(self.prime, new_text, self._length)
        return None if self._items and not (text and text.strip()) else text

    def _choose_by_pattern(self, logits: Floats, noise: Floats, draft: _Draft) -> int:
        assert self._pattern
        pattern, new_text = self._pattern, "".join(draft.chars)
        text, tests_before = self.prime + new_text, pattern.tests
        try:
            if self._items and (logits + noise).argmax() == END and not pattern.matches(text):
                if not self._insist:  # forcing it on gives gibberish, so first draw it again
                    return _DEAD_END
                if pattern.completed(self.prime, new_text, self._length):
                    return END
            if self._filters:
                logits = pattern.keep_likeliest(text, logits, *self._likeliest)
            return pattern.choose(text, logits + noise) or _DEAD_END
        finally:
            self._wasted += (pattern.tests - tests_before) / 2

    def _give_up(self, found: int) -> Exception:
        after = f"Gave up after {found:,} of {self._count:,} samples"
        if self._new_only:
            fitting = " that fits --pattern" if self._pattern else ""
            return SamplingError(
                f"{after}: the model has nothing new{fitting}. Try a higher --temperature."
            )
        if self._pattern and not found:
            return self._pattern.impossible()
        goal = "match --pattern" if self._pattern else "end"
        return SamplingError(
            f"{after}: the rest did not {goal} within {self._length} characters. "
            "Try a larger --length or another --temperature."
        )
