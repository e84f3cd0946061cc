"""What a private detail looks like: an e-mail address, a long number or a random-looking code."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

Span = tuple[int, int]
_FEWEST_DIGITS, _SHORTEST_CODE = 7, 6

# An address, up to its last dot. Chinese is left out: no space would show where one begins.
_LETTER = "A-Za-z\u00c0-\u052f"
_ADDRESS = re.compile(
    rf"(?<![{_LETTER}\d._%+-])[{_LETTER}\d._%+-]{{1,64}}+@[{_LETTER}\d-]++"
    rf"(?:\.[{_LETTER}\d-]++(?=\.[{_LETTER}]))*+(?=\.[{_LETTER}]{{2}})"
)

# Dates, times, prices and a program's constants are matched first, so that they are no numbers.
_SPACES, _DASHES = " \u00a0\u2009\u202f\u3000", "\\-\u2010-\u2015\u2212\uff0d\u30fc"
_YEAR, _DAY = r"(?:1\d|20)\d\d", r"(?:[0-2]?\d|3[01])"
_DATE = rf"(?:{_YEAR}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR})(?![-/.]?\d)"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?(?: ?[+-]\d\d:?\d\d)?)?(?!\d)"
_CURRENCY = "$¢£¥\u20a0-\u20c0￥"
_AMOUNT = r"(?:\d{1,3}(?:[,.'’%s]\d{3}){1,4}|\d{1,9})(?:[.,]\d\d)?"
_PRICE = (
    rf"[{_CURRENCY}] ?{_AMOUNT % ''}(?![-.,]?\d)|{_AMOUNT % _SPACES}[{_SPACES}]?"
    rf"(?:[{_CURRENCY}元円]|USD|EUR|GBP|dollars|euros|pounds|руб)(?! ?\d)"
)
_CONSTANT = r"0[xob][\da-fA-F]{1,8}[uUlL]*\b"
_BETWEEN_GROUPS = (
    rf"[,'’_·]|(?:[{_SPACES}{_DASHES}./)）]|[(（](?=\d{{1,5}}[)）])){{1,3}}(?<!\. )"
    r"|(?<=\d{3})-?\n(?=\d{3})"  # a line may break between two long groups
)
_NUMBER = re.compile(
    rf"(?=[\d+{_CURRENCY}])(?:{_DATE}|{_TIME}|{_PRICE}|{_CONSTANT}"
    rf"|(?P<number>\+?\d++(?:(?:{_BETWEEN_GROUPS})(?!{_DATE}|{_TIME})\d++)*+))"
)
_YEARS_OR_AMOUNTS = re.compile(
    rf"(?:(?:{_YEAR}(?:[{_DASHES}/]\d\d(?!\d))?|\d{{1,3}}[.,]\d\d)(?:[\s{_DASHES}/(),]++|$))+"
)
_ROUND = re.compile(r"\d{1,3}0{5,}")
_UNGROUPED = re.compile(r"\d+(?:\.\d+|(?:\.\d{1,3}){3}(?:/\d+)?)?")  # or an IP address

_TOKEN = re.compile(
    rf"(?<![A-Za-z0-9])(?=[^\s\d]{{0,40}}+\d)(?:{_DATE}T|{_CONSTANT}"
    r"|(?P<token>[A-Za-z0-9]++(?:[-+!@#$%^&*?~]{1,2}[A-Za-z0-9]++)*+))"
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LIKE_A_WORD = re.compile(r"(?i)(?=...)(?!.*q[^u])[^aeiouy]{0,3}(?:[aeiouy]{1,3}[^aeiouy]{0,3})++")
_CHANGE = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d")


def addresses(text: str) -> Iterator[Span]:
    return (match.span() for match in _ADDRESS.finditer(text if "@" in text else ""))


def grouped_numbers(text: str) -> Iterator[Span]:
    """As people write a phone's or a card's."""
    return (span for span in _numbers(text) if not _UNGROUPED.fullmatch(text, *span))


def ungrouped_numbers(text: str) -> Iterator[Span]:
    return (span for span in _numbers(text) if _UNGROUPED.fullmatch(text, *span))


def codes(text: str) -> Iterator[Span]:
    for match in _TOKEN.finditer(text):
        if len(match["token"] or "") >= _SHORTEST_CODE and _looks_random(match["token"]):
            yield match.span()


FINDERS: dict[str, Callable[[str], Iterator[Span]]] = {
    "e-mail addresses": addresses,
    "grouped numbers": grouped_numbers,
    "long numbers": ungrouped_numbers,
    "codes": codes,
}


@lru_cache(1)  # both kinds of number are asked for in turn
def _numbers(text: str) -> list[Span]:
    long = (m for m in _NUMBER.finditer(text) if len(m["number"] or "") >= _FEWEST_DIGITS)
    return [match.span() for match in long if _could_be_private(match["number"])]


def _could_be_private(number: str) -> bool:
    digits = "".join(filter(str.isdecimal, number))
    if len(digits) < _FEWEST_DIGITS:
        return False
    return not _ROUND.fullmatch(digits) and not _YEARS_OR_AMOUNTS.fullmatch(number)


def _looks_random(token: str) -> bool:
    """It keeps changing between digits and letters, or its letters spell nothing."""
    pieces = _PIECE.findall(token)
    numbers = [piece for piece in pieces if piece.isdigit()]
    if not 0 < len(numbers) < len(pieces):
        return False
    scraps = [piece for piece in pieces if piece.isalpha() and not _LIKE_A_WORD.fullmatch(piece)]
    disorder = 3 * len(_CHANGE.findall(token)) + sum(map(len, scraps))
    disorder += sum(max(len(number) - 4, 0) * 2 for number in numbers)
    return disorder >= max(8, len(token) / 2.5)
