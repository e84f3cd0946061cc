"""Read the data, choose its vocabulary, and split it into training and validation."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charrnn import limits
from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.text.kinds import format_of
from charrnn.text.reader import Reader
from charrnn.text.seen import Hashes, hash_items
from charrnn.text.source import Source
from charrnn.text.split import Split, item_keys, split_items, split_text
from charrnn.text.tape import Sequences, Tape, in_groups
from charrnn.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Corpus:
    name: str
    vocabulary: Vocabulary
    train: Sequences  # running text is a single sequence
    val: Sequences
    val_fraction: float | None  # None with a validation file
    by_lines: bool  # each line was read as an item
    counts: NDArray[np.int64]  # of each id in `train`
    seen: Hashes | None  # of every item, sorted
    fingerprint: str  # tells whether a resumed run has the same data
    notes: list[str]

    @property
    def longest_item(self) -> int:
        if not self.vocabulary.items:
            return 0
        return int(max(self.train.lengths.max(), self.val.lengths.max(initial=0))) - 1


def load_corpus(
    settings: Settings,
    piped: Source | None = None,
    base_has_items: bool = False,
    saved: Vocabulary | None = None,
) -> Corpus:
    """A model of items that is fine-tuned stays one. A resumed run keeps its `saved` vocabulary."""
    reader = Reader(settings, piped)
    files = reader.find(settings.data)
    val_files = reader.find([settings.val]) if settings.val else []
    files, notes = _without(val_files, files)
    name = files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
    if base_has_items and not reader.holds_items(files) and "lines" not in settings.given():
        reader.settings = settings = settings.updated({"lines": True})
        notes.append("Each line is an item, since the --init-from model writes items.")
    items = reader.holds_items(files)

    tape = Tape()
    record = _record_items if items else _record_text
    keys, hashes = record(tape, reader, files)
    size, data_sequences = len(tape) - (items and len(tape) > 0), tape.sequence_count
    if size < limits.MIN_CHARS:
        raise InputError(
            f"{name} has too little text: {size} characters, and the minimum is {limits.MIN_CHARS}."
        )
    _, val_hashes = record(tape, reader, val_files)
    char_counts = tape.counts()
    chars = saved.chars if saved else _choose_chars(char_counts, settings.max_vocab)
    vocabulary = Vocabulary(chars, items)
    everything = tape.finish(vocabulary)

    if val_files:
        train = everything.select(slice(data_sequences))
        train = train if items else Sequences.of_text(everything.ids[:size])
        split = Split(train, everything.select(slice(data_sequences, None)), None)
        if not split.val.chars:
            raise InputError(f"--val {val_files[0].name} has too little text to score.")
    elif items:
        split = split_items(everything, np.concatenate(keys), settings.val_fraction, name)
    else:
        split = split_text(everything, vocabulary, settings.val_fraction)
    if split.train.chars < 2:
        raise InputError(f"--val-fraction {split.fraction} leaves nothing of {name} to train on.")

    notes += reader.skipped.notes() + _advice(char_counts, vocabulary, split, files, settings)
    return Corpus(
        name=name,
        vocabulary=vocabulary,
        train=split.train,
        val=split.val,
        val_fraction=split.fraction,
        by_lines=settings.lines,
        counts=split.train.counts(len(vocabulary)),
        seen=np.unique(np.concatenate(hashes + val_hashes)) if items else None,
        fingerprint=_fingerprint(vocabulary, split.train, split.val),
        notes=notes,
    )


def _without(val_files: list[Source], files: list[Source]) -> tuple[list[Source], list[str]]:
    """The files to train on, and what to say of those that validate too."""
    held_out = {file.path.resolve() for file in val_files}
    rest = [file for file in files if not held_out or file.path.resolve() not in held_out]
    if not rest:
        return files, ["--val is the training text itself, so its loss will flatter the model."]
    if len(rest) < len(files):
        return rest, ["Left what --val names out of the training text."]
    return files, []


_Recorded = tuple[list[NDArray[np.void]], list[Hashes]]  # the items' keys and hashes, in groups


def _record_items(tape: Tape, reader: Reader, files: Sequence[Source]) -> _Recorded:
    keys, hashes = [], []
    for group in in_groups(reader.items(files)):
        tape.add_items(group)
        keys.append(item_keys(group))
        hashes.append(hash_items(group))
    return keys, hashes


def _record_text(tape: Tape, reader: Reader, files: Sequence[Source]) -> _Recorded:
    def chunks(file: Source) -> Iterator[str]:
        last = "\n"
        for chunk in reader.text(file):
            last = chunk[-1:] or last
            yield chunk
        if last != "\n" and file is not files[-1]:
            yield "\n"  # or its last word would run into the next file's first

    for file in files:
        tape.add_text(chunks(file))
    return [], []


def _choose_chars(counts: Counter[str], max_vocab: int | None) -> str:
    chars = "".join(sorted(counts, key=lambda char: (-counts[char], char))[:max_vocab])
    if len(chars) > limits.MAX_VOCABULARY:
        raise InputError(
            f"The vocabulary is over the limit of {limits.MAX_VOCABULARY:,}. Set --max-vocab."
        )
    return chars


def _advice(
    counts: Counter[str],
    vocabulary: Vocabulary,
    split: Split,
    files: Sequence[Source],
    settings: Settings,
) -> list[str]:
    notes = []
    if split.copied_chars:
        notes.append(f"Left out {split.copied_chars:,} characters that repeat other passages.")
    if folded := [count for char, count in counts.items() if char not in vocabulary.ids]:
        notes.append(
            f"Folded the {len(folded):,} rarest characters, {sum(folded) / counts.total():.2%} "
            "of the text, into the unknown symbol."
        )
    if not vocabulary.items and _looks_like_a_list(vocabulary.decode(split.train.ids[:20_000])):
        notes.append("This looks like a list. To learn each line as an item, add --lines.")
    if settings.lines and any(format_of(file) in ("csv", "json") for file in files):
        notes.append("--lines takes a table's rows whole, header too. --field takes one column.")
    return notes


def _looks_like_a_list(text: str) -> bool:
    """Short lines, seldom indented, blank or punctuated at the end as verse and code are."""
    lines = text.strip().split("\n")
    plain = sum(
        len(line) < 45 and line[:1].isalnum() and line.rstrip()[-1].isalnum() for line in lines
    )
    return len(lines) >= 10 and plain > 0.8 * len(lines)


def _fingerprint(vocabulary: Vocabulary, train: Sequences, val: Sequences) -> str:
    digest = hashlib.sha256(vocabulary.chars.encode())
    for part in train, val:
        digest.update(part.ids.data)
        digest.update(part.starts.tobytes())
    return digest.hexdigest()
