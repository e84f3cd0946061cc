"""The kinds of private detail, and where a text has them."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from string import ascii_letters, digits

from charrnn.text.details import codes, numbers


@dataclass(eq=False)
class Kind:
    name: str
    candidates: re.Pattern[str]  # in its group "detail"
    is_private: Callable[[str], bool]
    in_odd_words_of: int = 0  # this length or more, which spares searching the rest


# An address, up to its last dot. Chinese is left out: no space would show where one begins.
_LETTER = "A-Za-z\u00c0-\u052f"
_ADDRESS = re.compile(
    rf"(?<![{_LETTER}\d._%+-])(?P<detail>[{_LETTER}\d._%+-]{{1,64}}+@[{_LETTER}\d-]++"
    rf"(?:\.[{_LETTER}\d-]++(?=\.[{_LETTER}]))*+)(?=\.[{_LETTER}]{{2}})"
)

ADDRESSES = Kind("e-mail addresses", _ADDRESS, bool)
PASSWORDS = Kind("passwords", codes.AFTER_CUE, codes.is_no_plain_word)
ENCODED = Kind("lines of base64", codes.BASE64, codes.is_encoded, in_odd_words_of=60)
JUMBLES = Kind("codes", codes.WHOLE_WORD, codes.is_jumbled, in_odd_words_of=8)
CODES = Kind("codes", codes.CODE, codes.looks_random, in_odd_words_of=6)
NUMBERS = Kind("long numbers", numbers.NUMBER, numbers.could_be_private)
KINDS = ADDRESSES, ENCODED, PASSWORDS, JUMBLES, CODES, NUMBERS

IP = "IP"  # the form of every IP address
_BLURRED = {sign: dict.fromkeys(map(ord, ascii_letters + digits), sign) for sign in "9fZz"}
_NOT_HEX = re.compile("[G-Zg-z]")


def details_in(
    text: str, kept_kinds: Collection[Kind] = (), kept_forms: Collection[str] = ()
) -> Iterator[tuple[Kind, int, int]]:
    """Each with its start and end. What lies within a detail of an earlier kind is none itself."""
    taken = bytearray(len(text))
    odd_words = [word.span(1) for word in codes.ODD_WORD.finditer(text)]
    for kind in KINDS:
        is_all_kept = kind in kept_kinds
        # Codes are sought even so, or the digits in them would pass for numbers.
        if (is_all_kept and kind is not CODES) or (kind is ADDRESSES and "@" not in text):
            continue
        for match in _candidates(kind, text, odd_words):
            start, end = match.span("detail")
            if taken.count(0, start, end) < 2:  # none, or no more than what joins two others
                continue
            value = text[start:end]
            is_kept = is_all_kept or (kept_forms and form_of(value) in kept_forms)
            if is_kept or kind.is_private(value):
                taken[start:end] = b"\1" * (end - start)
                if not is_kept:
                    yield kind, start, end


def _candidates(kind: Kind, text: str, odd_words: list[tuple[int, int]]) -> Iterator[re.Match[str]]:
    if not kind.in_odd_words_of:
        return kind.candidates.finditer(text)
    long = ((start, end) for start, end in odd_words if end - start >= kind.in_odd_words_of)
    return chain.from_iterable(kind.candidates.finditer(text, *word) for word in long)


@lru_cache(4096)  # a log repeats itself
def form_of(value: str) -> str:
    """Its punctuation, and for the rest a sign of its alphabet: 9999 9999, ff-ff, ZZZZ or zzzz."""
    if value.lower() == value.upper():
        return IP if numbers.IP_ADDRESS.fullmatch(value) else value.translate(_BLURRED["9"])
    alphabet = "f" if not _NOT_HEX.search(value) else "Z" if value.isupper() else "z"
    return value.translate(_BLURRED[alphabet])
