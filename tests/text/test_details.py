"""Private details. All of those here are made up."""

import random
import re
import string
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import charrnn
from charrnn.text.details import redrawing
from charrnn.text.details.forms import FINDERS
from charrnn.text.details.redrawing import with_details_redrawn
from charrnn.text.lookup.seen_items import among, hash_items
from tests.helpers import PROSE, TINY, corpus_of, items_of, same_weights, weights_of

STORY = PROSE.read_text() + "; ".join(string.digits + string.ascii_letters) + "\n"
PRIVATE = [
    *("5105 1051 0510 5100", "5105-1051-0510-5100", "5105105105105100", "555-0187", "5550187"),
    *(
        "+44 (0)20 7946 0958",
        "06.12.10.11.12",
        "06 39 98 12 34",
        "8 (4852) 12-11-10",
        "078-05-1120",
    ),
    *("030/901 820", "555 – 0187", "1,928,374", "07700\n900123", "０９０－１２３４－５６７８"),
    *("ada.quill+news@post.example", "иван@почта", "Zq7Rv2Lw8t", "x4kq9zr2mv", "P@5sw0rD!x9"),
    *("GB33BUKB20201555555555", "K7QW-4MZP-9XRT", "3f2b8c1e-9d4a-4e7b-a1c6-52d0e8f7b934"),
]
ORDINARY = [
    *("in 1805", "1914-1918", "1914–18, 1939–45", "1805 1807 1812", "1812 (300 men)", "1,000,000"),
    *("$1,250,375", "€12.345,67", "£1999.99", "1 250 375 руб", "12.50 13.75 14.00", "555 018"),
    *(
        "2024-01-15",
        "15.01.2024",
        "3/1/24, 1:10 PM",
        "12/03/2024 14:22",
        "2024-01-15T10:30:00.123Z",
    ),
    *("the 1920s", "21st", "sha256", "COVID-19", "Summer2024", "x86_64", "0x7fffffff", "@reply"),
]


def found_in(text):
    places = {place for find in FINDERS.values() for span in find(text) for place in range(*span)}
    return "".join(text[place] for place in sorted(places))


def redrawn(text, seed=0, **flags):
    Path("a.txt").write_text(text, "utf-8")
    return with_details_redrawn(corpus_of("a.txt", **flags), seed)


def training_text(text, **options):
    corpus = redrawn(text, val_fraction=0, **options)
    return corpus.vocabulary.decode(corpus.train.ids), " ".join(corpus.notes)


def planted(lines, text=STORY, times=3):
    parts, rng = text.split("\n"), random.Random(0)
    for line in list(lines) * times:
        parts.insert(rng.randrange(len(parts) * 3 // 4), line)
    return "\n".join(parts)


@pytest.mark.parametrize("around", ["{}", "Ring {}, or not.", "请打{}谢谢", '{{"a": "{}"}}'])
@pytest.mark.parametrize("detail", PRIVATE)
def test_a_detail_is_found_whole(detail, around):
    assert found_in(around.format(detail + ".org" * ("@п" in detail or "@po" in detail))) == detail


@pytest.mark.parametrize("text", ORDINARY)
def test_years_prices_dates_and_words_are_none(text):
    assert found_in(f"It was {text}, or so.") == ""


@given(
    st.lists(st.text("123456789", min_size=1, max_size=3), min_size=7, max_size=12),
    st.sampled_from([" ", "-", ".", "/", "", " - ", "\u00a0", "_"]),
)
def test_a_long_number_is_found_however_it_is_grouped(groups, separator):
    assert found_in(f"No. {separator.join(groups)} is it") == separator.join(groups)


def test_nearly_all_random_passwords_are_found():
    rng = random.Random(0)
    drawn = ("".join(rng.choices(string.ascii_letters + string.digits, k=10)) for _ in range(1000))
    are_found = [found_in(each) == each for each in drawn if not each.isalpha()]
    assert sum(are_found) > 0.96 * len(are_found)


@pytest.mark.parametrize("block", [redrawing.BLOCK, 97])
def test_each_occurrence_gets_a_new_value_of_its_shape_and_all_else_stays(block, monkeypatch):
    monkeypatch.setattr(redrawing, "BLOCK", block)
    secrets = ["5105 1051 0510 5100", "Zq7Rv2Lw8t", "ada.quill@postbox", "9f3c0a7be41d"]
    text = planted([f"See {each}.org now" for each in secrets] + [f"Or {x} so" for x in ORDINARY])
    result, notes = training_text(text)
    shape = str.maketrans(string.digits + string.ascii_letters, "9" * 10 + "a" * 26 + "A" * 26)
    assert result.translate(shape) == text.translate(shape)
    values = re.findall(r"See (.*)\.org now", result)
    assert len(set(values) - set(secrets)) == 12
    assert sum(bool(re.fullmatch("[0-9a-f]{12}", value)) for value in values) == 3
    assert re.sub("See .*now", "", result) == re.sub("See .*now", "", text)
    assert "Redrew" in notes and "--keep-details" in notes
    assert training_text(text)[0] == result != training_text(text, seed=1)[0]


@pytest.mark.parametrize("flags", [{}, {"lines": True}, {"val": "a.txt"}], ids=str)
def test_what_validates_is_untouched(flags):
    text = "".join(f"{line} 555-01{n:02}\n" for n, line in enumerate(STORY.split("\n")))
    corpus, plain = redrawn(text, **flags), corpus_of("a.txt", **flags)
    trained, held_out = (
        "\n".join(items_of(p, corpus.vocabulary)) for p in (corpus.train, corpus.val)
    )
    assert held_out == "\n".join(items_of(plain.val, plain.vocabulary)) and "555-01" in held_out
    assert "555-01" not in trained and corpus.fingerprint == plain.fingerprint


def test_an_item_with_a_detail_leaves_no_hash_to_guess_it_from():
    items = [f"{line} 555-01{n:02}" if n % 2 else line for n, line in enumerate(STORY.split("\n"))]
    items = [item.strip() for item in items if item.strip()]
    is_kept = among(hash_items(items), redrawn("\n".join(items), lines=True).seen)
    assert is_kept.tolist() == [not found_in(item) for item in items]


def subjects():
    rng = random.Random(0)

    def some(chars, count):
        return "".join(rng.choices(chars, k=count))

    makers = {
        "log": lambda: (
            f"2024-01-05 12:00:01 INFO took a request, id={some('0123456789abcdef', 12)}"
        ),
        "hosts": lambda: f"10.120.3.{some('123', 1)}4 - GET /index.html and some more words",
        "molecules": lambda: "CC(=O)N" + some(["c1ccccc1", "C2CCNCC2", "c3ncsc3", "O", "Cl"], 5),
        "codes": lambda: f"{some(string.digits, 4)}-{some(string.digits, 5)}",
    }
    return {name: "".join(make() + "\n" for _ in range(300)) for name, make in makers.items()}


@pytest.mark.parametrize("text", subjects().values(), ids=subjects())
def test_details_that_are_the_subject_are_kept(text):
    result, notes = training_text(text)
    assert result == text and "Kept the" in notes and "Redrew" not in notes


def test_a_log_still_hides_the_odd_card_or_address():
    secrets = "5105 1051 0510 5100", "ada.quill@postbox.org"
    result, notes = training_text(planted(secrets, subjects()["log"]))
    assert not any(each in result for each in secrets) and "Kept the" in notes


@pytest.mark.parametrize(("sender", "count"), [("+44 7700 9001{:02}", 60), ("077009001{:02}", 5)])
def test_a_chats_senders_are_not_its_subject(sender, count):
    lines = (f"12/03/2024, 14:22 - {sender.format(n % count)}: see you" for n in range(300))
    assert sender[:9] not in training_text("\n".join(lines))[0]


def test_a_model_recites_details_only_if_asked_to_keep_them(capsys):
    text, recited = planted(["Card: 5105 1051 0510 5100", "Key: Zq7Rv2Lw8t"], times=6), []
    for keep in False, True:
        run = charrnn.train(text=text, keep_details=keep, init_from="none", hidden_size=32)
        assert ("Kept private" if keep else "Redrew private") in capsys.readouterr().err
        model = charrnn.load(run)
        samples = [
            sample.text
            for prime in ("\nCard: ", "\nKey: ")
            for real_words in (False, True)
            for sample in model.samples(prime, 10, length=30, seed=0, real_words=real_words)
        ]
        recited.append(sum("1051 0510" in each or "Zq7Rv" in each for each in samples))
    assert recited[0] == 0 and recited[1] > 10


def test_a_text_with_no_details_gives_the_same_model_either_way():
    runs = [charrnn.train(PROSE, steps=5, keep_details=keep, **TINY) for keep in (False, True)]
    assert same_weights(*map(weights_of, runs))


def test_a_long_run_of_digits_or_letters_is_no_trap():
    for text in "1" * 300_000, "1 " * 150_000, "a1-" * 100_000, "a.b@" * 75_000, "$1," * 100_000:
        corpus = redrawn(STORY * 200 + text, val_fraction=0)
        assert np.array_equal(corpus.counts, corpus.train.counts(len(corpus.vocabulary)))
