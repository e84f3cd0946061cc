"""base/, on books of a few pages."""

import shutil
import subprocess
from pathlib import Path

import pytest

import charrnn
from base import mix, sources
from base.__main__ import make
from base.language import Language
from base.spelling import Dictionary
from charrnn import resources
from tests.helpers import PARAGRAPHS, PROSE, TINY

HAS_GERMAN = shutil.which("aspell") and b"de\n" in subprocess.check_output(["aspell", "dicts"])


def language_with(name, book, copies=1, **changes):
    Path("books/novels").mkdir(parents=True)
    Path("books/novels/book.txt").write_text(book, "utf-8")
    few = {"copies": {"novels": copies}, "short_lines": {"novels": 0.01}, "dictionaries": []}
    return Language.read(name).model_copy(update=few | changes)


def mixed(language):
    mix.write(language, sources.read(language, Path("books")), Path("mix"))
    return "".join(Path("mix", name).read_text("utf-8") for name in ("train.txt", "val.txt"))


@pytest.mark.parametrize(
    ("name", "offence"),
    [("english", "You Sluts!"), ("russian", "Ах, жиды!"), ("chinese", "這韃子！")],
)
def test_a_passage_with_a_slur_is_left_out_whole_and_the_others_stay(name, offence):
    paragraphs = [f"{PARAGRAPHS[name]} {1000 + number}" for number in range(90)]
    paragraphs[45] += offence
    text = mixed(language_with(name, "\n".join(paragraphs), short_lines={}))
    kept = [number for number in range(90) if str(1000 + number) in text]
    assert 45 not in kept and 50 < len(kept) < 85


def test_a_word_that_only_holds_a_short_slur_stays():
    assert not Language.read("english").offences("Japan's spices, a raccoon and Scunthorpe")


@pytest.mark.parametrize(
    ("name", "styles"),
    [
        ("german", ["„Glaubst", '"Glaubst', "»Glaubst", "Grossvater", "die fähre", "und\nich"]),
        ("french", ["« Crois", "«\xa0Crois", '"Crois', "n’en", "n'en", "soeur", "sœur", "nous?"]),
        ("chinese", ["问道：“", "問道：“", "道：「", "码头", "碼頭"]),
    ],
)
def test_the_mix_has_a_book_in_the_styles_that_people_write(name, styles):
    text = mixed(language_with(name, f"{PARAGRAPHS[name]}\n" * 40, copies=40))
    assert [style for style in styles if style not in text] == []


@pytest.mark.skipif(not HAS_GERMAN, reason="needs Aspell's German")
def test_old_words_get_todays_spelling_and_no_other_words():
    old = "Er mußte es thun, daß die Thür schloß. Das Maß müßte groß sein, sagte der Doctor."
    new = "Er musste es tun, dass die Tür schloss. Das Maß müsste groß sein, sagte der Doktor."
    assert Dictionary(Language.read("german"), [old, "das müsste " * 9]).respelt(old) == new


def test_a_new_base_is_bundled_and_then_chosen(monkeypatch):
    backwards = PROSE.read_text("utf-8")[::-1]
    settings = TINY | {
        "hidden_size": 48,
        "batch_size": 16,
        "seq_len": 16,
        "steps": 300,
        "ngram_rows": 5000,
    }
    language = language_with("english", backwards * 6, train=settings, short_lines={})
    monkeypatch.setattr(resources, "DATA", Path.cwd())
    monkeypatch.setitem(resources.MODELS, "backwards", make(language, Path("books"), Path("work")))
    assert charrnn.train(text=backwards[:2000], dry_run=True, quiet=True).init_from == "backwards"
    assert charrnn.train(PROSE, dry_run=True, quiet=True).init_from == "english"
