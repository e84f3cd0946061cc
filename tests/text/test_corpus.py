import zlib
from collections import Counter
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import charrnn
from charrnn.text.batches import IGNORE, ItemBatches, TextBatches
from charrnn.text.encoder import Tape
from charrnn.text.vocabulary import UNKNOWN, Vocabulary
from tests.helpers import LIST, PROSE, TINY, corpus_of, items_of


def write(name, text):
    Path(name).write_bytes(text.encode())
    return name


def texts(corpus):
    return [corpus.vocabulary.decode(part.ids) for part in (corpus.train, corpus.val)]


def test_the_last_tenth_validates_and_whitespace_is_kept():
    text = "  a \t\n\n" * 128 + "tail" + "z" * 100
    assert texts(corpus_of(write("a.txt", text))) == [text[:900], "z" * 100]


def test_validation_is_capped_unless_asked_for():
    write("a", "abcd" * 1_000_000)
    assert len(corpus_of("a").val.ids) == 200_000
    assert len(corpus_of("a", val_fraction=0.1).val.ids) == 400_000


def test_a_validation_file_is_in_the_vocabulary_but_not_in_training():
    corpus = corpus_of(write("a", "ab" * 60), val=write("b", "xyz"))
    assert (texts(corpus)[0], corpus.val.chars, corpus.vocabulary.chars) == ("ab" * 60, 2, "abxyz")


def test_items_split_by_their_crc_so_copies_stay_together():
    names = LIST.read_text().splitlines() * 2
    corpus = corpus_of(write("a", "\n".join(names)), lines=True)
    held_out = [name for name in names if zlib.crc32(name.encode()) % 10 == 0]
    assert items_of(corpus.val, corpus.vocabulary) == held_out
    assert items_of(corpus.train, corpus.vocabulary) == [n for n in names if n not in held_out]


@pytest.mark.parametrize("fraction", [0.0001, 0.9999])
def test_each_side_gets_at_least_one_item(fraction):
    corpus = corpus_of(write("a", "x" * 60 + "\n" + "y" * 60), lines=True, val_fraction=fraction)
    assert (len(corpus.train), len(corpus.val)) == (1, 1)


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("size", [0, 1, 50])
def test_too_little_text_is_refused(size, lines):
    with pytest.raises(charrnn.InputError, match=r"small\.txt.*minimum is 100"):
        charrnn.train(write("small.txt", "x" * size), lines=lines)
    assert not Path("runs").exists()


def test_small_data_trains_with_no_flags():
    names = write("names", "\n".join(LIST.read_text().splitlines()[::4][:30]))
    for run in (
        charrnn.train(write("a", PROSE.read_text()[:3000]), quiet=True),
        charrnn.train(names, lines=True, quiet=True),
    ):
        assert run.val_loss < 0.85 * np.log(len(charrnn.load(run).info.vocab))


def test_rare_characters_are_folded_and_never_sampled():
    write("a", "ab" * 30 + "".join(map(chr, range(0x4E00, 0x4E3C))))
    corpus = corpus_of("a", max_vocab=2)
    assert (corpus.vocabulary.chars, corpus.counts[UNKNOWN]) == ("ab", 48)  # 12 more validate
    assert "60 rarest characters, 50.00%" in corpus.notes[0]
    model = charrnn.load(charrnn.train("a", max_vocab=2, steps=20, **TINY))
    for sample in [model.sample(temperature=2), *(s.text for s in model.samples(count=2))]:
        assert len(sample) == 500 and set(sample) <= {"a", "b"}


def test_a_list_gets_a_hint_and_prose_does_not():
    assert "--lines" in corpus_of(LIST).notes[0]
    assert not corpus_of(PROSE).notes


@given(st.integers(2, 3000), st.integers(1, 20), st.integers(1, 40), st.integers(0, 99))
def test_lanes_are_contiguous_and_follow_from_the_step(size, rows, width, step):
    batches = TextBatches(np.arange(size), rows, width, seed=1)
    stream = list(islice(batches.starting_at(0), step + 2))
    before, batch = stream[-2:]
    assert np.array_equal(batch.targets, (batch.inputs + 1) % size)
    assert batch.fresh or np.array_equal(batch.inputs[:, 0], before.targets[:, -1])
    assert batch.fresh or (step + 1) % batches.steps_per_epoch
    assert np.array_equal(next(batches.starting_at(step + 1)).inputs, batch.inputs)


def test_an_epoch_reads_a_text_once_in_shuffled_stretches():
    batches = TextBatches(np.arange(4 * 32 * 85), 4, 32, seed=1)
    epoch = list(islice(batches.starting_at(0), batches.steps_per_epoch))
    assert sorted(np.ravel([batch.inputs for batch in epoch])) == list(range(4 * 32 * 85))
    assert sum(batch.fresh for batch in epoch) == 11  # ten of 8 windows, and one of 5
    jumps = [b.inputs[0, 0] != a.targets[0, -1] for a, b in pairwise(epoch)]
    assert sum(jumps) > 7


@given(
    st.lists(st.text("abc", min_size=1, max_size=60), min_size=1, max_size=30),
    st.integers(1, 9),
    st.integers(1, 25),
)
def test_an_epoch_teaches_every_item_whole_and_once(items, rows, width):
    tape, vocabulary = Tape(items=True), Vocabulary("abc", items=True)
    tape.add_items(items)
    batches = ItemBatches(tape.finish(vocabulary), rows, width, seed=1)
    learnt = []
    for batch in islice(batches.starting_at(batches.steps_per_epoch), batches.steps_per_epoch):
        if batch.fresh:
            first = len(learnt)
            learnt += [""] * len(batch.targets)
        for row, targets in enumerate(batch.targets):
            learnt[first + row] += "".join("?$abc"[id] for id in targets if id != IGNORE)
    assert Counter(learnt) == Counter(item + "$" for item in items)


def test_one_long_item_brings_little_padding():
    tape = Tape(items=True)
    tape.add_items(["ab"] * 500 + ["ab" * 5000])
    batches = ItemBatches(tape.finish(Vocabulary("ab", items=True)), 64, 100, seed=1)
    epoch = list(islice(batches.starting_at(0), batches.steps_per_epoch))
    assert sum(batch.inputs.size for batch in epoch) < 2 * sum(batch.chars for batch in epoch)


def test_a_validation_file_among_the_data_is_not_trained_on():
    Path("data").mkdir()
    Path("data/a.txt").write_text("a" * 200)
    Path("data/val.txt").write_text("z" * 50)
    for data in ["data"], ["data/a.txt", "data/../data/val.txt"]:
        corpus = corpus_of(*data, val="data/val.txt")
        assert corpus.vocabulary.decode(corpus.train.ids) == "a" * 200
        assert corpus.counts.tolist() == [0, 199, 0] and "Left" in corpus.notes[0]
    assert "flatter" in corpus_of("data/a.txt", val="data/a.txt").notes[0]


@given(st.lists(st.text("abc", min_size=1, max_size=9), min_size=1, max_size=20), st.data())
def test_only_the_selected_items_are_counted(items, data):
    tape, vocabulary = Tape(items=True), Vocabulary("abc", items=True)
    tape.add_items(items)
    chosen = sorted(data.draw(st.sets(st.sampled_from(range(len(items))), min_size=1)))
    counts = tape.finish(vocabulary).select(np.array(chosen)).counts(5)
    text = "".join(items[index] for index in chosen)
    assert counts.tolist() == [0, len(chosen), *map(text.count, "abc")]
