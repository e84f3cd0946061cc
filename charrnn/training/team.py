"""The processes that torchrun started, or a team of one. Rank 0 leads: it writes and prints."""

import gc
import time
import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar, cast

import torch
import torch.distributed as dist
from torch.distributed import PrefixStore, Store  # type: ignore[attr-defined]
from torch.distributed.rendezvous import rendezvous
from torch.nn.parallel import DistributedDataParallel

from charrnn import torchrun
from charrnn.errors import CharRNNError, InputError

T = TypeVar("T")
_SECONDS_TO_JOIN = 600


class Team:
    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size, self.leads = rank, size, rank == 0
        self.wrappers: list[torch.nn.Module] = []

    def gather(self, value: T) -> list[T]:
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def each(self, work: Callable[[], T]) -> T:
        """All do the work. If one fails, all raise its error, so that none is left waiting."""
        try:
            result = work()
        except CharRNNError as error:
            self.gather(error)
            raise
        for failure in filter(None, self.gather(cast(CharRNNError | None, None))):
            raise failure
        return result

    def from_leader(self, work: Callable[[], T]) -> T:
        """The leader does the work, and all get its result."""
        result: list[Any] = [self.each(lambda: work() if self.leads else None)]
        if self.size > 1:
            dist.broadcast_object_list(result)
        return result[0]

    def largest(self, *values: float) -> list[float]:
        """Each value's largest over the team. It goes by the host, so no GPU has to wait."""
        if self.size == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64)
        dist.all_reduce(tensor, dist.ReduceOp.MAX)
        return tensor.tolist()

    def copy_from_leader(self, tensor: torch.Tensor) -> None:
        if self.size > 1:
            dist.broadcast(tensor, 0)

    def wrap(self, network: torch.nn.Module, device: torch.device) -> torch.nn.Module:
        """The network, with its gradients averaged over the team."""
        if self.size == 1:
            return network
        if device.type == "mps":
            raise InputError("Several processes cannot share mps. Give --device cpu.")
        nccl = device.type == "cuda" and dist.is_nccl_available()
        group = dist.new_group(backend="nccl") if nccl else None
        self.wrappers.append(DistributedDataParallel(network, process_group=group))
        return cast(torch.nn.Module, weakref.proxy(self.wrappers[-1]))


@contextmanager
def join_team() -> Iterator[Team]:
    if torchrun.processes() == 1:
        yield Team()
        return
    import_module("torch._dynamo")  # DistributedDataParallel would, on the clock of --time
    store, rank, size = next(rendezvous("env://"))
    store = PrefixStore(_name_this_attempt(store, rank, size), store)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size)
    team = Team(rank, size)
    try:
        yield team
    except RuntimeError as error:
        if not isinstance(error, dist.DistError) and "gloo" not in str(error).lower():
            raise
        raise CharRNNError(
            f"Rank {rank} lost touch with another process: {' '.join(str(error).split())[:200]}\n"
            "If one was killed, --resume goes on from the last checkpoint."
        ) from None
    finally:
        # A wrapper that outlives its group can deadlock with gloo's threads as it is freed.
        team.wrappers.clear()
        gc.collect()
        dist.destroy_process_group()


def _name_this_attempt(store: Store, rank: int, size: int) -> str:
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
