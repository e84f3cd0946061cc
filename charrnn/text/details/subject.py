"""Which details are what a text is about, as in a list of codes or a log, and so are kept.

A detail that is kept by mistake is a leak, and one that is redrawn by mistake still has its form.
So in doubt, nothing is kept.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from charrnn.text.details import codes
from charrnn.text.details.forms import (
    ADDRESSES,
    CODES,
    IP,
    JUMBLES,
    NUMBERS,
    Kind,
    details_in,
    form_of,
)

_FEWEST_OF_A_FORM = 20
_WORD = re.compile(r'[^\s,;"]+')
_ID = re.compile(r"(?=.*\d)[A-Za-z\d-]+")
_MIXED = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[!-~]+")
_OF_A_LOG = re.compile(
    r"\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL)\b|\b(?:GET|POST|PUT|DELETE) /"
    r"""|[\["=](?:debug|info|notice|warn|warning|error)\b"""
)


class Subject(NamedTuple):
    name: str = ""  # for the summary
    kinds: Collection[Kind] = ()  # all details of these are kept
    forms: Collection[str] = ()  # and of the others, those with one of these


def subject_of(text: str) -> Subject:
    text = codes.BASE64.sub(lambda run: "" if codes.is_encoded(run[0]) else run[0], text)
    words, lines = _WORD.findall(text), list(filter(str.strip, re.split("[\r\n]", text)))
    if not words:
        return Subject()

    def share(some: Iterable[str]) -> float:
        return sum(map(len, some)) / sum(map(len, words))

    if share(word for word in words if ADDRESSES.candidates.match(word)) >= 0.9:
        return Subject("e-mail addresses, as this text is a list of them", [ADDRESSES])
    if sum(map(str.isdecimal, text)) > 9 * sum(map(str.isalpha, text)):
        return Subject("numbers, as this text is made of them", [NUMBERS, CODES])
    if share(filter(_ID.fullmatch, words)) >= 0.9:  # of which some may have no letter
        return Subject("codes, as this text is a list of them", [NUMBERS, CODES, JUMBLES])

    found = defaultdict(list)
    for kind, start, end in details_in(text):
        found[CODES if kind is JUMBLES else kind].append(text[start:end])
    if sum(map(bool, map(_OF_A_LOG.search, lines))) >= len(lines) / 3:
        forms = _common_forms(found[CODES] + found[NUMBERS], lines)
        forms |= {IP} & set(map(form_of, found[NUMBERS]))
        return Subject("usual numbers and codes, as this is a log" if forms else "", forms=forms)
    if found[CODES] and share(filter(_MIXED.fullmatch, words)) >= 0.5:
        return Subject("codes, as this text is made of them", [CODES, JUMBLES])
    # A list of customers has these too, so they say nothing for its other numbers.
    full = {}
    of_codes = _common_forms(set(found[CODES]), lines)  # a few values are a few people's
    if of_codes and len(found[CODES]) >= len(lines) / 3:
        full["usual codes"] = of_codes
    if list(map(form_of, found[NUMBERS])).count(IP) >= len(lines) / 3:
        full["IP addresses"] = {IP}
    name = f"{' and '.join(full)}, as this text is full of them" if full else ""
    return Subject(name, forms=set().union(*full.values()))


def _common_forms(details: Iterable[str], lines: list[str]) -> set[str]:
    fewest = max(len(lines) / 20, _FEWEST_OF_A_FORM)
    return {form for form, count in Counter(map(form_of, details)).items() if count >= fewest}
