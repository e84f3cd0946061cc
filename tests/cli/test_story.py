"""`sample -i` on a real terminal."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.helpers import CHARRNN, memoryless


def session(*lines, flags=()):
    """What the terminal shows, once these lines have been typed."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    model = memoryless({"A": 5, "B": 5, " ": 4, ".": 2, "\n": 0.01})
    command = [CHARRNN, "sample", model, "-i", "--seed", "0", *flags]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    for number, line in enumerate([*lines, "/quit"], 1):
        while shown.count(b"> ") < number:
            shown += os.read(ours, 4096)
        os.write(ours, line.encode() + b"\n")
    assert process.wait(60) == 0
    shown += os.read(ours, 65536)
    os.close(ours)
    return shown.decode()


def test_the_writer_keeps_retries_undoes_and_saves():
    turns = "BA", "/save 1", "/again", "/save 2", "", "/save 3", "/undo", "/para", "AB", "/save 4"
    shown = session(*turns, flags=["--prime", "A."])
    first, again, more, last = (Path(name).read_text().removesuffix("\n") for name in "1234")
    assert first != again and first.startswith("A. BA") and again.startswith("A. BA")
    assert more.startswith(again) and len(more) >= len(again) + 15
    assert last.startswith(again + "\n\nAB") and all(
        each[-1] == "." for each in (first, more, last)
    )
    assert "not saved" not in shown


def test_no_file_and_no_story_is_lost():
    Path("mine.txt").write_text("my own")
    shown = session("/undo", "/save", "ABBA", "/save mine.txt", "/oops", "ЖЖЖ" * 30)
    assert Path("mine.txt").read_text() == "my own"
    for message in "no turn to take back", "Give a name", "mine.txt exists", "never saw":
        assert message in shown
    story = shown.partition("The story was not saved")[2]
    assert "ABBA" in story and "ЖЖЖ" in story and "oops" not in story
