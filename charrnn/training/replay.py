"""CUDA graphs. A step is hundreds of tiny kernels, which take longer to launch than to run."""

from collections.abc import Callable

import torch
from torch import Tensor


class Replayer:
    """Records the kernels that `work` launches, once for each shape, and then replays them.

    A replay runs no Python. So `work` must change tensors in place, and read none on the host.
    """

    def __init__(self, generator: torch.Generator) -> None:
        self._generator, self._stream = generator, torch.cuda.Stream()
        self._memory = torch.cuda.graph_pool_handle()  # one graph runs at a time, so all share it
        self._recordings: dict[object, tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}

    def __call__(self, work: Callable[..., None], *inputs: Tensor) -> None:
        shape = tuple(tensor.shape for tensor in inputs)
        if shape in self._recordings:
            graph, slots = self._recordings[shape]
            for slot, tensor in zip(slots, inputs, strict=True):
                slot.copy_(tensor)
            return graph.replay()

        # The first time is for real, and lets the libraries set themselves up off the record.
        graph, slots = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            work(*slots)
        graph.register_generator_state(self._generator)
        with torch.cuda.graph(graph, self._memory, self._stream, "thread_local"):
            work(*slots)
        self._recordings[shape] = graph, slots
