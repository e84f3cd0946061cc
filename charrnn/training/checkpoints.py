"""Save a run, and open a saved one to go on with it."""

from dataclasses import asdict, dataclass

from charrnn import config
from charrnn.config import BUDGETS, Settings
from charrnn.errors import InputError, ModelFileError
from charrnn.options import flag
from charrnn.store.model_file import TrainingState, read_model, write_model
from charrnn.store.run_folder import RunFolder
from charrnn.training.schedule import Position
from charrnn.weights import Floats, Weights

PRIVATE = {"data", "val", "include", "init_from"}  # paths, which a shared model does not hold
_MAY_CHANGE = {
    *BUDGETS,
    *("patience", "device", "precision", "threads", "eval_every", "save_every"),
    *("out", "resume", "overwrite", "quiet"),
    *("data", "val"),  # files may move; their contents are checked
}


@dataclass(frozen=True)
class Checkpoint:
    weights: Weights
    settings: Settings
    position: Position
    fingerprint: str
    known_chars: str  # those of the model that it was fine-tuned from
    trainer: dict[str, Floats]

    def write(self, folder: RunFolder) -> None:
        values = {
            "settings": self.settings.model_dump(),
            "position": asdict(self.position),
            "fingerprint": self.fingerprint,
            "known_chars": self.known_chars,
        }
        write_model(folder.last, self.weights, TrainingState(values, self.trainer))

    @staticmethod
    def read(folder: RunFolder) -> "Checkpoint":
        weights, training = read_model(folder.last)
        try:
            if training is None:
                raise TypeError
            values = training.values
            settings = config.parse({"smoothing": 0} | values["settings"])  # 0.1.0 had none
            position = Position(**values["position"])
            fingerprint, known = values["fingerprint"], values["known_chars"]
        except (TypeError, KeyError, AttributeError):
            raise ModelFileError(
                f"{folder.last} holds a model, but no run to resume. Use it with --init-from."
            ) from None
        return Checkpoint(weights, settings, position, fingerprint, known, training.arrays)

    def settings_with(self, given: Settings, folder: RunFolder) -> Settings:
        """The saved settings, with those changes that leave it the same run."""
        for name, value in given.given().items():
            saved = getattr(self.settings, name)
            if name not in _MAY_CHANGE and value != saved:
                raise InputError(
                    f"{flag(name)} ({name}) cannot change on resuming: the run has {saved}, "
                    f"not {value}.\nLeave it out, or start a new run with --init-from {folder.path}"
                )
        return self.settings.updated(given.given())
