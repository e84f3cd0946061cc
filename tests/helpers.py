import json
import os
import subprocess
import sysconfig
import time
from pathlib import Path

import numpy as np
import yaml

from charrnn.config import parse
from charrnn.model.weights import Architecture, Table, Weights
from charrnn.store.model_file import read_model, write_model
from charrnn.text.corpus import load_corpus
from charrnn.text.reading.reading import Reading
from charrnn.text.vocabulary import Vocabulary

ROOT = Path(__file__).parent.parent
PROSE, LIST = ROOT / "data/lighthouse.txt", ROOT / "data/villages.txt"
PARAGRAPHS = yaml.safe_load((ROOT / "tests/fixtures/languages.yaml").read_bytes())
CHARRNN = str(Path(sysconfig.get_path("scripts"), "charrnn"))
TINY = {"hidden_size": 16, "embedding_size": 8, "device": "cpu", "quiet": True}
TINY_FLAGS = ["--hidden-size", "16", "--embedding-size", "8", "--device", "cpu"]
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
CELLS = ["lstm", "gru", "rnn"]


def cli(*arguments, status=0, env=None, **options):
    """Run the installed command."""
    done = subprocess.run(
        [CHARRNN, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        timeout=120,
        **options,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def start(*arguments):
    command = [CHARRNN, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def metrics(run):
    path = Path(run, "metrics.jsonl")
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def wait_for_step(run, step):
    wait_for(lambda: any(line["step"] >= step for line in metrics(run)))


def weights_of(run, name="last"):
    return read_model(Path(run, f"{name}.safetensors"))[0]


def same_weights(a, b):
    ours, theirs = ([*each.arrays.values(), *(each.table or ())] for each in (a, b))
    return all(np.array_equal(x, y) for x, y in zip(ours, theirs, strict=True))


def wide_text(lines=4000):
    """Lines of random Chinese characters, some far commoner than others."""
    chances = 1 / np.arange(1, 3001)
    ids = np.random.default_rng(0).choice(3000, (lines, 10), p=chances / chances.sum())
    return "\n".join("".join(map(chr, 0x4E00 + row)) for row in ids)


def corpus_of(*data, **settings):
    return load_corpus(Reading.of(parse({"data": list(data), **settings})))


def items_of(sequences, vocabulary):
    spans = zip(sequences.starts, sequences.lengths, strict=True)
    return [vocabulary.decode(sequences.ids[start : start + length]) for start, length in spans]


def random_weights(
    cell="lstm",
    layers=2,
    units=5,
    chars="abcdef",
    items=False,
    scale=0.5,
    ngrams=7,
    labels=None,
    pointer=0,
):
    vocabulary = Vocabulary(chars, items)
    architecture = Architecture(
        cell,
        layers,
        units,
        4,
        len(vocabulary),
        ngrams,
        37 if ngrams else 0,
        len(labels or {}),
        11 if ngrams and labels else 0,
        pointer,
    )
    rng = np.random.default_rng(0)
    arrays = {
        name: rng.normal(0, scale, shape).astype(np.float32)
        for name, shape in architecture.shapes().items()
    }
    rows = architecture.table_rows
    table = Table(
        rng.integers(-127, 128, (rows, 4), np.int8), rng.random(rows, np.float32) * scale / 99
    )
    table.bytes[::5], table.scales[::5] = 0, 0  # which a file leaves out
    longest_item, table = 20 * items, table if ngrams else None
    return Weights(
        architecture,
        vocabulary,
        arrays,
        longest_item=longest_item,
        table=table,
        labels=labels or {},
    )


def saved(weights, name="model.safetensors"):
    write_model(Path(name), weights)
    return name


def memoryless(chances):
    """A model file that draws each character with a fixed chance."""
    weights = random_weights(chars="".join(chances))
    weights.arrays["head.weight"][:] = 0
    weights.arrays["head.bias"][:] = np.log([1e-9, *(chances[char] for char in sorted(chances))])
    return saved(weights)
