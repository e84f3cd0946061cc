"""Some columns of CSV or TSV, as items.

Cells may hold any separator, so counting separators misleads. The header does not: only the right
separator cuts it into cells of which one is the `--field`.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise, tee
from typing import Any

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.decoding import read_lines
from charrnn.text.formats.fields import has, joined, no_such_field, place_of
from charrnn.text.source import Source

_HEADER_LINES, _TRIAL_LINES = 50, 500  # the header is in the first; the rest show if rows fit it
_OFTEN_UNQUOTED = "\t|"  # many programs write these tables by simply joining the cells
_NO_DELIMITER = "\ud800"  # cannot occur in decoded text

Row = list[str]


@dataclass(frozen=True)
class _Header:
    delimiter: str
    cells: Row
    line: int
    fit: float  # the share of the rows below that have as many cells


def read_table(
    source: Source, encoding: str | None, fields: Sequence[str], delimiter: str | None
) -> Iterator[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ITEM_CHARS))
    likeliest_first = "\t,;|" if source.ending in (".tsv", ".tab") else ",;\t|"
    head = list(islice(_lines(source, encoding), _TRIAL_LINES))
    header = _choose_header(head, delimiter or likeliest_first, fields, source)
    columns = [place_of(field, header.cells, source) for field in fields]
    width = len(header.cells)

    verbatim = header.delimiter in _OFTEN_UNQUOTED and _quotes_are_text(source, encoding, header)
    quoting = csv.QUOTE_NONE if verbatim else csv.QUOTE_MINIMAL
    body = islice(_lines(source, encoding), header.line, None)
    rows = _reader(body, header.delimiter if width > 1 else _NO_DELIMITER, quoting=quoting)
    try:
        for row in rows:
            if len(row) > width and _filled(row[width:]):
                raise csv.Error(f"{len(row)} cells, but the header has {width}")
            yield joined([row[column] for column in columns if column < len(row)])
    except csv.Error as error:
        raise InputError(
            f"{source.name}, line {header.line + rows.line_num}: {error}. A cell that holds a "
            "separator or a quote needs quotes around it; saving from a spreadsheet adds them."
        ) from None


def _lines(source: Source, encoding: str | None) -> Iterator[str]:
    return (line + "\n" for line in read_lines(source, encoding))


def _reader(lines: Iterable[str], delimiter: str, strict: bool = True, **options: Any) -> Any:
    spaces = delimiter != " "
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=spaces, **options)


def _choose_header(
    head: list[str], delimiters: str, fields: Sequence[str], source: Source
) -> _Header:
    tables = [_possible_headers(head, delimiter) for delimiter in delimiters]
    named = [[h for h in headers if fields and has(h.cells, fields[0])] for headers in tables]
    if any(named):
        header = _likeliest([_true_header(headers) for headers in named if headers])
    elif any(tables):
        header = _likeliest([_first_wide(headers) for headers in tables if headers])
    else:
        raise no_such_field(source, fields, [])
    missing = [field for field in fields if not has(header.cells, field)]
    if missing or not fields:
        error = no_such_field(source, missing, header.cells)
        for line, row in enumerate(_reader(head[:5], header.delimiter, strict=False), 1):
            if line > header.line and missing and has(row, missing[0]):
                advice = f"If line {line} is the header, put an empty line above it."
                raise InputError(f"{error}\n{advice}")
        raise error
    return header


def _true_header(named: list[_Header]) -> _Header:
    """The field's name may also be a word in a narrow title above, or in a row below."""
    widest = max(named, key=lambda header: _width(header.cells))
    as_wide = (h for h in named if _width(h.cells) > 1 and len(h.cells) >= len(widest.cells))
    return next(as_wide, widest)


def _possible_headers(head: list[str], delimiter: str) -> list[_Header]:
    """Rows wider than those above. Titles over a header are narrower, or end at an empty row."""
    reader, rows = _reader(head, delimiter, strict=False), []
    with suppress(csv.Error):  # reading it for real will say what is wrong
        for row in reader:
            rows.append((reader.line_num, row))
    headers, widest_above = [], 0
    for index, (line, row) in enumerate(rows):
        if line > _HEADER_LINES:
            break
        if _width(row) > widest_above:
            fits = [len(below) == len(row) for _, below in rows[index + 1 :] if _filled(below)]
            headers.append(_Header(delimiter, row, line, sum(fits) / max(len(fits), 1)))
        widest_above = max(widest_above, _width(row)) if _filled(row) else 0
    return headers


def _first_wide(headers: list[_Header]) -> _Header:
    enough = max(_width(header.cells) for header in headers) * 2 / 3
    return next(header for header in headers if _width(header.cells) >= enough)


def _likeliest(headers: list[_Header]) -> _Header:
    """Of each delimiter's header: one that heads real columns, the highest, the best fitted."""
    top = min(header.line for header in headers)

    def merit(header: _Header) -> tuple[bool, int, float]:
        heads_columns = len(header.cells) > 1 and (header.line == top or header.fit > 0.5)
        return heads_columns, -header.line, header.fit if heads_columns else 0

    return max(headers, key=merit)  # a tie goes to the first, which the file's ending suggests


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _width(row: Row) -> int:
    """The filled cells. The first counts anyway, since pandas leaves it empty in a header."""
    return _filled(row) + (_filled(row) > 0 and not row[0].strip())


def _quotes_are_text(source: Source, encoding: str | None, header: _Header) -> bool:
    """Whether the cells were written as they are. One quote, however late, may settle it."""
    if not any(b'"' in chunk for chunk in source.chunks()):
        return False

    def are_whole_rows(lines: list[str]) -> bool:
        rows = [line.split(header.delimiter) for line in lines if line.strip()]
        starts = {row[0].isdigit() if row[0].strip() else None for row in rows}
        fit = all(len(row) == len(header.cells) > 1 for row in rows)
        return fit and len(starts) == 1 and None not in starts

    lines, same_lines = tee(islice(_lines(source, encoding), header.line, None))
    reader, lines_read = _reader(lines, header.delimiter), 0
    stray_quote = swallowed_rows = False
    try:
        for row in reader:
            written = list(islice(same_lines, reader.line_num - lines_read))
            lines_read, text = reader.line_num, "".join(written)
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
