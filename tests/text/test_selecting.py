"""What becomes an item: columns by number, `--where` and `--split`."""

import random
import textwrap

import pytest

import charrnn
from charrnn import InputError
from tests.helpers import LIST, PROSE, ROOT, TINY, TINY_FLAGS, cli, corpus_of
from tests.text.helpers import items, labelled, make, text

BIRTHS = "Emma,F,900\nAva,F,800\nLiam,M,700\n"
SONGS = 'artist,lang,words\nA,en,"one\ntwo\n\nthree"\nB, ＥN ,four\nC,fr,cinq\nA,de,sechs\n'


@pytest.mark.parametrize(
    ("name", "table", "field"),
    [
        ("a.csv", BIRTHS, "1"),
        ("yob.txt", BIRTHS.replace("\n", "\r\n"), 1),
        ("a.csv", "Births in May\n\n" + BIRTHS.replace(",", ";"), "1"),
        ("a.txt", "2\tEmma\t1,5\n1\tAva\t2,5\n2\tLiam\t3,5\n", "2"),
        ("a.csv", "0,1\n5,Emma\n6,Ava\n7,Liam\n", "1"),
        ("a.csv", "Emma,1\nAva,NA\nLiam,2\n", "1"),
        ("a.csv", "Emma,\nAva,F\nLiam,M\n", "1"),
        ("a.csv", '"a; b",Emma\n"c; d",Ava\n"e; f",Liam\n', "2"),
        ("a.txt", "Emma\nAva\nLiam\n", "1"),
    ],
)
def test_a_number_counts_columns_unless_one_is_so_named(name, table, field):
    make({name: table})
    assert items(name, field=field) == ["Emma", "Ava", "Liam"]


def test_labels_and_conditions_go_by_number_too():
    make({"a.csv": BIRTHS})
    assert labelled("a.csv", field=1, label=3, where="2=m")[0] == [("Liam", "700")]
    with pytest.raises(InputError, match=r"no column '4'.*1, 2, 3"):
        items("a.csv", field=4)


def test_values_of_one_name_are_alternatives_and_all_names_must_hold():
    make({"a.csv": SONGS})
    where = ["lang=en", "Lang=fr", "artist=B", "artist=C"]
    found, notes = labelled("a.csv", field="words", where=where)
    assert found == [("four", ""), ("cinq", "")] and "--where leaves out: 2." in notes
    with pytest.raises(InputError, match=r"(?s)No row fits.*'en'.*'fr'"):
        items("a.csv", field="words", where="lang=english")
    with pytest.raises(InputError, match="no column 'language'"):
        items("a.csv", field="words", where="language=en")
    with pytest.raises(InputError, match="as in lang=en"):
        items("a.csv", field="words", where="en")


def test_split():
    make({"d/a.txt": "\none \n  two\n \n\nthree\n", "d/b.txt": "four", "a.csv": SONGS})
    assert items("d", split="lines") == items("d", lines=True) == ["one", "two", "three", "four"]
    assert items("d", split="paragraphs") == ["one\n  two", "three", "four"]
    assert items("d", split="files") == ["one \n  two\n \n\nthree", "four"]
    cells = {"field": "words", "where": "lang=en"}
    assert items("a.csv", **cells, split="lines") == ["one", "two", "three", "four"]
    assert items("a.csv", **cells, split="paragraphs") == ["one\ntwo", "three", "four"]
    assert text("a.csv", **cells, split="none") == "one\ntwo\n\nthree\n\nfour\n"
    assert text("a.csv", split="none") == SONGS


def test_one_long_record_is_running_text():
    bases = "".join(random.Random(0).choices("ACGT", k=120_000))
    lines = "\n".join(bases[start : start + 70] for start in range(0, len(bases), 70))
    make({"one.fa": f">one\n{lines[:7100]}", "two.fa": f">one\n{lines}\n>plasmid\nacgt\n"})
    make({"short.fa": ">a\nAC\n>b\nGT\n"})
    assert text("two.fa") == bases + "\nACGT"
    assert text("short.fa", split="none") == "AC\nGT"
    model = charrnn.load(charrnn.train("one.fa", steps=5, **TINY))
    assert set(model.sample(length=300)) == set("ACGT")
    assert model.evaluate(files="one.fa").chars == 6999


def sentences():
    return [each + "." for each in " ".join(PROSE.read_text().split()).split(". ")]


@pytest.mark.parametrize(
    ("lines", "is_list"),
    [
        (LIST.read_text().split("\n"), True),
        ([each for each in sentences() if each[0].isalpha()], True),
        (textwrap.wrap(" ".join(sentences()), 72), False),
        ([" ".join(sentences()[start : start + 5]) for start in range(0, 60, 5)], False),
        ((ROOT / "charrnn/config.py").read_text("utf-8").split("\n"), False),
    ],
    ids=["names", "sentences", "wrapped", "paragraphs", "code"],
)
def test_a_list_gets_the_hint_whatever_the_length_of_its_lines(lines, is_list):
    make({"a.txt": "\n".join(lines)})
    assert any("add --lines" in note for note in corpus_of("a.txt").notes) == is_list


def test_the_summary_shows_what_was_read_as_text():
    rows = "".join(f'{"AB"[n % 2]},"\x1b[2Jrow {n}\nmore"\n' for n in range(40))
    make({"a.csv": "who,said\n" + rows})
    flags = "--field", "said", "--label", "who", "--val-fraction", 0, "--dry-run"
    summary = cli("train", "a.csv", *flags, *TINY_FLAGS).stderr
    assert "Read     [A] \\x1b[2Jrow 0↵more\n" in summary and "[B] \\x1b[2Jrow 39" in summary
    assert "Labels   2: A, B\n" in summary
