"""Walk the objects of JSON or JSON Lines of any size, with only a window of it in memory.

The standard decoder reads whatever fits in the window. A container that does not is opened, and its
members are read one by one.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.decoding import check_item_length, read_chunks
from charrnn.text.kinds import TWITTER_PREFIX
from charrnn.text.skipped import Skipped
from charrnn.text.source import Source

_WINDOW = 2**19  # characters
_MOST_BAD_LINES = 100  # past this, a file with more bad lines than good is not JSON Lines at all
_GAP = re.compile(r"[\s,]*")  # so a comma too many, which people leave, does no harm
_COLON = re.compile(r"\s*:\s*")
_NEXT_RECORD = re.compile(r"\n(?=[{\[])")
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)

Path = tuple[str, ...]  # of keys. An array adds nothing to it
ANY_KEY = "*"  # stands in a path for a key that is a number, as ids and the rows of pandas are
Parents = tuple[dict[str, Any], ...]


class Found(NamedTuple):
    value: Any
    path: Path
    parents: Parents  # the objects that it lies in, with as much of them as has been read


class _TooLarge(Exception):
    pass


class JsonStream:
    def __init__(self, source: Source, encoding: str | None, skipped: Skipped) -> None:
        self._source, self._skipped = source, skipped
        self._chunks = read_chunks(source, encoding)
        self._text, self._at, self._has_ended = "", 0, False
        self._lines_dropped = self._columns_dropped = 0

    def __iter__(self) -> Iterator[Found]:
        """Each whole value. A top array gives its members."""
        self._fill(_WINDOW)
        if prefix := TWITTER_PREFIX.match(self._text):
            self._at = prefix.end()
        good, errors = 0, 0
        first_error = None
        while (char := self._peek()) not in ("", ";"):
            try:
                value = self._decode()
            except (_TooLarge, json.JSONDecodeError) as error:
                following = _NEXT_RECORD.search(self._text, self._at)
                is_a_line = good or errors or (following and not self._opens_array(char))
                if isinstance(error, _TooLarge) or not is_a_line:
                    yield from self._open((), (), 0)
                    continue
                first_error, errors = first_error or self._invalid(error), errors + 1
                if errors > max(good, _MOST_BAD_LINES):
                    raise first_error from None
                self._skipped.add_record("lines that are not JSON", self._source, self._line())
                self._at = following.end() if following else len(self._text)
                continue
            good += 1
            for member in value if isinstance(value, list) else [value]:
                yield Found(member, (), ())
        if first_error and not good:
            raise first_error

    def _opens_array(self, char: str) -> bool:
        line_end = self._text.find("\n", self._at)
        return char == "[" or self._text[self._at : line_end].rstrip().endswith(("[", "{"))

    def _open(self, path: Path, parents: Parents, depth: int) -> Iterator[Found]:
        """An object's small members are kept together, and come last."""
        if depth > limits.MAX_JSON_DEPTH:
            raise too_deep(self._source)
        closer = {"[": "]", "{": "}"}.get(self._peek())
        if not closer:
            self._scalar()  # which says what is wrong with it
            return
        self._at += 1
        rest: dict[str, Any] = {}
        room = _WINDOW
        inner = (*parents, rest) if closer == "}" else parents
        while self._peek() != closer:
            key = self._key() if closer == "}" else None
            place = path if key is None else extended(path, key)
            if self._peek() not in ("[", "{"):
                value = self._scalar()
                size = len(str(value))
            else:
                try:
                    start, value = self._at, self._decode()
                    size = self._at - start
                except (_TooLarge, json.JSONDecodeError):
                    yield from self._open(place, inner, depth + 1)
                    continue
            if key is None or place[-1] == ANY_KEY or room < 0:
                yield Found(value, place, inner)
            else:
                rest[key], room = value, room - size - len(key)
        self._at += 1
        if rest:
            yield Found(rest, path, parents)

    def _key(self) -> str:
        key = self._scalar() if self._peek() == '"' else None
        if key is None or not (colon := _COLON.match(self._text, self._at)):
            raise self._invalid(json.JSONDecodeError("Expecting a key", self._text, self._at))
        self._at = colon.end()
        return key

    def _scalar(self) -> Any:
        while True:
            try:
                return self._decode()
            except json.JSONDecodeError as error:
                raise self._invalid(error) from None
            except _TooLarge:
                ahead = len(self._text) - self._at
                check_item_length(ahead // len("\\u0000"), self._source, f"line {self._line()}")
                self._fill(2 * ahead)

    def _decode(self) -> Any:
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except RecursionError:
            raise too_deep(self._source) from None
        except json.JSONDecodeError as error:
            ran_out = error.pos > len(self._text) - 20 or error.msg.startswith("Unterminated")
            if ran_out and not self._has_ended:
                raise _TooLarge from None
            raise
        return value

    def _peek(self) -> str:
        """The next character that means anything, with a whole window after it."""
        while True:
            self._at = _GAP.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._has_ended or len(self._text) - self._at >= _WINDOW:
                return self._text[self._at : self._at + 1]
            self._fill(_WINDOW)

    def _fill(self, wanted: int) -> None:
        last_line = self._at - self._text.rfind("\n", 0, self._at) - 1
        self._columns_dropped = last_line + self._columns_dropped * (last_line == self._at)
        self._lines_dropped = self._line() - 1
        self._text, self._at = self._text[self._at :], 0
        while len(self._text) < wanted and not self._has_ended:
            chunk = next(self._chunks, None)
            self._text, self._has_ended = self._text + (chunk or ""), chunk is None

    def _line(self) -> int:
        return self._lines_dropped + self._text.count("\n", 0, self._at) + 1

    def _invalid(self, error: json.JSONDecodeError) -> InputError:
        column = error.colno + self._columns_dropped * (error.lineno == 1)
        return InputError(
            f"{self._source.name}, line {self._lines_dropped + error.lineno}, column {column}: "
            f"not valid JSON ({error.msg})."
        )


def extended(path: Path, key: str) -> Path:
    return (*path, ANY_KEY if key.isdecimal() else key)


def too_deep(source: Source) -> InputError:
    return InputError(f"{source.name} nests deeper than the limit of {limits.MAX_JSON_DEPTH}.")
