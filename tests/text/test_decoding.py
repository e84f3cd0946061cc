import gzip
import unicodedata
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import charrnn
from charrnn.text.files.source import Source
from charrnn.text.reading.decoding import clean, read_lines, read_text
from tests.helpers import ASCII_LOCALE, TINY, TINY_FLAGS, cli, same_weights, weights_of

TEXT = "Café  naïve\tЁлка 한글 😀\n\n  indented \n" * 30
RUSSIAN, CHINESE = "Маяк стоял в поле.\n" * 30, "灯塔立在麦田中间。\n" * 30


def model_of(name, data, **options):
    Path(name).write_bytes(data)
    return weights_of(charrnn.train(name, steps=3, **TINY, **options).path)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("bom.txt", TEXT.encode("utf-8-sig")),
        ("utf16.txt", TEXT.encode("utf-16")),
        ("utf16be.txt", ("\ufeff" + TEXT).encode("utf-16-be")),
        ("crlf.txt", TEXT.replace("\n", "\r\n").encode()),
        ("cr.txt", TEXT.replace("\n", "\r").encode()),
        ("nfd.txt", unicodedata.normalize("NFD", TEXT).encode()),
        ("zipped.txt.GZ", gzip.compress(TEXT.encode(), mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_text_saved_many_ways_gives_one_model(name, data):
    assert same_weights(model_of(name, data), model_of("plain.txt", TEXT.encode()))


@pytest.mark.parametrize(("text", "encoding"), [(RUSSIAN, "cp1251"), (CHINESE, "gbk")], ids=str)
def test_other_encodings_need_the_flag(text, encoding):
    with pytest.raises(charrnn.InputError, match=r"(?s)old\.txt.*line 1, offset.*--encoding"):
        model_of("old.txt", text.encode(encoding))
    declared = model_of("old.txt", text.encode(encoding), encoding=encoding)
    assert same_weights(declared, model_of("new.txt", text.encode()))


def test_the_place_of_a_bad_byte_is_right_past_the_first_chunk():
    Path("a.txt").write_bytes(b"\xef\xbb\xbf" + "é123456\n".encode() * 200_000 + b"ab\xff")
    with pytest.raises(charrnn.InputError, match="0xff at line 200001, offset 1800005"):
        read_text(Source(Path("a.txt"), "a.txt"), None)


def test_utf16_with_no_mark_is_not_misread():
    with pytest.raises(charrnn.InputError, match="--encoding"):
        model_of("a.txt", ("plain words\n" * 30).encode("utf-16-le"))


def test_a_workbook_is_not_taken_for_another_encoding():
    with pytest.raises(charrnn.InputError, match=r"a\.xlsx is damaged"):
        model_of("a.xlsx", b"PK\x03\x04\xcd\xff" * 50, field="name")


def test_a_cut_gzip_is_an_error():
    with pytest.raises(charrnn.InputError, match=r"Cannot read a\.gz"):
        model_of("a.gz", gzip.compress(TEXT.encode())[:-9])


def test_the_locale_does_not_matter():
    Path("灯塔.txt").write_bytes(CHINESE.encode())
    cli("train", "灯塔.txt", "--out", "run", "--steps", 2, *TINY_FLAGS, env=ASCII_LOCALE)
    assert charrnn.load("run").info.vocab == sorted(set(CHINESE))
    written = cli("sample", "run", "--prime", "灯塔", env=ASCII_LOCALE).stdout
    assert written.startswith("灯塔") and set(written) <= set(CHINESE)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ae\r\n\u0301\u0323\u1112\u1161\u11ab\u0b47\u0b3e😀\u2028"), st.integers(1, 9))
def test_where_chunks_break_makes_no_difference(text, size):
    class SmallChunks(Source):
        def chunks(self):
            return super().chunks(size)

    Path("a.txt").write_bytes(text.encode())
    source = SmallChunks(Path("a.txt"), "a.txt")
    assert read_text(source, None) == clean(text)
    assert "\n".join(read_lines(source, None)) == clean(text).removesuffix("\n")
