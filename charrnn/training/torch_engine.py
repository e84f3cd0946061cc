"""The torch network behind the sampler and the scorer: for validation, and for `--device`."""

import logging

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import nll_loss

from charrnn.config import parse
from charrnn.inference.engine import Engine
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.torch_defaults import torch_defaults
from charrnn.model.torch_network import Network, State, to_array
from charrnn.model.weights import Floats, Weights
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import Ids
from charrnn.training.hardware.backend import Backend, choose_backend, explaining_memory_errors


class TorchEngine:
    def __init__(self, network: Network, backend: Backend) -> None:
        """The network is on that device already."""
        self._network, self._backend = network, backend
        self.widest_window = NumpyNetwork.widest_window if backend.is_cpu else 512  # fit the cache

    @torch.no_grad()
    @explaining_memory_errors("Use --device cpu.")
    def step(
        self, ids: int | Ids, state: State | None, labels: int | Ids | None = None
    ) -> tuple[Floats, State]:
        features, new_state = self._read(np.reshape(ids, (-1, 1)), state, labels)
        return to_array(self._log_probs(features)).reshape(*np.shape(ids), -1), new_state

    @torch.no_grad()
    @explaining_memory_errors("Lower --hidden-size, or use --device cpu.")
    def score(self, batch: Batch, state: State | None) -> tuple[Floats, NDArray[np.bool], State]:
        scored = np.flatnonzero(batch.targets != IGNORE)  # found on the host, so no GPU stalls
        places, targets = map(self._backend.ids, (scored, batch.targets.take(scored)))
        with self._backend.autocast():
            features, new_state = self._read(batch.inputs, state, batch.labels)
            log_probs = self._log_probs(features.flatten(0, 1).index_select(0, places))
        losses = nll_loss(log_probs, targets, reduction="none")
        right = -losses == log_probs.amax(dim=1)
        return to_array(losses), right.cpu().numpy(), new_state

    def _read(
        self, ids: Ids, state: State | None, labels: int | Ids | None
    ) -> tuple[Tensor, State]:
        put = self._backend.ids
        their_labels = None if labels is None else put(np.reshape(labels, ids.shape))
        return self._network(put(ids), state, their_labels)

    def _log_probs(self, features: Tensor) -> Tensor:
        return self._network.head(features).float().log_softmax(dim=-1)

    def select(self, state: State, rows: Ids) -> State:
        index = self._backend.ids(rows)
        return State(state.state.index_select(2, index), state.history[index])

    def stack(self, states: list[State]) -> State:
        parts, histories = zip(*states, strict=True)
        return State(torch.cat(parts, dim=2), torch.cat(histories))


@torch_defaults()
def engine_on(name: str, weights: Weights) -> Engine:
    backend = choose_backend(parse({"device": name, "precision": "fp32"}))
    if backend.note:
        logging.getLogger("charrnn").info(backend.note)
    if backend.is_cpu:
        return NumpyNetwork(weights)
    with explaining_memory_errors("Use --device cpu."):
        return TorchEngine(Network(weights).to(backend.device), backend)
