"""Find a table's header, and with it the separator.

Cells may hold any separator, so counting separators misleads. The header does not: only the right
separator cuts it into cells of which one is the `--field`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from charrnn.text.files.source import Source
from charrnn.text.reading.formats.fields import NoSuchField, Row, has, no_such_field, place_of

_HEADER_ROWS, TRIAL_ROWS = 50, 500  # the header is in the first; the rest show if rows fit it
_RAREST_IN_TEXT_FIRST = "\t;,|"
_NUMBER = re.compile(r"[-+\d.,\s]*")

Rows = list[tuple[int, Row]]  # each with the line on which it ends


@dataclass(frozen=True)
class Header:
    delimiter: str
    cells: Row
    line: int  # the data begins after this one
    fit: float  # the share of the rows below that have as many cells


def choose_header(tables: dict[str, Rows], names: Sequence[str], source: Source) -> Header:
    """`tables` holds the first rows as each delimiter cuts them, the likeliest first."""
    possible = [_possible_headers(rows, delimiter) for delimiter, rows in tables.items()]
    named = [[h for h in headers if names and has(h.cells, names[0])] for headers in possible]
    if not any(possible):
        raise no_such_field(source, names, names, "")
    if any(named):
        header = _likeliest([_true_header(headers) for headers in named if headers])
    else:
        header = _likeliest([_first_wide(headers) for headers in possible if headers])
    rows = tables[header.delimiter]
    if names and names[0].isdecimal() and not _heads_text(header, names[0], rows, source):
        header = _numbered(tables)

    missing = [name for name in names if not has(header.cells, name)]
    if names and not missing:
        return header
    columns = ", ".join(islice((cell.strip()[:40] for cell in header.cells if cell.strip()), 40))
    advice = "\nIf the table has no header, give a column's number, as in --field 1."
    advice *= missing[:1] == list(names[:1])
    for line, row in rows[:5]:
        if line > header.line and missing and has(row, missing[0]):
            advice = f"\nIf line {line} is the header, put an empty line above it."
    raise NoSuchField(f"{no_such_field(source, missing, names[:1], ' ' + columns)}{advice}")


def _heads_text(header: Header, number: str, rows: Rows, source: Source) -> bool:
    """A number in the first row is a name if it stands over words, and data if over numbers."""
    if not has(header.cells, number):
        return False
    column = place_of(number, header.cells, source)
    below = [row[column] for line, row in rows if line > header.line and column < len(row)]
    return sum(not _NUMBER.fullmatch(cell) for cell in below) > len(below) / 2


def _numbered(tables: dict[str, Rows]) -> Header:
    """With no header, the separator is one that cuts nearly all rows alike, and no quotation."""
    headers = []
    for delimiter in sorted(tables, key=_RAREST_IN_TEXT_FIRST.find):
        rows = [row for _, row in tables[delimiter] if filled(row)]
        for width, _ in Counter(map(len, rows)).most_common(1):
            fits = [len(row) == width and not any(c.count('"') % 2 for c in row) for row in rows]
            cells = [str(number + 1) for number in range(width)]
            start = _titles_end(tables[delimiter], width)
            headers.append(Header(delimiter, cells, start, sum(fits) / len(fits)))
    best = max((header.fit for header in headers if len(header.cells) > 1), default=0)
    wide = (h for h in headers if len(h.cells) > 1 and h.fit >= max(0.9 * best, 0.5))
    return next(wide, None) or min(headers, key=lambda header: len(header.cells))


def _titles_end(rows: Rows, width: int) -> int:
    """Lone cells at the top are titles if they are short of separators, or an empty row follows."""
    lone = list(takewhile(lambda numbered: filled(numbered[1]) <= 1, rows))
    if width == 1 or len(lone) == len(rows):
        return 0
    return max((line for line, row in lone if len(row) < width or not filled(row)), default=0)


def _true_header(named: list[Header]) -> Header:
    """The field's name may also be a word in a narrow title above, or in a row below."""
    widest = max(named, key=lambda header: _width(header.cells))
    as_wide = (h for h in named if _width(h.cells) > 1 and len(h.cells) >= len(widest.cells))
    return next(as_wide, widest)


def _possible_headers(rows: Rows, delimiter: str) -> list[Header]:
    """Rows wider than those above. Titles over a header are narrower, or end at an empty row."""
    headers: list[Header] = []
    widest_above = 0
    for index, (line, row) in enumerate(rows):
        if line > _HEADER_ROWS and headers:
            break
        if _width(row) > widest_above:
            fits = [len(below) == len(row) for _, below in rows[index + 1 :] if filled(below)]
            headers.append(Header(delimiter, row, line, sum(fits) / max(len(fits), 1)))
        widest_above = max(widest_above, _width(row)) if filled(row) else 0
    return headers


def _first_wide(headers: list[Header]) -> Header:
    enough = max(_width(header.cells) for header in headers) * 2 / 3
    return next(header for header in headers if _width(header.cells) >= enough)


def _likeliest(headers: list[Header]) -> Header:
    """Of each delimiter's header: one that heads real columns, the highest, the best fitted."""
    top = min(header.line for header in headers)

    def merit(header: Header) -> tuple[bool, int, float]:
        heads_columns = len(header.cells) > 1 and (header.line == top or header.fit > 0.5)
        return heads_columns, -header.line, header.fit if heads_columns else 0

    return max(headers, key=merit)  # a tie goes to the first, which the file's ending suggests


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _width(row: Row) -> int:
    """The filled cells. The first counts anyway, since pandas leaves it empty in a header."""
    return filled(row) + (filled(row) > 0 and not row[0].strip())
