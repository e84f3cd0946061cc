"""The sequences of a FASTA file."""

from collections.abc import Iterator

from charrnn.errors import InputError
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import read_chunks

_LONGEST_ITEM = 100_000  # a record with more is a genome, and could not be sampled whole


def read_fasta(source: Source, encoding: str | None) -> Iterator[str]:
    """Chunks of text with a record to a line, in capitals: small letters only mark repeats."""
    line, opens, records = 1, "", 0  # a line may run on into the next chunk
    for chunk in read_chunks(source, encoding):
        parts = []
        for index, piece in enumerate(chunk.split("\n")):
            if index:
                line, opens = line + 1, ""
            if not opens and (opens := piece.lstrip()[:1]) == ">":
                parts.append("\n" if records else "")
                records += 1
            if opens not in ">;":
                if not records:
                    raise InputError(f"{source.name}, line {line}: FASTA begins with a '>' line.")
                parts += piece.split()
        yield "".join(parts).upper()


def is_one_sequence(source: Source, encoding: str | None, alone: bool) -> bool:
    """Whether it is a lone record, or opens with a very long one. Either is running text."""
    length = 0
    for chunk in read_fasta(source, encoding):
        first, next_record, _ = chunk.partition("\n")
        length += len(first)
        if next_record or length > _LONGEST_ITEM:
            return length > _LONGEST_ITEM
    return alone
