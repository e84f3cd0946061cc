import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest

from charrnn import InputError
from tests.helpers import ROOT
from tests.text.helpers import items, labelled, make, zipped

FIXTURES = ROOT / "tests/fixtures/documents"


def test_a_workbook_is_a_table():
    file = FIXTURES / "libreoffice.xlsx"
    found, _ = labelled(file, field="NAME", label="day")
    assert [item for item, _ in found] == ["Smith, Ann", "two\nlines", "Zoë", "1984"]
    assert found[0][1] == "2026-05-01"
    assert items(file, field="name", where="id=3") == ["Zoë"]
    with pytest.raises(InputError, match="--field: id, name, day"):
        items(file)


def test_each_visible_sheet_with_the_column_is_read():
    book = openpyxl.Workbook()
    for title, header in ("a", "name"), ("notes", "note"), ("b", "Name"), ("hidden", "name"):
        sheet = book.create_sheet(title)
        for row in [header], [f"in {title}"]:
            sheet.append(row)
    sheet.sheet_state = "hidden"
    book.save(Path("a.xlsx"))
    found, notes = labelled("a.xlsx", field="name")
    assert [item for item, _ in found] == ["in a", "in b"] and "a.xlsx/notes" in notes
    assert items("a.xlsx", field=1)[:2] == ["name", "in a"]


def workbook(cells, iso_dates=False):
    book = openpyxl.Workbook(iso_dates=iso_dates)
    for place, value in cells.items():
        book.active[place] = value
    book.save("a.xlsx")
    return "a.xlsx"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (7, "7"),
        (2.5, "2.5"),
        ("007", "007"),
        (True, "True"),
        (datetime.date(2026, 5, 1), "2026-05-01"),
        (datetime.datetime(2026, 5, 1, 8, 30), "2026-05-01 08:30:00"),
        (datetime.datetime(2026, 5, 1), "2026-05-01"),
        (datetime.time(8, 30), "08:30:00"),
        ("one_x000D_\ntwo _xD83C__xDF0A_", "one\ntwo 🌊"),
    ],
)
@pytest.mark.parametrize("iso_dates", [False, True])
def test_a_value_becomes_text(value, expected, iso_dates):
    file = workbook({"A1": "v", "A2": value, "A3": "#N/A"}, iso_dates)
    assert items(file, field="v") == [expected]


def test_a_date_before_1900_is_refused_but_midnight_among_other_times_is_not():
    times = {"B1": "t", "B2": datetime.time(0), "B3": datetime.time(9)}
    file = workbook({"A1": "v", "A2": datetime.date(1850, 5, 1), **times})
    assert items(file, field="t") == ["00:00:00", "09:00:00"]
    with pytest.raises(InputError, match="before 1900"):
        items(file, field="v")


def test_a_column_is_counted_from_the_sheets_edge():
    assert items(workbook({"B2": "no", "C2": "one", "C3": "two"}), field=3) == ["one", "two"]


def test_a_strict_workbook_is_read_even_from_a_zip():
    usual, strict = b"http://schemas.openxmlformats.org/", b"http://purl.oclc.org/ooxml/"
    with zipfile.ZipFile(FIXTURES / "libreoffice.xlsx") as file:
        parts = {name: file.read(name) for name in file.namelist()}
    for kind in b"spreadsheetml/", b"officeDocument/":
        parts = {k: v.replace(usual + kind + b"2006/", strict + kind) for k, v in parts.items()}
    make({"a.zip": zipped({"a.xlsx": zipped(parts)})})
    assert items("a.zip", field="name") == items(FIXTURES / "libreoffice.xlsx", field="name")


def test_formulas_with_no_saved_value_are_not_passed_over_in_silence():
    file = workbook({"A1": "name", "B1": "loud", "A2": "ann", "B2": "=UPPER(A2)"})
    assert "formulas with no saved value" in labelled(file, field="name")[1]
    with pytest.raises(InputError, match="formulas with no saved value"):
        items(file, field="loud")


def test_a_sheet_too_vast_to_hold_is_refused():
    with pytest.raises(InputError, match="Save it as CSV"):
        items(workbook({"A1": "name", "XFD1048576": "stray"}), field="name")


@pytest.mark.parametrize(("days", "form"), [(-1e15, "yyyy-mm-dd"), (1e18, "[h]:mm:ss")])
def test_a_time_beyond_the_librarys_range_is_a_plain_error(days, form):
    book = openpyxl.Workbook()
    book.active.cell(1, 1, days).number_format = form
    book.save("a.xlsx")
    with pytest.raises(InputError, match="Save it as CSV"):
        items("a.xlsx", field=1)
