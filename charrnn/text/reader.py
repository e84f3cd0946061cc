"""Decide how a set of files is read, as running text or as items, and read them so."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, repeat

from charrnn import limits
from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.text import finding
from charrnn.text.decoding import check_item_length, read_chunks, split_lines, tidy_item
from charrnn.text.formats.documents import document_text
from charrnn.text.formats.fasta import is_one_sequence, read_fasta
from charrnn.text.formats.fields import NoSuchField
from charrnn.text.formats.gutenberg import unwrapped
from charrnn.text.kinds import DOCUMENTS, TABLES, is_from_twitter
from charrnn.text.records import Labelled, Records
from charrnn.text.skipped import Skipped
from charrnn.text.source import Source

# The settings that it heeds.
READING = (
    *("lines", "split", "field", "where", "label", "label_by_file"),
    *("delimiter", "include", "encoding"),
)
_STRUCTURED = *TABLES, "fasta"


class Reader:
    def __init__(self, settings: Settings, piped: Source | None = None) -> None:
        self.settings, self._piped = settings, piped
        self.skipped = Skipped()

    def find(self, names: Sequence[str]) -> list[Source]:
        include, encoding = self.settings.include, self.settings.encoding
        return finding.find(names, include, encoding, self._piped, self.skipped)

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
        for file in files:
            sizes[file.format in _STRUCTURED] += file.size
        return sizes[True] > sizes[False]

    @property
    def _wants_columns(self) -> bool:
        settings = self.settings
        return bool(settings.field or settings.delimiter or settings.where or settings.label)

    def texts(self, files: Sequence[Source]) -> Iterator[tuple[Source, Iterator[Labelled]]]:
        """Each file, with its running text in chunks."""
        tables = self._wants_columns or all(file.format == "xlsx" for file in files)
        records = Records(self.settings, self.skipped) if tables else None

        def cells(file: Source) -> Iterator[Labelled]:
            assert records
            for text, label in records.of(file):
                if text := tidy_item(text):
                    yield text + ("\n\n" if "\n" in text else "\n"), label

        yield from self._each(files, cells if records else self._chunks, records)

    def lines(self, files: Sequence[Source]) -> Iterator[Labelled]:
        """The lines of running text that are not blank, each just as it is."""
        for file, chunks in self.texts(files):
            for label, part in groupby(chunks, key=lambda chunk: chunk[1]):
                lines = split_lines((text for text, _ in part), file)
                yield from zip(filter(str.strip, lines), repeat(label))

    def items(self, files: Sequence[Source]) -> Iterator[Labelled]:
        """Each item, with no spaces around it. Blank ones are dropped."""
        splitting = self.settings.splitting
        tables = self._wants_columns or all(file.format == "xlsx" for file in files)
        tables |= splitting in (None, "none") and any(file.format in TABLES for file in files)
        records = Records(self.settings, self.skipped) if tables else None

        def of_file(file: Source) -> Iterator[Labelled]:
            if records and file.format != "fasta":
                raw = _split_cells(records.of(file), splitting, file)
            else:
                how = "lines" if file.format == "fasta" and splitting != "files" else splitting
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

    def _each(
        self,
        files: Sequence[Source],
        read: Callable[[Source], Iterator[Labelled]],
        records: Records | None,
    ) -> Iterator[tuple[Source, Iterator[Labelled]]]:
        """What `read` gives for each file, but for those of a folder that are not like the rest."""
        sequences = not self.settings.splitting and self._are_structured(files)
        mixed = (records or sequences) and any(file.format in _STRUCTURED for file in files)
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
            if file.in_folder and mixed and file.format not in _STRUCTURED:
                self.skipped.add("files that are not tables or FASTA", file.name)
            elif file.in_folder and file.format == "xlsx" and not records:
                self.skipped.add("workbooks", file.name)
            elif file.format in DOCUMENTS and records:
                raise InputError(f"{file.name} is a document, which has no columns to choose from.")
            else:
                yield file, of_file(file)
        if lacking and (not has_read or not self.settings.field):
            raise lacking[max(lacking, key=lambda file: file.size)]
        if records:
            records.check_some_were_kept()

    def _chunks(self, file: Source) -> Iterator[Labelled]:
        return zip(self._text(file), repeat(""))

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


def _split(chunks: Iterable[str], how: str | None, file: Source) -> Iterator[str]:
    lines = split_lines(chunks, file)
    if how == "files":
        return iter([_joined(lines, file)])
    if how == "paragraphs":
        groups = groupby(lines, key=lambda line: bool(line.strip()))
        return (_joined(group, file) for has_text, group in groups if has_text)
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
