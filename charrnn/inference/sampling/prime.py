"""Read text as people type it: a character that the model lacks, as the nearest that it has."""

import logging
import unicodedata
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from operator import not_

from charrnn.errors import InputError
from charrnn.text.chinese import in_other_script, with_two_scripts
from charrnn.text.reading.decoding import as_text
from charrnn.text.vocabulary import END, Vocabulary

# Each kind of mark, in the order in which its forms stand in for one another.
_SINGLE_QUOTES = "‘'’‚‹`", "’'ʼ‘›´′"  # opening, and closing
_DOUBLE_QUOTES = "“\"«„「『‘'", "”\"»“」』’'"
_OWN_QUOTES = {"я": ("«", "»"), "„": ("„", "“")}  # of Russian and German, where “ does not open
_CLOSING_QUOTES = "’”»›」』"
_MARKS = {"-‐‑−": "-‐‑−–—", "–": "—-", "—―": "—―–-", " ": " \u3000", ".。": ".。", ",，、": ",，、"}
_SPELLINGS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})
_LAST_WITH_A_FORM = 0x1FC00  # past it there are only rare Chinese characters
OPENERS = "([{"  # after these, as after a space, a quote opens
PRIME_CHARS = 10_000  # how much of a prime's end is read. A model remembers far less


class NearestForms:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._known = vocabulary.ids
        own = next((pair for sign, pair in _OWN_QUOTES.items() if sign in self._known), ("", ""))
        self._double_quotes = own[0] + _DOUBLE_QUOTES[0], own[1] + _DOUBLE_QUOTES[1]

    def of(self, char: str, opens: bool = False) -> str:
        """Known characters to read in its place; none if nothing is near."""
        if char in self._known:
            return char
        if counterpart := in_other_script(char, self._known):
            return counterpart
        bare = _bare(char)
        candidates = [*self._like_marks(char, opens), *self._by_letter.get(_letter(char), [])]
        if known := [each for each in candidates if each in self._known]:
            return min(known, key=lambda each: _differences(each, char))
        if bare != char or (bare := _letter(char)) != char:  # such as … and ß
            parts = [self.of(part, opens) for part in bare]
            return "".join(parts) if all(parts) else ""
        return ""

    def of_each(self, text: str) -> list[str]:
        forms: list[str] = []
        for before, char in zip(f" {text}", text, strict=False):
            forms.append(self.of(char, opens=before.isspace() or before in OPENERS))
        # What is passed over takes a space with it, unless a word follows at once.
        space, passed_over = None, False
        for place, form in enumerate([*forms, " "]):
            if form.isspace() and passed_over and space is not None:
                forms[space] = ""
            if form:
                space = place if form == " " else None
            passed_over = not form
        return forms

    def table(self) -> dict[str, list[str]]:
        """For the page: each unknown character that has forms, the closing and the opening one."""
        marks = "".join([*_SINGLE_QUOTES, *self._double_quotes, *_MARKS, *self._by_letter])
        changing = filter(_has_another_form, map(chr, range(_LAST_WITH_A_FORM)))
        chars = sorted({*marks, *changing, *with_two_scripts()} - self._known.keys())
        return {c: [form, self.of(c, opens=True)] for c in chars if (form := self.of(c))}

    def _like_marks(self, char: str, opens: bool) -> str:
        for opening, closing in _SINGLE_QUOTES, self._double_quotes:
            if char in opening + closing:
                return opening if opens and char not in _CLOSING_QUOTES else closing
        char = " " if char.isspace() else char
        return next((forms for marks, forms in _MARKS.items() if char in marks), "")

    @cached_property
    def _by_letter(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for char in self._known:
            groups[_letter(char)].append(char)
        return groups


def read_as_typed(text: str, vocabulary: Vocabulary, what: str = "prime") -> list[str]:
    """What the model reads for each character, with a note of any that differ."""
    forms = NearestForms(vocabulary).of_each(text)
    changes = [(c, form) for c, form in zip(text, forms, strict=True) if c not in vocabulary.ids]
    unknown = [char for char, form in changes if not form]
    if unknown and _is_mostly_unknown(text, forms):
        raise InputError(
            f"Most of the {what} is characters that the model never saw: {_listed(unknown)}.\n"
            "Write it in the script of the training text. `charrnn info` lists the characters."
        )
    swaps = dict.fromkeys(f"{char!r} as {form!r}" for char, form in changes if form)
    done = [f"read {_some(list(swaps))}"] if swaps else []
    if unknown:
        done.append(f"passed over {_listed(unknown)}")
    if done:
        note = f"The model does not know all of the {what}, so it {', and '.join(done)}."
        logging.getLogger("charrnn").info(note)
    return forms


def _is_mostly_unknown(text: str, forms: list[str]) -> bool:
    """In characters as people count them: an emoji may be made of ten code points."""
    import regex  # slow to import, and most primes are all known

    shown = [each.span() for each in regex.finditer(r"\X", text) if not each[0].isspace()]
    return 2 * sum(not any(forms[start:end]) for start, end in shown) > len(shown)


def tidy_prime(prime: object, vocabulary: Vocabulary) -> str:
    """An item has no space before it, and no kind of space within it that the data's items lack."""
    text = as_text(prime)
    if not vocabulary.items:
        return text
    lacked = "".join(char for char in set(text) if char.isspace() and char not in vocabulary.ids)
    text = text.lstrip().rstrip(lacked)
    return text if "\n" in vocabulary.ids else text.replace("\n", " ")


def known_form(prime: object, vocabulary: Vocabulary) -> str:
    """What a model reads of a prime."""
    return "".join(read_as_typed(tidy_prime(prime, vocabulary)[-PRIME_CHARS:], vocabulary))


def barred_after(prime: str, forms: list[str], vocabulary: Vocabulary) -> list[int]:
    """The ids that may not come next."""
    # The model reads "the 🎉" as "the", and must not make "them" of it.
    passed_over = len(list(takewhile(not_, reversed(forms))))
    if " " in prime[len(prime) - passed_over :] and " " in vocabulary.ids:
        return [id for char, id in vocabulary.ids.items() if char.isalnum()]
    return [END] if vocabulary.items and not prime[-1:].strip() else []


def _listed(chars: list[str]) -> str:
    return _some([f"{char!r} (U+{ord(char):04X})" for char in dict.fromkeys(chars)])


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _has_another_form(char: str) -> bool:
    """A quick test, which spares most characters the search."""
    is_plain = unicodedata.is_normalized("NFKD", char) and not unicodedata.combining(char)
    return not is_plain or char.swapcase() != char or char.isspace()


def _bare(char: str) -> str:
    """In its ordinary width, with no accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", char) if not unicodedata.combining(c))


def _letter(char: str) -> str:
    return _bare(char).casefold().translate(_SPELLINGS)


def _differences(a: str, b: str) -> tuple[bool, bool]:
    """In accents, and in case."""
    accents = [
        [c for c in unicodedata.normalize("NFD", x) if unicodedata.combining(c)] for x in (a, b)
    ]
    return accents[0] != accents[1], a.isupper() != b.isupper()
