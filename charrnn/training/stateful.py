"""Each part of the loop owns its state, and hands it over for a checkpoint."""

from typing import Any, ClassVar


class Stateful:
    SAVED: ClassVar[tuple[str, ...]]  # the attributes that a resumed run needs, all fit for JSON

    def state_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.SAVED}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in self.SAVED:
            setattr(self, name, state[name])
