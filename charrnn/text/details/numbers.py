"""Numbers of seven digits or more, however they are grouped, that are no date, time or price."""

import re

_FEWEST_DIGITS = 7
# Phones wrap a number in marks of direction, which do not show.
_SPACES = " \t\u00a0\u2009\u202f\u3000\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069"
_DASHES = "\\-\u2010-\u2015\u2212\uff0d\u30fc"

_YEAR, _DAY = r"(?:1\d|20)\d\d", r"(?:[0-2]?\d|3[01])"
_FULL_DATE = rf"(?:{_YEAR}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.] ?{_DAY}[-/.] ?{_YEAR})"
_ANY_DATE = rf"(?:{_FULL_DATE}|{_DAY}[-/.]{_DAY}[-/.]\d\d)"
_DATES = rf"{_ANY_DATE}(?:-{_ANY_DATE})?(?![-/.]?\d)"
DATE = rf"{_FULL_DATE}(?![-/.]?\d)"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?(?: ?[+-]\d\d:?\d\d)?)?(?!\d)"

_SIGNS = "$¢£¥\u20a0-\u20c0￥"
_CURRENCIES = "USD|EUR|GBP|CHF|JPY|CNY|INR|RUB|CAD|AUD|NZD|PLN|SEK|NOK|DKK|CZK|HUF|BRL|MXN|ZAR"
_CURRENCY_WORDS = r"dollars|euros?|Euro|pounds|francs|rupees|yen|zł|kr|Kč|Ft|грн|руб\w*"
_CENTS = r"(?:[.,]\d\d)?"
_IN_THOUSANDS = rf"\d{{1,3}}(?:(?:[,.'’{_SPACES}]\d{{3}}){{1,4}}|(?:,\d\d){{1,3}},\d{{3}}){_CENTS}"
_UNGROUPED = rf"\d{{1,7}}{_CENTS}(?! \d{{3}})"  # with more digits, it may be an account
_AMOUNT = rf"(?:{_IN_THOUSANDS}|{_UNGROUPED})"
_RANGE = rf"{_AMOUNT} ?[{_DASHES}] ?{_IN_THOUSANDS}|{_UNGROUPED}[{_DASHES}]{_UNGROUPED}"
_AMOUNTS = rf"(?:{_RANGE}|{_AMOUNT})"
_AFTER_CURRENCY = "|".join(
    f"(?<={currency})|(?<={currency}[{_SPACES}])"  # each has one width, as looking behind needs
    for currency in (f"[{_SIGNS}]", rf"\b(?:{_CURRENCIES}|Rs\.|kr\.)", r"\b(?:Rs|kr)")
)
_PRICE = (
    rf"(?:{_AFTER_CURRENCY}){_AMOUNTS}(?![-.,]?\d)"
    rf"|{_AMOUNTS}[{_SPACES}]?(?:[{_SIGNS}元円]|(?:{_CURRENCIES}|{_CURRENCY_WORDS})\b)(?! ?\d)"
)
CONSTANT = r"0[xob][\da-fA-F]{1,8}[uUlL]*\b"  # a program's

_BYTE = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
IP_ADDRESS = re.compile(rf"(?<![\d.]){_BYTE}(?:\.{_BYTE}){{3}}(?!\.?\d)")
_BETWEEN_GROUPS = (
    rf"[,'’_·]|(?:[{_SPACES}{_DASHES}•./)）]|[(（](?=\d{{1,5}}[)）])){{1,3}}(?<!\. )"
    r"|(?<=\d{3})(?:-?\n|\. )(?=\d{3})"  # between short groups, these end a line or a sentence
)
_GROUPS = rf"\d++(?:(?:{_BETWEEN_GROUPS})(?!{DATE}|{_TIME}|{IP_ADDRESS.pattern})\d++)*+"
_NEXT_DIGIT = r"[\W_ー]{0,3}+\d"
_SHORT = rf"\d(?:{_NEXT_DIGIT}){{0,5}}+(?!{_NEXT_DIGIT})"
# What is harmless is passed over first, so that it cannot be part of a number.
NUMBER = re.compile(
    rf"(?:\D++|{CONSTANT}|{_SHORT}|(?!\d{{8}})(?:{_DATES}|{_TIME}|{_PRICE}))*+"
    rf"(?P<detail>{IP_ADDRESS.pattern}|{_GROUPS})?"
)

_YEARS_OR_AMOUNTS = re.compile(
    rf"(?:(?:{_YEAR}(?:[{_DASHES}/]\d\d(?!\d))?|\d{{1,3}}[.,]\d\d)(?:\. |[\s{_DASHES}/(),]++|$))+"
)
_NO_DIGIT = re.compile(r"\D")
_ROUND = re.compile(r"\d{1,3}0{5,}")


def could_be_private(number: str) -> bool:
    digits = _NO_DIGIT.sub("", number)
    if len(digits) < _FEWEST_DIGITS:
        return False
    return not _ROUND.fullmatch(digits) and not _YEARS_OR_AMOUNTS.fullmatch(number)
