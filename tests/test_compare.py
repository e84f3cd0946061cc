import json
import math
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import charrnn
from charrnn.inference.scoring import kneser_ney
from tests.helpers import LIST, PROSE, TINY, cli, corpus_of, metrics


def train(name, data=PROSE, **settings):
    return charrnn.train(data, out=f"runs/{name}", **{"steps": 20} | TINY | settings)


def test_runs_are_ranked_only_among_those_that_validate_alike():
    Path("half.txt").write_text(PROSE.read_text()[:1500])
    runs = {
        "short": train("short", steps=5),
        "long": train("long", steps=60, cell="gru", seed=7),
        "split": train("split", val_fraction=0.3),
        "items": train("items", LIST, lines=True),
        "whole": train("whole", val=LIST),
        "half": train("half", "half.txt", val=LIST),
        "blind": train("blind", val_fraction=0),
    }
    rows = charrnn.compare()
    assert charrnn.compare("runs") == rows
    groups = [[Path(row["run"]).name for row in rows if row["group"] == n] for n in range(1, 6)]
    assert ["long", "short"] in groups and ["split"] in groups and ["items"] in groups
    assert groups[-1] == ["blind"] and {"whole", "half"} in map(set, groups)
    for row in rows:
        run = runs[Path(row["run"]).name]
        assert (row["val_loss"], row["seconds"]) == (run.val_loss, run.seconds)
        assert row["parameters"] == charrnn.load(run).info.parameters
    names = {row["validates_on"] for row in rows}
    assert names >= {"30% of lighthouse.txt", "10% of villages.txt (lines)", "villages.txt"}
    long = next(row for row in rows if row["cell"] == "gru")
    assert (
        long["steps"] == 60
        and long["differences"]["seed"] == 7
        and "clip" not in long["differences"]
    )
    assert long["baseline_loss"] == kneser_ney.counting_loss(corpus_of(PROSE))

    assert list(map(json.loads, cli("compare", "--json").stdout.splitlines())) == rows
    table = cli("compare", "runs/short", "runs/long/", "runs/long", "half.txt")
    assert table.stdout.count("runs/long") == 1 and "seed=7" in table.stdout
    assert table.stdout.index(f"{long['val_loss']:.4f}") < table.stdout.index("runs/short")
    assert (
        "Left out half.txt" in table.stderr and max(map(len, table.stdout.splitlines()[1:])) <= 80
    )


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("other " * 99)])
def test_with_the_data_gone_there_is_no_baseline_and_no_validation_part(spoil):
    data = Path(shutil.copy(PROSE, "mine.txt"))
    train("a", data), train("b", data, seed=1)
    spoil(data)
    assert [(row["group"], row["baseline_loss"]) for row in charrnn.compare()] == [(1, None)] * 2
    assert "Give a FILE" in cli("eval", "runs/a", status=2).stderr


def test_what_cannot_be_compared_is_an_error():
    assert "no run to compare" in cli("compare", status=2).stderr
    train("a")
    assert "No such run" in cli("compare", "runs/a", "runs/b", status=2).stderr
    assert "should end in .html" in cli("compare", "--plot", "a.png", status=2).stderr
    Path("mine.html").write_text("mine")
    assert "is not charrnn's" in cli("compare", "--plot", "mine.html", status=2).stderr


def test_a_run_whose_last_file_is_cut_short_or_only_a_model_is_left_out():
    _, cut, bare = (train(name).path for name in ("whole", "cut", "bare"))
    (cut / "last.safetensors").write_bytes((cut / "last.safetensors").read_bytes()[:-9])
    shutil.copy(bare / "best.safetensors", bare / "last.safetensors")
    assert [Path(row["run"]).name for row in charrnn.compare()] == ["whole"]


def test_comparing_and_scoring_need_no_torch():
    train("a")
    code = "import charrnn, sys; charrnn.compare(plot='a.html'); charrnn.load().evaluate(); "
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize("items", [False, True])
def test_eval_alone_scores_the_validation_part(items):
    given = {"items": LIST.read_text().splitlines()} if items else {"text": PROSE.read_text()}
    run = charrnn.train(**given, steps=30, precision="fp32", **TINY)
    total = json.loads(cli("eval", run.path, "--json").stdout)
    assert total["loss"] == pytest.approx(run.val_loss, abs=1e-4)
    model = charrnn.load(run)
    texts, scores = zip(*model.evaluate_each(), strict=True)
    assert all(text in (LIST if items else PROSE).read_text() for text in texts)
    alone = [score.loss for _, score in model.evaluate_each(items=texts)]
    assert [score.loss for score in scores] == pytest.approx(alone, abs=1e-4)
    for bad in {"files": []}, {"field": "title"}:
        with pytest.raises(charrnn.InputError):
            model.evaluate(**bad)
    assert "Give a FILE" in cli("eval", run.path / "best.safetensors", status=2).stderr


def test_counting_finds_the_entropy_of_a_known_source(monkeypatch):
    rng, text = np.random.default_rng(0), [0, 1]
    for surprising in rng.random(60_000) < 0.1:  # the sum of the last two, nine times in ten
        text.append((text[-1] + text[-2] + surprising) % 4)
    Path("source.txt").write_text("".join(map(str, text)))
    corpus = corpus_of("source.txt", val="source.txt")
    entropy = -0.9 * math.log(0.9) - 0.1 * math.log(0.1)
    monkeypatch.setattr(kneser_ney, "_LONGEST_NGRAM", 4)
    assert kneser_ney.counting_loss(corpus) == pytest.approx(entropy, abs=0.01)
    monkeypatch.setattr(kneser_ney, "MOST_CHARS", 30_000)
    assert kneser_ney.counting_loss(corpus) == pytest.approx(entropy, abs=0.02)


def test_in_counting_an_item_does_not_see_the_one_before():
    Path("list.txt").write_text("a\nb\n" * 500)
    loss = kneser_ney.counting_loss(corpus_of("list.txt", lines=True, val="list.txt"))
    assert loss == pytest.approx(math.log(2) / 2, abs=0.01)


@pytest.mark.parametrize("budget", [{"steps": 12}, {"steps": 300}, {"time": 2}])
def test_every_run_has_a_curve_of_validation_loss(budget):
    rng = np.random.default_rng(0)
    text = " ".join(rng.choice(PROSE.read_text().split(), 100_000))
    run = charrnn.train(text=text, batch_size=8, **budget, **TINY)
    points = [line for line in metrics(run) if "val_loss" in line]
    kinds = Counter(line.get("val_is_estimate", False) for line in points)
    assert len(points) >= 8 and kinds[False] >= 1 and kinds[True] >= 1
    assert run.val_loss == min(line["val_loss"] for line in points if "sample" in line)
    if budget == {"steps": 12}:
        charrnn.train(out=run, resume=True, steps=120, quiet=True)
        assert sum("val_loss" in line for line in metrics(run) if line["step"] > 12) >= 8
    if budget == {"steps": 300}:
        assert points[-2]["val_loss"] == pytest.approx(points[-1]["val_loss"], abs=0.05)


@pytest.mark.parametrize(("clip", "share"), [(0, 0), (1e-4, 1), (1e4, 0)])
def test_the_share_of_clipped_steps_is_reported(clip, share, capsys):
    run = train("a", clip=clip, quiet=False)
    assert {line["clipped"] for line in metrics(run)} == {share}
    assert ("Clipped the gradient in 20 steps (100.0%)" in capsys.readouterr().err) == bool(share)
    assert (run.val_loss == train("b", clip=1e9).val_loss) == (not share)


def test_a_loaded_model_does_not_take_a_later_runs_data_for_its_own():
    model = charrnn.load(train("a"))
    train("a", val_fraction=0.4, overwrite=True)
    for use in model.evaluate, lambda: model.sample(real_words=True):
        with pytest.raises(charrnn.InputError, match="Load it again"):
            use()
