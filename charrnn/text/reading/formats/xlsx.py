"""Some columns of an Excel workbook, from each sheet that has them."""

import datetime
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import openpyxl
from openpyxl.cell.cell import ERROR_CODES
from openpyxl.utils.escape import unescape

from charrnn.text.files.archive import package
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import clean, without_half_characters
from charrnn.text.reading.formats.fields import NoSuchField, Row, place_of
from charrnn.text.reading.formats.header import TRIAL_ROWS, choose_header


def read_xlsx(source: Source, names: Sequence[str], skipped: Skipped) -> Iterator[Row]:
    with package(source, "a workbook"), source.open() as file:
        with warnings.catch_warnings(action="ignore"):  # they are of what it would not save again
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        lacking: list[NoSuchField] = []
        found = False
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs get them wrong
            rows = (list(map(_as_text, row)) for row in sheet.iter_rows(values_only=True))
            head = list(islice(rows, TRIAL_ROWS))
            if not any(map(any, head)):
                continue
            width = max(map(len, head))
            numbered = [(n, row + [""] * (width - len(row))) for n, row in enumerate(head, 1)]
            try:
                header = choose_header({"": numbered}, names, source)
            except NoSuchField as error:
                skipped.add("sheets without those columns", f"{source.name}/{sheet.title}")
                lacking.append(error)
                continue
            columns = [place_of(name, header.cells, source) for name in names]
            for row in chain(head[header.line :], rows):
                yield [row[column] if column < len(row) else "" for column in columns]
            found = True
        if not found:
            raise lacking[0] if lacking else NoSuchField(f"{source.name} is empty.")


def _as_text(value: object) -> str:
    if value in ERROR_CODES:
        return ""
    if isinstance(value, str):
        return clean(without_half_characters(unescape(value)))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
