"""All that a run works with."""

from typing import NamedTuple

from charrnn.training.hardware.backend import Backend
from charrnn.training.hardware.distributed import World
from charrnn.training.hardware.threads import Workers


class Hardware(NamedTuple):
    backend: Backend
    workers: Workers
    world: World
