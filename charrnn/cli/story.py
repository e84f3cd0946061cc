"""`sample -i` on a terminal: the writer and the model take turns at one story."""

import os
from itertools import chain, count, repeat
from pathlib import Path
from typing import Any, NamedTuple

from charrnn.api.model import Model
from charrnn.cli import terminal
from charrnn.cli.printing import print_as_drawn, typed_lines
from charrnn.errors import CharRNNError, InputError
from charrnn.store.atomic import write_atomically

_HELP = """Type, and the model goes on to the end of a sentence. Enter keeps that and asks for more.
/again  another try   /undo  take a turn back   /para  new paragraph   /show  the story
/save FILE            /quit"""
_LEAST_CHARS = 15  # of a turn, so that it is more than a full stop
_CHARS_READ, _CHARS_SHOWN = 3000, 200


class Turn(NamedTuple):
    typed: str
    written: str = ""


def write_together(model: Model, prime: str, options: dict[str, Any]) -> None:
    story = Story(model, prime, options)
    try:
        for line in typed_lines(_HELP):
            if line.strip().lower() == "/quit":
                break
            try:
                story.take(line)
            except CharRNNError as error:
                terminal.notice(f"Error: {error}")
    finally:
        if story.is_unsaved:
            terminal.notice("The story was not saved. Here it is:\n")
            print_as_drawn(story.text)


class Story:
    def __init__(self, model: Model, prime: str, options: dict[str, Any]) -> None:
        self._model, self._prime, seed = model, prime, options.pop("seed")
        has_sentences = bool(set(".!?。！？؟।") & set(model.info.vocab))
        end = "sentence" if has_sentences else "line" if model.multiline else None
        usual = {"length": _LEAST_CHARS, "end": end} if end else {"length": 80}
        self._options: dict[str, Any] = options | {
            name: usual[name] for name in usual if options[name] is None
        }
        model.samples(prime, seed=seed, **self._options)  # so that a bad flag is an error at once
        self._seeds = repeat(None) if seed is None else count(seed)
        self._turns: list[Turn] = []
        self._file: Path | None = None
        self._saved = prime

    @property
    def text(self) -> str:
        return "".join([self._prime, *chain(*self._turns)])

    @property
    def is_unsaved(self) -> bool:
        return bool(self._turns) and self.text != self._saved

    def take(self, line: str) -> None:
        command, _, argument = line.strip().partition(" ")
        match command.lower():
            case "/again" | "/undo" if not self._turns:
                raise InputError("There is no turn to take back.")
            case "/again":
                self._go_on(self._turns.pop().typed)
            case "/undo":
                self._turns.pop()
                print_as_drawn(_last_part(self.text))
            case "/para":
                newlines = len(self.text) - len(self.text.rstrip("\n"))
                self._turns.append(Turn("\n" * (2 - newlines)))
            case "/show":
                print_as_drawn(self.text)
            case "/save":
                self._save(argument.strip().strip("\"'"))
            case word if word[:1] == "/" and word[1:].isalpha():
                terminal.notice(_HELP)
            case _:
                self._go_on(_gap(self.text, line) + line)

    def _go_on(self, typed: str) -> None:
        """What was typed stays, even if the model cannot go on from it."""
        self._turns.append(Turn(typed))
        text, seed = self.text, next(self._seeds)
        written = "".join(self._model.stream(text[-_CHARS_READ:], seed=seed, **self._options))
        self._turns[-1] = Turn(typed, written)
        print_as_drawn(_last_part(text) + written)

    def _save(self, name: str) -> None:
        file = Path(os.path.expanduser(name)) if name else self._file
        if not file:
            raise InputError("Give a name, as in /save story.txt")
        is_ours = (
            file == self._file and file.is_file() and file.read_bytes() == _as_file(self._saved)
        )
        if os.path.lexists(file) and not is_ours:
            raise InputError(
                f"{file} exists, and is not the story as last saved. Give another name."
            )
        write_atomically(file, _as_file(self.text))
        self._file, self._saved = file, self.text
        terminal.notice(f"Saved {file}")


def _as_file(text: str) -> bytes:
    return f"{text}\n".encode()


def _gap(text: str, typed: str) -> str:
    """A space, where a new word or sentence is typed after one in a script that has spaces."""
    is_spaced = text[-1:].strip() and text[-1] < "\u2e80" and text[-1] not in "([“‘„«—-"
    return " " if is_spaced and typed[:1].strip() and typed[0] not in ".,;:!?…)]”’" else ""


def _last_part(text: str) -> str:
    """The end of the paragraph, for the new words to be read in."""
    paragraph = text.rpartition("\n\n")[2]
    return paragraph if len(paragraph) <= _CHARS_SHOWN else "…" + paragraph[-_CHARS_SHOWN:]
