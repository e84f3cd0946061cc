"""Read JSON or JSON Lines of any size, with only a window of it in memory.

The standard decoder reads whatever fits in the window. A container that does not, or that has a
fault somewhere, is opened, and its members are read one by one. So a fault costs only its record.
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

ANY_KEY = "*"  # stands in a path for a key that is a number, as ids and the rows of pandas are

_WINDOW = 2**19  # characters
_MOST_KEYS_OF_A_RECORD = 200
_MOST_FAULTS = 100  # past this, a file with more faults than records is not JSON at all
_CLOSERS = {"[": "]", "{": "}"}
_GAP = re.compile(r"[\s,;]*")  # so a comma too many, which people leave, does no harm
_TWO_LINES = re.compile(r"[^[\n]*\n\{")  # how JSON Lines begins, and an array does not
_COMMA_AND_END = re.compile(r",?\s*[]}]")
_COLON = re.compile(r"\s*:\s*")
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|[][{},]')
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)

Path = tuple[str, ...]  # of keys. An array adds nothing to it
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
        self._sound = self._faults = self._first_faulty_line = 0
        self._first_fault: InputError | None = None

    def __iter__(self) -> Iterator[Found]:
        """Each value that could be read whole. A file that is one array gives its members."""
        self._fill(_WINDOW)
        if prefix := TWITTER_PREFIX.match(self._text):
            self._at = prefix.end()
        for found in self._top_values():
            self._sound += 1
            yield found
        if self._first_fault and not self._sound:
            raise self._first_fault

    def _top_values(self) -> Iterator[Found]:
        has_lines = self._source.ending in (".jsonl", ".ndjson")
        is_first = True
        while self._peek():
            try:
                value = self._decode()
                is_all = is_first and isinstance(value, list) and not self._peek()
                yield from (Found(each, (), ()) for each in (value if is_all else [value]))
            except _TooLarge:
                yield from self._open((), (), 0)
            except json.JSONDecodeError as error:
                line_end = self._text.find("\n", self._at) + 1 or len(self._text)
                is_document = (
                    is_first and not has_lines and not _TWO_LINES.match(self._text, self._at)
                )
                if is_document or _COMMA_AND_END.match(self._text, error.pos):
                    yield from self._open((), (), 0)
                else:
                    self._count_fault(error)
                    self._at = line_end
            is_first = False

    def _open(self, path: Path, parents: Parents, depth: int) -> Iterator[Found]:
        """An object's small members are kept together, and come last."""
        if depth > limits.MAX_JSON_DEPTH:
            raise too_deep(self._source)
        if not (closer := _CLOSERS.get(self._peek())):
            try:
                yield Found(self._scalar(), path, parents)
            except json.JSONDecodeError as error:
                self._count_fault(error)
                self._skip_member("")
            return
        self._at += 1
        rest: dict[str, Any] = {}
        room, is_sound = _WINDOW, True
        inner = (*parents, rest) if closer == "}" else parents
        while self._peek() != closer:
            try:
                key = self._key() if closer == "}" else None
                place = path if key is None else extended(path, key)
                is_container, start = self._peek() in _CLOSERS, self._at
                if not is_container:
                    value = self._scalar()
                elif (value := self._whole_container()) is None:
                    yield from self._open(place, inner, depth + 1)
                    continue
            except json.JSONDecodeError as error:
                if is_sound or closer == "]":
                    self._count_fault(error)
                is_sound = False
                if closer == "}" and self._peek() in ("{", "]"):  # its own end is missing
                    return
                self._skip_member(closer)
                if not self._peek():
                    return
                continue
            room -= (self._at - start) * is_container
            fits = len(rest) < _MOST_KEYS_OF_A_RECORD and (room > 0 or not is_container)
            if key is not None and place[-1] != ANY_KEY and fits:
                rest[key] = value
            else:
                yield Found(value, place, inner)
        self._at += 1
        if rest and is_sound:
            yield Found(rest, path, parents)

    def _key(self) -> str:
        key = self._scalar() if self._peek() == '"' else None
        if key is None or not (colon := _COLON.match(self._text, self._at)):
            raise json.JSONDecodeError("Expecting a key", self._text, self._at)
        self._at = colon.end()
        return key

    def _whole_container(self) -> Any:
        try:
            return self._decode()
        except (_TooLarge, json.JSONDecodeError):
            return None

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

    def _skip_member(self, closer: str) -> None:
        """Past the comma that ends it, or up to its container's end."""
        depth = 0
        for token in _TOKEN.finditer(self._text, self._at):
            if not depth and token[0] in ",]}":
                self._at = token.start() if token[0] == closer else token.end()
                return
            depth += (token[0] in "[{") - (token[0] in "]}")
        self._at = len(self._text)

    def _count_fault(self, error: json.JSONDecodeError) -> None:
        if self._first_fault is None:
            self._first_faulty_line = self._line()
            column = error.colno + self._columns_dropped * (error.lineno == 1)
            place = f"line {self._lines_dropped + error.lineno}, column {column}"
            self._first_fault = InputError(
                f"{self._source.name}, {place}: not valid JSON ({error.msg})."
            )
        self._faults += 1
        if self._faults > max(self._sound, _MOST_FAULTS):
            raise self._first_fault from None
        self._skipped.add_record(
            "records that are not valid JSON", self._source, self._first_faulty_line
        )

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


def extended(path: Path, key: str) -> Path:
    return (*path, ANY_KEY if key.isdecimal() else key)


def too_deep(source: Source) -> InputError:
    return InputError(f"{source.name} nests deeper than the limit of {limits.MAX_JSON_DEPTH}.")
