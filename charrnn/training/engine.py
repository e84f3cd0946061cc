"""The torch network behind the sampler and the scorer: for validation, and for `--device`."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from charrnn.config import parse
from charrnn.inference.engine import Engine
from charrnn.inference.network import NumpyNetwork
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import Ids
from charrnn.training.machine import Machine, choose_machine, explaining_memory_errors
from charrnn.training.network import NO_DROPOUT, Dropout, Network, State, map_state, to_array
from charrnn.training.shortlist import Shortlist
from charrnn.weights import Floats, Weights


def predict(
    network: torch.nn.Module,
    machine: Machine,
    inputs: Tensor,
    targets: Tensor,
    state: State | None,
    dropout: Dropout = NO_DROPOUT,
    shortlist: Shortlist | None = None,
) -> tuple[Tensor, Tensor, State]:
    """The logits and their targets, row by row, and the state after them.

    A CPU leaves out the places that are not scored. A GPU would have to stop and count them.
    """
    targets, counted = targets.flatten(), None
    if targets.is_cpu and IGNORE in targets:
        (counted,) = torch.where(targets != IGNORE)
        targets = targets[counted]
    with machine.autocast():
        logits, new_state = network(inputs, state, dropout, counted, shortlist)
    return logits.float(), targets, new_state


class TorchEngine:
    def __init__(self, network: Network, machine: Machine) -> None:
        self._network, self._machine = network.to(machine.device), machine
        on_cpu = machine.device.type == "cpu"  # a GPU has no cache to fit
        self.widest_window = NumpyNetwork.widest_window if on_cpu else 512

    @torch.no_grad()
    @explaining_memory_errors("Use --device cpu.")
    def step(self, ids: int | Ids, state: State | None) -> tuple[Floats, State]:
        logits, new_state = self._network(self._machine.ids(np.reshape(ids, (-1, 1))), state)
        return to_array(logits).reshape(*np.shape(ids), -1), new_state

    @torch.no_grad()
    @explaining_memory_errors("Lower --hidden-size, or use --device cpu.")
    def score(self, batch: Batch, state: State | None) -> tuple[Floats, NDArray[np.bool], Any]:
        inputs, targets = self._machine.ids(batch.inputs), self._machine.ids(batch.targets)
        logits, targets, new_state = predict(self._network, self._machine, inputs, targets, state)
        losses = cross_entropy(logits, targets, reduction="none", ignore_index=IGNORE)
        right = logits.gather(1, targets[:, None].clamp(min=0))[:, 0] == logits.amax(dim=1)
        counted = targets != IGNORE
        return to_array(losses[counted]), right[counted].cpu().numpy(), new_state

    def select(self, state: State, rows: Ids) -> State:
        index = self._machine.ids(rows)
        return map_state(lambda part: part.index_select(1, index), state)


def engine_on(device: str, weights: Weights) -> Engine:
    machine = choose_machine(parse({"device": device, "precision": "fp32"}))
    if machine.device.type == "cpu":
        return NumpyNetwork(weights)
    with explaining_memory_errors("Use --device cpu."):
        return TorchEngine(Network(weights), machine)
