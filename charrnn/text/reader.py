"""Decide how a set of files is read, as running text or as items, and read them so."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from dataclasses import field as dataclass_field

from charrnn.errors import InputError
from charrnn.text import sources, tables
from charrnn.text.decoding import check_item_length, read_chunks, read_lines, tidy_item
from charrnn.text.sources import Source


@dataclass
class Reader:
    """The flags for reading files, and a count of all that was left out."""

    lines: bool = False
    field: str | None = None
    include: Sequence[str] = ()
    encoding: str | None = None
    piped: Source | None = None
    skipped: Counter[str] = dataclass_field(default_factory=Counter)

    def find(self, names: Sequence[str]) -> list[Source]:
        return sources.find(names, self.include, self.encoding, self.piped, self.skipped)

    def holds_items(self, files: Sequence[Source]) -> bool:
        """A stray table in a folder of prose or code is text; a folder of tables is not."""
        if self.lines or self.field:
            return True
        if any(file.format != "text" and not file.in_folder for file in files):
            return True
        sizes: Counter[bool] = Counter()
        for file in files:
            sizes[file.format == "text"] += file.path.stat().st_size
        return sizes[False] > sizes[True]

    def items(self, files: Sequence[Source]) -> Iterator[str]:
        """Each item, with no spaces around it. Blank ones are dropped."""
        structured = not self.lines and any(file.format != "text" for file in files)
        for file in files:
            if structured and file.in_folder and file.format == "text":
                self.skipped["files that are not tables or FASTA"] += 1
                continue
            for item in map(tidy_item, self._raw_items(file)):
                check_item_length(len(item), file)
                if item:
                    yield item
                else:
                    self.skipped["blank items"] += 1

    def _raw_items(self, file: Source) -> Iterator[str]:
        if file.format == "fasta":
            return _read_fasta(file, self.encoding)
        if self.lines or (file.format == "text" and not self.field):
            return read_lines(file, self.encoding)
        if file.format == "json" or (file.format == "text" and self._opens_like_json(file)):
            return tables.read_json(file, self.encoding, self.field, self.skipped)
        return tables.read_csv(file, self.encoding, self.field)

    def _opens_like_json(self, file: Source) -> bool:
        return next(read_chunks(file, self.encoding)).lstrip().startswith(("[", "{"))

    def notes(self) -> list[str]:
        counts = [f"{what}: {count:,}" for what, count in self.skipped.items() if count]
        return [f"Skipped {'; '.join(counts)}."] if counts else []


def _read_fasta(source: Source, encoding: str | None) -> Iterator[str]:
    """Each record's sequence in capitals: small letters only mark repeats."""
    parts: list[str] | None = None
    length = 0
    for number, line in enumerate(map(str.strip, read_lines(source, encoding)), 1):
        if line.startswith(">"):
            if parts is not None:
                yield "".join(parts)
            parts, length = [], 0
        elif line and not line.startswith(";"):
            if parts is None:
                raise InputError(f"{source.name}, line {number}: FASTA begins with a '>' line.")
            parts.append("".join(line.split()).upper())
            length += len(parts[-1])
            check_item_length(length, source)
    if parts is not None:
        yield "".join(parts)
