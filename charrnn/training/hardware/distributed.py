"""The processes that torchrun started, or just this one. Rank 0 leads: it writes and prints."""

import time
import uuid
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import torch
import torch.distributed as dist  # in some builds it is all but empty, so no name is imported

from charrnn.errors import CharRNNError, InputError
from charrnn.text.batches import shard_lanes
from charrnn.training.hardware import torchrun

_SECONDS_TO_JOIN = 600


class World:
    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size, self.is_leader = rank, size, rank == 0
        self._device_group: Any = None  # None is gloo's

    def connect(self, device: torch.device) -> None:
        """Choose how tensors on this device travel."""
        if self.size > 1 and device.type == "mps":
            raise InputError("Several processes cannot share mps. Give --device cpu.")
        if self.size > 1 and device.type == "cuda" and dist.is_nccl_available():
            self._device_group = dist.new_group(backend="nccl")

    def my_shards(self, lanes: int, count: int) -> list[slice]:
        """This process's share of `count` shards, or of a few more, so that all have as many."""
        return shard_lanes(lanes, count + -count % self.size)[self.rank :: self.size]

    def sum(self, tensor: torch.Tensor) -> torch.Tensor:
        """In place."""
        if self.size > 1:
            dist.all_reduce(tensor, group=self._device_group)
        return tensor

    def broadcast(self, tensor: torch.Tensor) -> None:
        """Give every process the leader's values."""
        if self.size > 1:
            dist.broadcast(tensor, 0, group=self._device_group)

    def gather[T](self, value: T) -> list[T]:
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def check_alike(self, value: Hashable, otherwise: str) -> None:
        if len(set(self.gather(value))) > 1:
            raise InputError(otherwise)

    def each[T](self, work: Callable[[], T]) -> T:
        """All do the work. If one fails, all raise its error, so that none is left waiting."""
        try:
            result = work()
        except CharRNNError as error:
            self.gather(error)
            raise
        for failure in filter(None, self.gather(cast(CharRNNError | None, None))):
            raise failure
        return result

    def from_leader[T](self, work: Callable[[], T]) -> T:
        """The leader does the work, and all get its result."""
        result: list[Any] = [self.each(lambda: work() if self.is_leader else None)]
        if self.size > 1:
            dist.broadcast_object_list(result)
        return result[0]

    def largest(self, *values: float) -> list[float]:
        """Each value's largest over the processes. It goes by the host, so no GPU has to wait."""
        if self.size == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(tensor, dist.ReduceOp.MAX)
        return tensor.tolist()


@contextmanager
def join_world() -> Iterator[World]:
    if torchrun.processes() == 1:
        yield World()
        return
    if not dist.is_available():
        raise InputError("This torch was built without torch.distributed. Use one process.")
    from torch.distributed.rendezvous import rendezvous

    store, rank, size = next(rendezvous("env://"))
    store = dist.PrefixStore(_name_this_attempt(store, rank, size), store)  # type: ignore[attr-defined]
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size)
    try:
        yield World(rank, size)
    except RuntimeError as error:
        if not isinstance(error, dist.DistError) and "gloo" not in str(error).lower():
            raise
        raise CharRNNError(
            f"Rank {rank} lost touch with another process: {' '.join(str(error).split())[:200]}\n"
            "If one was killed, --resume goes on from the last checkpoint."
        ) from None
    finally:
        dist.destroy_process_group()


def _name_this_attempt(store: Any, rank: int, size: int) -> str:
    """torchrun's store outlives a restart, with the dead workers' addresses still in it.

    So each attempt needs keys of its own, and machines need not agree on the count of restarts.
    Each follower asks under a new name, and the leader answers until all have heard.
    """
    name = f"charrnn/{uuid.uuid4()}"
    if rank:
        store.set(f"charrnn/asks/{rank}", name)
        name = store.get(name).decode()
        store.add(f"{name}/heard", 1)
        return name
    deadline = time.monotonic() + _SECONDS_TO_JOIN
    while store.add(f"{name}/heard", 0) < size - 1:
        if time.monotonic() > deadline:
            raise CharRNNError("Some of torchrun's processes never joined. See their output.")
        for follower in range(1, size):
            store.set(store.get(f"charrnn/asks/{follower}").decode(), name)
        time.sleep(0.02)
    return name
