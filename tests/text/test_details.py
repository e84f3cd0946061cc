"""Private details. All of those here are made up."""

import base64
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
from charrnn.text.details.forms import details_in
from charrnn.text.details.redrawing import with_details_redrawn
from charrnn.text.lookup.seen_items import among, hash_items
from tests.helpers import PROSE, TINY, corpus_of, items_of, same_weights, weights_of

STORY = PROSE.read_text() + "; ".join(string.digits + string.ascii_letters) + "\n"
PRIVATE = [
    *("5105 1051 0510 5100", "5105-1051-0510-5100", "5105105105105100", "555-0187", "5550187"),
    *(
        "44 (0)20 7946 0958",
        "06.12.10.11.12",
        "06 39 98 12 34",
        "8 (4852) 12-11-10",
        "078-05-1120",
    ),
    *("030/901 820", "555 – 0187", "1,928,374", "07700\n900123", "０９０－１２３４－５６７８"),
    *("ada.quill+news@post.example", "иван@почта", "Zq7Rv2Lw8t", "x4kq9zr2mv", "P@5sw0rD!x9"),
    *("GB33BUKB20201555555555", "K7QW-4MZP-9XRT", "3f2b8c1e-9d4a-4e7b-a1c6-52d0e8f7b934"),
    *(
        "5105\t1051\t0510\t5100",
        "202. 555. 0187",
        "202 • 555 • 0187",
        "7700\u200e \u200e900\u202c123",
    ),
    *("wumbok-Ferqa7-tindos", "192.168.10.20", "60-16-13 31926819"),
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
    *("USD 2,480,615", "EUR 48.213,90", "CHF 2'480'615", "₹24,80,615", "Rs. 24,80,615"),
    *("48 213,90 zł", "2 480 615 kr", "€ 2 480 615", "$2,400-2,800", "$900-1,500", "1200-1500 EUR"),
    *("2/17/23 - 2/21/23", "2/17/23-2/21/23", "17.02.23 11.45", "12/17/23 9am", "in 1805. 1806"),
    *("8am-6pm", "11h15-13h45", "17th-18th", "1960s-1970s", "3x250mg", "1920x1080px", "1h30m15s"),
    *("d2e2f2g2", "|:uAB|c2dB:|", "self.assertEqual(a[0],b)", "'ja_JP.eucJP'", "[A-Za-z0-9_]+"),
    *("the password is long", "password=None", "spin 360", "a/Long/Path/To/Some/File2" * 3),
]


def found_in(text):
    places = {place for _, start, end in details_in(text) for place in range(start, end)}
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
    text = around.format(detail + ".org" * ("@п" in detail or "@po" in detail))
    assert found_in(text).strip(',"}') == detail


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


def test_most_random_passwords_with_punctuation_are_found():
    rng, chars = random.Random(0), string.ascii_letters + string.digits + string.punctuation
    drawn = ["".join(rng.choices(chars, k=16)) for _ in range(1000)]
    assert sum(found_in(f"Try {each} now") == each for each in drawn) > 900


@pytest.mark.parametrize(
    ("before", "secret"),
    [
        *(("Password: ", "Summer2024!"), ("my password is ", "hunter2"), ("PIN ", "4821")),
        *(("db_passwd=", "openSesame"), ("Das Passwort ist ", "Maus12"), ("пароль - ", "kot77")),
        *(("密码是", "abc123"), ("the pin code is ", "0451")),
    ],
)
def test_a_password_that_is_announced_need_not_look_random(before, secret):
    assert found_in(f"So {before}{secret} then") == secret


@pytest.mark.parametrize("text", ["31926819 GBP", "GBP 31926819", "$31926819", "3192681 krowa"])
def test_a_currency_does_not_make_an_account_a_price(text):
    assert found_in(text).startswith("3192681")


def test_a_password_with_no_digit_is_found_in_prose():
    assert "kQz;RvL]wTxp" not in training_text(planted(["Try kQz;RvL]wTxp now"]))[0]


@pytest.mark.parametrize("block", [redrawing.BLOCK, 97])
def test_each_occurrence_gets_a_new_value_of_its_shape_and_all_else_stays(block, monkeypatch):
    monkeypatch.setattr(redrawing, "BLOCK", block)
    secrets = ["5105 1051 0510 5100", "Zq7Rv2Lw8t", "ada.quill@postbox.org", "9f3c0a7be41d"]
    text = planted([f"See {each} now" for each in secrets] + [f"Or {x} so" for x in ORDINARY])
    result, notes = training_text(text)
    shape = str.maketrans(string.digits + string.ascii_letters, "9" * 10 + "a" * 26 + "A" * 26)
    assert result.translate(shape) == text.translate(shape)
    values = re.findall(r"See (.*) now", result)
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


RNG = random.Random(0)
DIGITS, HEX, CAPITALS = string.digits, "0123456789abcdef", string.ascii_uppercase + string.digits


def some(chars, count):
    return "".join(RNG.choices(chars, k=count))


def many(**makers):
    return {name: "".join(make() + "\n" for _ in range(300)) for name, make in makers.items()}


LOGS = many(
    log=lambda: f"2024-01-05 12:00:01 INFO took a request, id=e{some(HEX, 11)}",
    blocks=lambda: f"level=info block {some(DIGITS, 19)} of 67108864 from 10.1.4.{some('123', 2)}",
    hosts=lambda: f"10.120.3.{some('123', 1)}4 - GET /index.html and some more words",
    commits=lambda: f"e{some(HEX, 9)} Mend a thing that was broken",
)
LISTS = many(
    molecules=lambda: "CC(=O)N" + some(["c1ccccc1", "C2CCNCC2", "c3ncsc3", "O", "Cl"], 5),
    kekule=lambda: some(["C1=CC=CC=C1", "C(=O)O", "N2CCCC2", "[C@@H]", "C3=CN=C(N)C3"], 5),
    codes=lambda: f"{some(DIGITS, 4)}-{some(DIGITS, 5)}",
    numbers=lambda: some(DIGITS, RNG.randint(3, 16)),
    hashes=lambda: some(HEX, 8),
    vouchers=lambda: "-".join(some(CAPITALS, 4) for _ in range(3)),
    addresses=lambda: f"{some(string.ascii_lowercase, 6)}@postbox.org",
)
OF_PEOPLE = many(
    timed=lambda: f"17{some(DIGITS, 8)} ann: see you there",
    by_ids=lambda: f"2024-01-05 12:00:01 张三(1357924{some(DIGITS, 2)})\n好的明天见",
    by_numbers=lambda: f"4477009001{some(DIGITS, 2)}: ok then",
    contacts=lambda: f"Ann Quill 07700 {some(DIGITS, 6)}",
    customers=lambda: f"C-{some(CAPITALS, 8)} rang from 07700 {some(DIGITS, 6)} about her bill",
    visitors=lambda: f"Ann Quill,07700 {some(DIGITS, 6)},10.120.3.1{some(DIGITS, 2)},new",
    mail=lambda: f"Message-ID: <{some(CAPITALS, 24)}@x>\nSubject: lunch\n\nShall we say at one?",
    attached=lambda: "Here is a picture.\n" + base64.encodebytes(RNG.randbytes(570)).decode(),
)


@pytest.mark.parametrize("text", (LOGS | LISTS).values(), ids=LOGS | LISTS)
def test_details_that_are_the_subject_are_kept(text):
    result, notes = training_text(text)
    assert result == text and "Kept the" in notes and "Redrew" not in notes


@pytest.mark.parametrize("text", (LOGS | OF_PEOPLE).values(), ids=LOGS | OF_PEOPLE)
def test_what_is_full_of_numbers_or_codes_still_hides_the_odd_secret(text):
    secrets = "5105 1051 0510 5100", "5105105105105100", "07700 900123", "Zq7Rv2Lw8t", "ada@box.org"
    result, _ = training_text(planted(secrets, text))
    assert not [each for each in secrets if each in result]


def test_base64_is_redrawn_whole():
    lines = (
        base64.encodebytes(STORY.encode()[:570] + random.Random(0).randbytes(5700)).decode().split()
    )
    assert all(found_in(line) == line for line in lines)


@pytest.mark.parametrize(("sender", "count"), [("+44 7700 9001{:02}", 60), ("077009001{:02}", 5)])
def test_a_chats_senders_are_not_its_subject(sender, count):
    lines = (f"12/03/2024, 14:22 - {sender.format(n % count)}: see you" for n in range(300))
    assert sender[:9] not in training_text("\n".join(lines))[0]


def test_a_model_recites_details_only_if_asked_to_keep_them(capsys):
    text, recited = planted(["Card: 5105 1051 0510 5100", "Key: Zq7Rv2Lw8t"], times=6), []
    for keep in False, True:
        flags = {"init_from": "none", "hidden_size": 32, "val_fraction": 0}  # so no early step wins
        run = charrnn.train(text=text, keep_details=keep, **flags)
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
