"""The records of a FASTA file, as items."""

from collections.abc import Iterator

from charrnn.errors import InputError
from charrnn.text.decoding import check_item_length, read_lines
from charrnn.text.source import Source


def read_fasta(source: Source, encoding: str | None) -> Iterator[str]:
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
