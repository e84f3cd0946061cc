import logging
import re
import unicodedata

import pytest

import charrnn
from charrnn.inference.sampling.prime import read_as_typed
from charrnn.text.vocabulary import Vocabulary
from tests.helpers import LIST, cli, random_weights, saved

EMOJI = ["🤷\u200d♀\ufe0f", "👍🏽", "🇳🇴", "👩\u200d👩\u200d👧"]
CASES = [
    ("I don't", "I don’t"),
    ("\"Go,\" ('it')", "“Go,” (‘it’)"),
    ("“Go” ‘it’ «a»", '"Go" \'it\' "a"'),
    ("a—b – c", "a-b - c"),
    ("a–b", "a—b"),
    ("Ma", "ma"),
    ("no", "NO"),
    ("Émile ça", "Emile ca"),
    ("cafe", "café"),
    ("Straße Œuf", "Strasse oeuf"),
    ("so… ﬁne", "so... fine"),
    ("Ａ\u00a0b\tc\nd", "A b c d"),
    ("春,风?雨.", "春，风？雨。"),
    ("深度学习发", "深度學習發"),
    ("頭髮為", "头发为"),
    ("為", "爲"),
    ("Ёж", "еж"),
    ('я "да" „“', "я «да» „“"),
    ('"ja"', "„ja“"),
    ("love 😀 you 😀", "love you"),
    ("a😀b 😀c", "ab c"),
]


@pytest.mark.parametrize(("typed", "read"), CASES)
def test_each_character_is_read_as_its_nearest_form(typed, read):
    assert "".join(read_as_typed(typed, Vocabulary(read, False))) == read


def test_the_nearest_of_several_forms_is_taken():
    assert read_as_typed("ÉéÈ", Vocabulary("eEé", False)) == ["é", "é", "E"]


def test_the_sample_goes_on_as_from_the_known_forms(caplog):
    model = charrnn.load(saved(random_weights(chars="ab’ \n", scale=1)))
    with caplog.at_level(logging.INFO, "charrnn"):
        typed = model.sample("A'b 😀 a", seed=0)
        known = model.sample("a’b a", seed=0)
    assert typed == "A'b 😀 a" + known.removeprefix("a’b a")
    (note,) = caplog.messages
    assert "'A' as 'a'" in note and "passed over '😀'" in note


def test_a_word_before_what_is_passed_over_stays_whole():
    model = charrnn.load(saved(random_weights(chars="ab ")))
    assert {sample.text for sample in model.samples("ab 🎉", 20, length=1)} == {"ab 🎉 "}


def test_a_prime_is_normalised_and_refused_only_if_mostly_unknown():
    file = saved(random_weights(chars="é\nab"))
    assert charrnn.load(file).sample(unicodedata.normalize("NFD", "é\r\n"), length=0) == "é\n"
    done = cli("sample", file, "--prime", "aЖ", "-n", 3)
    assert done.stdout.startswith("aЖ") and done.stderr.count("passed over") == 1
    assert "'Ж' (U+0416)" in cli("sample", file, "--prime", "a ЖЖ", status=2).stderr


def test_an_item_is_no_newer_for_how_its_prime_was_typed(list_run):
    model = charrnn.load(list_run)
    prime = LIST.read_text().splitlines()[0][:-1]
    options = {"count": 200, "seed": 0, "temperature": 0.5}
    known, typed = (list(model.samples(each, **options)) for each in (prime, f"{prime}😀"))
    assert [each.new for each in known] == [each.new for each in typed] != [True] * 200


@pytest.mark.parametrize(
    ("chars", "stop", "advice"),
    [("an\n", r"\n", r"\$'\\n'"), ("an", "\n", "no newlines"), ("a’", "a'", "It writes '’'")],
)
def test_a_stop_that_can_never_come_is_an_error(chars, stop, advice):
    with pytest.raises(charrnn.InputError, match=f"never write.*{advice}"):
        charrnn.load(saved(random_weights(chars=chars))).stream(stop=["a", stop])


def test_with_no_prime_a_text_opens_a_paragraph():
    texts = [sample.text for sample in charrnn.load("english").samples(count=40, length=9, seed=0)]
    assert sum(text.lstrip(" \"'“‘")[:1].isupper() for text in texts) >= 36


@pytest.mark.parametrize("prime", ["ab ", "ab\n", " ab", "ab\r\n\t"])
def test_spaces_that_no_item_could_have_are_no_part_of_a_prime(prime):
    model = charrnn.load(saved(random_weights(items=True)))
    assert list(model.samples(prime, seed=0)) == list(model.samples("ab", seed=0))
    assert model.probabilities(prime) == model.probabilities("ab")


def test_an_item_goes_on_after_a_space_that_it_may_hold_and_keeps_to_one_line():
    model = charrnn.load(saved(random_weights(chars="ab ", items=True)))
    for prime in "a b ", "a\nb \n":
        texts = [sample.text for sample in model.samples(prime, 50, seed=0)]
        assert all(text.startswith("a b ") and len(text) > 4 for text in texts)


def test_a_text_with_no_spaces_goes_on_after_one():
    assert len(charrnn.load(saved(random_weights())).sample("ab ", length=9)) == 12


@pytest.mark.parametrize("emoji", EMOJI)
def test_an_emoji_is_one_character(emoji):
    model = charrnn.load(saved(random_weights(chars="ab ")))
    assert model.sample(f"a {emoji}", length=1) == f"a {emoji} "
    with pytest.raises(charrnn.InputError, match="never saw"):
        model.sample(f"a {emoji}{emoji}")


@pytest.mark.parametrize("items", [False, True])
def test_a_prime_fits_a_pattern_as_typed_or_else_as_read(items):
    file = saved(random_weights(chars="春风，", items=items))
    for comma in ",", "，":
        done = cli("sample", file, "--prime", "春,", "--pattern", f"春{comma}风风", "-n", 1)
        assert done.stdout == f"春{comma}风风\n"


@pytest.mark.parametrize(("typed", "own"), [("学习", "學習"), ("學習", "学习")])
@pytest.mark.parametrize("items", [False, True])
def test_a_pattern_in_the_other_chinese_script_is_read_as_the_models_own(typed, own, items):
    model = charrnn.load(saved(random_weights(chars=own + "山水", items=items)))
    written = [
        [each.text for each in model.samples(a, 20, pattern=f"{a}.[^{b}]{b}[山水]", seed=0)]
        for a, b in (typed, own)
    ]
    assert written[0] == [text.translate(str.maketrans(own, typed)) for text in written[1]]
    assert len(set(written[0])) > 1
    assert model.sample(pattern=typed + own) == typed + own


@pytest.mark.parametrize("items", [False, True])
def test_what_a_pattern_spells_out_is_written_as_typed_and_nowhere_else(items):
    model = charrnn.load(saved(random_weights(chars="ab，", items=items, pointer=50)))
    pattern = r"深...，度...\.A.."
    texts = [each.text for each in model.samples(count=30, pattern=pattern, seed=0)]
    assert all(re.fullmatch(pattern.replace("...", "[ab，]{3}"), text) for text in texts)
    assert len(set(texts)) > 15
    greedy = [model.sample(pattern=f"{first}.....", temperature=0) for first in "Aa"]
    assert greedy[0] == greedy[1].capitalize()
