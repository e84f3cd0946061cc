"""Some columns of an Excel workbook, from each sheet that has them."""

import datetime
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum, load_workbook

from charrnn.errors import InputError
from charrnn.text.files.archive import package
from charrnn.text.files.skipped import Skipped
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import clean
from charrnn.text.reading.formats.fields import NoSuchField, Row, place_of
from charrnn.text.reading.formats.header import TRIAL_ROWS, choose_header

_ERRORS = {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A"}  # pasted as text
# Scripts write these. With t="str", the value was saved, and is the empty text.
_UNSAVED_FORMULA = re.compile(
    rb'<c (?![^<>]*t="str")[^<>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d")


def read_xlsx(source: Source, names: Sequence[str], skipped: Skipped) -> Iterator[Row]:
    with package(source, "a workbook") as parts, _opened(source) as book:
        chunks = chain.from_iterable(part.chunks() for part in parts.values())
        # Reading to the end also tests the checksums.
        has_unsaved = sum(bool(_UNSAVED_FORMULA.search(chunk)) for chunk in chunks)
        has_text = False
        for row in _columns(book, source, names, skipped):
            has_text = has_text or bool(row[0])
            yield row
    if has_unsaved:
        advice = f"{source.name} has formulas with no saved value. Open it in Excel and save it."
        if not has_text:
            raise InputError(advice)
        skipped.remarks.append(advice)


def _columns(
    book: CalamineWorkbook, source: Source, names: Sequence[str], skipped: Skipped
) -> Iterator[Row]:
    lacking: list[NoSuchField] = []
    found = False
    visible = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    for title in (sheet.name for sheet in visible):
        rows = _rows(book, title)
        head = list(islice(rows, TRIAL_ROWS))
        if not any(map(any, head)):
            continue
        try:
            header = choose_header({"": list(enumerate(head, 1))}, names, source)
        except NoSuchField as error:
            skipped.add("sheets without those columns", f"{source.name}/{title}")
            lacking.append(error)
            continue
        columns = [place_of(name, header.cells, source) for name in names]
        times: set[str] = set()
        for row in chain(head[header.line :], rows):
            yield (cells := [row[column] for column in columns])
            times.update(filter(_TIME_OF_DAY.fullmatch, cells))
        if times == {"00:00:00"}:  # what the library makes of such a date
            raise InputError(f"{source.name} has dates before 1900. Save it as CSV.")
        found = True
    if not found:
        raise lacking[0] if lacking else NoSuchField(f"{source.name} is empty.")


@contextmanager
def _opened(source: Source) -> Iterator[CalamineWorkbook]:
    try:
        with load_workbook(source.open() if source.is_packed else source.path) as book:
            yield book
    except BaseException as error:
        # The class of a panic in the library's Rust cannot be imported.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, CalamineError | OverflowError)):
            raise
        raise InputError(
            f"{source.name} is not a workbook that can be read ({error}). Save it as CSV."
        ) from None


def _rows(book: CalamineWorkbook, title: str) -> Iterator[Row]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    margin = [""] * sheet.start[1] if sheet.start else []  # so that column C is the third
    return (margin + list(map(_as_text, row)) for row in sheet.iter_rows())


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return "" if value in _ERRORS else clean(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
