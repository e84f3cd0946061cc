"""Where the step runs: the device, threads, processes and CUDA graphs."""

from typing import NamedTuple

from charrnn.training.hardware.device import Device
from charrnn.training.hardware.distributed import World
from charrnn.training.hardware.threads import Workers


class Hardware(NamedTuple):
    device: Device
    workers: Workers
    world: World
