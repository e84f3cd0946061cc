"""What validates is like what trains, and is no part of it."""

import json
import random
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import charrnn
from charrnn.text.reading.formats.gutenberg import unwrapped
from charrnn.text.split import spans
from tests.helpers import LIST, PROSE, TINY, corpus_of, items_of

WORDS = re.findall(r"[a-z]+", PROSE.read_text())
FOOTER = "--\nTHIS MESSAGE IS MEANT ONLY FOR ITS ADDRESSEE. IF IT IS NOT YOURS, DELETE IT.\n" * 2


def lines(count, seed=0):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=12)) + "\n" for _ in range(count)]


def edited(text, share, seed):
    rng = random.Random(seed)
    return re.sub(r"\w+", lambda word: rng.choice(WORDS) if rng.random() < share else word[0], text)


def drafts(text, count, share):
    versions = [text]
    for seed in range(1, count):
        versions.append(edited(versions[-1], share, seed))
    return versions


def folder(texts):
    Path("d").mkdir()
    for number, text in enumerate(texts):
        Path(f"d/{number:04}.txt").write_bytes(text.encode())
    return "d"


def split(*data, **settings):
    corpus = corpus_of(*data, **settings)
    return [corpus.vocabulary.decode(part.ids) for part in (corpus.train, corpus.val)]


TEXT = "".join(lines(300))
CHAPTERS = ["".join(lines(300)[start : start + 30]) for start in range(0, 300, 30)]


@pytest.mark.parametrize(
    "texts",
    [
        [TEXT * 2],
        [TEXT * 12],
        [TEXT, TEXT],
        [TEXT, *CHAPTERS],
        [TEXT, textwrap.fill(TEXT, 40).upper()],
        [*(TEXT[: TEXT.index("\n", end) + 1] for end in (12_000, 14_000)), TEXT],
        drafts(TEXT, 12, 0.005),
    ],
    ids=["twice", "12 times", "copied", "chapters", "rewrapped", "growing", "edited"],
)
def test_copies_give_the_split_of_one(texts):
    cut = len(TEXT) * 9 // 10
    train, val = split(folder(texts))
    assert len(train) == pytest.approx(cut, abs=100) and len(val) == pytest.approx(cut / 9, abs=20)
    assert TEXT[:12_000] in train and TEXT[cut + 100 :] in val


def test_heavily_edited_drafts_keep_little_more_than_one():
    train, val = split(folder(drafts(TEXT, 4, 0.1)))
    assert len(train) + len(val) < 1.4 * len(TEXT)
    assert np.mean([val[start : start + 30] in train for start in range(0, len(val), 9)]) < 0.05


@pytest.mark.parametrize("count", [8, 50])
def test_new_text_amid_copies_is_kept(count):
    bodies = lines(count, seed=5)
    train, val = split(folder(TEXT[:1300] + "\n" + body + TEXT[5000:5600] for body in bodies))
    assert sum(body[12:-12] in train + val for body in bodies) >= count - 1  # the split may cut one


@pytest.mark.parametrize(
    "texts",
    [
        [*CHAPTERS, TEXT],
        random.Random(0).sample(lines(300) * 2, 600),
        ["".join(random.Random(0).sample(lines(300) * 2, 600))],
        ["".join(lines(300)[-4:]) + TEXT],
        random.Random(0).sample(lines(300) * 10, 3000),
    ],
    ids=["chapters first", "small files", "lines", "one quotation", "ten of each"],
)
def test_no_line_is_on_both_sides(texts):
    train, val = split(folder(texts))
    assert len(val) > 0.09 * len(TEXT) and len(train) > 0.8 * len(TEXT)
    assert not set(val.splitlines(keepends=True)) & set(train.splitlines(True)) & set(lines(300))


def test_many_anthologies_of_the_same_pieces_do_not_leak():
    pieces = ["".join(lines(8, seed)) for seed in range(60)]
    train, val = split(folder("".join(random.Random(n).sample(pieces, 50)) for n in range(12)))
    assert np.mean([line in train for line in val.splitlines()]) < 0.1 and len(train) > 10_000


def test_a_text_given_twice_trains_the_model_of_one_copy():
    once, twice = (charrnn.train(text=PROSE.read_text() * n, steps=30, **TINY) for n in (1, 2))
    assert once.val_loss == twice.val_loss


def form(rng):
    entries = {f"the_name_of_entry_number_{key}": rng.choice(WORDS) for key in range(40)}
    return json.dumps(entries, indent=1)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: "".join(f"12:{n:05} {rng.choice(lines(9))}" for n in range(2000)),
        lambda rng: "".join(rng.choices(lines(20), k=2000)),
        lambda rng: "".join(form(rng) for _ in range(60)),
        lambda rng: "".join(rng.choices("01", k=50_000)),
        lambda rng: "hello world " * 500,
    ],
    ids=["log", "stock lines", "forms", "bits", "toy"],
)
def test_text_that_is_repetitive_by_nature_is_left_whole(make):
    text = make(random.Random(0))
    assert "".join(split(folder([text]))) == text


def test_with_no_split_of_ours_nothing_is_left_out():
    Path("val.txt").write_text(TEXT[:500])
    data = folder([TEXT, TEXT])
    assert split(data, val_fraction=0)[0] == split(data, val="val.txt")[0] == TEXT * 2


def test_small_files_validate_whole():
    train, val = split(folder(lines(400)))
    assert sorted((train + val).splitlines(keepends=True)) == sorted(lines(400))
    assert len(val) == pytest.approx(len(train) / 9, rel=0.15)


@pytest.mark.parametrize("body_lines", [3, 20])
def test_footers_are_as_common_in_validation_as_in_training(body_lines):
    train, val = split(folder("".join(lines(body_lines, seed)) + FOOTER for seed in range(200)))
    shares = [sum(map(str.isupper, text)) / len(text) for text in (train, val)]
    assert shares[1] == pytest.approx(shares[0], rel=0.25)


def test_validation_draws_on_unlike_files_in_proportion():
    _, val = split(folder(["".join(lines(900, 1)).upper(), "".join(lines(300, 2))]))
    assert sum(map(str.isupper, val)) / sum(map(str.isalpha, val)) == pytest.approx(0.75, abs=0.1)


def test_long_files_validate_on_their_ends():
    books = ["".join(lines(2500, seed))[:119_999] + "\n" for seed in (1, 2)]
    assert split(folder(books))[1] == books[0][-12_000:] + books[1][-12_000:]


def test_other_spellings_of_an_item_go_to_one_side():
    names = LIST.read_text().splitlines()
    spellings = [f(n) for f in (str, str.upper, " ".join, "“{}!”".format) for n in names]
    corpus = corpus_of(folder(["\n".join(spellings)]), lines=True)
    val = items_of(corpus.val, corpus.vocabulary)
    plain = corpus_of(LIST, lines=True)
    assert [re.sub(r"\W", "", item).lower() for item in val] == 4 * [
        re.sub(r"\W", "", item).lower() for item in items_of(plain.val, plain.vocabulary)
    ]


def test_items_with_no_letters_are_still_told_apart():
    codes = ["".join(".-"[int(bit)] for bit in f"{number:b}") for number in range(300)]
    assert 15 < len(corpus_of(folder(["\n".join(codes)]), lines=True).val) < 45


def book(text, title="TALES", last_words=""):
    return (
        "The Project Gutenberg eBook of Tales\n\n"
        f"*** START OF THE PROJECT GUTENBERG EBOOK {title} ***\n{text}"
        f"***END OF THIS PROJECT GUTENBERG EBOOK {title}***\n" + "TERMS\n" * 3000 + last_words
    )


@pytest.mark.parametrize("title", ["TALES", "TALES WITH\nA LONG TITLE"])
def test_a_gutenberg_book_is_read_between_its_markers(title, prose_run):
    data = folder([book(TEXT, title).replace("\n", "\r\n")])
    assert "".join(split(data)) == TEXT and "Gutenberg" in corpus_of(data).notes[0]
    model = charrnn.load(prose_run)
    assert model.evaluate(files=data) == model.evaluate(TEXT)


def test_a_mention_of_a_marker_or_a_book_with_no_licence_costs_no_text():
    marker = "*** END OF THE PROJECT GUTENBERG EBOOK X ***\n"
    assert "".join(unwrapped([f"Cut at {marker}{TEXT}"], list)) == f"Cut at {marker}{TEXT}"
    assert "".join(unwrapped([f"a\n{marker}{TEXT * 3}"], list)) == f"a\n{TEXT * 3}"


@pytest.mark.parametrize("chunk", [1000, 70_001, 10**7])
def test_books_and_other_text_joined_into_one_file(chunk):
    last_words = "our newsletter to hear about new eBooks.\n\n"
    text = book("one\n" * 40_000) + book("two\n", last_words=last_words) + "mine\n" * 30_000
    chunks = (text[start : start + chunk] for start in range(0, len(text), chunk))
    assert "".join(unwrapped(chunks, list)) == "one\n" * 40_000 + "two\n" + "mine\n" * 30_000


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=6))
def test_cutting_spans_out(pairs):
    cuts = spans.union(np.array(pairs, np.int64).reshape(-1, 2))
    kept = [place for place in range(30) if not any(a <= place < b for a, b in pairs)]
    assert spans.cut_out(np.arange(30), cuts).tolist() == kept
    assert np.flatnonzero(~spans.inside(np.arange(30), cuts)).tolist() == kept
    assert spans.after_cutting(np.array([*kept, 30]), cuts).tolist() == list(range(len(kept) + 1))
