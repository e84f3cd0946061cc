"""All that a run works with."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from charrnn.config import Settings
from charrnn.training.hardware.backend import Backend, choose_backend
from charrnn.training.hardware.distributed import World
from charrnn.training.hardware.threads import Workers, start_workers


class Hardware(NamedTuple):
    backend: Backend
    workers: Workers
    world: World

    def cores_for(self, settings: Settings) -> int:
        """Of all the processes. Only under --time, which is not exact, may threads have a say."""
        cores, threads = self.world.gather((self.backend.cores, self.backend.threads))[0]
        return (min(cores, threads) if settings.time else cores) * self.world.size


@contextmanager
def open_hardware(settings: Settings, world: World) -> Iterator[Hardware]:
    backend = world.each(lambda: choose_backend(settings))
    world.check_alike(
        (backend.device.type, backend.precision),
        "The machines differ in their kind of device or precision, so their weights would "
        "drift apart. Give all the same --device, and --precision fp32.",
    )
    with backend.in_use(), start_workers(backend.threads) as workers:
        world.connect(backend.device)
        yield Hardware(backend, workers, world)
