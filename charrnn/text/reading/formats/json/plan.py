"""What names mean in some JSON: which objects are records, and where each finds its values."""

from collections import defaultdict
from collections.abc import Sequence

from charrnn.display.printable import one_line
from charrnn.errors import InputError
from charrnn.text.reading.formats.json.survey import EACH, Place, fits

_MOST_LISTED = 10


class Plan:
    def __init__(
        self, root: Place, names: Sequence[str], field_count: int, is_lone_document: bool
    ) -> None:
        self._fields = fields = names[:field_count]
        ends = [p for p in root.all_within() if p.names and (p.texts or not p.non_texts)]
        ends.sort(key=lambda end: end.path)  # so that even an error is the same in any order
        texts = [p for p in ends if set(p.names) & set(fields)]
        titles = {p for p in texts if is_lone_document and _is_title(p)}
        self.pieces = [p for p in texts if _is_pieces(p, titles)]
        texts = [p for p in texts if p not in self.pieces]
        wanted = [p for p in texts if p not in titles]

        holders = {_holder(p, name): None for p in wanted for name in p.names if name in fields}
        self._records = {p: None for p in holders if not any(q in holders for q in _around(p))}
        self.leading_to_records = {each for record in self._records for each in record.lineage()}
        self._read_with: defaultdict[Place | None, list[Place]] = defaultdict(list)
        for end in ends:
            self._read_with[self.reader_of(end)].append(end)
        self.records = {
            record: [self._meaning(name, record) for name in names] for record in self._records
        }
        used = {end for its_ends in self.records.values() for end in its_ends}
        self.read = [end for end in texts if end in used]
        self.passed_over = [end for end in texts if end not in used and end.texts]
        lacks = (
            [name for name, end in zip(names, its_ends, strict=True) if end is None]
            for its_ends in self.records.values()
        )
        self.missing = min(lacks, key=len, default=list(names))  # they must meet in one record

    def reader_of(self, end: Place) -> Place | None:
        """The record that it lies in or, failing that, the nearest object that holds records."""
        around = _around(end)
        readers = [place for place in around if place in self._records]
        readers += (place for place in around if place in self.leading_to_records)
        return next(iter(readers), None)

    def _meaning(self, name: str, record: Place) -> Place | None:
        """The record's own key or, failing that, the one path around it that ends so."""
        within = self._read_with[record]
        fields = [(end, n) for end in within for n in end.names if n in self._fields]
        beside_text = {end.parent for end, field in fields if _holder(end, field) is record}
        found = [end for end in within if name in end.names]
        own = [end for end in found if _holder(end, name) is record]
        if not own and len(beside_text) == 1:  # as tweet.lang is to tweet.full_text
            own = [end for end in found if end.parent in beside_text]
        if not own and name not in self._fields:
            # A comment must not pass for the work of whoever wrote the post.
            outer = list(record.lineage())[1:]
            theirs = {q for p in outer if p in self._records for q in [p, *_around(p)]}
            for place in outer:
                there = [end for end in self._read_with[place] if name in end.names]
                if there and place in theirs:
                    break  # nor of anyone further out, whom the post itself does not take
                found += there
            own = [end for end in found if "." in name and fits(end.path, f".{name}")]
        if len(own or found) > 1:
            raise _ambiguous(name, own or found)
        return next(iter(own or found), None)


def is_repeated(place: Place) -> bool:
    return any(each.step == EACH for each in place.lineage())


def _around(place: Place) -> list[Place]:
    """The objects that hold it, with no list in between."""
    outer: list[Place] = []
    while place.parent and place.step != EACH:
        outer.append(place.parent)
        place = outer[-1]
    return outer


def _holder(end: Place, name: str) -> Place:
    """The object from which the name is spelled, as far as no list is in the way."""
    return _around(end)[: name.count(".") - end.step.count(".") + 2][-1]


def _is_title(end: Place) -> bool:
    """As the first name is in {"name": "Hits", "songs": [{"name": ...}, ...]}."""
    if is_repeated(end) or not end.parent:
        return False
    alike = [
        p for p in end.parent.all_within() if p.names == end.names and p is not end and p.texts
    ]
    return len(alike) > 1 or any(map(is_repeated, alike))


def _is_pieces(end: Place, titles: set[Place]) -> bool:
    """Telegram and Slack spell each message out again, in a list of its pieces."""
    if not end.pieces or 2 * end.pieces < end.texts:
        return False
    holder, *outer = list(end.lineage())[1:]
    beside = (child for place in outer for child in place.children.values())
    whole = next(place for place in beside if place.texts and end.names[0] in place.names)
    # A reply too may repeat a word of its parent's, but the two have much the same keys.
    keys = _around(whole)[0].keys
    return whole not in titles and 2 * len(keys & holder.keys) < len(keys | holder.keys)


def _ambiguous(name: str, ends: list[Place]) -> InputError:
    paths = sorted(end.path if "." in end.path else f".{end.path}" for end in ends)
    listed = "".join(f"\n  {one_line(path, 200)}" for path in paths[:_MOST_LISTED])
    return InputError(f"{name!r} could mean {len(paths)} things. Give one of these:{listed}")
