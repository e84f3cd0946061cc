import os
import pty
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import charrnn
from charrnn.display.wrapping import wrapped
from tests.helpers import CHARRNN, cli, random_weights, saved


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("one two three four", "one two\nthree four"),
        ("  one\n\n\tab cd", "  one\n\n\tab\ncd"),
        ("a " + "b" * 14 + " c", "a\nbbbbbbbbbb\nbbbb c"),
        ("春眠不觉晓，处处", "春眠不觉\n晓，处处"),
        ("bell\a rings", "bell\\x07\nrings"),
    ],
)
def test_lines_break_between_words(text, lines):
    assert "".join(wrapped(text, 10)) == lines


@given(st.text("ab \n"), st.integers(1, 12))
def test_wrapping_changes_only_spaces_and_no_line_is_too_wide(text, width):
    result = "".join(wrapped(text, width))
    assert "".join(result.split()) == "".join(text.split())
    assert all(len(line) <= width for line in result.split("\n"))


@pytest.mark.parametrize("count", [1, 2])
def test_a_terminal_gets_wrapped_lines_and_a_pipe_the_text(prose_run, count):
    arguments = ["sample", prose_run, "--seed", 1, "-n", count, "--pattern", r"(\w{1,9} ){40}"]
    ours, theirs = pty.openpty()
    subprocess.run(
        [CHARRNN, *map(str, arguments)], stdout=theirs, env=os.environ | {"COLUMNS": "45"}
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):
        while chunk := screen.read(9999):
            shown += chunk
    piped = cli(*arguments).stdout
    assert shown.decode().split() == piped.split()
    assert max(map(len, shown.splitlines())) <= 45 < len(piped.splitlines()[0])


def test_poems_are_set_apart_evenly():
    file, pattern = saved(random_weights(chars="ab\n", items=True)), r"([ab]{3}\n){1,2}|[ab]{3}"
    texts = [s.text for s in charrnn.load(file).samples(count=20, pattern=pattern, seed=0)]
    assert {text[-1] == "\n" for text in texts} == {True, False}
    printed = cli("sample", file, "-n", 20, "--pattern", pattern, "--seed", 0).stdout
    assert printed == "\n\n".join(map(str.strip, texts)) + "\n"
