"""What a checkpoint holds. Reading one needs no torch."""

from dataclasses import asdict, dataclass

from charrnn import config
from charrnn.config import Settings
from charrnn.errors import ModelFileError
from charrnn.model.weights import Floats, Weights
from charrnn.store.model_file import TrainingState, read_model, write_model
from charrnn.store.run_folder import RunFolder
from charrnn.training.schedule import Position


@dataclass(frozen=True)
class Checkpoint:
    """last.safetensors: the averaged weights, and all else that resuming needs."""

    weights: Weights
    settings: Settings
    position: Position
    fingerprint: str  # these two are of the data
    text_fingerprint: str | None
    trainer: dict[str, Floats]
    release: str | None  # of the charrnn that saved it, where it says

    def write(self, folder: RunFolder) -> None:
        values = {
            "settings": self.settings.model_dump(),
            "position": asdict(self.position),
            "fingerprint": self.fingerprint,
            "text_fingerprint": self.text_fingerprint,
            "release": self.release,
        }
        write_model(folder.last, self.weights, TrainingState(values, self.trainer))

    @staticmethod
    def read(folder: RunFolder) -> "Checkpoint":
        weights, training = read_model(folder.last)
        try:
            if training is None:
                raise TypeError
            values = training.values
            settings, position = config.parse(values["settings"]), Position(**values["position"])
            prints, release = (
                (values["fingerprint"], values["text_fingerprint"]),
                values.get("release"),
            )
        except (TypeError, KeyError, AttributeError):
            raise ModelFileError(
                f"{folder.last} holds a model, but no run to resume. Use it with --init-from."
            ) from None
        return Checkpoint(weights, settings, position, *prints, training.arrays, release)
