"""From the text, items or files given to `Model.evaluate`, to scores."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from charrnn.api.inputs import list_of_texts, piped_source
from charrnn.config import parse
from charrnn.errors import InputError
from charrnn.inference.engine import Engine
from charrnn.inference.scorer import Score, Totals, cut_into_lanes, score_on_all_cores
from charrnn.model.weights import Weights
from charrnn.options import plain
from charrnn.store.run_folder import PathLike
from charrnn.text.decoding import clean, tidy_item
from charrnn.text.kinds import format_of
from charrnn.text.reader import READING, Reader
from charrnn.text.source import Source
from charrnn.text.tape import Tape, in_groups

_log = logging.getLogger("charrnn")


class Evaluation:
    """One call's worth: a model, and one of `text`, `items` and `files`."""

    def __init__(
        self,
        weights: Weights,
        engine: Engine,
        text: str | None,
        items: Iterable[str] | None,
        files: PathLike | Iterable[PathLike],
        window: int | None,
        reading: dict[str, Any],
    ) -> None:
        if unknown := reading.keys() - READING:
            raise InputError(f"There is no option {min(unknown)!r}. Try {', '.join(READING)}.")
        self._weights, self._engine, self._text, self._window = weights, engine, text, plain(window)
        self._items = None if items is None else list_of_texts(items)
        self._settings = parse(reading | {"data": files})
        if window is not None and not (isinstance(self._window, int) and self._window >= 1):
            raise InputError(f"--window is a whole number, 1 or more, not {window!r}.")
        if (text is not None) + (items is not None) + bool(self._settings.data) != 1:
            raise InputError("Give one of: a text, items= and files=.")
        if not isinstance(text, str | None):
            raise InputError("The text must be a string. A path goes in files=, a list in items=.")

    def total(self) -> Score:
        with self._open() as (reader, sources):
            if self._reads_items(reader, sources) or self._items is not None:
                groups = in_groups(filter(str.strip, self._pieces(reader, sources)))
                sums = [self._score(self._record(group)).sum(axis=0) for group in groups]
            else:
                tape = self._record([] if self._text is None else [clean(self._text)])
                for source in sources:
                    tape.add_text(reader.text(source))
                sums = [self._score(tape).sum(axis=0)]
        if not sums or not (result := Score.of(sum(sums[1:], sums[0]))).chars:
            name = sources[0].name if sources else "That"
            raise InputError(f"{name} has too little text to score.")
        return result

    def each(self) -> Iterator[tuple[str, Score]]:
        with self._open() as (reader, sources):
            for group in in_groups(self._pieces(reader, sources)):
                yield from zip(group, map(Score.of, self._score(self._record(group))), strict=True)

    @contextmanager
    def _open(self) -> Iterator[tuple[Reader, list[Source]]]:
        settings = self._settings
        with piped_source(settings.data) as piped:
            reader = Reader(settings, piped)
            sources = reader.find(settings.data)
            is_table = settings.delimiter or any(format_of(s) in ("csv", "json") for s in sources)
            if is_table and not settings.lines and not settings.field:
                reader.settings = settings.updated({"field": self._weights.settings.get("field")})
            yield reader, sources
        for note in reader.skipped.notes():
            _log.info(note)

    def _reads_items(self, reader: Reader, sources: list[Source]) -> bool:
        return self._weights.vocabulary.items or reader.holds_items(sources)

    def _pieces(self, reader: Reader, sources: list[Source]) -> Iterable[str]:
        """The items, or the lines of running text. A caller's own list keeps its blank ones."""
        as_items = self._reads_items(reader, sources)
        pieces: Iterable[str]
        if self._items is not None:
            pieces = map(clean, self._items)
        elif self._text is not None:
            pieces = filter(str.strip, clean(self._text).split("\n"))
        elif as_items:
            return reader.items(sources)
        else:
            pieces = (line for source in sources for line in reader.lines(source) if line.strip())
        return map(tidy_item, pieces) if as_items else pieces

    def _record(self, pieces: list[str]) -> Tape:
        tape = Tape()
        if self._weights.vocabulary.items:
            tape.add_items(pieces)
        else:
            for piece in pieces:
                tape.add_text([piece])
        return tape

    def _score(self, tape: Tape) -> Totals:
        vocabulary = self._weights.vocabulary
        lanes = cut_into_lanes(tape.finish(vocabulary), self._window)
        return score_on_all_cores(self._engine, lanes, len(vocabulary))
