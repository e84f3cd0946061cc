"""Today's spelling for old books: a word that the dictionary lacks becomes the one most like it."""

import re
import subprocess
import unicodedata
from collections import Counter
from collections.abc import Iterable

from base.language import Language, rewritten

_WORD = re.compile(r"([^\W\d_]+)")


class Dictionary:
    def __init__(self, language: Language, blocks: Iterable[str]) -> None:
        self._language = language
        counts = Counter(word for block in blocks for word in _WORD.findall(block.lower()))
        known = sorted({word for name in language.dictionaries for word in aspell_words(name)})
        known.sort(key=counts.__getitem__)  # so that of two alike, the commoner stands
        by_outline = dict(zip(self._outlines(known), known, strict=True))
        self._known = set(known)
        old = [word for word in counts if word not in self._known and len(word) > 1]
        pairs = zip(old, map(by_outline.get, self._outlines(old)), strict=True)
        cases = str.upper, str.capitalize, str.lower
        self._new = {case(word): case(new) for word, new in pairs if new for case in cases}

    def _outlines(self, words: list[str]) -> list[str]:
        text = rewritten("\n".join(words), self._language.alike)
        if self._language.accents_have_changed:
            text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
        return text.split("\n")

    def respelt(self, text: str) -> str:
        pieces = _WORD.split(rewritten(text, self._language.respell))
        return "".join([self._new.get(piece, piece) for piece in pieces])

    def share_unknown(self, text: str) -> float:
        """Names do not count, nor the stumps that apostrophes leave."""
        words = [word for word in re.findall(r"\b[^\W\d_]{3,}\b(?!')", text) if word.islower()]
        return sum(word not in self._known for word in words) / max(len(words), 1)


def aspell_words(name: str) -> set[str]:
    """Every form of every word, in lower case, but for contractions."""
    aspell = "aspell", "--lang", name, "--encoding", "utf-8"
    stems = subprocess.check_output([*aspell, "dump", "master"])
    forms = subprocess.check_output([*aspell, "expand"], input=stems).decode().lower()
    return {form for line in forms.split("\n") for form in line.split() if form.isalpha()}
