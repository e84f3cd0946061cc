"""Read a run's data again. Its folder has no copy, only where the data was and its fingerprints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from charrnn import config
from charrnn.config import Settings
from charrnn.display.printable import shorten
from charrnn.errors import InputError, ModelFileError
from charrnn.store import migrations
from charrnn.store.model_file import read_header
from charrnn.store.run_folder import RunFolder
from charrnn.text.corpus import Corpus, load_corpus, load_text, text_fingerprint
from charrnn.text.files import finding
from charrnn.text.files.source import STDIN, Source
from charrnn.text.vocabulary import Ids, Vocabulary


class DataChanged(InputError):
    pass


@dataclass(frozen=True)
class RunData:
    folder: RunFolder
    settings: Settings
    vocabulary: Vocabulary
    fingerprint: str
    text_fingerprint: str | None  # None in a run of an earlier format
    format: int | None

    @staticmethod
    def of(folder: RunFolder) -> "RunData":
        if not folder.last.is_file():
            raise ModelFileError(f"{folder.last} is gone, and with it where the run's data is.")
        header = read_header(folder.last)
        try:
            saved = header.training or {}
            prints = saved["fingerprint"], saved["text_fingerprint"]
            settings = config.parse(saved["settings"])
        except (TypeError, KeyError):
            raise ModelFileError(f"{folder.last} holds a model, but no run.") from None
        vocabulary = Vocabulary(header.vocab, header.items)
        return RunData(folder, settings, vocabulary, *prints, header.format)

    def moved_to(self, paths: Sequence[str]) -> "RunData":
        data = [finding.resolve(path) for path in paths] or self.settings.data
        return replace(self, settings=self.settings.updated({"data": data}))

    def corpus(self, piped: Source | None = None) -> Corpus:
        """Split as it was, and with its private details as they stand."""
        corpus = load_corpus(self.settings, piped or self._piped_copy(), saved=self.vocabulary)
        if corpus.fingerprint != self.fingerprint:
            raise self._changed()
        return corpus

    def text(self) -> Ids:
        """All of it, as it was read."""
        copy = migrations.copied_text(self.folder.copied_text, self.vocabulary)
        if copy is not None:
            return copy
        expected = self.text_fingerprint or self.corpus().text_fingerprint
        ids = load_text(self.settings, self._piped_copy(), self.vocabulary)
        if text_fingerprint(ids) != expected:
            raise self._changed()
        return ids

    def _piped_copy(self) -> Source | None:
        is_piped, copy = STDIN in (*self.settings.data, self.settings.val), self.folder.piped_copy
        return Source(copy, str(copy)) if is_piped else None

    def _changed(self) -> DataChanged:
        first, *others = self.settings.data
        name = shorten(self.folder.piped_copy if first == STDIN else first)
        problem = f"The data ({name}{' and more' * bool(others)}) has changed since this run began"
        if self.text_fingerprint is None:
            release = "0.2.0" if self.format == 1 else "0.3.0"
            problem += f", or this release reads or splits it differently than {release} did"
        return DataChanged(problem)
