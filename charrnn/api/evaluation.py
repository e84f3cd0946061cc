"""From the text, items or files given to `Model.evaluate`, to scores."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat
from typing import Any

from charrnn.api.inputs import list_of_texts, piped_source
from charrnn.config import Settings, parse
from charrnn.errors import InputError
from charrnn.inference.engine import Engine
from charrnn.inference.scoring.scorer import Score, Totals, cut_into_lanes, score_on_all_cores
from charrnn.model.weights import Weights
from charrnn.options import plain
from charrnn.store import run_data
from charrnn.store.checkpoint import SavedRun
from charrnn.store.run_folder import PathLike, RunFolder
from charrnn.text.encoder import Sequences, Tape, in_groups
from charrnn.text.files.file_types import TABLES
from charrnn.text.files.source import Source
from charrnn.text.labels import NO_LABEL, label_id, nearest
from charrnn.text.reading.columns import Labelled
from charrnn.text.reading.decoding import clean, tidy_item
from charrnn.text.reading.formats.fields import NoSuchField, has
from charrnn.text.reading.reader import READING, Reader
from charrnn.text.vocabulary import Vocabulary

_log = logging.getLogger("charrnn")


class Evaluation:
    """One call's worth: a model, and one of `text`, `items` and `files`."""

    def __init__(
        self,
        weights: Weights,
        engine: Engine,
        text: str | None,
        items: Iterable[str] | None,
        files: PathLike | Iterable[PathLike] | None,
        window: int | None,
        reading: dict[str, Any],
    ) -> None:
        if "data" in reading:
            raise InputError("--data is for the run's own validation part. Leave it out, or FILE.")
        if unknown := reading.keys() - READING:
            raise InputError(f"There is no option {min(unknown)!r}. Try {', '.join(READING)}.")
        self._weights, self._engine, self._text = weights, engine, text
        self._window = _checked(window)
        self._items = None if items is None else list_of_texts(items)
        self._settings = parse(reading | {"data": files})
        if (text is not None) + (items is not None) + bool(self._settings.data) != 1:
            raise InputError("Give one of: a text, items= and files=.")
        if not isinstance(text, str | None):
            raise InputError("The text must be a string. A path goes in files=, a list in items=.")
        self._label_ids = {name: id for id, name in enumerate(weights.labels)}
        self._fixed_label: int | None = None
        self._met_unlabelled = False

    def total(self) -> Score:
        with self._open() as (reader, sources):
            if self._reads_items(reader, sources) or self._items is not None:
                pieces = (piece for piece in self._pieces(reader, sources) if piece[0].strip())
                sums = [self._score(self._record(g)).sum(axis=0) for g in in_groups(pieces)]
            else:
                tape = self._record([] if self._text is None else [(clean(self._text), "")])
                for _, chunks in reader.texts(sources):
                    tape.add_text((chunk, self._label_id(name)) for chunk, name in chunks)
                sums = [self._score(tape).sum(axis=0)]
        if not sums or not (result := Score.of(sum(sums[1:], sums[0]))).chars:
            name = sources[0].name if sources else "That"
            raise InputError(f"{name} has too little text to score.")
        return result

    def each(self) -> Iterator[tuple[str, Score]]:
        with self._open() as (reader, sources):
            for group in in_groups(self._pieces(reader, sources)):
                scores = map(Score.of, self._score(self._record(group)))
                yield from zip((text for text, _ in group), scores, strict=True)

    @contextmanager
    def _open(self) -> Iterator[tuple[Reader, list[Source]]]:
        with piped_source(self._settings.data) as piped:
            reader = Reader(self._settings, piped)
            sources = reader.find(self._settings.data)
            self._fixed_label = self._named_label(sources)
            reader = replace(reader, settings=self._like_the_training(sources))
            try:
                yield reader, sources
            except NoSuchField as error:
                if not (label := reader.settings.label):
                    raise
                advice = nearest(self._weights.labels, label)
                raise InputError(
                    f"{error}\n--label may also name one label for all. {advice}"
                ) from None
        for note in reader.skipped.notes():
            _log.info(note)
        if self._met_unlabelled:
            _log.info("Text with no label that the model knows was scored with none. See --label.")

    def _is_table(self, sources: list[Source]) -> bool:
        given = self._settings
        return bool(given.field or given.delimiter) or any(s.format in TABLES for s in sources)

    def _named_label(self, sources: list[Source]) -> int | None:
        """The label for all of the text, if `label` names one and not a column."""
        name, labels = self._settings.label, self._weights.labels
        if not labels and (name or self._settings.label_by_file):
            raise InputError("This model has no labels, so it cannot score by them.")
        if not name or (name == self._weights.settings.get("label") and self._is_table(sources)):
            return None
        return label_id(labels, name) if has(labels, name) or not self._is_table(sources) else None

    def _like_the_training(self, sources: list[Source]) -> Settings:
        """What is left unsaid of reading these files is as it was for the model's own data."""
        given, trained, is_table = self._settings, self._weights.settings, self._is_table(sources)
        names: list[str] = []
        if not given.splitting:
            if is_table and not given.field and trained.get("field"):
                names += "field", "lines"
            if not is_table or trained.get("field") or trained.get("split") == "none":
                names.append("split")
        if not given.label and not given.label_by_file:
            names.append("label_by_file")
            if given.field or "field" in names:
                names.append("label")
        settings = given.updated({name: trained.get(name) for name in names})
        return settings if self._fixed_label is None else settings.updated({"label": None})

    def _label_id(self, name: str) -> int | None:
        if self._fixed_label is not None or not self._label_ids:
            return self._fixed_label
        id = self._label_ids.get(clean(name), NO_LABEL)
        self._met_unlabelled |= id == NO_LABEL
        return id

    def _reads_items(self, reader: Reader, sources: list[Source]) -> bool:
        return self._weights.vocabulary.items or bool(sources and reader.holds_items(sources))

    def _pieces(self, reader: Reader, sources: list[Source]) -> Iterable[Labelled]:
        """The items, or the lines of running text. A caller's own list keeps its blank ones."""
        as_items = self._reads_items(reader, sources)
        if as_items and sources:
            return reader.items(sources)
        if sources:
            return reader.lines(sources)
        pieces: Iterable[str]
        if self._items is not None:
            pieces = map(clean, self._items)
        else:
            pieces = filter(str.strip, clean(self._text or "").split("\n"))
        return zip(map(tidy_item, pieces) if as_items else pieces, repeat(""))

    def _record(self, pieces: list[Labelled]) -> Tape:
        tape = Tape(self._weights.vocabulary.items)
        labels: Any = [self._label_id(name) for _, name in pieces]
        if self._weights.vocabulary.items:
            tape.add_items([text for text, _ in pieces], labels if self._label_ids else None)
        else:
            for (text, _), label in zip(pieces, labels, strict=True):
                tape.add_text([(text, label)])
        return tape

    def _score(self, tape: Tape) -> Totals:
        vocabulary = self._weights.vocabulary
        return _scored(self._engine, tape.finish(vocabulary), vocabulary, self._window)


class Validation:
    """The same, for the part of its own data that a run held out."""

    def __init__(
        self, engine: Engine, folder: RunFolder | None, window: int | None, moved_to: list[str]
    ) -> None:
        self._engine, self._window = engine, _checked(window)
        if not folder or not folder.last.is_file():
            raise InputError("Give a FILE to score. Only a whole run folder has a validation part.")
        try:
            corpus = run_data.corpus(folder, run_data.moved(SavedRun.read(folder), moved_to))
        except InputError as error:
            raise InputError(
                f"{str(error).rstrip('.')}.\n"
                "So the run's validation part is gone. Give a FILE to score, or say with --data "
                "where the data is now."
            ) from None
        if not corpus.val.chars:
            raise InputError(f"{folder.path} held nothing out to validate. Give a FILE to score.")
        self._val, self._vocabulary = corpus.val, corpus.vocabulary

    def total(self) -> Score:
        return Score.of(
            _scored(self._engine, self._val, self._vocabulary, self._window).sum(axis=0)
        )

    def each(self) -> Iterator[tuple[str, Score]]:
        vocabulary, val = self._vocabulary, self._val
        pieces = val if vocabulary.items else val.lines(vocabulary.ids.get("\n"))
        totals = _scored(self._engine, pieces, vocabulary, self._window)
        for start, length, its_totals in zip(pieces.starts, pieces.lengths, totals, strict=True):
            if (text := vocabulary.decode(val.ids[start : start + length + 1])).strip():
                yield text, Score.of(its_totals)


def _checked(window: int | None) -> int | None:
    if (number := plain(window)) is not None and not (isinstance(number, int) and number >= 1):
        raise InputError(f"--window is a whole number, 1 or more, not {window!r}.")
    return number


def _scored(
    engine: Engine, sequences: Sequences, vocabulary: Vocabulary, window: int | None
) -> Totals:
    lanes = cut_into_lanes(sequences, window, warm_up=0) if window else cut_into_lanes(sequences)
    return score_on_all_cores(engine, lanes, len(vocabulary))
