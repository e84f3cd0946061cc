"""The torch network behind the sampler and the scorer: for validation, and for `--device`."""

import logging

import numpy as np
import torch
from numpy.typing import NDArray

from charrnn.config import parse
from charrnn.inference.engine import Engine
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.pointer import Candidates
from charrnn.model.torch_defaults import torch_defaults
from charrnn.model.torch_network import Network, State, to_array
from charrnn.model.weights import TINY, Floats, Weights
from charrnn.text.batches import IGNORE, Batch
from charrnn.text.vocabulary import Ids
from charrnn.training.hardware.backend import Backend, choose_backend, explaining_memory_errors


class TorchEngine:
    def __init__(self, network: Network, backend: Backend) -> None:
        """The network is on that device already."""
        self._network, self._backend, self.reach = network, backend, network.architecture.pointer
        self.widest_window = NumpyNetwork.widest_window if backend.is_cpu else 512  # fit the cache

    @torch.no_grad()
    @explaining_memory_errors("Use --device cpu.")
    def step(
        self, ids: int | Ids, state: State | None, labels: int | Ids | None = None
    ) -> tuple[Floats, State]:
        put = self._backend.ids
        their_labels = None if labels is None else put(np.reshape(labels, (-1, 1)))
        log_probs, state = self._network.predict(put(np.reshape(ids, (-1, 1))), state, their_labels)
        return to_array(log_probs).reshape(*np.shape(ids), -1), state

    @torch.no_grad()
    @explaining_memory_errors("Lower --hidden-size, or use --device cpu.")
    def score(self, batch: Batch, state: State | None) -> tuple[Floats, NDArray[np.bool], State]:
        scored = np.flatnonzero(batch.targets != IGNORE)  # found on the host, so no GPU stalls
        put, network = self._backend.ids, self._network
        places, targets = put(scored), put(batch.targets.take(scored))
        labels = None if batch.labels is None else put(batch.labels)
        found = batch.candidates and Candidates(*map(put, batch.candidates))
        with self._backend.autocast():
            features, new_state = network.read(put(batch.inputs), state, labels, found)
            picked = [
                each.flatten(0, 1).index_select(0, places) for each in (features, *(found or ()))
            ]
            tallies = network.tallies(picked[0], found and Candidates(*picked[1:]))
        of_targets = tallies.gather(1, targets[:, None])[:, 0]
        losses = tallies.sum(dim=1).log() - (of_targets + TINY).log()
        right = of_targets == tallies.amax(dim=1)
        return to_array(losses), right.cpu().numpy(), new_state

    def select(self, state: State, rows: Ids) -> State:
        index, texts = self._backend.ids(rows), state.texts
        texts = texts and tuple(texts[row] for row in rows.tolist())
        return State(state.state.index_select(2, index), state.history[index], texts)

    def stack(self, states: list[State]) -> State:
        parts, histories, texts = zip(*states, strict=True)
        return State(torch.cat(parts, dim=2), torch.cat(histories), sum(texts, ()))


@torch_defaults()
def engine_on(name: str, weights: Weights) -> Engine:
    backend = choose_backend(parse({"device": name, "precision": "fp32"}))
    if backend.note:
        logging.getLogger("charrnn").info(backend.note)
    if backend.is_cpu:
        return NumpyNetwork(weights)
    with explaining_memory_errors("Use --device cpu."):
        return TorchEngine(Network(weights).to(backend.device), backend)
