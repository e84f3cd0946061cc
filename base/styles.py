"""Set a passage in a style drawn at random, since people's files differ more than the books do."""

import re
from random import Random

from base.language import Language, converter, rewritten

# For the whole list, or for a line here and there. Between them they use all of ASCII's signs.
_MARKERS = "- {line}", "* {line}", "• {line}", "{count}. {line}", "{count}) {line}", "> {line}"
_ASIDES = (
    *("{line} ({year})", "{line} [{word}]", "{Word}: {line}", "{line} | {Word}", "# {line}"),
    *("@{word} {line}", "{line} #{word}", "{line} ${number}", "{line} {number}%", "{line}!"),
    *("{line} & {Word}", "{line} – {Word}", "{count}\t{line}", "{line} ~{number}", "**{line}**"),
    *("{line} {{{word}}}", "<{word}> {line}", "{line} `{word}`", "{word} = {line}", "“{line}”"),
    *("{line} {count}+{number}", "{line} {number}^{count}", "{line} \\{word}", "{line} :)"),
    *("{line} {count}.{number}", "{line} {count}/{number}", "{line} €{number}", '"{line}"'),
)


class Stylist:
    def __init__(self, language: Language, folder: str, rng: Random) -> None:
        self._language, self._folder, self._rng = language, folder, rng

    def passage(self, blocks: list[str]) -> str:
        if self._folder == "verse":
            return re.sub(r"(?m) +$", "", self._varied("\n\n".join(blocks), "verse"))
        return self._play(blocks) if self._folder == "plays" else self._prose(blocks)

    def _prose(self, blocks: list[str]) -> str:
        rng, has_spaces = self._rng, self._language.has_spaces
        blocks = self._varied("\n".join(blocks), self._folder).split("\n")
        wrapped = rng.random() < (0.35 if has_spaces else 0.05)
        spaced = rng.random() < (0.8 if wrapped else 0.55 if has_spaces else 0.3)
        if not spaced and rng.random() < 0.3 and has_spaces:
            indent = rng.choice(["\t", "  ", "    "])
            blocks = [indent + block for block in blocks]
        if wrapped:
            width = rng.randint(64, 80)
            line = rf"(.{{1,{width}}})(?: +|$)" if has_spaces else rf"(.{{{width // 2}}})"
            blocks = [re.sub(line, "\\1\n", block).rstrip("\n") for block in blocks]
        return ("\n\n" if spaced else "\n").join(blocks)

    def _play(self, speeches: list[str]) -> str:
        case = self._rng.choice([str.upper, str.upper, str.title])
        gap = self._rng.choice([": ", ": ", ":\n", "\n", ". ", ".\n"])
        text = re.sub(
            r"(?m)^((?:M(?:RS?|rs?)\. )?[A-Z][A-Za-z]+(?: [A-Z][A-Za-z]+)?)(?:\. | (?=\[))",
            lambda match: case(match[1]) + gap.replace("\n", "\0"),
            "\n".join(speeches),
        )
        return self._prose(text.split("\n")).replace("\0", "\n")

    def short_lines(self, lines: list[str]) -> str:
        """A list of titles, sayings or messages."""
        rng, title = self._rng, self._title if self._language.small_words else _sentence
        cases = rng.choice([[title], [title, _sentence], [_sentence], [str.lower]])
        marker = rng.choice(_MARKERS) if rng.random() < 0.15 else "{line}"
        asides, stops = rng.choice([0, 0.05, 0.3]), rng.random() < 0.25
        styled = []
        for count, line in enumerate(lines, 1):
            line = rng.choice(cases)(line if stops else line.rstrip(".,;: 。，、；："))
            line = (
                self._with_aside(line, count, rng.choice(lines)) if rng.random() < asides else line
            )
            styled.append(marker.format(line=line, count=count))
        return self._varied("\n".join(styled), None)

    def _with_aside(self, line: str, count: int, other_line: str) -> str:
        rng = self._rng
        word = rng.choice(re.findall(r"\w+", other_line.lower()))
        word = word if self._language.has_spaces else word[:2]
        numbers = {"year": rng.randint(1900, 2030), "number": int(10 ** rng.uniform(0, 3.5))}
        aside = rng.choice(_ASIDES)
        return aside.format(line=line, word=word, Word=word.title(), count=count, **numbers)

    def _title(self, line: str) -> str:
        small = self._language.small_words
        return _sentence(" ".join(w if w in small else _sentence(w) for w in line.split()))

    def _varied(self, text: str, folder: str | None) -> str:
        language, rng = self._language, self._rng
        if language.scripts:
            text = converter(self._draw(language.scripts)).convert(text)
        italics = rng.choice(["", "", "_", "*"])
        text = re.sub(r"_(?<!\w_)([^_\n]{1,60})_\b", rf"{italics}\1{italics}", text)
        opening, closing = self._draw(language.quotes).split(" ")
        text = text.replace("“", "\1").replace("”", closing).replace("\1", opening)
        if language.has_spaces:
            if opening != '"' and rng.random() < 0.8:
                text = re.sub(r"'(?<![^\s(\[\0“]')(?!(?:em|[Tt]is|[Tt]was)\b)", "‘", text)
                text = text.replace("'", "’")
            dots = "…" if opening != '"' and rng.random() < 0.5 else "..."
            text = re.sub(r"\.\.\.|\. \. \.|…", dots, text)
        text = text.replace("—", self._draw(language.dashes))
        for variant in language.variants:
            if variant.only in (None, folder) and rng.random() < variant.chance:
                text = rewritten(text, variant.rules)
        return rng.choices([str, str.lower, str.upper], [96, 3.5, 0.5])[0](text)

    def _draw(self, weights: dict[str, float]) -> str:
        return self._rng.choices(list(weights), list(weights.values()))[0]


def _sentence(line: str) -> str:
    return line[:1].upper() + line[1:]
