"""How strongly the last prediction's gradient reaches each earlier step, from autograd."""

import torch
from torch.nn.functional import cross_entropy

from charrnn.inference.cells import CELLS
from charrnn.training.network import Network, State
from charrnn.weights import Weights

_STEPS_BACK = 200


@torch.enable_grad()
def gradient_reach(weights: Weights, ids: list[int]) -> list[dict[str, list[float]]]:
    """For each layer and each part of its state, the gradient's norm 1, 2, ... steps back."""
    network = Network(weights).double()  # a plain RNN's gradient falls below what fp32 holds
    inputs, target = torch.tensor([ids[:-1]]), torch.tensor(ids[-1:])
    first = max(inputs.shape[1] - _STEPS_BACK, 1)
    if inputs.shape[1] < 2:
        return []
    with torch.no_grad():
        _, state = network.run(inputs[:, :first], None)
    state = [tuple(part.requires_grad_() for part in layer) for layer in state]

    # One character at a time, since the fused kernel would hide the states in between.
    states: list[State] = []
    for time in range(first, inputs.shape[1]):
        states.append(state)
        output, state = network.run(inputs[:, time : time + 1], state)
    loss = cross_entropy(network.head(network.norm(output[:, 0])), target)

    parts = [part for earlier in reversed(states) for layer in earlier for part in layer]
    names = CELLS[weights.architecture.cell].state_names
    norms = torch.stack([gradient.norm() for gradient in torch.autograd.grad(loss, parts)])
    by_layer = norms.view(len(states), -1, len(names)).permute(1, 2, 0).tolist()
    return [dict(zip(names, layer, strict=True)) for layer in by_layer]
