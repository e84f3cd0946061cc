"""--end: where a sentence, a line or a paragraph ends."""

from collections.abc import Callable

import regex

from charrnn import limits
from charrnn.errors import InputError
from charrnn.text.vocabulary import Vocabulary

_STOP, _WIDE_STOP = r"[\p{Sentence_Terminal}…]", "[。｡！？]"
_CLOSERS = r"""(?:[\p{Pe}\p{Pf}\p{Pi}"'_*]|\p{Zs}»(?=\s))*+"""
TITLES = "Mrs?|Ms|Messrs|Mme|Mlle|Dr|Prof|Capt|Col|Rev|St|vs"
_ABBREVIATION = rf"(?<![\w'’])(?:{TITLES}|[^\W\dIя])\."
_SEEN_AHEAD = 12  # quotes, dashes and spaces, up to the next word
_BLANK_LINE, _LINE_THAT_STOPS = r"\n[^\S\n]*\n", rf"{_STOP}{_CLOSERS}[^\S\n]*\n"


class Ending:
    def __init__(self, kind: str, vocabulary: Vocabulary, write_some: Callable[[], str]) -> None:
        """`write_some` gives text by the model, which shows how it sets paragraphs apart."""
        mark, name = (_STOP, "full stop") if kind == "sentence" else ("\n", "newline")
        if not regex.search(mark, vocabulary.chars) and not vocabulary.items:
            raise InputError(f"--end {kind} cannot be met: the model never saw a {name}.")
        if kind == "sentence":
            source = _sentence_end(has_capitals=vocabulary.chars != vocabulary.chars.lower())
        else:
            source = "\n" if kind == "line" else _paragraph_end(write_some())
        self.farthest = limits.MAX_CHARS_PAST_LENGTH // (10 if kind == "sentence" else 1)
        self._end = regex.compile(source, regex.DOTALL)

    def in_text(self, text: str) -> list[int]:
        """The place just after each end. A sentence's shows only once the next word has begun."""
        return [match.end() for match in self._end.finditer(text, overlapped=True)]


def _sentence_end(has_capitals: bool) -> str:
    # In `"Why?" he said`, the small letter shows that the sentence goes on.
    next_word = rf"\s\W{{0,{_SEEN_AHEAD}}}+" + (r"\P{Ll}" if has_capitals else ".")
    return (
        rf"{_WIDE_STOP}++[\p{{Pe}}\p{{Pf}}]*+(?=.)"
        rf"|{_STOP}++(?<!{_ABBREVIATION}){_CLOSERS}(?=\n\n|{next_word})"
        r"|(?<=\w{7})\.(?=\s[^»])"  # too long to be an abbreviation
    )


def _paragraph_end(example: str) -> str:
    """A blank line. In a text that has hardly any, each paragraph is one line."""
    blank, stopping = (len(regex.findall(end, example)) for end in (_BLANK_LINE, _LINE_THAT_STOPS))
    if blank >= 2 + stopping / 10:
        return _BLANK_LINE
    return f"{_BLANK_LINE}|{_LINE_THAT_STOPS}" if stopping else "\n"
