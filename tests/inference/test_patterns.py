import itertools
import random
from types import SimpleNamespace

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import charrnn
from charrnn.inference.sampling.constraints.patterns import matcher
from charrnn.inference.sampling.constraints.patterns.automaton import Automaton
from charrnn.inference.sampling.constraints.patterns.syntax import parse
from tests.helpers import memoryless, random_weights, saved

ALPHABET = "aB \n"
TEXTS = ["".join(chars) for n in range(5) for chars in itertools.product(ALPHABET, repeat=n)]
ATOMS = "a", "B", "b", " ", r"\n", ".", "[^a]", r"\w", r"\s", r"\p{Lu}", "[[:alpha:]]", "z"
ANCHORS = "^", "$", r"\b", r"\B", r"\A", r"\Z", "(?<=a)", r"(?<!\w)", ""
REPEATS = "*", "+", "?", "{2}", "{0,2}", "{1,}", "{,2}", "*?", "{1,3}?"
GROUPS = "(", "(?:", "(?=", "(?!", "(?i:", "(?s:", "(?m:"


def expressions(atoms=ATOMS, repeats=REPEATS, groups=GROUPS):
    return st.recursive(
        st.sampled_from(atoms) | st.sampled_from(atoms + ANCHORS),
        lambda part: (
            st.builds("{}{}".format, part, part)
            | st.builds("{}|{}".format, part, part)
            | st.builds("(?:{}){}".format, part, st.sampled_from(repeats))
            | st.builds("{}{}){}".format, st.sampled_from(groups), part, part)
        ),
        max_leaves=8,
    )


def accepts(automaton, text):
    state = automaton.start()
    for char in text:
        if (state := automaton.after(state, char)) is None:
            return False
    return automaton.shortfall(state) == 0


@settings(max_examples=400)
@given(st.sampled_from(["", "(?i)", "(?ms)"]), expressions())
def test_the_automaton_accepts_just_what_the_regex_package_does(flags, source):
    syntax = parse(flags + source, ALPHABET, "")
    automaton, reference = Automaton(syntax, ""), regex.compile(flags + source)
    assert syntax.is_exact
    for text in TEXTS:
        assert accepts(automaton, text) == bool(reference.fullmatch(text)), text


@settings(max_examples=200)
@given(expressions((*ATOMS, r"\1", r"\m"), (*REPEATS, "*+"), (*GROUPS, "(?>", "(?<=", "(?<!")))
def test_what_is_beyond_the_automaton_loses_no_match(source):
    syntax = parse(source := f"(.?){source}", ALPHABET, "")
    automaton, reference = Automaton(syntax, ""), regex.compile(source)
    for text in TEXTS:
        matches, accepted = bool(reference.fullmatch(text)), accepts(automaton, text)
        assert accepted == matches if syntax.is_exact else accepted >= matches, text


@pytest.mark.parametrize(
    ("prime", "pattern", "options"),
    [
        ("", "Ma.{3,5}", {}),
        ("", ".*ix", {}),
        ("", "[A-Z][a-z]*?ix", {}),
        ("", ".{2,8}xxx", {"length": 12, "temperature": 2}),
        ("Oa", r"O\w+(mere|fen)", {"top_k": 5}),
        ("", r"(?i)(.)\w{2,4}\1", {"top_p": 0.9, "new_only": True}),
        ("", "[A-Z]{3}", {"temperature": 0}),
        ("", "(?=.*a)[a-z]{12}", {}),
        ("", "(?=.*a)(?=.*b)(?=.*k)(?=.*x)(?=.*y)[a-z]{5}", {}),
        ("", r"(?!.*(.).*\1)\w{8}", {}),
        ("", r"(?x) [A-Z] \w{4} (?<!ee)  # five letters", {}),
        ("😀o", "😀o.{3}", {}),
    ],
)
def test_every_item_matches(list_run, prime, pattern, options):
    samples = list(charrnn.load(list_run).samples(prime, 4, pattern=pattern, seed=0, **options))
    assert len(samples) == 4
    assert all(s.text.startswith(prime) and regex.fullmatch(pattern, s.text) for s in samples)


def test_running_text_ends_with_its_match(prose_run):
    model = charrnn.load(prose_run)
    for pattern in r"(T.{9}\n){3}", "(?!.*e)[a-z ]{60}", "(?s).{700}":
        assert regex.fullmatch(pattern, model.sample(pattern=pattern, seed=0))
    assert model.sample(pattern="(abc)+", length=8) == "abcabc"
    assert model.sample(pattern=r"(?s).*xxkk\.", length=40)[35:] == "xxkk."
    assert len(model.sample(pattern="[^e]*", length=300, seed=0)) == 300


@pytest.mark.parametrize("seed", range(5))
def test_a_match_ends_where_the_model_itself_wrote_the_ending(prose_run, seed):
    model = charrnn.load(prose_run)
    text = model.sample(pattern="(?s).{100,900}[.!?]", length=2000, seed=seed)
    assert text.endswith(".") and model.sample(length=2000, seed=seed).startswith(text)


def test_a_long_list_of_words():
    rng = random.Random(0)
    words = {"".join(rng.choices("abcdef", k=9)) for _ in range(19_000)}
    text = charrnn.load(saved(random_weights(chars="abcdef "))).sample(
        pattern=f"(({'|'.join(words)}) ){{30}}"
    )
    assert len(text.split()) == 30 and words.issuperset(text.split())


def test_a_quatrain_from_a_large_alphabet():
    chars = "".join(map(chr, range(0x4E00, 0x4E00 + 3000))) + "，。\nabc"
    model = charrnn.load(saved(random_weights(chars=chars, items=True)))
    pattern = r"(\p{Han}{5}，\p{Han}{5}。\n?){2}"
    assert all(regex.fullmatch(pattern, s.text) for s in model.samples(count=3, pattern=pattern))


def test_repeats_within_repeats_take_no_exponential_time():
    text = charrnn.load(memoryless({"a": 0.99, "b": 0.01})).sample("a" * 60, pattern="((a|aa)+)+b")
    assert regex.fullmatch("a+b", text)


@pytest.mark.parametrize(
    ("prime", "pattern", "message"),
    [
        ("", "(", "not a valid"),
        ("", "a**", "not a valid"),
        ("", "[z-a]", "not a valid"),
        ("", "(" * 5000, "not a valid"),
        ("", "((a{1000}){1000}){1000}", "needs 1,000,000,000 characters"),
        ("", r"((a{1000}){1000}){1000}\1", "too costly"),
        ("", "(a?){99999999999}", "too costly"),
        ("", "ab[ЖЯ]", "never saw '.ЖЯ.'"),
        ("", "a\tb", "never saw"),
        ("", r".*\p{Han}", r"never saw '\\p{Han}'"),
        ("", "a{600}", "--length"),
        ("", "(?!.*e).*e", "rule one another out|no way to keep to --pattern"),
        ("b", "a.*", "prime does not fit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_hopeless_pattern_is_an_error(list_run, prime, pattern, message, impatient):
    with pytest.raises(charrnn.CharRNNError, match=message):
        charrnn.load(list_run).sample(prime, pattern=pattern)


def test_a_match_that_takes_exponential_time_is_cut_off(list_run, monkeypatch):
    monkeypatch.setattr(matcher, "_SECONDS", 0.01)  # `regex` keeps its own time, which is real
    with pytest.raises(charrnn.InputError, match="too costly to match"):
        charrnn.load(list_run).sample("a" * 60, pattern=r"(?:(a|aa)+)+\1(?<=b)")


def test_many_slow_matches_add_up_and_quick_ones_do_not(monkeypatch):
    def sample_with_tests_that_take(seconds):
        clock = SimpleNamespace(process_time=itertools.count(0, seconds).__next__)
        monkeypatch.setattr(matcher, "time", clock)
        return charrnn.load(memoryless({"a": 1})).sample(pattern=r"(a)\1+", length=200)

    assert sample_with_tests_that_take(0.0001) == "a" * 200
    with pytest.raises(charrnn.InputError, match="too costly to match"):
        sample_with_tests_that_take(0.1)
