"""Which model is the run's best, and whether it is worth waiting for a better one."""

import math
from collections.abc import Callable

from charrnn.model.weights import Weights
from charrnn.training.stateful import Stateful


class Best(Stateful):
    SAVED = "loss", "stale_validations"

    def __init__(self, patience: int | None) -> None:
        self._patience = patience or math.inf
        self.weights: Weights | None = None
        self.loss: float | None = None
        self.stale_validations = 0  # in a row, with no new best

    @property
    def is_out_of_patience(self) -> bool:
        return self.stale_validations >= self._patience

    def consider(self, validated: Weights, is_sound: Callable[[], bool]) -> bool:
        """Whether these are now the best weights."""
        if _or_inf(validated.val_loss) < _or_inf(self.loss) and is_sound():
            self.loss, self.stale_validations = validated.val_loss, 0
            return self.take_unless_worse(validated)
        self.stale_validations += 1
        return False

    def take_unless_worse(self, weights: Weights) -> bool:
        """Until there is a validation, the latest weights count as the best."""
        if self.weights and _or_inf(self.weights.val_loss) < _or_inf(weights.val_loss):
            return False
        self.weights = weights
        return True

    def renew_patience(self) -> None:
        self.stale_validations = 0

    def wait_for_one_more(self) -> None:
        """A run that is resumed with less patience still ends on a validation, and is saved."""
        self.stale_validations = int(min(self.stale_validations, self._patience - 1))

    def recover(self, on_disk: Weights | None) -> None:
        """After a kill, best.safetensors can be newer and better than the checkpoint's `loss`. If
        that file is gone, the next weights to validate must be kept."""
        self.weights, self.loss = on_disk, self.loss if on_disk else None


def _or_inf(loss: float | None) -> float:
    return math.inf if loss is None else loss
