import bz2
import gzip
import lzma
from itertools import product

import pytest

from charrnn import InputError, limits
from tests.text.helpers import items, labelled, make, text, zipped

PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_compressed_file_is_read_as_the_plain_one(ending):
    pack = PACKERS[ending]
    make({f"a.txt.{ending}": pack("Zoë\r\n".encode()), f"b.csv.{ending}": pack(b"x,y\n1,2\n")})
    assert text(f"a.txt.{ending}") == "Zoë\n"
    assert labelled(f"b.csv.{ending}", field="y", label_by_file=True)[0] == [("2", "b")]
    make({f"cut.{ending}": pack(b"words " * 99)[:-9]})
    with pytest.raises(InputError, match=f"Cannot read cut.{ending}"):
        text(f"cut.{ending}")


def test_a_zip_is_its_folder_without_the_litter():
    files = {"poets/keats/b.txt": "b\n", "poets/blake/old/a.txt": "a\n", "poets/c.txt": "c\n"}
    litter = ["__MACOSX/poets/._c.txt", "poets/.DS_Store", "poets/desktop.ini", "poets/prod.env"]
    make(files | {"poets.zip": zipped(files | dict.fromkeys(litter, "litter\n"))})
    for name in "poets", "poets.zip":
        found, _ = labelled(name, lines=True, label_by_file=True)
        assert found == [("a", "blake"), ("c", "c"), ("b", "keats")]
        assert text(name, include="keats/*") == "b\n"


def test_the_readme_of_a_zip_of_tables_is_not_data():
    make({"a.zip": zipped({"yob.txt": "Emma,F\nLiam,M\n", "README.txt": "Names, by year\n"})})
    assert items("a.zip", field=1) == ["Emma", "Liam"]


def test_an_error_names_the_file_within_the_zip():
    make({"a.zip": zipped({"x.txt": "fine", "y.txt": b"one\rtwo\rcaf\x8e"})})
    with pytest.raises(InputError, match=r"(?s)a\.zip/y\.txt .* line 3,.*mac_roman"):
        text("a.zip")
    assert text("a.zip", encoding="mac_roman").endswith("café")


@pytest.mark.parametrize("name", ["a.zip", "a.docx", *(f"a.{ending}" for ending in PACKERS)])
def test_the_limit_counts_what_a_file_expands_to(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CORPUS_BYTES", 50_000)
    pack = PACKERS.get(name[2:], lambda data: zipped({"a.txt": data}))
    make({name: pack(b"a" * 100_000)})
    with pytest.raises(InputError, match="past the limit"):
        items(name, lines=True)


PARTS = [f"Part {number} of the story.\n".encode() * 9 for number in range(3)]


@pytest.mark.parametrize("ending", PACKERS)
def test_streams_that_were_joined_or_padded_are_all_read(ending):
    make({f"a.{ending}": b"".join(PACKERS[ending](part) + b"\0" * 4 for part in PARTS)})
    assert text(f"a.{ending}").encode() == b"".join(PARTS)


@pytest.mark.parametrize("ending", [*PACKERS, "zip"])
def test_whichever_byte_is_damaged_the_text_is_whole_or_refused(ending):
    if ending == "zip":
        whole = zipped({f"{number}.txt": part for number, part in enumerate(PARTS)})
    else:
        whole = b"".join(map(PACKERS[ending], PARTS))
    refused = 0
    for place, bit in product(range(len(whole)), [1, 64]):
        make({f"a.{ending}": whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :]})
        try:
            assert text(f"a.{ending}").encode() == b"".join(PARTS), place
        except InputError:
            refused += 1
    assert refused > len(whole)
