"""Set a passage in a style drawn at random, since people's files differ more than the books do."""

import re
from random import Random

_DASHES = {"—": 40, " — ": 10, "--": 25, " -- ": 5, " - ": 12, " – ": 8}
_AMERICAN = {
    r"(?<=[a-z])(l|n|v|b|m|ad|vi|rd|ig|ap)our(?=(?:s|ed|ing|able|ably|ite|ites|hood|less)?\b)"
    r"(?<![fF]lour)(?<!evour)(?<!amour)": r"\1or",
    r"\b(real|recogn|apolog|civil|critic|organ|sympath|emphas)is(?=e|ing|ation)": r"\1iz",
    r"\b(cent|theat|fib|somb|meag)re(?=s?\b)": r"\1er",
    r"\bgrey\b": "gray",
}
_SMALL_WORDS = {
    "a",
    "an",
    "and",
    "as",
    "at",
    "but",
    "by",
    "for",
    "from",
    "in",
    "of",
    "on",
    "or",
} | {"the", "to", "with"}
# For the whole list, or for a line here and there. Between them they use all of ASCII.
_MARKERS = "- {line}", "* {line}", "• {line}", "{count}. {line}", "{count}) {line}", "> {line}"
_ASIDES = (
    *("{line} ({year})", "{line} [{word}]", "{Word}: {line}", "{line} | {Word}", "# {line}"),
    *("@{word} {line}", "{line} #{word}", "{line} ${number}", "{line} {number}%", "{line}!"),
    *("{line} & {Word}", "{line} – {Word}", "{count}\t{line}", "{line} ~{number}", "**{line}**"),
    *("{line} {{{word}}}", "<{word}> {line}", "{line} `{word}`", "{word} = {line}", "“{line}”"),
    *("{line} {count}+{number}", "{line} {number}^{count}", "{line} \\{word}", "{line} :)"),
    *("{line} {count}.{number}", "{line} {count}/{number}", "{line} €{number}", '"{line}"'),
)


def prose(blocks: list[str], rng: Random) -> str:
    blocks = _punctuated("\n".join(blocks), rng).split("\n")
    wrapped = rng.random() < 0.4
    spaced = rng.random() < (0.85 if wrapped else 0.65)
    if not spaced and rng.random() < 0.3:
        indent = rng.choice(["\t", "  ", "    "])
        blocks = [indent + block for block in blocks]
    if wrapped:
        line = re.compile(rf"(.{{1,{rng.randint(64, 80)}}})(?: +|$)")
        blocks = [line.sub("\\1\n", block).rstrip("\n") for block in blocks]
    return ("\n\n" if spaced else "\n").join(blocks)


def verse(stanzas: list[str], rng: Random) -> str:
    text = "\n\n".join(stanzas)
    if rng.random() < 0.8:  # join the lines that the printer had to turn over, and drop indents
        text = re.sub(r"(?m)^ +", "", re.sub(r"\n {5,}(?=[a-z])", " ", text))
    if rng.random() < 0.2:  # as in song lyrics
        text = re.sub(r"(?m)[,;:.—]+$", "", text)
    return re.sub(r"(?m) +$", "", _punctuated(text, rng))


def play(speeches: list[str], rng: Random) -> str:
    case = rng.choice([str.upper, str.upper, str.title])
    gap = rng.choice([": ", ": ", ":\n", "\n", ". ", ".\n"])
    text = re.sub(
        r"(?m)^((?:M(?:RS?|rs?)\. )?[A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+)?)(?:\. | (?=\[))",
        lambda match: case(match[1]) + gap.replace("\n", "\0"),
        "\n".join(speeches),
    )
    if rng.random() < 0.4:
        text = text.translate(str.maketrans("[]", "()"))
    return prose(text.split("\n"), rng).replace("\0", "\n")


def short_lines(lines: list[str], rng: Random) -> str:
    """A list of titles, sayings or messages."""
    cases = rng.choice([[_title], [_title, _sentence], [_sentence], [str.lower]])
    marker = rng.choice(_MARKERS) if rng.random() < 0.15 else "{line}"
    asides, stops = rng.choice([0, 0.05, 0.3]), rng.random() < 0.25
    styled = []
    for count, line in enumerate(lines, 1):
        line = rng.choice(cases)(line if stops else line.rstrip(".,;:"))
        if rng.random() < asides:
            word = rng.choice(re.findall("[a-z]+", rng.choice(lines).lower()))
            numbers = {"year": rng.randint(1900, 2030), "number": int(10 ** rng.uniform(0, 3.5))}
            aside = rng.choice(_ASIDES)
            line = aside.format(line=line, word=word, Word=word.title(), count=count, **numbers)
        styled.append(marker.format(line=line, count=count))
    return _punctuated("\n".join(styled), rng)


def _title(line: str) -> str:
    return _sentence(" ".join(w if w in _SMALL_WORDS else _sentence(w) for w in line.split()))


def _sentence(line: str) -> str:
    return line[:1].upper() + line[1:]


def _punctuated(text: str, rng: Random) -> str:
    if rng.random() < 0.5:
        for british, american in _AMERICAN.items():
            text = re.sub(british, american, text)
    if rng.random() < 0.8:
        text = re.sub(r"\b[tT]o-(day|morrow|night)", lambda match: match[0].replace("-", ""), text)
    italics = rng.choice(["", "", "_", "*"])
    text = re.sub(r"\b_([^_\n]{1,60})_\b", rf"{italics}\1{italics}", text)
    if rng.random() < 0.45:
        text = re.sub(r"(?m)(^|[\s(\[\0]|—(?=.\w))\"", r"\1“", text).replace('"', "”")
        text = re.sub(r"(?m)(^|[\s(\[\0“])'(?!(?:em|[Tt]is|[Tt]was)\b)", r"\1‘", text)
        text = re.sub(r"\.\.\.|\. \. \.", rng.choice(["…", "..."]), text.replace("'", "’"))
    text = text.replace("—", rng.choices(list(_DASHES), list(_DASHES.values()))[0])
    if rng.random() < 0.04:
        text = re.sub(r"(?<=[a-z]{3}[.!?]) (?=[A-Z])", "  ", text)
    return rng.choices([str, str.lower, str.upper], [96, 3.5, 0.5])[0](text)
