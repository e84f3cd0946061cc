import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import charrnn
from tests.helpers import (
    CHARRNN,
    LIST,
    PROSE,
    TINY,
    TINY_FLAGS,
    cli,
    memoryless,
    same_weights,
    start,
    weights_of,
)


def on_a_terminal(*arguments):
    pty = pytest.importorskip("pty")
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = b""
    with subprocess.Popen([CHARRNN, *map(str, arguments)], stdout=theirs, stderr=theirs):
        os.close(theirs)
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    return shown.decode()


def test_train_then_sample_with_no_arguments():
    done = cli("train", "--steps", 12, "--json", *TINY_FLAGS)
    result = json.loads(done.stdout)
    assert result.keys() == {"run", "steps", "seconds", "chars_per_second", "val_loss"}
    assert "Best validation loss" in done.stderr and "%|" not in done.stderr
    assert {path.name for path in Path("runs/python").glob("[!.]*")} == {
        *("config.yaml", "best.safetensors", "last.safetensors"),
        *("metrics.jsonl", "samples.txt", "tensorboard"),
    }
    sampled = cli("sample")
    assert len(sampled.stdout) == 501 and "python" in sampled.stderr
    info = json.loads(cli("info", "--json").stdout)
    assert (info["step"], info["val_loss"], info["format"]) == (12, result["val_loss"], 3)


def test_wildcards_are_filled_in_where_the_shell_leaves_them():
    for name in "b.txt", "a.txt", "c.md":
        Path(name).write_text(PROSE.read_text())
    data = yaml.safe_load(cli("train", "*.txt", "--dry-run").stdout)["data"]
    assert [Path(name).name for name in data] == ["a.txt", "b.txt"]
    Path("songs [live]").mkdir()
    Path("a.txt").rename("songs [live]/d.txt")
    assert "d.txt" in cli("train", "songs [live]/*", "--dry-run").stdout


def test_an_export_replaces_only_an_export(prose_run):
    model = charrnn.load(prose_run)
    for name in "a.html", "a.onnx":
        model.export(model.export(name))
        Path(name).write_text("<title>charrnn</title> My own charrnn demo")
        with pytest.raises(charrnn.InputError, match="exists"):
            model.export(name)


def test_a_terminal_gets_a_bar():
    assert " left, loss " in on_a_terminal("train", PROSE, "--steps", 150, *TINY_FLAGS)


def test_a_dry_run_prints_a_config_that_gives_the_same_model_as_the_api():
    printed = cli("train", PROSE, "--dry-run", "--steps", 9, *TINY_FLAGS).stdout
    assert not os.listdir() and yaml.safe_load(printed)["lr"] > 0
    Path("c.yaml").write_text(printed)
    done = cli("train", "--config", "c.yaml", "--out", "run", "--quiet")
    assert done.stdout == done.stderr == ""
    assert same_weights(weights_of("run"), weights_of(charrnn.train(PROSE, steps=9, **TINY)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "[missing].txt"], "[missing].txt"),
        (["train", PROSE, "--layers", "0"], "--layers"),
        (["sample", "run", "Once upon"], "goes in --prime"),
        (["train", PROSE, "--lr", "fast"], "--lr"),
        (["train", PROSE, "--hiden-size", "3"], "--hidden-size"),
        (["train", PROSE, "--config", "nope"], "classic"),
        (["train", PROSE, "--steps", "3", "--time", "1s"], "do not go together"),
        (["train", PROSE, "--cell", "gru", "--cell=rnn"], "--cell takes one value"),
        (["sample", "-n", "1", "--count", "2"], "--count takes one value"),
        (["export", "--out", "a.html", "--out", "b.html"], "--out takes one value"),
        (["train", "--resume"], "no run to resume"),
        (["sample"], "charrnn train"),
        (["info", PROSE], "not a charrnn model"),
        (["sample", "."], "holds no model"),
    ],
)
def test_bad_input_gets_status_2_and_writes_nothing(arguments, message):
    assert message in cli(*arguments, status=2).stderr
    assert not os.listdir()


@pytest.mark.parametrize("temperature", ["-1", "nan"])
def test_a_bad_temperature_is_a_usage_error(prose_run, temperature):
    assert not cli("sample", prose_run, "--prime", "a", "-t", temperature, status=2).stdout


def test_the_quick_commands_do_not_import_torch(prose_run):
    for command in (
        ["--help"],
        ["sample", prose_run],
        ["info", prose_run],
        ["eval", prose_run, PROSE],
    ):
        python = [sys.executable, "-X", "importtime", "-m", "charrnn"]
        done = subprocess.run([*python, *command], capture_output=True, text=True, check=True)
        modules = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert "typer" in modules and "torch" not in modules


def test_sample_prints_what_the_api_gives(prose_run, list_run):
    model = charrnn.load(prose_run)
    Path("prime.txt").write_bytes(b"The\r\nkeeper")
    flags = ["--seed", 3, "--length", 60, "--top-p", 0.9, "--prime-file", "prime.txt"]
    options = {"seed": 3, "length": 60, "top_p": 0.9}
    assert cli("sample", prose_run, *flags).stdout == model.sample("The\nkeeper", **options) + "\n"
    texts = [sample.text + "\n" for sample in model.samples("The\nkeeper", 2, **options)]
    assert cli("sample", prose_run, *flags, "-n", 2).stdout == f"{'-' * 40}\n".join(texts)

    items = list(charrnn.load(list_run).samples(seed=3))
    assert cli("sample", list_run, "--seed", 3).stdout.splitlines() == [i.text for i in items]
    printed = cli("sample", list_run, "--seed", 3, "--json").stdout.splitlines()
    expected = [{"text": item.text, "new": item.new} for item in items]
    assert list(map(json.loads, printed)) == expected and len(items) == 10
    assert "  (new)" in on_a_terminal("sample", list_run, "--seed", 3)


def test_a_closed_pipe_ends_quietly():
    process = start("sample", memoryless({"α": 0.5, "灯": 0.5}), "--length", 10**12)
    assert set(process.stdout.buffer.read(12).decode(errors="ignore")) <= {"α", "灯"}
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)


def test_control_characters_reach_a_pipe_but_not_a_terminal():
    model = memoryless({"\x1b": 0.4, "\x9b": 0.3, "\t": 0.3})
    assert set(cli("sample", model).stdout) == set("\x1b\x9b\t\n")
    for command in ["sample", model], ["sample", model, "--json"], ["info", model]:
        shown = on_a_terminal(*command)
        assert "1b" in shown and not {"\x1b", "\x9b"} & set(shown)


def test_interactive_continues_each_line_and_survives_a_bad_one(prose_run):
    done = cli("sample", prose_run, "--interactive", "--length", 3, "--json", input="The\nЖ\nShe\n")
    assert [json.loads(line)["text"][:-3] for line in done.stdout.splitlines()] == ["The", "She"]
    assert "never saw: 'Ж'" in done.stderr


def test_eval(prose_run):
    model = charrnn.load(prose_run)
    result = json.loads(cli("eval", prose_run, PROSE, "--json", "--window", 64).stdout)
    assert result == vars(model.evaluate(PROSE.read_text(), window=64))
    lines = "the keeper\n\nx\nzq\tqz\n"
    table = cli("eval", prose_run, "-", "--each", input=lines).stdout.splitlines()
    assert [row.split("\t")[3] for row in table] == ["text", "the keeper", "x", "zq\\tqz"]
    printed = cli("eval", prose_run, "-", "--each", "--json", input=lines).stdout.splitlines()
    usual, unscorable, odd = (json.loads(line)["loss"] for line in printed)
    assert usual < odd and unscorable is None
    assert "too little text" in cli("eval", prose_run, "-", input="", status=2).stderr


def test_each_line_stays_one_cell_of_text_in_a_spreadsheet(prose_run):
    lines = ['"Go," she said', "=1+1", " @home", "- no", '"open', 'say "when"']
    printed = cli("eval", prose_run, "-", "--each", input="\n".join(lines)).stdout
    _, *rows = csv.reader(io.StringIO(printed), delimiter="\t", strict=True)
    assert [text for _, _, _, text in rows] == [lines[0], "'=1+1", "' @home", "'- no", *lines[4:]]


def test_several_fields_make_one_item_in_training_and_in_eval():
    rows = "".join(f"north:{name}\n" for name in LIST.read_text().splitlines())
    Path("a.csv").write_text("side:name\n" + rows)
    flags = "--field", "name", "--field", "side", "--delimiter", ":"
    cli("train", "a.csv", *flags, "--steps", 2, "--out", "run", *TINY_FLAGS)
    assert charrnn.train(out="run", resume=True, steps=3).settings.field == ["name", "side"]
    scored = cli("eval", "run", "a.csv", "--delimiter", ":", "--each", "--json").stdout
    assert json.loads(scored.splitlines()[0])["text"].endswith("\nnorth")


def test_eval_inherits_the_field_but_not_the_encoding():
    table = "id,name\n" + "".join(f"1,{name}é\n" for name in LIST.read_text().splitlines())
    Path("old.csv").write_bytes(table.encode("cp1252"))
    Path("new.csv").write_bytes(table.encode())
    model = charrnn.load(charrnn.train("old.csv", field="name", encoding="cp1252", steps=2, **TINY))
    assert model.evaluate(files="new.csv") == model.evaluate(files="old.csv", encoding="cp1252")
    assert model.evaluate(files="new.csv").unknown == 0
    assert model.evaluate(files=LIST).chars == len(LIST.read_text())
