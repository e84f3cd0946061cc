"""Collect the nodes of an ONNX graph."""

from typing import Any

import numpy as np
from onnx import helper, numpy_helper

FAR = np.iinfo(np.int64).max


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, out: list[str] | None = None, **options: Any) -> str:
        """Each input is a name or an array. Gives the name of the first output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        out = out or [f"{operator}_{len(self.nodes)}"]
        # Some runtimes' optimisers trip over nodes that have no names.
        self.nodes.append(helper.make_node(operator, names, out, name=out[0], **options))
        return out[0]

    def slice(self, values: str, start: int, end: int = FAR, axis: int = 0, step: int = 1) -> str:
        return self.add("Slice", values, *map(integers, (start, end, axis, step)))

    def _constant(self, array: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(array, order="C"), name))
        return name


def integers(*values: int) -> Any:
    return np.array(values, np.int64)
