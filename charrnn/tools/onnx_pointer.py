"""The pointer in ONNX, which cannot search a string. So each place is compared with every other."""

import numpy as np
from onnx import TensorProto

from charrnn.model.pointer import DEPTH, FADING, LENGTHS, MOST_TRUST, Candidates
from charrnn.model.weights import TINY, Weights
from charrnn.tools.onnx_graph import FAR, Graph, integers


def find(graph: Graph, weights: Weights) -> Candidates:
    """Time × batch × slots, from the inputs `text` and `ids`. It also makes `text_out`."""
    add, reach, symbols = graph.add, weights.architecture.pointer, len(weights.vocabulary)
    text = add("Concat", "text", "ids", axis=0)
    add("Identity", graph.slice(text, -reach), out=["text_out"])
    before = add("Shape", "text", end=1)

    def of_now(values: str) -> str:
        return add("Slice", values, before, integers(FAR))

    # The axes are: the place that is read, the batch, and the place that it may match.
    numbers = add("CumSum", add("Add", add("Mul", text, integers(0)), integers(1)), np.array(0))
    now, then = add("Unsqueeze", of_now(numbers), integers(2)), add("Transpose", numbers)
    back = add("Sub", now, then)
    spare = add("Sub", add("Min", now, integers(reach)), back)  # characters in sight, up to then
    # One number holds where a match ends and what follows it, so the largest are the latest.
    following = add("Transpose", add("Pad", text, integers(-1, 0, 1, 0)))
    packed = add("Add", add("Mul", then, integers(symbols)), following)

    agree, latest = add("Greater", back, integers(0)), []
    for length in range(1, LENGTHS[-1] + 1):
        shifted = graph.slice(add("Pad", text, integers(length, 0, 0, 0)), 1, 1 - length or FAR)
        ours, theirs = add("Unsqueeze", of_now(shifted), integers(2)), add("Transpose", shifted)
        agree = add("And", agree, add("Equal", ours, theirs))
        if length in LENGTHS:
            in_sight = add("And", agree, add("GreaterOrEqual", spare, integers(length)))
            found = add(
                "Pad", add("Where", in_sight, packed, integers(0)), integers(0, 0, 0, 0, 0, DEPTH)
            )
            latest.append(
                add("TopK", found, integers(DEPTH), out=[f"latest_{length}", f"_{length}"])
            )

    slots = add("Concat", *latest, axis=2)
    distances = add(
        "Mul", add("Sub", now, add("Div", slots, integers(symbols))), _is_nonzero(graph, slots)
    )
    return Candidates(add("Mod", slots, integers(symbols)), distances)


def _is_nonzero(graph: Graph, values: str) -> str:
    """1 where these are not 0."""
    return graph.add("Min", values, integers(1))


def embed(graph: Graph, weights: Weights, found: Candidates) -> str:
    add, arrays = graph.add, weights.arrays
    are_there = _is_nonzero(graph, graph.slice(found.distances, 0, axis=2, step=DEPTH))
    counts = add("ReduceSum", are_there, integers(2))
    slot = add("Mul", add("Max", add("Sub", counts, integers(1)), integers(0)), integers(DEPTH))
    foretold = add("GatherElements", found.ids, slot, axis=2)
    by_length = add("Gather", arrays["pointer.by_length.weight"], counts)
    by_symbol = add("Gather", arrays["pointer.by_symbol.weight"], foretold)
    return add("Squeeze", add("Add", by_length, by_symbol), integers(2))


def mix(graph: Graph, weights: Weights, found: Candidates, features: str, logits: str) -> str:
    add, arrays = graph.add, weights.arrays
    trust = add("MatMul", features, arrays["pointer.trust.weight"].T)
    trust = add("Min", add("Add", trust, arrays["pointer.trust.bias"]), np.float32([MOST_TRUST]))
    distances = add("Cast", add("Max", found.distances, integers(1)), to=TensorProto.FLOAT)
    are_there = add("Cast", _is_nonzero(graph, found.distances), to=TensorProto.FLOAT)
    nearness = add("Mul", add("Pow", distances, np.float32([-FADING])), are_there)
    own = add("Softmax", logits)
    fit = add("Sqrt", add("GatherElements", own, found.ids, axis=2))
    votes = add("Mul", add("Mul", add("Exp", trust), nearness), fit)
    mixed = add("ScatterElements", own, found.ids, votes, axis=2, reduction="add")
    probs = add("Div", mixed, add("ReduceSum", mixed, integers(2)))
    return add("Log", add("Add", probs, np.float32([TINY])))
