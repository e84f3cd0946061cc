"""Read the data, choose its vocabulary, and split it into training and validation."""

import hashlib
import os
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from charrnn import limits
from charrnn.config import Settings
from charrnn.errors import InputError
from charrnn.text.advice import notes_on
from charrnn.text.encoder import BLOCK, Sequences
from charrnn.text.files.source import Source
from charrnn.text.labelling import Recorder
from charrnn.text.labels import Labels
from charrnn.text.lookup.seen_items import Hashes
from charrnn.text.reading.reading import Reading
from charrnn.text.split.held_out import Split, held_out_items, or_default, split_text
from charrnn.text.vocabulary import Ids, Vocabulary


@dataclass(frozen=True)
class Corpus:
    name: str
    vocabulary: Vocabulary
    train: Sequences  # running text is a single sequence
    val: Sequences
    val_fraction: float | None  # None with a validation file
    labels: Labels
    counts: NDArray[np.int64]  # of each id in `train`
    seen: Hashes | None  # of every distinct item, sorted
    fingerprint: str  # tells whether a resumed run has the same data, split alike
    text_fingerprint: str  # of the text before it was split, which is quicker to check
    notes: list[str]

    @property
    def longest_item(self) -> int:
        if not self.vocabulary.items:
            return 0
        return int(max(self.train.lengths.max(), self.val.lengths.max(initial=0))) - 1


def load_corpus(reading: Reading, saved_chars: str | None = None) -> Corpus:
    """A resumed run keeps the characters that it has."""
    reader, settings, items = reading.reader, reading.settings, reading.items
    files, val_files = reading.files, reading.val_files
    name = files[0].name + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")
    recorder = Recorder(reader, items)
    tape = recorder.tape
    recorder.record(files)
    size, data_sequences, labels = len(tape), tape.sequence_count, recorder.labels()
    if size < limits.MIN_CHARS:
        raise InputError(
            f"{name} has too little text: {size} characters, and the minimum is {limits.MIN_CHARS}."
        )
    if len(labels) == 1:
        raise InputError(
            f"--label {settings.label} is missing or empty in every row of {name}. "
            "Leave out --field to see the columns."
        )
    if val_files:
        recorder.record(val_files, held_out=True)
    char_counts = tape.counts()
    vocabulary = Vocabulary(saved_chars or _choose_chars(char_counts, settings.max_vocab), items)
    everything, seen = tape.finish(vocabulary), recorder.take_hashes() if items else None

    as_read = text_fingerprint(everything.ids[: size + items])
    if val_files:
        train = everything.select(slice(data_sequences))
        train = train if items else Sequences.of_text(everything.ids[:size], everything.labels)
        split = Split(train, everything.select(slice(data_sequences, None)), None)
        if not split.val.chars:
            raise InputError(f"--val {val_files[0].name} has too little text to score.")
    elif items:
        fraction = or_default(settings.val_fraction, everything.chars, vocabulary)
        held_out = held_out_items(recorder.take_keys(), fraction, name)
        split = Split(everything.select(~held_out), everything.select(held_out), fraction)
    else:
        split = split_text(everything, vocabulary, settings.val_fraction)
    if split.train.chars < 2:
        raise InputError(f"--val-fraction {split.fraction} leaves nothing of {name} to train on.")

    advice = notes_on(char_counts, vocabulary, split, files, settings)
    return Corpus(
        name=name,
        vocabulary=vocabulary,
        train=split.train,
        val=split.val,
        val_fraction=split.fraction,
        labels=labels,
        counts=split.train.counts(len(vocabulary)),
        seen=seen,
        fingerprint=_fingerprint(vocabulary, labels, split),
        text_fingerprint=as_read,
        notes=reading.notes + reader.skipped.notes() + advice,
    )


def load_text(settings: Settings, piped: Source | None, vocabulary: Vocabulary) -> Ids:
    """The data as it is read, with nothing held out and no `--val` file."""
    if settings.val and not os.path.exists(settings.val):
        settings = settings.updated({"val": None})
    reading = Reading.of(settings, piped, vocabulary.items)
    recorder = Recorder(reading.reader, reading.items, hashes=False)
    recorder.record(reading.files)
    return recorder.tape.finish(vocabulary).ids


def _choose_chars(counts: Counter[str], max_vocab: int | None) -> str:
    chars = "".join(sorted(counts, key=lambda char: (-counts[char], char))[:max_vocab])
    if len(chars) > limits.MAX_VOCABULARY:
        raise InputError(
            f"The vocabulary is over the limit of {limits.MAX_VOCABULARY:,}. Set --max-vocab."
        )
    return chars


def text_fingerprint(ids: Ids) -> str:
    return _digest("", [(ids, "<u2")])


def _fingerprint(vocabulary: Vocabulary, labels: Labels, split: Split) -> str:
    arrays = []
    for part in split.train, split.val:
        arrays += [(part.ids, "<u2"), (part.starts, "<i8")]
        if part.labels:
            arrays += [(part.labels.starts, "<i8"), (part.labels.ids, "<i4")]
    return _digest(vocabulary.chars + "\n".join(labels), arrays)


def _digest(text: str, arrays_and_types: list[tuple[Ids, str]]) -> str:
    digest = hashlib.sha256(text.encode())
    for array, type in arrays_and_types:
        for start in range(0, len(array), BLOCK):
            digest.update(array[start : start + BLOCK].astype(type).data)
    return digest.hexdigest()
