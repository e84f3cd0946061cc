"""Read JSON or JSON Lines of any size, with only a window of it in memory.

The standard decoder reads whatever fits in the window. A container that does not, or that has a
fault somewhere, is opened, and its members are read one by one. So a fault costs only its record.
Streaming libraries stop at the first fault, and at the half emoji that exports often have.
"""

import json
import re
from collections import deque
from collections.abc import Iterator
from types import GeneratorType
from typing import Any

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.files.file_types import TWITTER_PREFIX
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import check_item_length, read_chunks

JSON_LINES = ".jsonl", ".ndjson"

_WINDOW = 2**19  # characters
_FEW_FAULTS, _MANY_FAULTS = 100, 10_000  # with more than records, it is not JSON at all
_GAP = re.compile(r"[\s,;]*")  # so a comma too many, which people leave, does no harm
_TWO_LINES = re.compile(r"[^[\n]*\n\{")  # how JSON Lines begins, and an array does not
_COMMA_AND_END = re.compile(r",?\s*[]}]")
_FIRST_KEY = re.compile(r'\{\s*"([^"]*)')
_NEXT_RECORD = re.compile(r"\}\s*,\s*\{")
_COLON = re.compile(r"\s*:\s*")
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|[][{},]')
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


class OpenObject:
    """Like a dict, but it can be read only once, and only until the next value is asked for.

    Only then does it know whether it `is_sound`. An open list is simply a generator.
    """

    members: Iterator[tuple[str, Any]]

    def __init__(self, first_key: str) -> None:
        self.first_key, self.is_sound = first_key, True

    def items(self) -> Iterator[tuple[str, Any]]:
        return self.members


LISTS, OBJECTS = (list, GeneratorType), (dict, OpenObject)


class _TooLarge(Exception):
    pass


class JsonStream:
    def __init__(self, source: Source, encoding: str | None, skipped: Skipped) -> None:
        self._source, self._skipped = source, skipped
        self._chunks = read_chunks(source, encoding)
        self._text, self._at, self._has_ended = "", 0, False
        self._lines_dropped = self._columns_dropped = 0
        self._sound = self._faults = self._first_faulty_line = 0
        self._first_fault: InputError | None = None

    def __iter__(self) -> Iterator[Any]:
        """The file's one value, or that of each line."""
        self._fill(_WINDOW)
        if prefix := TWITTER_PREFIX.match(self._text):
            self._at = prefix.end()
        is_document = self._source.ending not in JSON_LINES and not _TWO_LINES.match(
            self._text, self._skip_gap()
        )
        while self._peek():
            try:
                value = self._value(0, opens_faulty=is_document)
            except json.JSONDecodeError as error:
                self._count_fault(error)
                self._at = self._text.find("\n", self._at) + 1 or len(self._text)
            else:
                yield value
                _finish(value)
                self._give_up_if(is_document and self._peek())  # a fault has ended it early
            is_document = False
        self._give_up_if(not self._sound or self._faults > max(self._sound, _FEW_FAULTS))

    def _value(self, depth: int, opens_faulty: bool = True) -> Any:
        if depth > limits.MAX_JSON_DEPTH:
            raise too_deep(self._source)
        if (opener := self._peek()) not in ("[", "{"):
            return self._scalar()
        try:
            value = self._decode()
            self._sound += 1
            return value
        except json.JSONDecodeError as error:
            if not opens_faulty and not _COMMA_AND_END.match(self._text, error.pos):
                raise
        except _TooLarge:
            pass
        first_key = _FIRST_KEY.match(self._text, self._at)
        opened = OpenObject(first_key[1] if first_key else "")
        opened.members = self._pairs(opened, depth + 1)
        self._at += 1
        return opened if opener == "{" else self._members(depth + 1)

    def _members(self, depth: int) -> Iterator[Any]:
        while self._peek() != "]":
            try:
                value = self._value(depth)
            except json.JSONDecodeError as error:
                self._count_fault(error)
                self._give_up_if(self._peek() == "}")  # all that follows would seem to be in it
                if not self._skip_member("]"):
                    return
            else:
                self._sound += isinstance(value, str)
                yield value
                _finish(value)
        self._at += 1

    def _pairs(self, opened: OpenObject, depth: int) -> Iterator[tuple[str, Any]]:
        while self._peek() != "}":
            try:
                key, value = self._key(), self._value(depth)
            except json.JSONDecodeError as error:
                if opened.is_sound:
                    self._count_fault(error)
                opened.is_sound = False
                if self._peek() in ("{", "]") or not self._skip_member("}"):  # its end is missing
                    return
            else:
                yield key, value
                _finish(value)
        self._at += 1
        self._sound += opened.is_sound

    def _key(self) -> str:
        key = self._scalar() if self._peek() == '"' else None
        if key is None or not (colon := _COLON.match(self._text, self._at)):
            raise json.JSONDecodeError("Expecting a key", self._text, self._at)
        self._at = colon.end()
        return key

    def _scalar(self) -> Any:
        while True:
            try:
                return self._decode()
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

    def _skip_member(self, closer: str) -> bool:
        """Past the comma that ends it, or up to its container's end. False at the file's end."""
        start, depth, self._at = self._at, 0, len(self._text)
        for token in _TOKEN.finditer(self._text, start):
            if not depth and token[0] in ",]}":
                self._at = token.start() if token[0] == closer else token.end()
                break
            depth += (token[0] in "[{") - (token[0] in "]}")
        self._give_up_if(_NEXT_RECORD.search(self._text, start, self._at))
        return bool(self._peek())

    def _count_fault(self, error: json.JSONDecodeError) -> None:
        if self._first_fault is None:
            self._first_faulty_line = self._line()
            column = error.colno + self._columns_dropped * (error.lineno == 1)
            place = f"line {self._lines_dropped + error.lineno}, column {column}"
            self._first_fault = InputError(
                f"{self._source.name}, {place}: not valid JSON ({error.msg})."
            )
        self._faults += 1
        self._give_up_if(self._faults > max(self._sound, _MANY_FAULTS))
        self._skipped.add_record(
            "records that are not valid JSON", self._source, self._first_faulty_line
        )

    def _give_up_if(self, is_beyond_mending: object) -> None:
        """Where going on after a fault could lose or misplace whole records, uncounted."""
        if self._first_fault and is_beyond_mending:
            raise self._first_fault from None

    def _peek(self) -> str:
        """The next character that means anything, with a whole window after it."""
        while True:
            self._skip_gap()
            if self._has_ended or len(self._text) - self._at >= _WINDOW:
                return self._text[self._at : self._at + 1]
            self._fill(_WINDOW)

    def _skip_gap(self) -> int:
        self._at = _GAP.match(self._text, self._at).end()  # type: ignore[union-attr]
        return self._at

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


def _finish(value: Any) -> None:
    """Read past whatever the caller has left of it."""
    if isinstance(value, GeneratorType | OpenObject):
        deque(value.members if isinstance(value, OpenObject) else value, maxlen=0)


def too_deep(source: Source) -> InputError:
    return InputError(f"{source.name} nests deeper than the limit of {limits.MAX_JSON_DEPTH}.")
