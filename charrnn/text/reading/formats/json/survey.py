"""A first pass over JSON, which finds every path that a name could mean.

Names are given their meaning only after this. So it cannot depend on which record comes first.
"""

import html
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from charrnn import limits
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source
from charrnn.text.reading.formats.fields import folded
from charrnn.text.reading.formats.json.stream import (
    JSON_LINES,
    LISTS,
    OBJECTS,
    JsonStream,
    too_deep,
)
from charrnn.text.reading.formats.json.values import as_cell, as_text, is_column, is_id

EACH = "*"  # the step to each member of a list, or of an object whose keys are ids
MOST_KEYS = 200  # an object with more that hold containers is keyed by ids, however they look
_CONTAINERS = *LISTS, *OBJECTS


class Place:
    """All the values that lie at one path."""

    def __init__(self, parent: Place | None = None, step: str = "", spelling: str = "") -> None:
        self.parent, self.step, self.spelling = parent, step, spelling
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: dict[str, Place] = {}
        self.keys: set[str] = set()  # of its objects
        self.is_keyed_by_ids = False
        self.names: list[str] = []  # those asked for that end here
        self.values = self.texts = self.non_texts = 0
        self.members = 0  # of its values that are lists
        self.pieces = 0  # of its texts, those that are a part of the text of what holds them

    @property
    def path(self) -> str:
        keys = [place.spelling for place in self.lineage() if place.spelling]
        return ".".join(reversed(keys))

    def lineage(self) -> Iterator[Place]:
        """Itself, and then outwards."""
        place: Place | None = self
        while place:
            yield place
            place = place.parent

    def all_within(self) -> Iterator[Place]:
        yield self
        for child in self.children.values():
            yield from child.all_within()


# For each place, how many texts it has within some value, and the longest, which speaks for all.
_Texts = dict[Place, tuple[int, str]]


def fits(path: str, name: str) -> bool:
    """A name is the end of a path or, with a dot in front, all of it."""
    path, name = f".{folded(path)}", folded(name)
    return path == name or path.endswith(f".{name}")


class _NeedsAField(Exception):
    """All that is left to do is to list the paths, so the rest need not be read."""


class Survey:
    def __init__(
        self, sources: Sequence[Source], encoding: str | None, names: Sequence[str]
    ) -> None:
        self.root, self._encoding, self._names = Place(), encoding, names
        self.documents: set[Source] = set()  # those that are one value, and not one to a line
        self.with_objects: set[Source] = set()
        self._step = lru_cache(4096)(self._step_and_whether_named)
        for self._source in sources:
            with suppress(_NeedsAField):
                self._read()

    def _read(self) -> None:
        count, self._has_objects = 0, False
        for value in JsonStream(self._source, self._encoding, Skipped()):
            self._note(value, self.root)
            count += 2 if self._source.ending in JSON_LINES and isinstance(value, OBJECTS) else 1
        if count == 1:
            self.documents.add(self._source)

    def child(self, place: Place, key: str) -> Place | None:
        step, is_named = self._step(key)
        return place.children.get(EACH if place.is_keyed_by_ids and not is_named else step)

    def _step_and_whether_named(self, key: str) -> tuple[str, bool]:
        is_named = any(f".{folded(key)}." in f".{folded(name)}." for name in self._names)
        return EACH if is_id(key) and not is_named else f".{folded(key)}", is_named

    def _note(self, value: Any, place: Place) -> _Texts:
        """Gives the outermost texts of the first field in it."""
        if place.depth > limits.MAX_JSON_DEPTH:
            raise too_deep(self._source)
        is_object = isinstance(value, OBJECTS)
        if place.names and (not is_object or is_column(value)):
            return self._note_cell(value, place)
        if is_object and not self._has_objects:
            self._has_objects = True
            self.with_objects.add(self._source)
            if not self._names:
                raise _NeedsAField
        place.non_texts += 1
        own: _Texts = {}
        inner: _Texts = {}
        for child, member in self._members(value, place):
            if found := self._note(member, child):
                _add(found, own if child in found else inner)
        if own and inner:
            _count_pieces(inner, whole=max(text for _, text in own.values()))
        return own or inner

    def _note_cell(self, value: Any, place: Place) -> _Texts:
        cell = as_cell(value)
        place.values += 1
        place.texts += bool(cell.strip() if isinstance(cell, str) else cell)
        place.non_texts += cell is None
        place.members += len(cell) if isinstance(cell, list) else 0
        text = as_text(cell) if self._names[0] in place.names else None
        return {} if text is None else {place: (bool(text.strip()), text)}

    def _members(self, value: Any, place: Place) -> Iterator[tuple[Place, Any]]:
        """Those that could be or hold what a name means."""
        if isinstance(value, LISTS):
            for member in value:
                if isinstance(member, _CONTAINERS):
                    yield self._made(place, EACH), member
        elif isinstance(value, OBJECTS):
            for key, member in value.items():
                step, is_named = self._step(key)
                if len(place.keys) < MOST_KEYS:
                    place.keys.add(step)
                if is_named or isinstance(member, _CONTAINERS):
                    yield self.child(place, key) or self._made(place, step, key), member

    def _made(self, place: Place, step: str, key: str = "") -> Place:
        """The child at that step, made if need be."""
        if len(place.children) > MOST_KEYS and not place.is_keyed_by_ids:
            place.is_keyed_by_ids = True
            for child in list(place.children.values()):
                if child.step != EACH and not self._step(child.spelling)[1]:
                    self._merge(place.children.pop(child.step), self._made(place, EACH))
        if place.is_keyed_by_ids and not self._step(key)[1]:
            step = EACH
        if step not in place.children:
            child = place.children[step] = Place(place, step, "" if step == EACH else key)
            if step != EACH and self._step(key)[1]:
                child.names = [name for name in self._names if fits(child.path, name)]
        return place.children[step]

    def _merge(self, old: Place, new: Place) -> None:
        new.is_keyed_by_ids |= old.is_keyed_by_ids
        new.keys |= old.keys
        for count in "values", "texts", "non_texts", "members", "pieces":
            setattr(new, count, getattr(new, count) + getattr(old, count))
        for child in old.children.values():
            self._merge(child, self._made(new, child.step, child.spelling))


def _add(texts: _Texts, to: _Texts) -> None:
    for place, (count, text) in texts.items():
        earlier, longest = to.get(place, (0, ""))
        to[place] = (
            earlier + count,
            text if (len(text), text) > (len(longest), longest) else longest,
        )


def _count_pieces(texts: _Texts, whole: str) -> None:
    """Slack writes &amp; in a message's text, and & in its pieces."""
    for place, (count, longest) in texts.items():
        if longest.strip() in whole or longest.strip() in html.unescape(whole):
            place.pieces += count
