"""Each label here has letters of its own, so a sample shows which label wrote it."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import charrnn
from charrnn.model import network
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.torch_network import Network
from tests.helpers import TINY, cli, corpus_of, random_weights, same_weights, saved, weights_of
from tests.text.helpers import make

LETTERS = {"Keats": "abc", "李白": "def"}
COUNTS = {"Keats": 300, "李白": 100}


def words(label, count, seed=0):
    rng = random.Random(f"{label}{seed}")
    return ["".join(rng.choices(LETTERS[label], k=rng.randint(5, 9))) for _ in range(count)]


def table(seed=0):
    rows = [f"{word},{label}\n" for label in LETTERS for word in words(label, COUNTS[label], seed)]
    return "word,poet\n" + "".join(rows)


def is_by(label, text):
    return set(text) <= {*LETTERS[label], " ", "\n"}


def train(file, **settings):
    return charrnn.train(file, field="word", label="poet", **TINY | {"steps": 250} | settings)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    make({folder / "poems.csv": table()})
    return train(folder / "poems.csv", out=folder / "run").path


def test_samples_have_the_label_asked_for_or_one_drawn_in_proportion(run):
    model = charrnn.load(run)
    assert model.info.labels == ["Keats", "李白"]
    for typed, label in ("keats ", "Keats"), ("李白", "李白"):
        samples = list(model.samples(count=100, label=typed, seed=0))
        assert sum(is_by(label, s.text) and s.label == label for s in samples) > 95
    printed = cli("sample", run, "-n", 400, "--json", "--seed", 0).stdout.splitlines()
    samples = list(map(json.loads, printed))
    assert sum(is_by(each["label"], each["text"]) for each in samples) > 385
    assert 270 < Counter(each["label"] for each in samples)["Keats"] < 330
    assert json.loads(cli("info", run, "--json").stdout)["labels"] == ["Keats", "李白"]


def test_a_mistyped_label_gets_the_nearest_names(run, list_run):
    assert "The nearest: Keats" in cli("sample", run, "--label", "Keets", status=2).stderr
    with pytest.raises(charrnn.InputError, match="The commonest: Keats, 李白"):
        charrnn.load(run).sample(label="zz")
    poets = {"": 0, **{f"李{name}": 1 for name in "頎邕適賀觀"}, "李白": 9}
    with pytest.raises(charrnn.InputError, match="The nearest: 李白, "):
        charrnn.load(saved(random_weights(labels=poets))).sample(label="李自")
    with pytest.raises(charrnn.InputError, match="has no labels"):
        charrnn.load(list_run).sample(label="Keats")


def test_eval_takes_labels_from_a_column_or_by_name(run):
    model = charrnn.load(run)
    make({"new.csv": table(seed=1), "renamed.csv": table(seed=1).replace("poet", "by")})
    right = model.evaluate(files="new.csv").loss
    assert right == model.evaluate(files="renamed.csv", label="by").loss
    assert right < model.evaluate(files="new.csv", label="Keats").loss - 0.1
    keats = words("Keats", 50, seed=1)
    losses = [model.evaluate(items=keats, label=name).loss for name in ("Keats", None, "李白")]
    assert losses[0] < losses[1] < min(losses[2], losses[0] + 0.2)
    with pytest.raises(charrnn.InputError, match=r"(?s)no column 'Keets'.*nearest: Keats"):
        model.evaluate(files="new.csv", label="Keets")
    make({"plain.txt": "\n".join(keats)})
    assert "scored with none" in cli("eval", run, "plain.txt").stderr


def test_a_label_holds_through_a_long_sample_of_running_text():
    make({f"poets/{label}/a.txt": " ".join(words(label, 1500)) for label in LETTERS})
    model = charrnn.load(charrnn.train("poets", label_by_file=True, steps=200, **TINY))
    for label in LETTERS:
        samples = model.samples(" ", count=20, label=label, length=1500, seed=0)
        assert sum(is_by(label, sample.text[-200:]) for sample in samples) >= 18
    assert model.evaluate(files="poets").loss < 1.3


@pytest.mark.parametrize("held_out", [{}, {"val_fraction": 0}, {"val": "d/李白.txt"}])
def test_each_character_keeps_its_label_through_the_split(held_out):
    texts = {label: "\n".join(words(label, 900)) + "\n" for label in LETTERS}
    make({"d/Keats.txt": texts["Keats"] * 2, "d/李白.txt": texts["李白"]})
    corpus = corpus_of("d", label_by_file=True, **held_out)
    names = np.array([name or "李白" for name in corpus.labels])
    for part in corpus.train, corpus.val:
        if part.chars:
            found = names[part.labels.at(np.arange(len(part.ids)))]
            assert all(map(is_by, found, corpus.vocabulary.decode(part.ids), strict=True))


def test_a_labelled_run_resumes_exactly_and_notices_other_labels():
    make({"a.csv": table()})
    whole = train("a.csv", steps=40, shards=4, hidden_size=160, out="whole")

    def stop(progress):
        if progress.step == 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("a.csv", steps=40, shards=4, hidden_size=160, out="cut", save_every=10, progress=stop)
    charrnn.train(out="cut", resume=True, quiet=True)
    assert same_weights(weights_of(whole.path), weights_of("cut"))
    make({"a.csv": table().replace("Keats", "李白", 1)})
    with pytest.raises(charrnn.InputError, match="has changed"):
        charrnn.train(out="cut", resume=True, steps=50)


def test_fine_tuning_keeps_known_labels_and_can_drop_them_all(run):
    make({"a.csv": table().replace("Keats", "Blake"), "a.txt": "\n".join(words("李白", 50))})
    settings = {"init_from": run, "steps": 1, "lr": 1e-9, "ngram_lr": 1e-9, "quiet": True}
    tuned = charrnn.load(charrnn.train("a.csv", field="word", label="poet", **settings))
    probe = {"items": words("李白", 20, seed=2), "label": "李白"}
    assert tuned.info.labels == ["Blake", "李白"]
    assert tuned.evaluate(**probe).loss == pytest.approx(
        charrnn.load(run).evaluate(**probe).loss, abs=0.01
    )
    assert charrnn.load(charrnn.train("a.txt", **settings)).info.labels == []


def test_thousands_of_rare_labels_and_rows_with_none():
    rows = [f"{word},{f'poet {n}' * (n % 9 > 0)}\n" for n, word in enumerate(words("Keats", 3000))]
    make({"a.csv": "word,poet\n" + "".join(rows)})
    model = charrnn.load(train("a.csv", steps=20))
    assert len(model.info.labels) == 2666
    assert None in {sample.label for sample in model.samples(count=100, seed=0)}


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (table(), {"label": "Word"}, "same column"),
        (table(), {"label": "author"}, "no column 'author'"),
        (table().replace("Keats", "").replace("李白", ""), {"label": "poet"}, "empty in every row"),
        (table().replace("Keats", "K" * 201), {"label": "poet"}, "past the limit"),
    ],
    ids=range(4),
)
def test_a_wrong_column_of_labels_is_refused(rows, flags, message):
    make({"a.csv": rows})
    with pytest.raises(charrnn.InputError, match=message):
        corpus_of("a.csv", field="word", **flags)


def test_a_label_keeps_to_its_own_words():
    """Both labels' words begin alike, so only the label tells how one goes on."""
    rng = random.Random(0)
    stems = ["".join(rng.choices("abcdefgh", k=5)) for _ in range(150)]
    words = {label: [stem + rng.choice("stuvwxyz") for stem in stems] for label in "AB"}
    rows = [f"{word},{label}\n" for label in words for word in words[label] * 6]
    make({"a.csv": "word,poet\n" + "".join(rows)})

    def gap(**settings):
        options = {"val_fraction": 0, "steps": 150, "embedding_size": 24} | settings
        model = charrnn.load(train("a.csv", **options))
        own, other = (model.evaluate(items=words["A"], label=label).loss for label in "AB")
        return other - own

    assert gap() > 2 * gap(label_rows=0)


def test_a_saved_config_that_gains_labels_gains_their_rows():
    make({"a.csv": table()})
    Path("c.yaml").write_text(charrnn.train("a.csv", field="word", dry_run=True, **TINY).to_yaml())
    assert charrnn.train(config="c.yaml", label="poet", dry_run=True).label_rows > 0
    with pytest.raises(charrnn.InputError, match="--label-rows needs labels"):
        charrnn.train(config="c.yaml", label_rows=9, dry_run=True)


def test_every_form_of_the_network_adds_the_same_row():
    weights = random_weights(labels={"": 0, "a": 1, "b": 1})
    ids, labels = np.random.default_rng(0).integers(1, 7, (2, 9)), np.array([2, 1])
    session = onnxruntime.InferenceSession(charrnn.load(saved(weights)).export(Path("m.onnx")))
    assert json.loads(session.get_modelmeta().custom_metadata_map["labels"]) == [None, "a", "b"]
    zeros = np.zeros((session.get_inputs()[1].shape[0], 2, 5), np.float32)
    (by_onnx,) = session.run(["logits"], {"ids": ids.T, "h": zeros, "c": zeros, "label": labels})
    module, fast = Network(weights), NumpyNetwork(weights)
    with torch.no_grad():
        by_torch = module.predict(torch.tensor(ids), None, torch.tensor(labels)[:, None])[0]
    plain_state, state = network.empty_state(weights), None
    for time in range(9):
        plain, plain_state, _ = network.read(weights, ids[0, time], plain_state, labels[0])
        by_numpy, state = fast.step(ids[:, time], state, labels)
        np.testing.assert_allclose(by_numpy[0], plain, atol=1e-4)
        np.testing.assert_allclose(by_numpy, network.log_softmax(by_onnx[time]), atol=1e-4)
        np.testing.assert_allclose(by_numpy, by_torch[:, time].log_softmax(1), atol=1e-4)
