"""Each part of the loop owns its state, and hands it over for a checkpoint."""

from typing import Any, ClassVar


class Stateful:
    SAVED: ClassVar[tuple[str, ...]]  # the attributes that a resumed run needs, all fit for JSON

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.SAVED}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """What was None, and so not yet known, stays as this part has found it."""
        for name in self.SAVED:
            if state[name] is not None:
                setattr(self, name, state[name])
