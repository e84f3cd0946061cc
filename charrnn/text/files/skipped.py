"""An account of what was left out of the data, for the user to see."""

from collections import Counter, defaultdict

from charrnn.text.files.file_types import SECRET
from charrnn.text.files.source import Source

_MOST_NAMES = 8


class Skipped:
    def __init__(self) -> None:
        self.names: defaultdict[str, list[str]] = defaultdict(list)  # of files, by the reason
        self.counts: Counter[str] = Counter()  # of what has no name, such as blank items
        self.remarks: list[str] = []
        self._firsts: dict[str, str] = {}

    def add_record(self, reason: str, source: Source, number: int, unit: str = "line") -> None:
        self.counts[reason] += 1
        self._firsts.setdefault(reason, f" The first is {unit} {number} of {source.name}.")

    def add(self, reason: str, name: str) -> None:
        self.names[reason].append(name if name.isprintable() else repr(name))

    def notes(self) -> list[str]:
        notes = list(self.remarks)
        for reason, names in sorted(self.names.items()):
            shown = sorted(set(names))[: None if reason == SECRET else _MOST_NAMES]
            rest = len(set(names)) - len(shown)
            more = f" and {rest:,} more" if rest else ""
            notes.append(f"Skipped {reason}: {', '.join(shown)}{more}.")
        for what, count in self.counts.items():
            notes.append(f"Skipped {what}: {count:,}.{self._firsts.get(what, '')}")
        return notes
