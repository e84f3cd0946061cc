"""How strongly the last prediction's gradient reaches each earlier step, from autograd."""

import math

import torch
from torch.nn.functional import nll_loss

from charrnn.model.cells import CELLS
from charrnn.model.torch_defaults import torch_defaults
from charrnn.model.torch_network import Network
from charrnn.model.weights import Weights
from charrnn.tools.chart import Line, chart, linear_axis, powers_axis

_STEPS_BACK = 200
_NAMES = {"c": "at the cell state c", "h": "at the output h"}


def gradient_charts(weights: Weights, ids: list[int], label: int | None) -> list[str | None]:
    """One for each layer, or None where there is no curve to draw."""
    return [_chart(layer) for layer in gradient_reach(weights, ids, label)]


def _chart(norms_by_name: dict[str, list[float]]) -> str | None:
    lines = []
    for name, norms in norms_by_name.items():
        points = [(back, math.log10(n)) for back, n in enumerate(norms, 1) if 0 < n < math.inf]
        if len(points) > 1:
            lines.append(
                Line(_NAMES[name], points, "colour-0" if name == "c" else "colour-1 dashed")
            )
    if not lines:
        return None
    steps, powers = zip(*(point for line in lines for point in line.points), strict=True)
    x = linear_axis("characters before the prediction", 0, max(*steps, 5))
    return chart(lines, x, powers_axis("norm of the gradient", min(powers), max(powers)))


@torch_defaults()
def gradient_reach(
    weights: Weights, ids: list[int], label: int | None = None
) -> list[dict[str, list[float]]]:
    """For each layer and each part of its state, the gradient's norm 1, 2, ... steps back."""
    network = Network(weights).double()  # a plain RNN's gradient falls below what fp32 holds
    inputs, target = torch.tensor([ids[:-1]]), torch.tensor(ids[-1:])
    labels = None if label is None else torch.tensor([[label]])
    first = max(inputs.shape[1] - _STEPS_BACK, 1)
    if inputs.shape[1] < 2:
        return []
    with torch.no_grad():
        state = network.empty_state(1)
        for part in inputs[:, :first].split(_STEPS_BACK, dim=1):  # whose predictions take room
            _, state = network.predict(part, state, labels)
    state.state.requires_grad_()

    # One character at a time, since the fused kernel would hide the states in between.
    states = []
    for time in range(first, inputs.shape[1]):
        states.append(state.state)
        log_probs, state = network.predict(inputs[:, time : time + 1], state, labels)
    loss = nll_loss(log_probs[:, 0], target)

    gradients = torch.stack(torch.autograd.grad(loss, states[::-1]))
    by_layer = gradients.flatten(3).norm(dim=3).permute(1, 2, 0).tolist()
    names = CELLS[weights.architecture.cell].state_names
    return [dict(zip(names, layer, strict=True)) for layer in by_layer]
