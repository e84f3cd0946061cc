"""Threads that each do whole tasks, such as one shard's forward and backward pass.

Torch's own threads would share out every small product. They meet hundreds of times in a step, so
one that has to wait for its core holds up the rest, and how they divide a sum changes its last
bits. Here each task runs on one thread from start to end, and results are combined in order. So
the number of threads changes only the time.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

_NUMBERS_IN_A_TASK = 2**20


class Workers:
    def __init__(self, helpers: ThreadPoolExecutor | None = None) -> None:
        self._helpers = helpers

    def map[Task, Result](
        self, work: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        """The caller works too: on the first task, then on any that no helper has begun."""
        if self._helpers is None or len(tasks) < 2:
            return [work(task) for task in tasks]
        futures = {i: self._helpers.submit(work, tasks[i]) for i in range(1, len(tasks))}
        done = {0: work(tasks[0])}
        for index in reversed(futures):
            if futures[index].cancel():
                done[index] = work(tasks[index])
        return [done[i] if i in done else futures[i].result() for i in range(len(tasks))]

    def sum(self, vectors: Sequence[Tensor], out: Tensor) -> None:
        def add_up(part: slice) -> None:
            total = out[part].copy_(vectors[0][part])
            for vector in vectors[1:]:
                total += vector[part]

        size = _NUMBERS_IN_A_TASK if self._helpers else len(out)
        self.map(add_up, [slice(start, start + size) for start in range(0, len(out), size)])


@contextmanager
def start_workers(count: int) -> Iterator[Workers]:
    """The caller's thread is one of them, and gets its own settings back afterwards."""
    threads, flushing = torch.get_num_threads(), (torch.tensor(1e-39) * 1).item() == 0
    try:
        _set_up_thread()
        with (
            threadpool_limits(1, "blas"),  # NumPy's threads spin for seconds if a core is busy
            ThreadPoolExecutor(max(count - 1, 1), "charrnn", _set_up_thread) as pool,
        ):
            yield Workers(pool if count > 1 else None)
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(flushing)


def _set_up_thread() -> None:
    torch.get_num_threads()  # a thread's first call sets torch's default, over anything set before
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # arithmetic on denormals is many times slower
