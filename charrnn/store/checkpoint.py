"""last.safetensors: the averaged weights, and all else that resuming needs."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any, NamedTuple

from numpy.typing import NDArray

from charrnn import config
from charrnn.config import Settings
from charrnn.errors import ModelFileError
from charrnn.model.weights import Weights
from charrnn.store.model_file import FORMAT, TrainingState, read_header, read_model, write_model
from charrnn.store.run_folder import RunFolder
from charrnn.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class SavedRun:
    """What the file's header says of the run."""

    settings: Settings
    vocabulary: Vocabulary
    fingerprint: str  # these two are of the data
    text_fingerprint: str | None  # None in a run of an earlier format
    parts: dict[str, dict[str, Any]]  # the state of each part of the loop
    finished: bool
    format: int = FORMAT

    @staticmethod
    def read(folder: RunFolder) -> SavedRun:
        if not folder.last.is_file():
            raise ModelFileError(f"{folder.last} is gone, and with it where the run's data is.")
        header = read_header(folder.last)
        try:
            saved, vocabulary = header.training or {}, Vocabulary(header.vocab, header.items)
            rest = (saved[key] for key in ("fingerprint", "text_fingerprint", "parts", "finished"))
            run = SavedRun(config.parse(saved["settings"]), vocabulary, *rest)
        except TypeError, KeyError, AttributeError:
            raise ModelFileError(
                f"{folder.last} holds a model, but no run to resume. Use it with --init-from."
            ) from None
        return replace(run, format=header.format)

    @property
    def step(self) -> int:
        return self.parts["clock"]["step"]

    @property
    def seconds(self) -> float:
        return self.parts["clock"]["seconds"]


class Checkpoint(NamedTuple):
    run: SavedRun
    weights: Weights
    arrays: dict[str, NDArray[Any]]  # the trainer's

    @staticmethod
    def read(folder: RunFolder) -> Checkpoint:
        weights, training = read_model(folder.last)
        return Checkpoint(SavedRun.read(folder), weights, training.arrays if training else {})

    def write(self, folder: RunFolder) -> None:
        values = {
            "settings": self.run.settings.model_dump(),
            "fingerprint": self.run.fingerprint,
            "text_fingerprint": self.run.text_fingerprint,
            "parts": self.run.parts,
            "finished": self.run.finished,
            "release": version("charrnn"),
        }
        write_model(folder.last, self.weights, TrainingState(values, self.arrays))
