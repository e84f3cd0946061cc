"""CUDA graphs. A step is hundreds of tiny kernels, which take longer to launch than to run."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Function = Callable[[Any], tuple[Tensor, ...]]


class CudaGraphs:
    """Records the kernels that a function launches, once for each shape, and then replays them.

    The function takes a named tuple of tensors and Nones, and gives a tuple of tensors, which the
    next call overwrites. A replay runs no Python, so the function must have no side effects, draw
    no random numbers, and read no tensor on the host.
    """

    def __init__(self) -> None:
        self._stream = torch.cuda.Stream()
        self._memory = torch.cuda.graph_pool_handle()  # one graph runs at a time, so all share it
        self._recordings: dict[object, tuple[torch.cuda.CUDAGraph, Any, list[Tensor]]] = {}
        self._outputs: dict[object, Tensor] = {}  # shared too, or each would hold a whole gradient

    def __call__(self, function: Function, inputs: Any) -> Any:
        """The function is not kept: in a cycle, graphs could be freed amid another's capture."""
        shapes = tuple(None if tensor is None else tensor.shape for tensor in inputs)
        if shapes not in self._recordings:
            self._recordings[shapes] = self._record(function, inputs)
        graph, slots, outputs = self._recordings[shapes]
        for slot, tensor in zip(slots, inputs, strict=True):
            if tensor is not None:
                slot.copy_(tensor)
        graph.replay()
        return tuple(outputs)

    def _record(
        self, function: Function, inputs: Any
    ) -> tuple[torch.cuda.CUDAGraph, Any, list[Tensor]]:
        slots = inputs._make(None if tensor is None else tensor.clone() for tensor in inputs)
        # A first run lets the libraries set themselves up off the record.
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            results = function(slots)
        torch.cuda.current_stream().wait_stream(self._stream)
        outputs = [self._outputs.setdefault((i, r.shape), r) for i, r in enumerate(results)]

        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._memory, self._stream, "thread_local"):
            for output, result in zip(outputs, function(slots), strict=True):
                output.copy_(result)
        return graph, slots, outputs
