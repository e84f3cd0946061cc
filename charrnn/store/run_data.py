"""Read a run's data again. Its folder has no copy, only where the data was and its fingerprints."""

from collections.abc import Sequence
from dataclasses import replace

from charrnn.display.printable import shorten
from charrnn.errors import InputError
from charrnn.store import migrations
from charrnn.store.checkpoint import SavedRun
from charrnn.store.run_folder import RunFolder
from charrnn.text.corpus import Corpus, load_corpus, load_text, text_fingerprint
from charrnn.text.files import finding
from charrnn.text.files.source import STDIN, Source
from charrnn.text.reading.reading import Reading
from charrnn.text.vocabulary import Ids


class DataChanged(InputError):
    pass


def moved(run: SavedRun, paths: Sequence[str]) -> SavedRun:
    data = [finding.resolve(path) for path in paths] or run.settings.data
    return replace(run, settings=run.settings.updated({"data": data}))


def corpus(folder: RunFolder, run: SavedRun, piped: Source | None = None) -> Corpus:
    """Split as it was, and with its private details as they stand."""
    reading = Reading.of(run.settings, piped or _piped_copy(folder, run), run.vocabulary.items)
    found = load_corpus(reading, run.vocabulary.chars)
    if found.fingerprint != run.fingerprint:
        raise _changed(folder, run)
    return found


def text(folder: RunFolder, run: SavedRun) -> Ids:
    """All of it, as it was read."""
    if (copy := migrations.copied_text(folder.copied_text, run.vocabulary)) is not None:
        return copy
    expected = run.text_fingerprint or corpus(folder, run).text_fingerprint
    ids = load_text(run.settings, _piped_copy(folder, run), run.vocabulary)
    if text_fingerprint(ids) != expected:
        raise _changed(folder, run)
    return ids


def _piped_copy(folder: RunFolder, run: SavedRun) -> Source | None:
    is_piped = STDIN in (*run.settings.data, run.settings.val)
    return Source(folder.piped_copy, str(folder.piped_copy)) if is_piped else None


def _changed(folder: RunFolder, run: SavedRun) -> DataChanged:
    first, *others = run.settings.data
    name = shorten(folder.piped_copy if first == STDIN else first)
    problem = f"The data ({name}{' and more' * bool(others)}) has changed since this run began"
    if release := migrations.RELEASES.get(run.format):
        problem += f", or this release reads or splits it differently than {release} did"
    return DataChanged(problem)
