"""--avoid and --mention."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import charrnn
from charrnn.inference.sampling.constraints.words import Avoid
from tests.helpers import PROSE, cli, memoryless, random_weights, saved


def texts(model, **options):
    return [each.text for each in model.samples(**{"seed": 0} | options)]


@given(
    words=st.lists(
        st.text("aB 学", min_size=1, max_size=3).filter(str.strip), min_size=1, max_size=3
    ),
    text=st.text("abAB \n学.", max_size=12),
    items=st.booleans(),
)
def test_avoiding_agrees_with_a_regular_expression(words, text, items):
    words = [" ".join(word.split()) for word in words]
    edges = [("(?<![ab])" * word[0].isascii(), "(?![ab])" * word[-1].isascii()) for word in words]
    whole = [before + word + after for word, (before, after) in zip(words, edges, strict=True)]
    found = re.search("|".join(words if items else whole), text.replace("\n", " "), re.IGNORECASE)
    assert Avoid(words, items, "").allows(text) == (not found)


def test_running_text_avoids_whole_words_to_its_very_end():
    model = charrnn.load(memoryless({"a": 3, "B": 3, " ": 3, "’": 0.5}))
    written = " ".join(texts(model, count=60, length=12, avoid=["ab", "A", "b'b"]))
    assert not re.search(r"\b(aB|a|B’B)\b", written) and re.search(r"\baBa\b", written)


def test_an_item_avoids_a_word_inside_another_but_the_prime_is_exempt():
    model = charrnn.load(saved(random_weights(chars="abc", items=True)))
    assert "ab" in "".join(texts(model, count=50))
    assert not [
        text for text in texts(model, prime="aba", count=50, avoid="AB") if "ab" in text[1:]
    ]


@pytest.mark.parametrize(
    "content",
    [
        b"the\nand\n",
        b"\xef\xbb\xbfTHE\r\n\r\n And \r\n",
        "the\rand".encode("utf-16"),
        b'"the";"and"\n',
    ],
)
def test_a_file_of_words_is_read_however_it_was_saved(content, prose_run):
    Path("words.txt").write_bytes(content)
    model = charrnn.load(prose_run)
    expected = model.sample(seed=0, avoid=["the", "and"])
    assert model.sample(seed=0, avoid_file="words.txt") == expected != model.sample(seed=0)


def test_the_command_takes_words_and_files(prose_run):
    Path("words.txt").write_bytes("thé\n".encode("cp1252"))
    flags = "--avoid-file", "words.txt", "--avoid", "and", "--mention", "Zoë", "--seed", 0
    assert "--encoding" in cli("sample", prose_run, *flags, status=2).stderr
    text = cli("sample", prose_run, *flags, "--encoding", "cp1252").stdout
    assert " Zoë" in text and not re.search(r"(?i)\b(the|and)\b", text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"avoid": " "}, "blank"),
        ({"avoid_file": "gone.txt"}, "gone.txt"),
        ({"avoid_file": os.devnull}, "has no words"),
        ({"mention": "a" * 999}, "up to 200"),
        ({"mention": "old Tom", "avoid": "TOM"}, "rule one another out"),
        ({"mention": "lighthouse", "length": 5}, "needs 10 characters"),
    ],
)
def test_what_cannot_be_met_is_an_error_at_once(prose_run, options, message):
    with pytest.raises(charrnn.InputError, match=message):
        charrnn.load(prose_run).samples(**options)


def test_names_are_mentioned_within_sentences_and_recur():
    written = texts(charrnn.load("english"), count=6, length=1000, mention=["Zelda", "Ødegård"])
    for name in "Zelda", "Ødegård":
        assert all(re.search(rf"[\w,] {name}\W", text) for text in written)
        assert not re.search(rf"\w{name}|{name}\w", " ".join(written))
        assert " ".join(written).count(name) >= 2 * len(written)


def test_a_word_inside_one_of_the_primes_is_yet_to_be_mentioned():
    english = charrnn.load("english")
    for text in texts(
        english, prime="He wore a scarf", count=4, length=90, mention=["scar", "C++"]
    ):
        assert re.search(r" scar\W", text) and re.search(r" C\+\+\W", text)


def test_a_keyword_goes_where_it_is_likely():
    written = texts(charrnn.load("english"), count=20, length=300, mention="window")
    before = [re.search(r"(\w+),? window\W", text)[1] for text in written]
    assert sum(word in ("the", "a", "his", "her", "open", "this", "that") for word in before) >= 13


def test_a_mention_works_with_the_other_constraints(prose_run):
    options = {"real_words": True, "no_repeat": 9, "max_copy": 20, "avoid": "the", "top_p": 0.9}
    pattern, known = r"[^\n]*\.", set(re.findall(r"\w+", PROSE.read_text("utf-8")))
    model = charrnn.load(prose_run)
    for text in texts(model, count=4, length=200, mention="Zoë Q", pattern=pattern, **options):
        words = set(re.findall(r"\w+", text))
        assert re.fullmatch(pattern, text) and " Zoë Q" in text
        assert words - known == {"Zoë", "Q"} and "the" not in words


def test_items_mention_a_word_unless_they_have_no_sentences():
    phrases = charrnn.load(
        saved(random_weights(chars="ab ", items=True, labels={"": 0, "x": 1, "y": 1}))
    )
    assert all(re.search(r"\w Ann\b", text) for text in texts(phrases, count=9, mention="Ann"))
    with pytest.raises(charrnn.InputError, match="--mention needs sentences"):
        charrnn.load(saved(random_weights(items=True))).sample(mention="ab")
