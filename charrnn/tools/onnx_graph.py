"""The model as an ONNX graph, built on ONNX's own recurrent operators."""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from charrnn.model.cells import CELLS
from charrnn.model.weights import NORM_EPSILON, Floats, Weights

_OPSET, _IR_VERSION = 17, 8  # the oldest with LayerNormalization, so that old runtimes load it
_GATE_ORDER = {"lstm": [0, 3, 1, 2], "gru": [1, 0, 2], "rnn": [0]}  # iofc from ifco, zrh from rzh


class _Graph:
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

    def _constant(self, array: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name


def to_onnx(weights: Weights) -> bytes:
    size, arrays, graph = weights.architecture, weights.arrays, _Graph()
    states = CELLS[size.cell].state_names

    def reorder(stacked: Floats) -> Floats:
        gates = np.split(stacked, len(_GATE_ORDER[size.cell]))
        return np.concatenate([gates[index] for index in _GATE_ORDER[size.cell]])[None]

    x = graph.add("Gather", arrays["embedding.weight"], "ids")
    for layer in range(size.layers):
        w_ih, w_hh, b_ih, b_hh = map(reorder, weights.layer(layer))
        before = [graph.add("Gather", state, np.array([layer], np.int64)) for state in states]
        output = graph.add(
            size.cell.upper(),
            *(x, w_ih, w_hh, np.concatenate([b_ih, b_hh], axis=1), "", *before),
            out=[f"{name}_{layer}" for name in ("output", *states)],
            hidden_size=size.hidden_size,
            **({"linear_before_reset": 1} if size.cell == "gru" else {}),
        )
        output = graph.add("Squeeze", output, np.array([1], np.int64))  # the axis of directions
        x = graph.add("Add", x, output) if layer else output
    norm = arrays["norm.weight"], arrays["norm.bias"]
    x = graph.add("LayerNormalization", x, *norm, epsilon=NORM_EPSILON)
    x = graph.add("MatMul", x, arrays["head.weight"].T)
    graph.add("Add", x, arrays["head.bias"], out=["logits"])
    for state in states:
        parts = [f"{state}_{layer}" for layer in range(size.layers)]
        graph.add("Concat", *parts, out=[f"{state}_out"], axis=0)

    value, floats = helper.make_tensor_value_info, TensorProto.FLOAT
    state_shape: list[int | str] = [size.layers, "batch", size.hidden_size]
    inputs = [value("ids", TensorProto.INT64, ["time", "batch"])]
    inputs += [value(state, floats, state_shape) for state in states]
    outputs = [value("logits", floats, ["time", "batch", size.vocab_size])]
    outputs += [value(f"{state}_out", floats, state_shape) for state in states]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "charrnn", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="charrnn",
    )
    vocab = [symbol or None for symbol in weights.vocabulary.symbols]
    metadata = {"vocab": vocab, "items": weights.vocabulary.items}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    return model.SerializeToString()
