"""Follow a pattern a character at a time, with a finite automaton that is built as it is used.

A state is the set of ways in which the text so far can go on to a match (Antimirov 1996). A way is
what remains of the pattern, and the lookaheads that are still open, each a state of its own.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

from charrnn import limits
from charrnn.errors import InputError
from charrnn.inference.sampling.constraints import Constraint
from charrnn.inference.sampling.constraints.patterns.syntax import (
    Ahead,
    Behind,
    Chars,
    Choice,
    Node,
    Repeat,
    Syntax,
)

_END = ""  # read as a character after the last
_HORIZON, _MOST_STATES_SEARCHED = 64, 500  # when open lookaheads hide how far a match is


@dataclass(eq=False, slots=True)
class _Rest:
    """What remains of the pattern: a node, and then more."""

    node: Node | None
    then: _Rest
    repeats: int  # how often the node has matched already
    shortest: float


_NOTHING, _ANYTHING = (_Rest(None, None, 0, 0) for _ in range(2))  # type: ignore[arg-type]

_Lookaheads = frozenset[tuple["State", bool]]  # each with whether it is to match
_Way = tuple[_Rest, _Lookaheads]
_NONE_OPEN: _Lookaheads = frozenset()


@dataclass(eq=False, slots=True)
class State:
    ways: frozenset[_Way]
    before: str  # the last character, for lookbehinds
    shortest: float  # no match is nearer than this
    next: dict[str, State] = field(default_factory=dict)
    shortfall: float | None = None


class Automaton(Constraint[State]):
    flag = "--pattern"

    def __init__(self, syntax: Syntax, prime: str) -> None:
        self._looks_behind = syntax.looks_behind
        self._rests: dict[tuple[Node, _Rest, int], _Rest] = {}
        self._states: dict[tuple[frozenset[_Way], str], State] = {}
        self._stand_ins = _stand_ins([syntax.writable, *syntax.classes])
        self._writable = sorted({self._stand_ins[char] for char in syntax.writable})
        first = self._state([(self._rest(syntax.tree, _NOTHING), _NONE_OPEN)], _END)
        self._start = reduce(self._step, (self._stand_ins.get(c, c) for c in prime), first)

    def start(self) -> State:
        return self._start

    def after(self, state: State, char: str) -> State | None:
        state = self._step(state, self._stand_ins[char])
        return None if self.shortfall(state) == math.inf else state

    def shortfall(self, state: State) -> float:
        if state.shortfall is None:
            state.shortfall = self._plain_shortfall(state)
        if state.shortfall is None:
            state.shortfall = self._searched_shortfall(state)
        return state.shortfall

    def is_finished(self, state: State) -> bool:
        return not any(self.after(state, char) for char in self._writable)

    def _plain_shortfall(self, state: State) -> float | None:
        """None if it takes a search."""
        if state.shortest == 0 and self._step(state, _END).ways:
            return 0
        if state.shortest > _HORIZON or not any(lookaheads for _, lookaheads in state.ways):
            return max(state.shortest, 1)
        return state.shortfall

    def _searched_shortfall(self, start: State) -> float:
        """The length of the first way to a match that a greedy, depth-first search finds."""
        came_from: dict[State, State | None] = {start: None}
        waiting = [start]
        while waiting and len(came_from) < _MOST_STATES_SEARCHED * len(self._writable):
            state: State | None = waiting.pop()
            assert state
            if (found := self._plain_shortfall(state)) is None:
                steps = dict.fromkeys(self._step(state, char) for char in self._writable)
                new = [each for each in steps if each not in came_from]
                came_from |= dict.fromkeys(new, state)
                waiting += sorted(new, key=_remoteness, reverse=True)
            elif found < math.inf:
                while state:
                    state.shortfall, state, found = found, came_from[state], found + 1
                return found - 1
        return math.inf

    def _step(self, state: State, char: str) -> State:
        if char not in state.next:
            state.next[char] = self._state(self._ways_after(state, char), char)
        return state.next[char]

    def _ways_after(self, state: State, char: str) -> list[_Way]:
        waiting = [(rest, self._still_open(lookaheads, char)) for rest, lookaheads in state.ways]
        ways, met = [], set()
        while waiting:
            rest, lookaheads = way = waiting.pop()
            if lookaheads is None or way in met:
                continue
            met.add(way)
            if len(met) > limits.MAX_PATTERN_WAYS:
                raise InputError("--pattern is too costly. Avoid large repeats within repeats.")
            node, then = rest.node, rest.then
            if isinstance(node, Chars):
                if char in node.members:
                    ways.append((then, lookaheads))
            elif isinstance(node, Repeat):
                if rest.repeats >= node.least:
                    waiting.append((then, lookaheads))
                if rest.repeats < node.most:
                    counts = rest.repeats < node.least or node.most < math.inf
                    again = self._rest(node, then, rest.repeats + 1 if counts else rest.repeats)
                    waiting.append((self._rest(node.body, again), lookaheads))
            elif isinstance(node, Choice):
                if node.may_be_empty:
                    waiting.append((then, lookaheads))
                for first, others in node.forks:
                    if not isinstance(first, Chars) or char in first.members:
                        waiting.append((self._rest(first, self._rest(others, then)), lookaheads))
            elif isinstance(node, Behind):
                if (state.before in node.members) == node.wanted:
                    waiting.append((then, lookaheads))
            elif isinstance(node, Ahead):
                ahead = self._state([(self._rest(node.body, _ANYTHING), _NONE_OPEN)], state.before)
                if (opened := self._still_open([(ahead, node.wanted)], char)) is not None:
                    waiting.append((then, lookaheads | opened))
            elif rest is _ANYTHING or char == _END:
                ways.append((_ANYTHING, lookaheads))
        return ways

    def _still_open(
        self, lookaheads: Iterable[tuple[State, bool]], char: str
    ) -> _Lookaheads | None:
        """Those that this character does not settle. None if it makes one fail."""
        still_open = []
        for state, wanted in lookaheads:
            state = self._step(state, char)
            has_matched = (_ANYTHING, _NONE_OPEN) in state.ways
            if state.ways and not has_matched:
                still_open.append((state, wanted))
            elif has_matched != wanted:
                return None
        return frozenset(still_open) if still_open else _NONE_OPEN

    def _rest(self, node: Node, then: _Rest, repeats: int = 0) -> _Rest:
        """Equal ones are one object, and so are quick to compare."""
        if isinstance(node, Choice) and node.is_empty:
            return then
        if (rest := self._rests.get((node, then, repeats))) is None:
            shortest = node.shortest
            if repeats and isinstance(node, Repeat):
                shortest = (
                    (node.least - repeats) * node.body.shortest if repeats < node.least else 0
                )
            rest = _Rest(node, then, repeats, shortest + then.shortest)
            self._rests[node, then, repeats] = rest
        return rest

    def _state(self, ways: list[_Way], before: str) -> State:
        key = frozenset(ways), before if self._looks_behind else _END
        if key not in self._states:
            self._states[key] = State(*key, min(map(_shortest, ways), default=math.inf))
        return self._states[key]


def _shortest(way: _Way) -> float:
    rest, lookaheads = way
    return max([rest.shortest, *(state.shortest for state, wanted in lookaheads if wanted)])


def _remoteness(state: State) -> tuple[float, float]:
    """How far a match seems, and then how much its lookaheads still ask for."""
    owed = (sum(ahead.shortest for ahead, wanted in way[1] if wanted) for way in state.ways)
    return state.shortest, min(owed, default=0)


def _stand_ins(classes: list[frozenset[str]]) -> dict[str, str]:
    """Characters that the pattern cannot tell apart are all read as the first of them."""
    memberships = defaultdict(list)
    for index, members in enumerate(classes):
        for char in members:
            memberships[char].append(index)
    firsts: dict[tuple[int, ...], str] = {}
    return {char: firsts.setdefault(tuple(its), char) for char, its in sorted(memberships.items())}
