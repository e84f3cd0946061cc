"""Decide how a set of files is read, as running text or as items, and read them so."""

from collections import Counter
from collections.abc import Iterator, Sequence

from charrnn.config import Settings
from charrnn.text import finding
from charrnn.text.decoding import check_item_length, read_chunks, split_lines, tidy_item
from charrnn.text.formats.fasta import read_fasta
from charrnn.text.formats.gutenberg import unwrapped
from charrnn.text.formats.json_records import read_json
from charrnn.text.formats.table import read_table
from charrnn.text.kinds import format_of, opens_like_json
from charrnn.text.skipped import Skipped
from charrnn.text.source import Source

READING = "lines", "field", "delimiter", "include", "encoding"  # the settings that it heeds


class Reader:
    def __init__(self, settings: Settings, piped: Source | None = None) -> None:
        self.settings, self._piped = settings, piped
        self.skipped = Skipped()

    def find(self, names: Sequence[str]) -> list[Source]:
        include, encoding = self.settings.include, self.settings.encoding
        return finding.find(names, include, encoding, self._piped, self.skipped)

    def holds_items(self, files: Sequence[Source]) -> bool:
        """A stray table in a folder of prose or code is text; a folder of tables is not."""
        if self.settings.lines or self._wants_table:
            return True
        if any(format_of(file) != "text" and not file.in_folder for file in files):
            return True
        sizes: Counter[bool] = Counter()
        for file in files:
            sizes[format_of(file) == "text"] += file.size
        return sizes[False] > sizes[True]

    def text(self, file: Source) -> Iterator[str]:
        """A file as running text, a chunk at a time."""
        return unwrapped(
            read_chunks(file, self.settings.encoding),
            lambda: self.skipped.add("Project Gutenberg's header and licence", file.name),
        )

    def lines(self, file: Source) -> Iterator[str]:
        return split_lines(self.text(file), file)

    def items(self, files: Sequence[Source]) -> Iterator[str]:
        """Each item, with no spaces around it. Blank ones are dropped."""
        structured = not self.settings.lines and any(format_of(file) != "text" for file in files)
        for file in files:
            if structured and file.in_folder and format_of(file) == "text":
                self.skipped.add("files that are not tables or FASTA", file.name)
                continue
            for item in map(tidy_item, self._raw_items(file)):
                check_item_length(len(item), file)
                if item:
                    yield item
                else:
                    self.skipped.counts["blank items"] += 1

    @property
    def _wants_table(self) -> bool:
        return bool(self.settings.field or self.settings.delimiter)

    def _raw_items(self, file: Source) -> Iterator[str]:
        settings, format = self.settings, format_of(file)
        if format == "fasta":
            return read_fasta(file, settings.encoding)
        if settings.lines or (format == "text" and not self._wants_table):
            return self.lines(file)
        unknown = format == "text" and not settings.delimiter
        if format == "json" or (unknown and opens_like_json(next(self.text(file)))):
            return read_json(file, settings.encoding, settings.fields, self.skipped)
        return read_table(file, settings.encoding, settings.fields, settings.delimiter)
