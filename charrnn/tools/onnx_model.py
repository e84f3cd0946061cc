"""The model as an ONNX graph, built on ONNX's own recurrent operators."""

import json
import math

import numpy as np
from onnx import TensorProto, helper

from charrnn.model import ngrams
from charrnn.model.cells import CELLS
from charrnn.model.weights import NORM_EPSILON, Floats, Table, Weights
from charrnn.tools import onnx_pointer
from charrnn.tools.onnx_graph import FAR, Graph, integers

_OPSET, _IR_VERSION = 17, 8  # the oldest with LayerNormalization, so that old runtimes load it
_GATE_ORDER = {"lstm": [0, 3, 1, 2], "gru": [1, 0, 2], "rnn": [0]}  # iofc from ifco, zrh from rzh


def _ngram_rows(graph: Graph, weights: Weights, table: Table, layers: int) -> tuple[str, str]:
    """Each place's summed rows; and the spare layers, with the latest ids in their first units."""
    size, add = weights.architecture, graph.add
    reach, sliced = size.ngrams - 1, graph.slice
    spare = add("Transpose", sliced("h", size.layers), perm=[0, 2, 1])  # layers × units × batch
    before = add("Cast", sliced(add("Flatten", spare, axis=2), 0, reach), to=TensorProto.INT64)
    ids = add("Concat", before, "ids", axis=0)
    keys = add("Gather", ngrams.keys(weights.vocabulary), ids)
    totals: list[str] = []
    for back, multiplier in enumerate(ngrams.MULTIPLIERS[: size.ngrams]):
        term = add("Mul", sliced(keys, reach - back, -back or FAR), integers(multiplier))
        totals.append(add("Add", totals[-1], term) if totals else term)
    chosen = [add("Unsqueeze", totals[n - 1], integers(0)) for n in ngrams.orders(size.ngrams)]
    if size.label_rows:
        terms = np.array([ngrams.label_key(name) for name in weights.labels], np.int64)
        term = add("Gather", terms * ngrams.LABEL_MULTIPLIER, "label")
        chosen += [add("Add", total, term) for total in chosen]
    hashes = add("Mod", add("Concat", *chosen, axis=0), integers(ngrams.PRIME))
    firsts, counts = np.array(ngrams.regions(size), np.int64).T[..., None, None]
    rows = add("Add", add("Mod", hashes, counts), firsts)
    used, table = table.without_blanks()
    table = table.with_blanks(np.arange(used.sum() + 1) > 0)  # one stands for all the blank rows
    rows = add("Gather", (used.cumsum() * used).astype(np.int32), rows)
    values = add("Cast", add("Gather", table.bytes, rows), to=TensorProto.FLOAT)
    values = add("Mul", values, add("Gather", table.scales[:, None], rows))

    after = add("Cast", sliced(ids, -reach), to=TensorProto.FLOAT)
    after = add("Pad", after, integers(0, 0, layers * size.hidden_size - reach, 0))
    after = add("Reshape", after, integers(layers, size.hidden_size, -1))
    summed = add("ReduceSum", values, integers(0), keepdims=0)
    return summed, add("Transpose", after, perm=[0, 2, 1])


def to_onnx(weights: Weights) -> bytes:
    size, arrays, graph = weights.architecture, weights.arrays, Graph()
    states = CELLS[size.cell].state_names

    def reorder(stacked: Floats) -> Floats:
        gates = np.split(stacked, len(_GATE_ORDER[size.cell]))
        return np.concatenate([gates[index] for index in _GATE_ORDER[size.cell]])[None]

    x = graph.add("Gather", arrays["embedding.weight"], "ids")
    if weights.labels:
        x = graph.add("Add", x, graph.add("Gather", arrays["labels.weight"], "label"))
    # The last few ids travel in layers added to the state, so callers need know nothing of them.
    spare_layers = math.ceil(max(size.ngrams - 1, 0) / size.hidden_size)
    spare: list[str] = []
    if weights.table:
        looked_up, history = _ngram_rows(graph, weights, weights.table, spare_layers)
        x, spare = graph.add("Add", x, looked_up), [history]
    found = onnx_pointer.find(graph, weights) if size.pointer else None
    if found:
        x = graph.add("Add", x, onnx_pointer.embed(graph, weights, found))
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
    logits = graph.add("Add", graph.add("MatMul", x, arrays["head.weight"].T), arrays["head.bias"])
    logits = onnx_pointer.mix(graph, weights, found, x, logits) if found else logits
    graph.add("Identity", logits, out=["logits"])
    for state in states:
        parts = [f"{state}_{layer}" for layer in range(size.layers)]
        graph.add("Concat", *parts, *spare, out=[f"{state}_out"], axis=0)

    value, floats = helper.make_tensor_value_info, TensorProto.FLOAT
    state_shape: list[int | str] = [size.layers + spare_layers, "batch", size.hidden_size]
    inputs = [value("ids", TensorProto.INT64, ["time", "batch"])]
    inputs += [value(state, floats, state_shape) for state in states]
    if weights.labels:
        inputs.append(value("label", TensorProto.INT64, ["batch"]))
    outputs = [value("logits", floats, ["time", "batch", size.vocab_size])]
    outputs += [value(f"{state}_out", floats, state_shape) for state in states]
    if found:
        inputs.append(value("text", TensorProto.INT64, ["past", "batch"]))
        outputs.append(value("text_out", TensorProto.INT64, ["recent", "batch"]))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "charrnn", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="charrnn",
    )
    vocab = [symbol or None for symbol in weights.vocabulary.symbols]
    metadata = {"vocab": vocab, "items": weights.vocabulary.items}
    if weights.labels:
        metadata["labels"] = [name or None for name in weights.labels]
    helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
    return model.SerializeToString()
