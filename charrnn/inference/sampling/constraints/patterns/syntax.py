"""From a regular expression to a tree. The `regex` package says what each class of it holds.

Back-references and the like are beyond an automaton. The tree then matches more than the pattern
does, and is marked as not exact.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import regex

TOKENS = regex.compile(
    r"""(?P<literal>[^\\[(){|*+?.^$])
    | (?P<chars>\.|\[\^?+\]?+(?:\\.|\[:[^]]*:\]|[^]\\])*+\]
        | \\(?:[pPN]\{[^}]*\}|[pP]\w|x\w{2}|u\w{4}|U\w{8}|[dDsSwWafnrtv]|[^0-9A-Za-z]))
    | (?P<repeat>(?:[*+?]|\{(?P<least>[0-9]+)\}|\{(?P<least>[0-9]*),(?P<most>[0-9]*)\})[?+]?)
    | (?P<anchor>[$^]|\\[AZbB])
    | (?P<reference>\\[1-9][0-9]*|\\g<\w+>|\(\?P=\w+\))
    | (?P<flags>\A\(\?[ims]+\))
    | (?P<open>\((?:\?(?:<?[=!]|>|P?<[^\W\d]\w*>|[ims]*(?:-[ims]+)?:)|(?![?*])))
    | (?P<other>\\?.)""",
    regex.DOTALL | regex.VERBOSE,
)
_Tokens = Iterator["regex.Match[str]"]
_REPEATS = {"*": (0, math.inf), "+": (1, math.inf), "?": (0, 1)}
_ANCHORS = {
    r"\A": r"(?<!(?s:.))",
    r"\Z": r"(?!(?s:.))",
    "^": r"\A",
    "$": r"(?=\n?\Z)",
    r"\b": r"(?<=\w)(?!\w)|(?<!\w)(?=\w)",
    r"\B": r"(?!\b)",
}
_LINE_ANCHORS = {"^": r"(?<![^\n])", "$": r"(?![^\n])"}


# Each node knows its `shortest` match, which is infinite if the model cannot write one.
@dataclass(eq=False, slots=True)
class Chars:
    members: frozenset[str]
    shortest: float


@dataclass(eq=False, slots=True)
class Repeat:
    body: Node
    least: float
    most: float
    shortest: float


@dataclass(eq=False, slots=True)
class Ahead:
    body: Node
    wanted: bool  # False in a negative one
    shortest: float = 0


@dataclass(eq=False, slots=True)
class Behind:
    members: frozenset[str]
    wanted: bool
    shortest: float = 0


Branch = tuple["Node", "Branch", float] | None  # its first node, the rest, and its shortest match


class Choice:
    def __init__(self, branches: list[Branch]) -> None:
        self._branches, self.may_be_empty = branches, None in branches
        self.is_empty = not any(branches)
        self.shortest = min(branch[2] if branch else 0 for branch in branches)

    @cached_property
    def forks(self) -> list[tuple[Node, Choice]]:
        """Each first node, with all that can follow it. So a long list of words becomes a trie."""
        rests = defaultdict(list)
        for first, rest, _ in filter(None, self._branches):
            rests[first].append(rest)
        return [(first, Choice(branches)) for first, branches in rests.items()]


Node = Chars | Repeat | Ahead | Behind | Choice


@dataclass
class Syntax:
    tree: Node
    is_exact: bool
    looks_behind: bool
    writable: frozenset[str]
    classes: list[frozenset[str]]
    unwritable: list[str]  # those of its characters and classes that the model has nothing for


def parse(source: str, writable: str, prime: str) -> Syntax:
    parser = _Parser(writable, prime)
    try:
        tree = parser.whole(source, "")
    except _Unsupported, regex.error, RecursionError, ValueError:  # Matcher says if it is invalid
        tree = parser.anything()
    atoms = parser.atoms.items()
    unwritable = [f"'{token}'" for (token, _), chars in atoms if chars.shortest == math.inf]
    classes = [chars.members for _, chars in atoms]
    return Syntax(
        tree, not parser.guesses, parser.looks_behind, parser.writable, classes, unwritable
    )


def spelt_out(source: str) -> set[str]:
    """The characters that stand for themselves in it, outside any class."""
    tokens = (token for token in TOKENS.finditer(source) if token[0].isprintable())
    return {t[0][-1] for t in tokens if t["literal"] or regex.fullmatch(r"\\\W", t[0])}


class _Unsupported(Exception):
    pass


class _Parser:
    def __init__(self, writable: str, prime: str) -> None:
        self.writable = frozenset(writable)
        self._alphabet = "".join(self.writable.union(prime))
        self.atoms: dict[tuple[str, str], Chars] = {}
        self._anchors: dict[str, Node] = {}
        self.guesses, self.looks_behind = 0, False

    def whole(self, source: str, flags: str) -> Node:
        return self._choice(TOKENS.finditer(source), flags, in_group=False)

    def anything(self) -> Node:
        self.guesses += 1
        return Repeat(self._chars(".", "s"), 0, math.inf, 0)

    def _choice(self, tokens: _Tokens, flags: str, in_group: bool = True) -> Node:
        """Up to the bracket that closes the group, or to the end."""
        branches: list[list[Node]] = [[]]
        kind: str | None = None
        for token in tokens:
            before, kind, text, nodes = kind, token.lastgroup, token[0], branches[-1]
            if kind in ("literal", "chars"):
                nodes.append(self.atoms.get((text, flags)) or self._chars(text, flags))
            elif kind == "repeat" and nodes and before != "repeat":
                nodes[-1] = self._repeat(nodes[-1], token)
            elif kind == "open":
                nodes.append(self._group(text, tokens, flags))
            elif kind == "anchor":
                nodes.append(self._anchor(text, flags))
            elif kind == "reference":
                nodes.append(self.anything())
            elif kind == "flags":
                flags = text[2:-1]
            elif text == "|":
                branches.append([])
            elif text == ")" and in_group:
                return _choice_of(branches)
            else:
                raise _Unsupported
        if in_group:
            raise _Unsupported
        return _choice_of(branches)

    def _chars(self, token: str, flags: str) -> Chars:
        if (token, flags) not in self.atoms:
            members = frozenset(regex.findall(f"(?{flags}:{token})", self._alphabet))
            self.atoms[token, flags] = Chars(members, 1 if members & self.writable else math.inf)
        return self.atoms[token, flags]

    def _repeat(self, body: Node, token: regex.Match[str]) -> Node:
        text = token[0]
        if text[0] == "{":
            least = float(token["least"] or 0)
            most = least if token["most"] is None else float(token["most"] or math.inf)
        else:
            least, most = _REPEATS[text[0]]
        if least > most:
            raise _Unsupported
        if text[1:].endswith("+"):  # a possessive one
            self.guesses += 1
        return Repeat(body, least, most, least * body.shortest if least else 0)

    def _group(self, opening: str, tokens: _Tokens, flags: str) -> Node:
        if opening.endswith(":"):
            on, _, off = opening[2:-1].partition("-")
            flags = "".join(sorted(set(flags + on) - set(off)))
        guesses_before, wanted = self.guesses, opening.endswith("=")
        body = self._choice(tokens, flags)
        if opening in ("(?=", "(?!"):
            # To forbid more than the pattern does would rule out true matches.
            is_safe = wanted or self.guesses == guesses_before
            return Ahead(body, wanted) if is_safe else Choice([None])
        if opening in ("(?<=", "(?<!") and isinstance(body, Chars):
            self.looks_behind = True
            return Behind(body.members, wanted)
        if opening in ("(?<=", "(?<!", "(?>"):
            self.guesses += 1
        return Choice([None]) if opening in ("(?<=", "(?<!") else body

    def _anchor(self, token: str, flags: str) -> Node:
        source = (_ANCHORS | _LINE_ANCHORS if "m" in flags else _ANCHORS)[token]
        if source not in self._anchors:
            self._anchors[source] = self.whole(source, "")
        return self._anchors[source]


def _choice_of(branches: list[list[Node]]) -> Node:
    if len(branches) == len(branches[0]) == 1:
        return branches[0][0]
    return Choice(list(map(_linked, branches)))


def _linked(nodes: list[Node]) -> Branch:
    branch: Branch = None
    shortest = 0.0
    for node in reversed(nodes):
        shortest += node.shortest
        branch = node, branch, shortest
    return branch
