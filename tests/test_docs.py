"""The manual matches the code. Run this module to write docs/commands.md again."""

import inspect
import re
import shutil

import numpy as np
import pytest
from typer.core import TyperArgument
from typer.main import get_command

import charrnn
from charrnn.cli import build_app
from tests.helpers import ROOT

REFERENCE = ROOT / "docs/commands.md"
PAGES = [ROOT / name for name in ("README.md", "data/README.md", "base/README.md")]
PAGES += sorted(ROOT.glob("docs/*.md"))
COMMANDS = get_command(build_app()).commands


def reference():
    lines = ["# Commands", "", "Made from the code by `python -m tests.test_docs`."]
    for name, command in COMMANDS.items():
        lines += ["", f"## charrnn {name}", "", inspect.cleandoc(command.help), ""]
        lines += ["| argument | meaning |", "| --- | --- |"]
        for parameter in (each for each in command.params if not each.hidden):
            flags = [] if isinstance(parameter, TyperArgument) else parameter.opts
            spelled = f"{', '.join(flags)} {parameter.metavar or ''}".strip()
            has_default = isinstance(parameter.default, str | float) and parameter.default
            default = f" Default: {parameter.default}." if has_default else ""
            lines.append(f"| `{spelled}` | {parameter.help}{default} |")
    return "\n".join(lines) + "\n"


def run_python_in(page):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(block, names)
    return names


def test_the_command_reference_is_fresh():
    assert REFERENCE.read_text("utf-8") == reference(), "run: python -m tests.test_docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags_exist(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    for name, rest in re.findall(r"^charrnn (\w+)(.*)", text, re.MULTILINE):
        known = {flag for parameter in COMMANDS[name].params for flag in parameter.opts}
        assert set(re.findall(r" (--[\w-]+)", rest)) <= known


def test_the_python_examples_run():
    shutil.copytree(ROOT / "data", "data")
    assert run_python_in("docs/python.md")["ranked"][0][0].endswith("wick")


def test_the_onnx_example_writes_the_right_text(prose_run, monkeypatch):
    charrnn.load(prose_run).export("model.onnx")
    monkeypatch.setattr(np.random, "gumbel", lambda size: np.zeros(size))  # so it is greedy
    model = charrnn.load(prose_run)
    assert model.info.ngrams
    assert run_python_in("docs/sharing.md")["text"] == model.sample(
        "The ", length=200, temperature=0
    )


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
