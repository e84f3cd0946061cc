"""From a reader's texts to a tape, with what must be noted on the way: labels and items' hashes."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from charrnn import limits
from charrnn.display.printable import one_line
from charrnn.errors import InputError
from charrnn.text.encoder import Tape, in_groups
from charrnn.text.files.source import Source
from charrnn.text.labels import NO_LABEL, Labels
from charrnn.text.lookup.seen_items import Hashes, hash_items
from charrnn.text.reading.columns import Labelled
from charrnn.text.reading.decoding import clean, without_half_characters
from charrnn.text.reading.reader import Reader
from charrnn.text.split.held_out import ITEM_KEY, item_keys


class Recorder:
    def __init__(self, reader: Reader, items: bool, hashes: bool = True) -> None:
        """Items need `hashes` only if they are to be split."""
        self.tape, self._reader, self._items, self._wants_hashes = (
            Tape(items),
            reader,
            items,
            hashes,
        )
        self._is_labelled = bool(reader.settings.label or reader.settings.label_by_file)
        self._label_ids, self._label_counts = {"": NO_LABEL}, Counter[int]()
        self._keys, self._hashes = bytearray(), bytearray()  # which grow without being copied
        self._held_out = False

    def record(self, files: Sequence[Source], held_out: bool = False) -> None:
        """Text that is `held_out` adds no labels, since nothing could be learnt of them."""
        self._held_out = held_out
        if not self._items:
            for file, chunks in self._reader.texts(files):
                self.tape.add_text(self._ended(chunks, is_last=file is files[-1]))
            return
        for group in in_groups(self._reader.items(files)):
            items = [item for item, _ in group]
            labels = [self._label_id(name, 1) for _, name in group] if self._is_labelled else None
            self.tape.add_items(items, labels)
            if self._wants_hashes:
                self._keys += item_keys(items).tobytes()
                self._hashes += hash_items(items).tobytes()

    def _ended(self, chunks: Iterator[Labelled], is_last: bool) -> Iterator[tuple[str, int | None]]:
        last = "\n"
        for chunk, name in chunks:
            if chunk:
                last = chunk[-1]
                yield chunk, self._label_id(name, len(chunk)) if self._is_labelled else None
        if last != "\n" and not is_last:
            yield "\n", None  # or its last word would run into the next file's first

    def _label_id(self, name: str, amount: int) -> int:
        if name not in self._label_ids:  # a file's name may not be sound Unicode
            name = clean(without_half_characters(name))
        if self._held_out:
            if name not in self._label_ids:
                self._reader.skipped.add("labels that only --val has", name)
            return self._label_ids.get(name, NO_LABEL)
        id = self._label_ids.setdefault(name, len(self._label_ids))
        if id > limits.MAX_LABELS or len(name) > limits.MAX_LABEL_CHARS:
            raise InputError(
                f"The label {one_line(name, 40)!r} is past the limit of {limits.MAX_LABELS:,} "
                f"labels of {limits.MAX_LABEL_CHARS} characters. Is --label the right column?"
            )
        self._label_counts[id] += amount
        return id

    def labels(self) -> Labels:
        ids = self._label_ids if self._is_labelled else {}
        return {name: self._label_counts[id] for name, id in ids.items()}

    def take_keys(self) -> NDArray[np.void]:
        keys, self._keys = self._keys, bytearray()
        return np.frombuffer(keys, ITEM_KEY)

    def take_hashes(self) -> Hashes:
        hashes, self._hashes = np.frombuffer(self._hashes, "<u8"), bytearray()
        hashes.sort()
        is_new = np.append(True, hashes[1:] != hashes[:-1])
        return hashes if is_new.all() else hashes[is_new]
