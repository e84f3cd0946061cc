"""New names from a short list: spelt as it is, and with nothing offensive by accident."""

import random
import string
from dataclasses import replace

import numpy as np
import pytest

import charrnn
from charrnn.text import lists, offensive
from tests.helpers import LIST, PROSE, TINY, cli, corpus_of, random_weights, saved, weights_of

NAMES = LIST.read_text("utf-8").split("\n")[:-1]
LONG = "and so on " * 7


def triples_of(name):
    return {f"^^{name}$"[at : at + 3] for at in range(len(name) + 1)}


def odd_share(texts):
    known = set().union(*map(triples_of, NAMES))
    return np.mean([bool(triples_of(text) - known) for text in texts])


def speller_of(word, own=None):
    """A model of items that draws this word's letters at random."""
    weights = random_weights(chars=word, items=True)
    weights.arrays["head.weight"][:], weights.arrays["head.bias"][:] = 0, 0
    weights.arrays["head.bias"][1] = -1
    return replace(weights, own_words=own or {})


def texts(model, **options):
    return [each.text for each in model.samples(**{"count": 200, "seed": 0} | options)]


def test_a_list_of_names_starts_from_scratch_and_gives_new_ones_that_can_be_said():
    assert "names come out better without a base" in cli("train", LIST, "--lines").stderr
    written = cli("sample", "-n", 100, "--new-only", "--seed", 0).stdout.split("\n")[:-1]
    assert odd_share(written) < 0.05 and len(set(written) - set(NAMES)) == 100
    assert np.mean([*map(len, written)]) == pytest.approx(np.mean([*map(len, NAMES)]), rel=0.2)


@pytest.mark.parametrize("typed", [{"temperature": 0.8}, {"top_p": 0.9}, {"top_k": 9}], ids=str)
def test_a_way_of_drawing_that_is_typed_means_just_that(list_run, typed):
    without = charrnn.load(saved(replace(weights_of(list_run, "best"), triples=None)))
    assert texts(charrnn.load(list_run), **typed) == texts(without, **typed)
    assert odd_share(texts(charrnn.load(list_run))) < 0.05 < 0.3 < odd_share(texts(without))


def test_a_prime_or_a_pattern_overrules_the_lists_spelling(list_run):
    model = charrnn.load(list_run)
    assert odd_share(texts(model, prime="Bw", count=9)) == 1
    assert all(text.endswith("kk") for text in texts(model, pattern=".{4,9}kk", count=9))


def test_when_the_triples_have_no_more_names_the_model_goes_on_without_them():
    few = ["".join(each) for each in zip("bbddbd", "aaaaoo", "bdbdbd", "aoaoao", strict=True)] * 9
    run = charrnn.train(items=few, steps=20, **TINY)
    assert weights_of(run).triples is not None
    assert len(set(texts(charrnn.load(run), new_only=True, count=60, length=5))) == 60


def test_no_triples_are_kept_that_would_spell_out_the_items_nor_those_of_sentences():
    rng = random.Random(0)
    codes = ["".join(rng.choices(string.ascii_letters, k=8)) for _ in range(100)]
    phrases = [" ".join(rng.choices(PROSE.read_text().split(), k=7)) for _ in range(100)]
    for items in codes, phrases:
        with open("list.txt", "w") as file:
            file.write("\n".join(items))
        assert lists.triples(corpus_of("list.txt", lines=True)) is None


def test_the_triples_hold_no_private_detail_even_from_what_validates():
    rng = random.Random(0)
    numbers = ["".join(rng.choices(string.digits, k=10)) for _ in range(12)]
    run = charrnn.train(items=NAMES + numbers, steps=1, val_fraction=0.4, **TINY)
    weights = weights_of(run, "best")
    kept = set(map(weights.vocabulary.decode, weights.triples))
    assert not [n for n in numbers if {n[at : at + 3] for at in range(8)} <= kept]


def test_triples_that_are_no_ids_are_refused():
    weights = replace(random_weights(items=True), triples=np.array([[1, 1, 8]], np.uint16))
    with pytest.raises(charrnn.ModelFileError, match="triples"):
        charrnn.load(saved(weights))


def test_an_offensive_item_is_drawn_again_unless_it_was_asked_for():
    model = charrnn.load(saved(speller_of("FaG")))
    assert not [text for text in texts(model) if "FaG" in text]
    for asked in {"allow_offensive": True}, {"prime": "FaG"}, {"pattern": "FaG.*"}:
        assert [text for text in texts(model, **asked) if "FaG" in text]
    assert not [text for text in texts(model, prime="Fa", length=40) if "FaG" in text]


def test_a_model_that_writes_nothing_else_names_the_flag(impatient):
    with pytest.raises(charrnn.SamplingError, match="--allow-offensive"):
        charrnn.load(saved(speller_of("fag"))).sample(pattern="[f][a][g]")


@pytest.mark.parametrize(
    ("extra", "fit", "unfit"),
    [
        ([], ["Titchford", "Spices", LONG + "peacock"], ["Scuntham", "Great Tits", "Ебал"]),
        (
            [],
            [],
            [LONG + word for word in ("faggot", "nigga", "motherfucker", "bullshit", "блядь")],
        ),
        (["Spicy Beans", "Tardy", "Cocker Spaniel"], [], ["Spic", "Tard", "Bigcock"]),
        (["Faggots Row"], ["Faggot Hill"], ["Fag Hill"]),
        (["Scunthorpe"] * 5, [], ["Cuntham"]),
        (["Yamashita", "Kinoshita", "Matsushita"], ["Morishita"], ["Shit Hill", "Fagley"]),
        (["Fucking Hell"], ["Fuckton", "Fuck"], ["Twatford", LONG + "twat"]),
    ],
)
def test_the_lists_own_words_are_not_offensive(extra, fit, unfit):
    run = charrnn.train(items=NAMES + extra, steps=1, **TINY)
    offends = offensive.finder(weights_of(run, "best").own_words)
    assert [text for text in fit + unfit if offends(text)] == unfit
