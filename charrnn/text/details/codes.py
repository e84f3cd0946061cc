"""Letters that spell nothing: codes, passwords and encoded data."""

import re
from functools import lru_cache

from charrnn.text.details.numbers import CONSTANT, DATE

# A word runs from space to space. Only one with a letter, and a digit or a change of case, is odd.
_PLAIN = r"[!-~]{1,5}+|[!-@\[-`{-~]++|(?:[a-z]++(?![A-Z])|[!-/:-`{-~]++)++"
ODD_WORD = re.compile(rf"(?:[^!-~]++|(?:{_PLAIN})(?![!-~]))*+([!-~]*)")

# These three are sought within an odd word.
BASE64 = re.compile(r"(?<![A-Za-z0-9+/])(?P<detail>[A-Za-z0-9+/]{60,}+)")
WHOLE_WORD = re.compile(r"(?<![!-~])(?=[^A-Z]*+[A-Z])(?=[^a-z]*+[a-z])(?P<detail>.{8,64})$")
CODE = re.compile(
    rf"(?<![A-Za-z0-9])(?=\D{{0,40}}+\d)(?:{DATE}T|{CONSTANT}|\d++(?![-+!@#$%^&*?~A-Za-z])"
    r"|(?P<detail>[A-Za-z0-9]++(?:[-+!@#$%^&*?~]{1,2}[A-Za-z0-9]++)*+))"
)

_CUES = (
    *("password", "passwd", "passcode", "passphrase", "pwd", "pin", "cvv", "cvc"),
    *("passwort", "kennwort", "mot de passe", "contraseña", "senha", "wachtwoord", "hasło"),
    *("пароль", "пин", "密码", "密碼", "パスワード", "暗証番号", "비밀번호"),
)
_CUE = "|".join({each: None for cue in _CUES for each in (cue, cue.capitalize(), cue.upper())})
AFTER_CUE = re.compile(
    rf"""(?:{_CUE})(?<![a-z]pin)(?![A-Za-z])(?:[ -]?(?:code|number|код))?["']? ?"""
    r"""(?:is|was|ist|lautet|est|es|[是为はé])? ?[-:=：—]? {0,3}["']?(?P<detail>[!-~]{3,64})"""
)

_SHORTEST_CODE = 6
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LIKE_A_WORD = re.compile(r"(?i)(?!.*q[^u])[^aeiouy]{0,3}(?:[aeiouy]{1,3}[^aeiouy]{0,3})++")
_CHANGE = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d")
_UNIT = "[ap]m|st|nd|rd|th|min|ft|in|lbs?|oz|px|[kmc]?[gmls]|[hkp]|[KMGT]B"
_QUANTITIES = re.compile(rf"(?:\d{{1,4}}(?!\d)(?i:{_UNIT})?[-+x]?)+")  # 9am-5pm, 2x500mg
_NOTES = re.compile(r"3?(?:[-^~]{0,2}[A-Ga-gz][2-468]?)+")  # of a tune in ABC
_APPLES = re.compile(r"(?=.*\d)(?=.*[A-Z])(?=.*[a-z])\w{6}-\w{6}-\w{6}")  # made to be pronounced
_ODD_PAIR = re.compile(r"[a-z][A-Z]|[A-Z][A-Z][a-z]|[A-Za-z]\d|\d[A-Za-z]")
# A year, a version, a pattern's range or a locale.
_IN_ORDER = re.compile(r"\d{4}|\w\.\w\.\w|\d\.\d+\.\d|[Aa]-[Zz]|0-9|\b[a-z]{2}_[A-Z]{2}\b")
_NO_NOTE = re.compile("[H-Yh-y]")
_NO_WORD = re.compile(r"\d|[a-z][A-Z]")


@lru_cache(4096)
def looks_random(token: str) -> bool:
    """It keeps changing between digits and letters, or its letters spell nothing."""
    if len(token) < _SHORTEST_CODE or _QUANTITIES.fullmatch(token) or _NOTES.fullmatch(token):
        return False
    pieces = _PIECE.findall(token)
    numbers = [piece for piece in pieces if piece.isdigit()]
    if not 0 < len(numbers) < len(pieces):
        return False
    scraps = [piece for piece in pieces if piece.isalpha() and not _is_a_word(piece)]
    disorder = 3 * len(_CHANGE.findall(token)) + sum(map(len, scraps))
    disorder += sum(max(len(number) - 4, 0) * 2 for number in numbers)
    return disorder >= max(8, len(token) / 2.5) or bool(_APPLES.fullmatch(token))


@lru_cache(4096)
def is_jumbled(word: str) -> bool:
    """As a password manager makes them: in many short pieces, with few characters twice."""
    if not _ODD_PAIR.search(word) or _IN_ORDER.search(word) or len(_NO_NOTE.findall(word)) < 2:
        return False
    pieces = _PIECE.findall(word)
    lengths = [len(piece) for piece in pieces if _is_a_word(piece)]
    if sum(lengths) > 0.4 * len(word) or max(lengths, default=0) > 5:
        return False
    return len(pieces) >= max(4, len(word) / 4) and len(set(word)) >= min(0.75 * len(word), 20)


def is_encoded(run: str) -> bool:
    """Unlike a hash, a gene or a long path, it has digits, small letters and many capitals."""
    start = run[:200]
    capitals = sum(map(str.isupper, start))
    return capitals >= len(start) / 4 and not start.isupper() and not start.isalpha()


def is_no_plain_word(password: str) -> bool:
    return _NO_WORD.search(password) is not None


def _is_a_word(piece: str) -> bool:
    return len(piece) > 2 and _LIKE_A_WORD.fullmatch(piece) is not None
