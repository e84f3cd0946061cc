import shutil
from pathlib import Path

import pytest
import regex
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import charrnn
from charrnn.inference.sampling.constraints.max_copy import MaxCopy
from charrnn.store import run_data
from charrnn.store.checkpoint import SavedRun
from charrnn.store.run_folder import RunFolder
from charrnn.text.lookup import rolling_hash, training_text
from charrnn.text.vocabulary import Vocabulary
from tests.helpers import LIST, PROSE, TINY, cli, memoryless, weights_of

WORD = r"\w+(?:['’]\w+)*"
CONSTRAINTS = st.fixed_dictionaries(
    {"seed": st.integers(0, 999)},
    optional={
        "real_words": st.just(True),
        "max_copy": st.integers(6, 20),
        "no_repeat": st.integers(5, 20),
        "temperature": st.sampled_from([0, 0.3, 1.5]),
        "top_k": st.integers(2, 9),
        "top_p": st.sampled_from([0.5, 0.9]),
        "pattern": st.sampled_from(["[^k]*", r"(?s)(?!.*the\b).*"]),
    },
)


def stretches_of(text, length):
    return [text[start : start + length] for start in range(len(text) - length + 1)]


def assert_kept(constraints, text, data):
    if constraints.get("real_words"):
        assert set(regex.findall(WORD, text)) <= set(regex.findall(WORD, data))
    if longest := constraints.get("max_copy"):
        assert not any(each in data for each in stretches_of(text, longest + 1))
    if length := constraints.get("no_repeat"):
        assert len(set(stretches_of(text, length))) == len(stretches_of(text, length))
    assert regex.fullmatch(constraints.get("pattern", "(?s).*"), text)


@given(CONSTRAINTS, st.sampled_from([1, 3]), st.sampled_from([None, "sentence", "line"]))
def test_every_constraint_holds_in_every_text(prose_run, constraints, count, end):
    end = (
        None if constraints.keys() & {"temperature", "top_k", "top_p"} else end
    )  # they may never end
    samples = list(charrnn.load(prose_run).samples("", count, length=150, end=end, **constraints))
    assert len(samples) == count
    for sample in samples:
        assert_kept(constraints, sample.text, PROSE.read_text())
        assert len(sample.text) >= 150 if end else 135 < len(sample.text) <= 150
        assert not end or sample.text[-1] in {"line": "\n", "sentence": '.?!"'}[end]


@given(CONSTRAINTS)
def test_every_constraint_holds_in_every_item(list_run, constraints):
    constraints.pop("real_words", None)  # each item is one word
    constraints |= {
        "max_copy": constraints.get("max_copy", 9) // 2 + 1,
        "no_repeat": 2,
        "temperature": 1,
    }
    for sample in charrnn.load(list_run).samples(count=8, **constraints):
        assert_kept(constraints, sample.text, LIST.read_text())


def test_constraints_work_with_labels_a_blend_and_items_of_several_words(prose_run):
    lines = [line.split() for line in PROSE.read_text().replace('"', "").splitlines() if line]
    rows = [f"{' '.join(line[:5])}\t{'ab'[index % 2]}" for index, line in enumerate(lines)]
    Path("rows.tsv").write_text("\n".join(["text\tkind", *rows]))
    model = charrnn.load(charrnn.train("rows.tsv", field="text", label="kind", steps=150, **TINY))
    constraints = {"real_words": True, "max_copy": 12, "no_repeat": 6, "pattern": "[^k]{9,}"}
    for more in {"label": "b"}, {"blend": prose_run, "share": 0.3}:
        samples = list(model.samples(count=20, seed=0, new_only=True, **constraints, **more))
        assert {sample.label for sample in samples} == ({"b"} if "label" in more else {"a", "b"})
        for sample in samples:
            assert_kept(
                constraints, sample.text, PROSE.read_text() if "blend" in more else "\n".join(rows)
            )


def test_a_stream_is_the_sample_even_when_characters_are_taken_back(prose_run):
    model = charrnn.load(prose_run)
    constraints = {"real_words": True, "max_copy": 8, "no_repeat": 7, "seed": 3, "length": 3000}
    text = model.sample("The ", end="sentence", **constraints)
    assert "The " + "".join(model.stream("The ", end="sentence", **constraints)) == text
    assert_kept(constraints, text, PROSE.read_text())


def test_a_row_that_goes_back_in_a_batch_takes_its_own_state_along(prose_run):
    model = charrnn.load(prose_run)
    constraints = {"real_words": True, "max_copy": 9, "no_repeat": 12, "temperature": 0}
    constraints["length"] = 40
    alone = model.sample("The ", **constraints)
    assert [sample.text for sample in model.samples("The ", 2, **constraints)] == [alone] * 2
    assert alone != model.sample("The ", temperature=0, length=40)


@pytest.mark.parametrize("count", [1, 20])
def test_a_stop_ends_a_sample_only_where_it_cuts_no_word_short(prose_run, count):
    samples = charrnn.load(prose_run).samples("", count, real_words=True, stop="he", seed=0)
    for sample in samples:
        assert sample.text.index("he") == len(sample.text) - 2
        assert_kept({"real_words": True}, sample.text, PROSE.read_text())


def test_the_prime_is_exempt(prose_run):
    model, data = charrnn.load(prose_run), PROSE.read_text()
    prime = data[:80] + "tttttttttttttttt"
    text = model.sample(prime, real_words=True, max_copy=10, no_repeat=5, length=60, seed=0)
    assert text.startswith(prime) and len(text) > len(prime) + 45
    assert_kept({"real_words": True, "max_copy": 10, "no_repeat": 5}, text[len(prime) :], data)
    assert not text[len(prime)].isalpha()


def test_no_repeat_can_use_up_every_stretch_and_then_says_so(impatient):
    model = charrnn.load(memoryless({"a": 0.7, "b": 0.3}))
    assert len(set(stretches_of(model.sample(no_repeat=3, length=10, seed=0), 3))) == 8
    with pytest.raises(charrnn.SamplingError, match="no way to keep to --no-repeat"):
        model.sample(no_repeat=3, length=11)
    with pytest.raises(charrnn.SamplingError, match="--no-repeat"):
        list(model.stream(no_repeat=3, length=11))


def test_the_constraints_read_the_data_again_and_the_run_holds_none_of_it(capsys):
    shutil.copy(PROSE, "mine.txt")
    run = charrnn.train("mine.txt", steps=5, **TINY | {"quiet": False}).path
    ids = weights_of(run).vocabulary.encode(PROSE.read_text()[500:540])
    for copy in PROSE.read_bytes()[500:540], ids.tobytes(), ids.astype("u1").tobytes():
        assert not any(copy in file.read_bytes() for file in run.glob("*.*"))
    assert "copy of this text" not in capsys.readouterr().err
    with pytest.raises(charrnn.InputError, match="--max-copy needs the whole run folder"):
        charrnn.load(run / "best.safetensors").sample(max_copy=9)
    expected, loss = charrnn.load(run).sample(real_words=True, seed=0), charrnn.load(run).evaluate()

    Path("mine.txt").rename("moved.txt")
    assert "--data PATH" in cli("sample", run, "--real-words", status=2).stderr
    moved = cli("sample", run, "--real-words", "--seed", 0, "--data", "moved.txt")
    assert moved.stdout == expected + "\n" and charrnn.load(run).evaluate(data="moved.txt") == loss
    Path("mine.txt").write_text(PROSE.read_text().replace("barley", "barely"))
    with pytest.raises(charrnn.InputError, match=r"mine\.txt\) has changed"):
        charrnn.load(run).sample(max_copy=9)


@pytest.mark.parametrize("copies", [1, 3])
def test_text_from_memory_is_copied_and_comes_back_as_it_was_read(copies, capsys):
    text = PROSE.read_text() * copies + "".join(map(chr, range(0x4E00, 0x4E00 + 100 * copies)))
    folder = RunFolder(charrnn.train(text=text, steps=1, **TINY | {"quiet": False}))
    run = SavedRun.read(folder)
    assert run.vocabulary.decode(run_data.text(folder, run)) == text
    assert "will hold a copy of this text" in capsys.readouterr().err


def indexed(text):
    vocabulary = Vocabulary(text, items=False)
    return training_text.TrainingText(vocabulary.encode(text), vocabulary)


def test_what_a_word_is(monkeypatch):
    monkeypatch.setattr(training_text, "BLOCK", 7)
    text = f"'Don't,' said dogs’ well-known x_1 हिन्दी 春风，Ёж {'a' * 300} it''s"
    expected = "Don't said dogs well known x_1 हिन्दी Ёж it s"
    assert indexed(text).words == sorted(expected.split())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab", min_size=30, max_size=200), st.integers(1, 25), st.sampled_from([9, 999]))
def test_each_stretch_of_a_text_is_found_however_thinly_it_is_indexed(
    monkeypatch, text, length, most
):
    monkeypatch.setattr(training_text, "_MOST_HASHES", most)
    monkeypatch.setattr(rolling_hash, "_BLOCK", 16)
    constraint = MaxCopy(length, indexed(text), "")
    for stretch in stretches_of(text, length + 1):
        state = constraint.start()
        assert any((state := constraint.after(state, char)) is None for char in stretch)


@given(st.text("abc", min_size=1, max_size=80), st.lists(st.text("abcd", max_size=20), min_size=1))
def test_the_longest_copy_is_the_longest(text, samples):
    vocabulary = Vocabulary("abcd", items=False)
    copy = rolling_hash.longest_copy(samples, vocabulary.encode(text), vocabulary)
    assert copy in text and any(copy in sample for sample in samples)
    assert not any(s in text for sample in samples for s in stretches_of(sample, len(copy) + 1))


def test_a_run_ends_by_saying_what_it_copies(capsys):
    charrnn.train(PROSE, steps=60, **TINY | {"quiet": False})
    found = regex.search(r"samples: (\d+) characters.*\n  .(.*).\n", capsys.readouterr().err)
    assert len(found[2]) == int(found[1]) > 3 and found[2].replace("↵", "\n") in PROSE.read_text()
