"""An account of what was left out of the data, for the user to see."""

from collections import Counter, defaultdict

from charrnn.text.kinds import SECRET

_MOST_NAMES = 8


class Skipped:
    def __init__(self) -> None:
        self.names: defaultdict[str, list[str]] = defaultdict(list)  # of files, by the reason
        self.counts: Counter[str] = Counter()  # of what has no name, such as blank items

    def add(self, reason: str, name: str) -> None:
        self.names[reason].append(name if name.isprintable() else repr(name))

    def notes(self) -> list[str]:
        notes = []
        for reason, names in sorted(self.names.items()):
            shown = sorted(set(names))[: None if reason == SECRET else _MOST_NAMES]
            rest = len(set(names)) - len(shown)
            more = f" and {rest:,} more" if rest else ""
            notes.append(f"Skipped {reason}: {', '.join(shown)}{more}.")
        return notes + [f"Skipped {what}: {count:,}." for what, count in self.counts.items()]
