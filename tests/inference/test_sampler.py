from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import regex

import charrnn
from tests.helpers import LIST, TINY, memoryless

PROBS = {"a": 0.5, "b": 0.3, "c": 0.15, "d": 0.05}


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ({"temperature": 1}, [50, 30, 15, 5]),
        ({"temperature": 0.5}, [2500, 900, 225, 25]),
        ({"temperature": 1, "top_k": 3}, [50, 30, 15, 0]),
        ({"temperature": 1, "top_p": 0.7}, [50, 30, 0, 0]),
        ({"temperature": 1, "top_p": 0.81}, [50, 30, 15, 0]),
        ({"temperature": 0.5, "top_p": 0.9}, [2500, 900, 0, 0]),
        ({"temperature": 1, "top_k": 2, "top_p": 0.6}, [1, 0, 0, 0]),
        ({"temperature": 0}, [1, 0, 0, 0]),
        ({"temperature": 1e-40, "top_p": 0.9}, [1, 0, 0, 0]),
    ],
)
def test_samples_follow_the_tempered_and_filtered_distribution(options, weights, count):
    model = charrnn.load(memoryless(PROBS))
    samples = model.samples(count=count, length=8000 // count, seed=0, **options)
    counts = Counter("".join(sample.text for sample in samples))
    for char, weight in zip("abcd", weights, strict=True):
        assert counts[char] / 8000 == pytest.approx(weight / sum(weights), abs=0.02 * bool(weight))


@pytest.mark.parametrize(
    ("options", "weights"),
    [({}, [0, 30, 15, 5]), ({"top_k": 2}, [0, 30, 15, 0]), ({"top_p": 0.7}, [0, 30, 15, 0])],
)
def test_a_pattern_applies_before_top_k_and_top_p(options, weights):
    model = charrnn.load(memoryless(PROBS))
    samples = model.samples(count=50, pattern="[^a]{100}", temperature=1, seed=0, **options)
    counts = Counter("".join(sample.text for sample in samples))
    shares = [counts[char] / 5000 for char in "abcd"]
    assert shares == pytest.approx([weight / sum(weights) for weight in weights], abs=0.025)


def test_one_seed_gives_one_sample_in_any_thread(prose_run):
    model = charrnn.load(prose_run)
    expected = [model.sample("The", length=80, seed=seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(lambda s: model.sample("The", length=80, seed=s), range(8))) == expected
        )
    assert len(set(expected)) == 8 and model.sample() != model.sample()
    assert "The" + "".join(model.stream("The", length=80, seed=0)) == expected[0]
    assert len(expected[0]) == 83


def test_greedy_text_is_the_same_alone_and_in_a_batch(prose_run):
    model = charrnn.load(prose_run)
    alone = model.sample("The", length=50, temperature=0)
    assert [s.text for s in model.samples("The", 2, length=50, temperature=1e-40)] == [alone] * 2


@pytest.mark.parametrize(
    "options",
    [
        {"temperature": -1},
        {"temperature": float("nan")},
        {"temperature": float("inf")},
        {"top_p": 0},
        {"top_k": 0},
        {"length": -1},
        {"length": 1.5},
        {"seed": -1},
        {"stop": ""},
        {"new_only": True},
        {"end": "word"},
        {"max_copy": 0},
        {"no_repeat": 0},
        {"blend": 3},
        {"blend": "english", "share": 2},
        {"temprature": 1},
    ],
)
def test_bad_options_are_refused_at_the_call(prose_run, options):
    with pytest.raises(charrnn.InputError):
        charrnn.load(prose_run).stream(**options)


@pytest.mark.parametrize("count", [1, 6])
def test_stop_ends_a_sample_but_not_in_the_prime(count):
    model = charrnn.load(memoryless(PROBS))
    for sample in model.samples("dd", count, stop=["dd", "cb"], temperature=1, seed=1, length=9999):
        assert regex.search("dd|cb", sample.text[2:]).end() == len(sample.text) - 2


def test_items_are_whole_and_marked(list_run):
    known = set(LIST.read_text().splitlines())
    samples = list(charrnn.load(list_run).samples(count=1500, length=9, seed=0, temperature=0.6))
    assert len(samples) == 1500 and {sample.new for sample in samples} == {True, False}
    for sample in samples:
        assert 0 < len(sample.text) <= 9 and sample.new == (sample.text.strip() not in known)
    with pytest.raises(charrnn.SamplingError, match="--length"):
        charrnn.load(list_run).sample(length=1, temperature=0)


def test_new_only_gives_no_copy_and_nothing_twice(list_run):
    texts = [s.text for s in charrnn.load(list_run).samples(count=300, new_only=True, seed=0)]
    assert len(set(texts) - set(LIST.read_text().splitlines())) == 300
    with pytest.raises(charrnn.SamplingError, match="nothing new"):
        list(charrnn.load(list_run).samples(count=2, new_only=True, temperature=0))
    with pytest.raises(charrnn.InputError, match="run folder"):
        charrnn.load(list_run / "best.safetensors").sample(new_only=True)


def test_damaged_hashes_call_nothing_new():
    run = charrnn.train(LIST, lines=True, steps=5, **TINY)
    hashes = Path(run, "seen.hashes")
    hashes.write_bytes(hashes.read_bytes()[:-16])
    assert next(charrnn.load(run).samples()).new is None
