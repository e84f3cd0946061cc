import re

import pytest

import charrnn
from charrnn.inference.sampling.constraints.rhyme import rhyme_of
from tests.helpers import random_weights, saved

RHYMES = ["光霜乡", "天山园", "人春心", "风明声", "东中", "月别", "来开", "流秋"]
QUATRAIN = r"(\w{5}，\w{5}。\n?){2}"


def poet(items):
    return charrnn.load(
        saved(random_weights(chars="".join(RHYMES) + "，。\n", items=items, scale=0.1))
    )


def rhymes(poem):
    ends = re.findall("(.)。", poem)
    return len(set(ends)) == len(ends) > 1 and any(set(ends) <= set(each) for each in RHYMES)


def test_finals_rhyme_whatever_their_glide():
    sounds = [set(map(rhyme_of, chars)) for chars in RHYMES]
    assert [len(each) for each in sounds] == [1] * len(RHYMES)
    assert len(set().union(*sounds)) == len(RHYMES) and not rhyme_of("a") + rhyme_of("，")


@pytest.mark.parametrize("items", [False, True])
@pytest.mark.parametrize("pattern", [QUATRAIN, r"深\w{4}，度\w{4}。\n学\w{4}，习\w{4}。", None])
def test_every_poem_rhymes_on_different_characters(items, pattern):
    poems = [
        each.text for each in poet(items).samples(count=8, rhyme=True, pattern=pattern, seed=0)
    ]
    assert all(map(rhymes, poems)) and all(poem.rstrip().endswith("。") for poem in poems)
    assert all(re.fullmatch(pattern or "(?s).*", poem) for poem in poems)


def test_a_poem_takes_its_rhyme_from_the_prime():
    poems = poet(True).samples("天山人春心，风明声月光。", 8, rhyme=True, pattern=QUATRAIN, seed=0)
    assert {poem.text.rstrip()[-2] for poem in poems} == {"霜", "乡"}


def test_a_prime_that_is_a_whole_poem_is_gone_on_with():
    prime = "天山人春心，风明声月天。\n东中来开流，风明声月山。\n"
    assert poet(False).sample(prime, rhyme=True, seed=0).rstrip().endswith("园。")


def test_a_bare_first_line_begins_a_couplet():
    for poem in poet(False).samples("天山人春心", 8, rhyme=True, seed=0):
        assert poem.text[5] == "，" and rhymes(poem.text) and "。\n\n" not in poem.text


def test_verse_has_no_dialogue():
    model = charrnn.load(saved(random_weights(chars="".join(RHYMES) + "，。\n“”：", scale=0.1)))
    poem = model.sample(rhyme=True, seed=0)
    assert rhymes(poem) and not set(poem) & set("“”：")


def test_a_model_of_no_chinese_says_so():
    with pytest.raises(charrnn.InputError, match="--rhyme is for Chinese"):
        charrnn.load(saved(random_weights())).sample(rhyme=True)
