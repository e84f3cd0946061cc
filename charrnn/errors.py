"""The exceptions that charrnn raises. Each message gives the cause and what to do."""


class CharRNNError(Exception):
    """The base of them all. Raised itself when work fails part-way, as on a full disk."""

    exit_status = 1


class InputError(CharRNNError, ValueError):
    """A setting, an argument or a file cannot be used."""

    exit_status = 2


class ModelFileError(InputError):
    """A model file is missing, damaged, foreign or too new."""


class DivergedError(CharRNNError):
    """Training blew up. The checkpoints from before it are whole."""


class SamplingError(CharRNNError):
    """The model gave no acceptable sample in a bounded number of tries."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped training. The run was saved, unless the message says why not.

    It is a KeyboardInterrupt so that Ctrl-C still ends a script that catches Exception.
    """

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.exit_status = 128 + signal_number
