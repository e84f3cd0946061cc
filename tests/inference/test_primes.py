import logging
import unicodedata

import pytest

import charrnn
from charrnn.text.prime import read_as_typed
from charrnn.text.vocabulary import Vocabulary
from tests.helpers import LIST, cli, random_weights, saved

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
