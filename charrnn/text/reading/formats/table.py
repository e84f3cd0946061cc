"""Some columns of CSV or TSV, as rows."""

import csv
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise, tee
from typing import Any

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import read_lines
from charrnn.text.reading.formats.fields import Row, place_of
from charrnn.text.reading.formats.header import TRIAL_ROWS, Header, Rows, choose_header, filled

_OFTEN_UNQUOTED = "\t|"  # many programs write these tables by simply joining the cells
_NO_DELIMITER = "\ud800"  # cannot occur in decoded text
_FIELD_SIZE_LIMIT = threading.Lock()  # that limit is the whole process's, so it is always put back


def read_table(
    source: Source, encoding: str | None, names: Sequence[str], delimiter: str | None
) -> Iterator[Row]:
    likeliest_first = "\t,;|" if source.ending in (".tsv", ".tab") else ",;\t|"
    head = list(islice(_lines(source, encoding), TRIAL_ROWS))
    tables = {each: _trial_rows(head, each) for each in delimiter or likeliest_first}
    header = choose_header(tables, names, source)
    columns = [place_of(name, header.cells, source) for name in names]
    width = len(header.cells)

    verbatim = header.delimiter in _OFTEN_UNQUOTED and _quotes_are_text(source, encoding, header)
    quoting = csv.QUOTE_NONE if verbatim else csv.QUOTE_MINIMAL
    body = islice(_lines(source, encoding), header.line, None)
    rows = _rows(body, header.delimiter if width > 1 else _NO_DELIMITER, quoting=quoting)
    lines_before = 0
    try:
        for line, row in rows:
            if len(row) > width and filled(row[width:]):
                raise csv.Error(f"{len(row)} cells, but the table has {width}")
            yield [row[column] if column < len(row) else "" for column in columns]
            lines_before = line
    except csv.Error as error:
        raise InputError(
            f"{source.name}, line {header.line + lines_before + 1}: {error}. A cell that holds a "
            "separator or a quote needs quotes around it; saving from a spreadsheet adds them."
        ) from None


def _lines(source: Source, encoding: str | None) -> Iterator[str]:
    return (line + "\n" for line in read_lines(source, encoding))


def _rows(
    lines: Iterable[str], delimiter: str, strict: bool = True, **options: Any
) -> Iterator[tuple[int, Row]]:
    """Each row, with the line on which it ends."""
    spaces = delimiter not in " \t"  # people type one after a comma, but after a tab it is text
    rows = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=spaces, **options)
    while True:
        with _FIELD_SIZE_LIMIT:
            limit = csv.field_size_limit(limits.MAX_ITEM_CHARS)
            try:
                row = next(rows, None)
            finally:
                csv.field_size_limit(limit)
        if row is None:
            return
        yield rows.line_num, row


def _trial_rows(head: list[str], delimiter: str) -> Rows:
    rows: Rows = []
    with suppress(csv.Error):  # reading it for real will say what is wrong
        rows += _rows(head, delimiter, strict=False)
    return rows


def _quotes_are_text(source: Source, encoding: str | None, header: Header) -> bool:
    """Whether the cells were written as they are. One quote, however late, may settle it."""
    if not any(b'"' in chunk for chunk in source.chunks()):
        return False

    def are_whole_rows(lines: list[str]) -> bool:
        rows = [line.split(header.delimiter) for line in lines if line.strip()]
        starts = {row[0].isdigit() if row[0].strip() else None for row in rows}
        fit = all(len(row) == len(header.cells) > 1 for row in rows)
        return fit and len(starts) == 1 and None not in starts

    lines, same_lines = tee(islice(_lines(source, encoding), header.line, None))
    lines_read, stray_quote, swallowed_rows = 0, False, False
    try:
        for line, row in _rows(lines, header.delimiter):
            written = list(islice(same_lines, line - lines_read))
            lines_read, text = line, "".join(written)
            if '"' not in text:
                continue
            doubled = [cell.replace('"', '""') in text for cell in row if '"' in cell]
            spans = len(written) > 1 or any(header.delimiter in cell for cell in row)
            if any(doubled) or (spans and not are_whole_rows(written)):
                return False  # only a program that quotes would have written this
            stray_quote |= bool(doubled)
            swallowed_rows |= spans
    except csv.Error:  # but a quote that runs on into a part of a row was meant as quoting
        rest = pairwise(line for line in same_lines if line.strip())
        runs_on = (a.count('"') % 2 and header.delimiter not in b for a, b in rest)
        return len(header.cells) == 1 or not any(runs_on)
    return stray_quote or (swallowed_rows and not _has_mixed_line_ends(source))


def _has_mixed_line_ends(source: Source) -> bool:
    """Spreadsheets end a row with CR LF, and a line within a cell with LF alone."""
    returns = sum(chunk.count(b"\r") for chunk in source.chunks())
    return 0 < returns != sum(chunk.count(b"\n") for chunk in source.chunks())
