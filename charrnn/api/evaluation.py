"""From the text, items or files given to `Model.evaluate`, to scores."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from charrnn.api.inputs import list_of_texts, piped_source
from charrnn.config import parse
from charrnn.errors import InputError
from charrnn.inference.engine import Engine
from charrnn.inference.request import check_count
from charrnn.inference.scorer import Score, Totals, cut_into_lanes, score_on_all_cores
from charrnn.store.run_folder import PathLike
from charrnn.text.decoding import clean, read_chunks, read_lines, tidy_item
from charrnn.text.reader import Reader
from charrnn.text.sources import Source
from charrnn.text.tape import Tape, in_groups
from charrnn.weights import Weights

Files = PathLike | Sequence[PathLike]
_READING = "lines", "field", "include", "encoding"
_log = logging.getLogger("charrnn")


class Evaluator:
    def __init__(self, weights: Weights, engine: Engine) -> None:
        self._vocabulary, self._engine = weights.vocabulary, engine
        self._field = weights.settings.get("field")

    def total(
        self,
        text: str | None,
        items: Iterable[str] | None,
        files: Files,
        window: int | None,
        reading: dict[str, Any],
    ) -> Score:
        with self._open(text, items, files, window, reading) as (reader, sources):
            if self._reads_items(reader, sources) or items is not None:
                groups = in_groups(self._pieces(text, items, reader, sources))
                sums = [self._score(self._record(group), window).sum(axis=0) for group in groups]
            else:
                tape = self._record([] if text is None else [clean(text)])
                for source in sources:
                    tape.add_text(read_chunks(source, reader.encoding))
                sums = [self._score(tape, window).sum(axis=0)]
        if not sums or not (result := Score.of(sum(sums[1:], sums[0]))).chars:
            raise InputError(
                f"{sources[0].name if sources else 'That'} has too little text to score."
            )
        return result

    def each(
        self,
        text: str | None,
        items: Iterable[str] | None,
        files: Files,
        window: int | None,
        reading: dict[str, Any],
    ) -> Iterator[tuple[str, Score]]:
        with self._open(text, items, files, window, reading) as (reader, sources):
            for group in in_groups(self._pieces(text, items, reader, sources)):
                scores = map(Score.of, self._score(self._record(group), window))
                yield from zip(group, scores, strict=True)

    @contextmanager
    def _open(
        self,
        text: str | None,
        items: Iterable[str] | None,
        files: Files,
        window: int | None,
        reading: dict[str, Any],
    ) -> Iterator[tuple[Reader, list[Source]]]:
        check_count("window", window, 1)
        if (text is not None) + (items is not None) + bool(files) != 1:
            raise InputError("Give one of: a text, items= and files=.")
        if not isinstance(text, str | None):
            raise InputError("The text must be a string. A path goes in files=, a list in items=.")
        if unknown := reading.keys() - _READING:
            raise InputError(f"There is no option {min(unknown)!r}. Try {', '.join(_READING)}.")
        given = parse(reading | {"data": files})
        with piped_source(given.data) as piped:
            reader = Reader(given.lines, given.field, given.include, given.encoding, piped)
            sources = reader.find(given.data)
            has_tables = any(source.format in ("csv", "json") for source in sources)
            if has_tables and not given.lines:
                reader.field = given.field or self._field
            yield reader, sources
        for note in reader.notes():
            _log.info(note)

    def _reads_items(self, reader: Reader, sources: list[Source]) -> bool:
        return self._vocabulary.items or reader.holds_items(sources)

    def _pieces(
        self, text: str | None, items: Iterable[str] | None, reader: Reader, sources: list[Source]
    ) -> Iterable[str]:
        """The items, or the lines of running text. Blank ones are left out."""
        pieces: Iterable[str]
        if items is not None:
            pieces = map(clean, list_of_texts(items))
        elif text is not None:
            pieces = clean(text).split("\n")
        elif self._reads_items(reader, sources):
            return reader.items(sources)
        else:
            pieces = (line for source in sources for line in read_lines(source, reader.encoding))
        strip = self._reads_items(reader, sources)
        return (tidy_item(piece) if strip else piece for piece in pieces if piece.strip())

    def _record(self, pieces: list[str]) -> Tape:
        tape = Tape()
        if self._vocabulary.items:
            tape.add_items(pieces)
        else:
            for piece in pieces:
                tape.add_text([piece])
        return tape

    def _score(self, tape: Tape, window: int | None) -> Totals:
        lanes = cut_into_lanes(tape.finish(self._vocabulary), window)
        return score_on_all_cores(self._engine, lanes, len(self._vocabulary))
