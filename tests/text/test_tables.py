import csv
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from charrnn import InputError, limits
from charrnn.text.reader import Reader

ITEMS = ["Smith, Ann", "two\nlines", "Zoë"]
TABLE = 'id,name,town\n1,"Smith, Ann",a\n,,\n\n2,"two\nlines",b\n3, Zoë ,c\n'


def read(name, text, **flags):
    Path(name).write_bytes(text.encode())
    reader = Reader(**flags)
    files = reader.find([name])
    assert reader.holds_items(files)
    return list(reader.items(files))


def with_separator(separator):
    return TABLE.replace(",", separator).replace(f"Smith{separator}", "Smith,")


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        with_separator(";"),
        with_separator("\t"),
        with_separator(", "),
        "sep=;\n" + with_separator(";"),
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("name", "NAME "),
        TABLE.replace(" Ann", "\u00a0Ann"),
        TABLE.replace(",c", ",c\0"),
        "Our members\n\n" + TABLE,
        "Name,,\n,,\n" + TABLE,
        "Name,members export\nDate,today\n" + TABLE,
        'name\n"Smith, Ann"\n"two\nlines"\nZoë\n',
        'Members\n\nname\nSmith, Ann\n"two\nlines"\nZoë',
    ],
)
def test_a_table_however_saved_gives_the_same_items(text):
    assert read("a.CSV", text, field="name") == ITEMS


def test_quotes_in_a_plain_tsv_are_text():
    text = 'id\tline\n1\t"Go," she said\n2\t"Never\n3\tend\n'
    assert read("a.tsv", text, field="line") == ['"Go," she said', '"Never', "end"]


RECORDS = [{"Name": "Smith, Ann"}, {"name": ["two", "lines"]}, {}, {"name": None}, {"name": "Zoë"}]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "no-ending"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=2),
        json.dumps({"version": 1, "data": RECORDS}),
        "\n \n".join(map(json.dumps, RECORDS)),
    ],
    ids=["array", "wrapped", "lines"],
)
def test_json_however_laid_out_gives_the_same_items(name, text):
    assert read(name, text, field="name") == ITEMS


@pytest.mark.parametrize(
    ("name", "text", "field", "message"),
    [
        ("a.csv", TABLE, None, "is a table.*--field: id, name, town"),
        ("a.csv", "Title\n\n" + TABLE, "nme", "no column 'nme'.*: id, name, town"),
        ("a.csv", "a,b\nx,y\nz,w\n", "x", "no column 'x'"),
        ("a.csv", "a,a\nx,y\n", "a", "2 columns named"),
        ("a.csv", "a,b\nx,y\nx,y\nx,y,z\n", "a", "line 4: 3 cells"),
        ("a.csv", 'a,b\nx,y\n"x,y\nz,w\n', "a", "line 4"),
        ("a.csv", ",name\n0,Emma\n1,Ava\n", None, "--field: name$"),
        ("a.csv", "", "a", "is empty"),
        ("a.json", '[{"a": 1, "b": 2}]', None, "--field: a, b"),
        ("a.json", '[{"a": {"b": 2}}]', "a", "not text"),
        ("a.jsonl", '{"a": "x"}\n{"a": "y",}', "a", "line 2"),
        ("a.json", "[" * 100_000, "a", "nests deeper"),
        ("a.fasta", "ACGT\n", None, "line 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_table_gets_its_cause(name, text, field, message):
    with pytest.raises(InputError, match=message):
        read(name, text, field=field)


def test_fasta():
    assert read("a.fa", ">one x\r\nACgt\r\nAC\r\n\r\n>none\n>two\n;note\nMK V") == ["ACGTAC", "MKV"]


def test_only_a_newline_ends_a_line():
    assert read("a.txt", " a\u2028b\x0cc \n\n\t\nd", lines=True) == ["a\u2028b\x0cc", "d"]


def test_an_item_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEM_CHARS", 10)
    with pytest.raises(InputError, match="limit of 10"):
        read("a.txt", "short\n" + "x" * 11 + "\n", lines=True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.lists(st.text("ab ,;\t|'\"\n\\"), max_size=12), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(cells, separator):
    with open("table", "w", newline="") as file:
        rows = [("id", "text"), *enumerate(cells)]
        csv.writer(file, delimiter=separator).writerows(rows)
    expected = [cell.strip() for cell in cells if cell.strip()]
    assert read("a.csv", Path("table").read_text(), field="text") == expected
