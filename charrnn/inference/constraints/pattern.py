"""Keep a sample to a regular expression, by asking which characters leave a match possible."""

import time
from functools import cached_property

import numpy as np
import regex

from charrnn import limits
from charrnn.errors import InputError
from charrnn.inference.drawing import keep_likeliest, probabilities
from charrnn.model.weights import Floats
from charrnn.text.vocabulary import END, Vocabulary

# Matching may take this long at a stretch, and earns more time with each character drawn.
_SECONDS = 3.0
_SECONDS_PER_CHAR = 0.002
_SECONDS_PER_TEST = 0.000_02

_SYNTAX = ".^$*+?|(){}[]"
_TOKENS = regex.compile(
    r"\\[pPN]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^]\\])*+\]|\{(?P<repeats>[\d\s]++)(?:,[\d\s]*+)?\}|.",
    regex.DOTALL,
)


class Pattern:
    def __init__(self, source: str, vocabulary: Vocabulary) -> None:
        self.source, self._vocabulary = source, vocabulary
        self.tests = 0
        self._seconds_left = _SECONDS
        try:
            if _written_out_size(source) > limits.MAX_PATTERN_SIZE:
                raise InputError(
                    "--pattern is too costly: its repeats come to over "
                    f"{limits.MAX_PATTERN_SIZE:,} characters. Use smaller counts."
                )
            self._regex = regex.compile(source, cache_pattern=False)
        except InputError:
            raise
        except (regex.error, RecursionError, ValueError, KeyError) as error:
            raise InputError(f"--pattern is not a valid regular expression: {error}.") from None

    def matches(self, text: str, partial: bool = False) -> bool:
        """With `partial`: could more characters make it match?"""
        started = time.process_time()
        try:
            match = self._regex.fullmatch(text, partial=partial, timeout=self._seconds_left)
            self._seconds_left += _SECONDS_PER_TEST - (time.process_time() - started)
            if self._seconds_left <= 0:
                raise TimeoutError
        except (TimeoutError, MemoryError):
            raise InputError(
                "--pattern is too costly to match. Avoid repeats within repeats, as in (a+)+."
            ) from None
        self.tests += 1
        return match is not None

    def longest_match(self, text: str, shortest: int) -> str | None:
        ends = range(len(text), max(shortest, 1) - 1, -1)
        return next((text[:end] for end in ends if self.matches(text[:end])), None)

    def completed(self, prime: str, new_text: str, room: int) -> str | None:
        """The text with a piece of the pattern's own spelling added, if that makes it match."""
        endings = (ending for ending in self._endings if len(ending) <= room)
        texts = (prime + new_text[: room - len(ending)] + ending for ending in endings)
        return next(filter(self.matches, texts), None)

    @cached_property
    def _endings(self) -> list[str]:
        runs = [""]
        for token in _TOKENS.finditer(self.source):
            char = token[0][-1]
            literal = token[0] == "\\" + char if char in _SYNTAX else token[0] == char
            if literal and char in self._vocabulary.ids:
                runs[-1] += char
            else:
                runs.append("")
        endings = dict.fromkeys(run[start:] for run in runs for start in range(len(run)))
        return sorted(endings, key=len)

    def allows(self, text: str, id: int) -> bool:
        if self._vocabulary.items and id == END:
            return self.matches(text)
        return self.matches(text + self._vocabulary.symbols[id], partial=True)

    def choose(self, text: str, scores: Floats) -> int | None:
        """The allowed id that scores highest, or None at a dead end. Mostly, one test does."""
        self._seconds_left = min(self._seconds_left + _SECONDS_PER_CHAR, _SECONDS)
        best = int(scores.argmax())
        if scores[best] > -np.inf and self.allows(text, best):
            return best
        return next((id for id in _ranked(scores) if self.allows(text, id)), None)

    def keep_likeliest(
        self, text: str, logits: Floats, temperature: float, top_k: int | None, top_p: float
    ) -> Floats:
        """Top-k and top-p among the allowed ids. Testing stops once the rest hardly matter."""
        allowed = np.full_like(logits, -np.inf)
        chances = probabilities(logits, temperature).tolist()
        kept, kept_chance, untested_chance = 0, 0.0, 1.0
        for id in _ranked(logits):
            untested_chance -= chances[id]
            if self.allows(text, id):
                allowed[id] = logits[id]
                kept, kept_chance = kept + 1, kept_chance + chances[id]
                if kept == top_k or untested_chance < kept_chance * (1 - top_p) / 10 - 1e-9:
                    break
        return keep_likeliest(allowed, temperature, top_k, top_p) if kept else allowed

    def impossible(self) -> InputError:
        literals = [token[0] for token in _TOKENS.finditer(self.source) if len(token[0]) == 1]
        known = {*self._vocabulary.chars, *_SYNTAX, *":=!<>"}
        missing = "".join(dict.fromkeys(char for char in literals if char not in known))
        cause = (
            f"The model never saw {missing!r}."
            if missing
            else "It may need characters that the model never saw, or a larger --length."
        )
        return InputError(f"No sample could match --pattern {self.source[:80]}\n{cause}")


def _ranked(scores: Floats) -> list[int]:
    return np.argsort(-scores)[: np.count_nonzero(scores > -np.inf)].tolist()


def _written_out_size(source: str) -> int:
    """`regex` unrolls counted repeats as it compiles, and that cannot be interrupted."""
    sizes, last = [0], 0  # the size so far of each open group, and of the last atom
    for token in _TOKENS.finditer(source):
        if repeats := "".join((token["repeats"] or "").split()):
            extra = last * max(int(repeats) - 1, 0)
            sizes[-1], last = sizes[-1] + extra, last + extra
        elif token[0] == "(":
            sizes.append(0)
        else:
            last = sizes.pop() if token[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)
