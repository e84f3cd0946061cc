"""Decide how a set of files is read, as running text or as items, and read them so."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, filterfalse, groupby, repeat

from charrnn import limits
from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.text.files import finding
from charrnn.text.files.file_types import DOCUMENTS, TABLES, is_about_the_rest, is_from_twitter
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source
from charrnn.text.reading.columns import Labelled, Records
from charrnn.text.reading.decoding import check_item_length, read_chunks, split_lines, tidy_item
from charrnn.text.reading.formats.documents import document_text
from charrnn.text.reading.formats.fasta import is_one_sequence, read_fasta
from charrnn.text.reading.formats.fields import NoSuchField
from charrnn.text.reading.formats.gutenberg import unwrapped

# The settings that it heeds.
READING = (
    *("lines", "split", "field", "where", "label", "label_by_file"),
    *("delimiter", "include", "encoding"),
)
_STRUCTURED = *TABLES, "fasta"
_MOST_KINDS = 6


@dataclass(frozen=True)
class Reader:
    settings: Settings
    piped: Source | None = None
    skipped: Skipped = field(default_factory=Skipped)

    def find(self, names: Sequence[str]) -> list[Source]:
        include, encoding = self.settings.include, self.settings.encoding
        return finding.find(names, include, encoding, self.piped, self.skipped)

    def holds_items(self, files: Sequence[Source]) -> bool:
        if self.settings.splitting:
            return self.settings.splitting != "none"
        if files and files[0].format == "fasta" and self._are_structured(files):
            return not is_one_sequence(files[0], self.settings.encoding, len(files) == 1)
        return self._wants_columns or self._are_structured(files)

    def _are_structured(self, files: Sequence[Source]) -> bool:
        """A stray table in a folder of prose or code is text; a folder of tables is not."""
        structured = [file for file in files if file.format in _STRUCTURED]
        if any(not file.in_folder or is_from_twitter(file) for file in structured):
            return True
        sizes: Counter[bool] = Counter()
        for file in filterfalse(is_about_the_rest, files):
            sizes[file.format in _STRUCTURED] += file.size
        return sizes[True] > sizes[False]

    @property
    def _wants_columns(self) -> bool:
        settings = self.settings
        return bool(settings.field or settings.delimiter or settings.where or settings.label)

    def texts(self, files: Sequence[Source]) -> Iterator[tuple[Source, Iterator[Labelled]]]:
        """Each file, with its running text in chunks."""
        files, records = self._choose(files, wants_columns=False)

        def of_file(file: Source) -> Iterator[Labelled]:
            if not records:
                yield from zip(self._text(file), repeat(""))
                return
            for cell, label in records.of(file):
                if cell := tidy_item(cell):
                    yield cell + ("\n\n" if "\n" in cell else "\n"), label

        return self._each(files, of_file, records)

    def lines(self, files: Sequence[Source]) -> Iterator[Labelled]:
        """The lines of running text that are not blank, each just as it is."""
        for file, chunks in self.texts(files):
            for label, part in groupby(chunks, key=lambda chunk: chunk[1]):
                lines = split_lines((text for text, _ in part), file)
                yield from zip(filter(str.strip, lines), repeat(label))

    def items(self, files: Sequence[Source]) -> Iterator[Labelled]:
        """Each item, with no spaces around it. Blank ones are dropped."""
        how = self.settings.splitting
        has_tables = any(file.format in TABLES for file in files)
        files, records = self._choose(files, wants_columns=has_tables and how in (None, "none"))

        def of_file(file: Source) -> Iterator[Labelled]:
            if file.format == "fasta" and how != "files":
                raw: Iterable[Labelled] = zip(split_lines(self._text(file), file), repeat(""))
            elif records:
                raw = _split_cells(records.of(file), how, file)
            else:
                raw = zip(_split(self._text(file), how, file), repeat(""))
            for number, (item, label) in enumerate(raw, 1):
                if len(item) > limits.MAX_ITEM_CHARS:  # so the place is not spelled out for each
                    check_item_length(len(item), file, f"item {number}")
                if item := tidy_item(item):
                    yield item, label
                else:
                    self.skipped.counts["blank items"] += 1

        for _, items in self._each(files, of_file, records):
            yield from items

    def _choose(
        self, files: Sequence[Source], wants_columns: bool
    ) -> tuple[list[Source], Records | None]:
        """Those of a folder that are like the rest, and their records if they are read so."""
        workbooks = [file for file in files if file.format == "xlsx"]
        has_no_text = len(workbooks) == len(files) or not all(f.in_folder for f in workbooks)
        by_columns = wants_columns or self._wants_columns or has_no_text
        sequences = not self.settings.splitting and self._are_structured(files)
        structured = (by_columns or sequences) and any(f.format in _STRUCTURED for f in files)
        chosen = []
        for file in files:
            is_stray = file.in_folder and structured and file.format not in _STRUCTURED
            if is_stray or (by_columns and is_about_the_rest(file)):
                self.skipped.add("files that are not tables or FASTA", file.name)
            elif file.format == "xlsx" and not by_columns:
                self.skipped.add("workbooks", file.name)
            elif file.format in (*DOCUMENTS, "fasta") and self._wants_columns:
                raise InputError(f"{file.name} is not a table, so it has no columns to choose.")
            else:
                chosen.append(file)
        return chosen, Records(self.settings, self.skipped, chosen) if by_columns else None

    def _each(
        self,
        files: Sequence[Source],
        read: Callable[[Source], Iterator[Labelled]],
        records: Records | None,
    ) -> Iterator[tuple[Source, Iterator[Labelled]]]:
        """What `read` gives for each file, but for those of a folder that lack the columns."""
        lacking: dict[Source, NoSuchField] = {}
        has_read = False

        def of_file(file: Source) -> Iterator[Labelled]:
            nonlocal has_read
            label = file.label if self.settings.label_by_file else None
            try:
                for text, own_label in read(file):
                    has_read = True
                    yield text, label or own_label
            except NoSuchField as error:
                if not file.in_folder:
                    raise
                lacking[file] = error
                self.skipped.add("tables without those columns", file.name)

        for file in files:
            yield file, of_file(file)
        if lacking and (not has_read or not self.settings.field):
            raise _of_the_largest(lacking)
        if records:
            records.check_some_were_kept()

    def _text(self, file: Source) -> Iterator[str]:
        encoding = self.settings.encoding
        if file.format == "fasta":
            return read_fasta(file, encoding)
        if file.format in DOCUMENTS:
            chunks = document_text(file, encoding, spaced=self.settings.splitting == "paragraphs")
        else:
            chunks = read_chunks(file, encoding)
        return unwrapped(
            chunks, lambda: self.skipped.add("Project Gutenberg's header and licence", file.name)
        )


def _of_the_largest(errors: dict[Source, NoSuchField]) -> InputError:
    """An archive has many kinds of file, and the one that is wanted is seldom the very largest."""
    kinds: dict[str, str] = {}
    for file in sorted(errors, key=lambda file: -file.size):
        kinds.setdefault(str(errors[file]).partition(":")[2][:12], str(errors[file]))
    shown = list(kinds.values())[:_MOST_KINDS]
    lines = [message.split("\n")[: 5 if len(shown) > 1 else None] for message in shown]
    return InputError("\n".join(chain.from_iterable(lines)))


def _split(chunks: Iterable[str], how: str | None, file: Source) -> Iterator[str]:
    lines = split_lines(chunks, file)
    if how == "files":
        return iter([_joined(lines, file)])
    if how == "paragraphs":
        groups = groupby(lines, key=lambda line: bool(line.strip()))
        return (_joined(map(str.rstrip, group), file) for has_text, group in groups if has_text)
    return lines


def _split_cells(cells: Iterator[Labelled], how: str | None, file: Source) -> Iterator[Labelled]:
    if how == "files":  # or rather each run of rows with one label
        for label, rows in groupby(cells, key=lambda cell: cell[1]):
            yield _joined((text for text, _ in rows if text.strip()), file), label
    elif how in ("lines", "paragraphs"):
        for text, label in cells:
            yield from zip(_split([text], how, file), repeat(label))
    else:
        yield from cells


def _joined(lines: Iterable[str], file: Source) -> str:
    kept, length = [], 0
    for line in lines:
        kept.append(line)
        check_item_length(length := length + len(line) + 1, file)
    return "\n".join(kept)
