import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from charrnn import InputError, limits
from charrnn.config import parse
from charrnn.text.reading.reader import Reader

ITEMS = ["Smith, Ann", "two\nlines", "Zoë"]
TABLE = 'id,name,town\n1,"Smith, Ann",a\n,,\n\n2,"two\nlines",b\n3, Zoë ,c\n'


def read(name, text, **flags):
    Path(name).write_bytes(text.encode())
    reader = Reader(parse(flags))
    files = reader.find([name])
    assert reader.holds_items(files)
    return [item for item, _ in reader.items(files)]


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


@pytest.mark.parametrize("separator", "\t|")
@pytest.mark.parametrize("plain_rows", [0, 2000])
@pytest.mark.parametrize(
    "cells",
    [
        ['"Go," she said', '"Never', "end"],
        ['"Never', "mind", 'she said."', "end"],
        ['"Never', "end"],
        ['"Never\n', 'mind"', "end"],
        ['"Yes"', 'a 5" nail'],
    ],
)
def test_quotes_are_text_where_the_cells_were_simply_joined(separator, plain_rows, cells):
    cells = ["plain"] * plain_rows + cells
    text = "".join(f"{id}{separator}{cell}\n" for id, cell in [("id", "line"), *enumerate(cells)])
    assert read("a.tsv", text, field="line") == list(map(str.strip, cells))


def test_the_header_is_not_taken_for_a_row_or_for_json():
    assert read("a.csv", "id,text,\n1,a,\n2,text,note\n", field="text") == ["a", "text"]
    assert read("a.txt", "[id]\ttext\n1\ta\n", field="text") == ["a"]


def test_spaces_after_a_tab_belong_to_the_cell():
    table = 'id\tline\n1\tif a:\n2\t    b\n3\t "c"\n'
    assert read("a.tsv", table, field="line", split="files") == ['if a:\n    b\n "c"']


def test_a_delimiter_settles_it():
    assert read("a.txt", "id:name\n1:a,name\n", field="name", delimiter=":") == ["a,name"]
    assert read("a.csv", "name\tid\na;b\t1\n", field="name", delimiter="\\t") == ["a;b"]
    assert read("a.csv", "name\na;name\nb;c\n", field="name", delimiter=",") == ["a;name", "b;c"]
    with pytest.raises(InputError, match="one character"):
        read("a.csv", TABLE, field="name", delimiter=", ")


def test_several_fields_are_joined_in_the_order_given():
    assert read("a.csv", TABLE, field=["town", "id"]) == ["a\n1", "b\n2", "c\n3"]
    records = json.dumps([{"a": "x", "b": ["y", "z"]}, {"a": "w"}])
    assert read("a.json", records, field=["b", "a"]) == ["y\nz\nx", "w"]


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
        ("a.csv", 'a,b\nx,y\n"x,y\nz,w\n', "a", "line 3"),
        ("a.csv", ",name\n0,Emma\n1,Ava\n", None, "--field: name\n"),
        ("a.csv", "", "a", "is empty"),
        ("a.csv", "My names\nname\nann\n", "name", "If line 2 is the header"),
        ("a.tsv", 'a\tb\n1\t"Go," he said\n2\t"two\nlines"\n', "b", "line 2"),
        ("a.csv", "a;b\nx,y,z;w\n", None, "--field: a, b\n"),
        ("a.csv", "a,b\nx,y\n", ["a", "c"], "no column 'c'"),
        ("a.json", '[{"a": "x"}]', ["a", "c"], "no column 'c'"),
        ("a.tsv", 'a\tb\n1\t"two\nlines"\n2\t"cut\nsho', "b", "line 4"),
        ("a.json", '[{"a": 1, "b": 2}]', None, "--field:\n  a  1\n  b  2"),
        ("a.json", '[{"a": {"b": 2}}]', "a", "--field:\n  a.b  2"),
        ("a.json", '[\n{"a": "y" "z"}]', "a", "line 2"),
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


def written(rows, separator, **options):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=400)
@given(
    rows=st.lists(st.lists(st.text("ab ,;\t|'\"\n\\"), min_size=3, max_size=3), max_size=8),
    header=st.sampled_from([["text"], ["id", "text"], ["text", "a, b"], ["", "text", "x|y;z"]]),
    separator=st.sampled_from(",;\t|"),
    name=st.sampled_from(["a.csv", "a.tsv", "a.txt"]),
    plain_rows=st.sampled_from([0, 0, 600]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cells_that_were_written_come_back(rows, header, separator, name, plain_rows, quoting):
    rows = [row[: len(header)] for row in [["1", "2", "3"]] * plain_rows + rows]
    cells = [row[header.index("text")].strip() for row in rows]
    text = written([header, *rows], separator, quoting=quoting)
    assert read(name, text, field="text") == list(filter(None, cells))


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("line", ["Action|Drama|War", "a, b, c; d", '\t"Go," she said', "plain"])
@pytest.mark.parametrize("lines", [1, 8, 20_000])
def test_cells_of_any_length_come_back(separator, line_end, line, lines):
    cell = "\n".join([line] * lines).strip()
    text = written([("id", "text"), *enumerate([cell] * 3)], separator, lineterminator=line_end)
    assert read("a.tsv" if separator == "\t" else "a.csv", text, field="text") == [cell] * 3
