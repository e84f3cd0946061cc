"""Read the data, choose its vocabulary, and split it into training and validation."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charrnn import limits
from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.text.decoding import read_chunks
from charrnn.text.reader import Reader
from charrnn.text.seen import Hashes, hash_items
from charrnn.text.sources import Source
from charrnn.text.tape import BLOCK, Sequences, Tape, in_groups
from charrnn.text.vocabulary import Vocabulary

VAL_FRACTION = 0.1
VAL_CAP = 200_000  # characters: enough to tell losses 0.003 apart, and quick to score


@dataclass(frozen=True)
class Corpus:
    name: str
    vocabulary: Vocabulary
    train: Sequences  # running text is a single sequence
    val: Sequences
    val_fraction: float | None  # None with a validation file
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
    settings: Settings, piped: Source | None = None, known: str = "", val_apart: bool = True
) -> Corpus:
    """`known` holds characters that stay in the vocabulary, such as a base model's."""
    reader = Reader(settings.lines, settings.field, settings.include, settings.encoding, piped)
    files = reader.find(settings.data)
    val_files = reader.find([settings.val]) if settings.val else []
    overlap = ""
    if val_files and val_apart:
        files, overlap = _without(val_files, files)
    name = files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
    items = reader.holds_items(files)

    tape = Tape()
    record = _record_items if items else _record_text
    keys = record(tape, reader, files)
    size, data_sequences = len(tape) - (items and len(tape) > 0), tape.sequence_count
    if size < limits.MIN_CHARS:
        raise InputError(
            f"{name} has too little text: {size} characters, and the minimum is {limits.MIN_CHARS}."
        )
    keys = np.concatenate([keys, record(tape, reader, val_files)])
    char_counts = tape.counts()
    vocabulary = _choose_vocabulary(char_counts, settings.max_vocab, known, items)
    everything = tape.finish(vocabulary)

    fraction = settings.val_fraction
    if fraction is None:
        fraction = min(VAL_FRACTION, VAL_CAP / size)
    if val_files:
        train = everything.select(slice(data_sequences))
        train = train if items else Sequences.of_text(everything.ids[:size])
        val = everything.select(slice(data_sequences, None))
        if not val.chars:
            raise InputError(f"--val {val_files[0].name} has too little text to score.")
    elif items:
        held_out = _held_out_items(keys["place"], fraction, name)
        train, val = everything.select(~held_out), everything.select(held_out)
    else:
        train, val = _split_text(everything, fraction)
    if train.chars < 2:
        raise InputError(f"--val-fraction {fraction} leaves nothing of {name} to train on.")

    counts = train.counts(len(vocabulary))
    notes = reader.notes() + _advice(char_counts, vocabulary, train, files, settings)
    notes += [overlap] if overlap else []
    seen = np.unique(keys["hash"]) if items else None
    fingerprint = _fingerprint(vocabulary, train, val)
    share = None if val_files else fraction
    return Corpus(name, vocabulary, train, val, share, counts, seen, fingerprint, notes)


def _without(val_files: list[Source], files: list[Source]) -> tuple[list[Source], str]:
    """The files to train on, and what to say of those that validate too."""
    held_out = {file.path.resolve() for file in val_files}
    rest = [file for file in files if file.path.resolve() not in held_out]
    if not rest:
        return files, "--val is the training text itself, so its loss will flatter the model."
    return rest, "Left what --val names out of the training text." * (len(rest) < len(files))


# An item's hash, and a number in [0, 1) that copies share and that decides its side of the split.
_ITEM_KEY = np.dtype([("hash", "u8"), ("place", "f8")])


def _record_items(tape: Tape, reader: Reader, files: Sequence[Source]) -> NDArray[np.void]:
    keys = [np.empty(0, _ITEM_KEY)]
    for group in in_groups(reader.items(files)):
        tape.add_items(group)
        crc = np.array([zlib.crc32(item.encode()) for item in group], np.int64)
        keys.append(np.empty(len(group), _ITEM_KEY))
        keys[-1]["hash"] = hash_items(group)
        keys[-1]["place"] = (crc % 10 + crc / 2**32) / 10  # under 0.1: a multiple of ten
    return np.concatenate(keys)


def _record_text(tape: Tape, reader: Reader, files: Sequence[Source]) -> NDArray[np.void]:
    def chunks(file: Source) -> Iterator[str]:
        last = "\n"
        for chunk in read_chunks(file, reader.encoding):
            last = chunk[-1:] or last
            yield chunk
        if last != "\n" and file is not files[-1]:
            yield "\n"  # or its last word would run into the next file's first

    for file in files:
        tape.add_text(chunks(file))
    return np.empty(0, _ITEM_KEY)


def _choose_vocabulary(
    counts: Counter[str], max_vocab: int | None, known: str, items: bool
) -> Vocabulary:
    commonest = sorted(counts, key=lambda char: (-counts[char], char))[:max_vocab]
    vocabulary = Vocabulary([*commonest, *known], items)
    if len(vocabulary.chars) > limits.MAX_VOCABULARY:
        raise InputError(
            f"The vocabulary is over the limit of {limits.MAX_VOCABULARY:,}. Set --max-vocab."
        )
    return vocabulary


def _held_out_items(places: NDArray[np.float64], fraction: float, name: str) -> NDArray[np.bool]:
    """About `fraction` of the items, with at least one on each side."""
    if fraction == 0:
        return np.zeros(len(places), bool)
    if places.min() == places.max():
        raise InputError(
            f"{name} has only one distinct item, and the minimum is 2, so that one can validate. "
            "Add more, or give --val-fraction 0."
        )
    return ((places < fraction) | (places == places.min())) & (places < places.max())


def _split_text(files: Sequences, fraction: float) -> tuple[Sequences, Sequences]:
    """Hold out the end of each file. The rest closes up in place, so the text is never copied."""
    ids = files.ids
    ends = np.append(files.starts[1:], len(ids))
    if fraction:
        fraction = max(fraction, 2 / len(ids))
    # Rounding the running total, not each file's share, lets tiny files take part.
    tails = np.diff(np.ceil(np.round(ends * fraction, 6)).astype(np.int64), prepend=0)
    val = np.concatenate([ids[end - tail : end] for end, tail in zip(ends, tails, strict=True)])
    kept = 0
    for start, stop in zip(files.starts, ends - tails, strict=True):
        for first in range(start, stop, BLOCK):
            block = ids[first : min(first + BLOCK, stop)]
            ids[kept : kept + len(block)] = block
            kept += len(block)
    return Sequences.of_text(ids[:kept]), Sequences.of_text(val)


def _advice(
    counts: Counter[str],
    vocabulary: Vocabulary,
    train: Sequences,
    files: Sequence[Source],
    settings: Settings,
) -> list[str]:
    notes = []
    if folded := [count for char, count in counts.items() if char not in vocabulary.ids]:
        notes.append(
            f"Folded the {len(folded):,} rarest characters, {sum(folded) / counts.total():.2%} "
            "of the text, into the unknown symbol."
        )
    if not vocabulary.items and _looks_like_a_list(vocabulary.decode(train.ids[:20_000])):
        notes.append("This looks like a list. To learn each line as an item, add --lines.")
    if settings.lines and any(file.format in ("csv", "json") for file in files):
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
