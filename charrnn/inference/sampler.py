"""Write text: draw a character, feed it back, and repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from charrnn.errors import InputError, SamplingError
from charrnn.inference.drawing import gumbel_noise, keep_likeliest, noise_stream
from charrnn.inference.engine import Engine
from charrnn.inference.request import DEFAULT_LENGTH, Request
from charrnn.text.decoding import clean
from charrnn.text.seen import Hashes, among, hash_samples
from charrnn.text.vocabulary import END, UNKNOWN
from charrnn.weights import Floats, Weights

_DEAD_END = UNKNOWN  # never drawn, so it can stand for "no character is allowed"
_MOST_ROWS = 512
_CHARS_IN_MEMORY = 2**24
_PATIENCE = 2e10  # arithmetic that may go on rejected samples in a row: about a second's worth


@dataclass(frozen=True)
class Sample:
    """`new` says whether an item is absent from the data, and is None where that is not known."""

    text: str
    new: bool | None = None


class Sampler:
    """Serves one request. All that changes is kept here, so threads can share an engine."""

    def __init__(
        self, engine: Engine, weights: Weights, request: Request, seen: Hashes | None = None
    ) -> None:
        self._engine, self._request, self._seen = engine, request, seen
        self._vocabulary = weights.vocabulary
        self._items = weights.vocabulary.items
        if request.new_only and not self._items:
            raise InputError("--new-only is for models of items, trained with --lines or --field.")
        if request.new_only and seen is None:
            raise InputError("--new-only needs the whole run folder: a model file knows no data.")

        self.prime = clean(request.prime)
        context = self._vocabulary.context(self.prime)
        self._stops = tuple(map(clean, request.stops))
        self._filters = request.top_k is not None or request.top_p is not None
        self._likeliest = request.temperature, request.top_k, request.top_p or 1.0
        self._rng = np.random.default_rng(request.seed)
        default_length = weights.item_length_limit if self._items else DEFAULT_LENGTH
        self._length = default_length if request.length is None else request.length

        self._pattern = None
        if request.pattern is not None:
            from charrnn.inference.pattern import Pattern  # `regex` is slow to import

            self._pattern = Pattern(clean(request.pattern), self._vocabulary)
            if not self._pattern.matches(self.prime, partial=True):
                raise InputError("The prime does not fit --pattern, which must match it too.")

        self._wasted = 0  # characters drawn since a sample was last accepted
        self._patience = _PATIENCE / (weights.architecture.parameters + 200_000)
        self._insist = False  # set once the model has failed to match a pattern of its own accord

        self._state = None
        for id in context:
            self._logits, self._state = engine.step(id, self._state)
        if self._items and not self.prime:
            self._logits[END] = -np.inf

    def stream(self) -> Iterator[str]:
        """The new characters of one sample: as they are drawn, unless it might be rejected."""
        if self._items or self._pattern:
            return iter(next(self.samples()).text[len(self.prime) :])
        return islice(self.characters(), min(self._length, 2**62))

    def characters(self) -> Iterator[str]:
        """One text, until it stops by itself. Plain vectors make this the quickest way."""
        logits, state, written = self._logits, self._state, []
        step, symbols = self._engine.step, self._vocabulary.symbols
        for noise in noise_stream(self._rng, len(symbols), self._request.temperature):
            logits[UNKNOWN] = -np.inf
            if self._filters:
                logits = keep_likeliest(logits, *self._likeliest)
            char = symbols[id := int((logits + noise).argmax())]
            if not char:
                return
            yield char
            if self._stops:
                written.append(char)
                if self._has_stopped(written):
                    return
            logits, state = step(id, state)

    def samples(self) -> Iterator[Sample]:
        """`count` samples, drawn side by side. One that is rejected is drawn again."""
        wanted, rejected = self._request.count, 0
        if wanted == 1 and not (self._items or self._pattern):
            yield Sample(self.prime + "".join(self.stream()))
            return
        given: set[int] = set()
        most_rows = min(_MOST_ROWS, max(1, _CHARS_IN_MEMORY // (self._length + 1)))
        rows = 16  # batches start small, so that the first sample, or an error, comes soon
        while True:
            rows = min(2 * rows, most_rows, wanted + rejected)
            for sample in self._judge(self._draw_batch(rows), given):
                if sample is None:
                    rejected += 1
                    continue
                yield sample
                wanted, rejected, self._wasted = wanted - 1, 0, 0
                if not wanted:
                    return
            if self._wasted > self._patience and rejected >= 10:
                if self._insist or not self._pattern:
                    raise self._give_up(self._request.count - wanted)
                self._insist, self._wasted, rejected = True, 0, 0

    def one_attempt(self) -> list[Sample]:
        """Those of `count` samples that are acceptable at the first try."""
        judged = self._judge(self._draw_batch(self._request.count), set())
        return [sample for sample in judged if sample]

    def _draw_batch(self, rows: int) -> list[str | None]:
        """Each row's text, or None if it ran too long or into a dead end."""
        written: list[list[str]] = [[] for _ in range(rows)]
        whole = [not self._items] * rows
        live = list(range(rows))
        state = self._engine.select(self._state, np.zeros(rows, int))
        logits = np.tile(self._logits, (rows, 1))
        symbols = self._vocabulary.symbols
        for position in range(self._length + self._items):  # an item's end takes a step too
            self._wasted += len(live) + 4  # a step has a cost of its own
            ids = self._choose(logits, [written[row] for row in live])
            going = []
            for index, (row, id) in enumerate(zip(live, ids, strict=True)):
                if not symbols[id]:
                    whole[row] |= id == END
                elif position < self._length:
                    written[row].append(symbols[id])
                    if self._stops and self._has_stopped(written[row]):
                        whole[row] = True
                    else:
                        going.append(index)
            if not going:
                break
            if len(going) < len(live):
                state, live = self._engine.select(state, np.array(going)), [live[i] for i in going]
            logits, state = self._engine.step(np.array(ids)[going], state)
        texts = map("".join, written)
        return [self._finish(text) if ok else None for text, ok in zip(texts, whole, strict=True)]

    def _has_stopped(self, chars: Sequence[str]) -> bool:
        return "".join(chars[-max(map(len, self._stops)) :]).endswith(self._stops)

    def _choose(self, logits: Floats, written: list[list[str]]) -> list[int]:
        logits[:, UNKNOWN] = -np.inf
        noise = gumbel_noise(self._rng, logits.shape, self._request.temperature)
        if self._pattern is None:
            if self._filters:
                logits = keep_likeliest(logits, *self._likeliest)
            return (logits + noise).argmax(axis=1).tolist()

        ids, tests_before = [], self._pattern.tests
        for row_logits, row_noise, new_text in zip(
            logits, noise, map("".join, written), strict=True
        ):
            text = self.prime + new_text
            wants_to_end = self._items and (row_logits + row_noise).argmax() == END
            if wants_to_end and not self._pattern.matches(text):
                if not self._insist:  # forcing it on gives gibberish, so first draw it again
                    ids.append(_DEAD_END)
                    continue
                if self._pattern.completed(self.prime, new_text, self._length):
                    ids.append(END)
                    continue
            if self._filters:
                row_logits = self._pattern.keep_likeliest(text, row_logits, *self._likeliest)
            ids.append(self._pattern.choose(text, row_logits + row_noise) or _DEAD_END)
        self._wasted += (self._pattern.tests - tests_before) // 2
        return ids

    def _finish(self, new_text: str) -> str | None:
        text: str | None = self.prime + new_text
        if self._pattern:
            shortest = len(self.prime) + len(new_text) * self._items  # an item is never cut
            text = self._pattern.longest_match(self.prime + new_text, shortest)
            if text is None and self._insist:
                text = self._pattern.completed(self.prime, new_text, self._length)
        return None if self._items and not (text and text.strip()) else text

    def _judge(self, texts: list[str | None], given: set[int]) -> Iterator[Sample | None]:
        if self._seen is None:
            yield from (None if text is None else Sample(text) for text in texts)
            return
        hashes = hash_samples(text or "" for text in texts)
        copies = among(hashes, self._seen).tolist()
        for text, key, is_copy in zip(texts, hashes.tolist(), copies, strict=True):
            if text is None or (self._request.new_only and (is_copy or key in given)):
                yield None
                continue
            if self._request.new_only:
                given.add(key)
            yield Sample(text, not is_copy)

    def _give_up(self, found: int) -> Exception:
        after = f"Gave up after {found:,} of {self._request.count:,} samples"
        if self._request.new_only:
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
