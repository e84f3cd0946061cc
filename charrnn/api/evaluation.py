"""From the text, items or files given to `Model.evaluate`, to scores."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Evaluation:
    """One call's worth: a model, and one of `text`, `items` and `files`."""

    weights: Weights
    engine: Engine
    text: str | None
    items: Iterable[str] | None
    files: Files
    window: int | None
    reading: dict[str, Any]

    def __post_init__(self) -> None:
        check_count("window", self.window, 1)
        if (self.text is not None) + (self.items is not None) + bool(self.files) != 1:
            raise InputError("Give one of: a text, items= and files=.")
        if not isinstance(self.text, str | None):
            raise InputError("The text must be a string. A path goes in files=, a list in items=.")
        if unknown := self.reading.keys() - _READING:
            raise InputError(f"There is no option {min(unknown)!r}. Try {', '.join(_READING)}.")

    def total(self) -> Score:
        with self._open() as (reader, sources):
            if self._reads_items(reader, sources) or self.items is not None:
                groups = in_groups(self._pieces(reader, sources))
                sums = [self._score(self._record(group)).sum(axis=0) for group in groups]
            else:
                tape = self._record([] if self.text is None else [clean(self.text)])
                for source in sources:
                    tape.add_text(read_chunks(source, reader.encoding))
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
        given = parse(self.reading | {"data": self.files})
        with piped_source(given.data) as piped:
            reader = Reader(given.lines, given.field, given.include, given.encoding, piped)
            sources = reader.find(given.data)
            has_tables = any(source.format in ("csv", "json") for source in sources)
            if has_tables and not given.lines:
                reader.field = given.field or self.weights.settings.get("field")
            yield reader, sources
        for note in reader.notes():
            _log.info(note)

    def _reads_items(self, reader: Reader, sources: list[Source]) -> bool:
        return self.weights.vocabulary.items or reader.holds_items(sources)

    def _pieces(self, reader: Reader, sources: list[Source]) -> Iterable[str]:
        """The items, or the lines of running text. Blank ones are left out."""
        pieces: Iterable[str]
        if self.items is not None:
            pieces = map(clean, list_of_texts(self.items))
        elif self.text is not None:
            pieces = clean(self.text).split("\n")
        elif self._reads_items(reader, sources):
            return reader.items(sources)
        else:
            pieces = (line for source in sources for line in read_lines(source, reader.encoding))
        strip = self._reads_items(reader, sources)
        return (tidy_item(piece) if strip else piece for piece in pieces if piece.strip())

    def _record(self, pieces: list[str]) -> Tape:
        tape = Tape()
        if self.weights.vocabulary.items:
            tape.add_items(pieces)
        else:
            for piece in pieces:
                tape.add_text([piece])
        return tape

    def _score(self, tape: Tape) -> Totals:
        vocabulary = self.weights.vocabulary
        lanes = cut_into_lanes(tape.finish(vocabulary), self.window)
        return score_on_all_cores(self.engine, lanes, len(vocabulary))
