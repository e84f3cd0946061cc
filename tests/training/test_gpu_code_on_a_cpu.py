"""The code that only a GPU runs, tried without one. cuDNN, fp16, streams and NCCL are left out."""

from contextlib import contextmanager, nullcontext
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
import torch._dynamo  # it must see torch unpatched
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from charrnn.training.hardware.backend import Backend
from charrnn.training.hardware.cuda_graph import CudaGraphs
from charrnn.training.torch_engine import TorchEngine
from charrnn.training.validation import Validator
from tests.helpers import CELLS, LIST, PROSE, corpus_of
from tests.training.helpers import take_steps, trainer_of
from tests.training.test_step import HARDWARE

aten = torch.ops.aten
KINDS = {
    "text": {"data": [PROSE]},
    "items": {"data": [LIST], "lines": True, "pointer": 9},
    "labels": {"data": [PROSE, LIST], "label_by_file": True},
}


class FakeCuda(Backend):
    """On the meta device, whose tensors have a shape and no numbers."""

    is_cuda = True

    def ids(self, ids):
        return torch.as_tensor(ids).long().to(self.device)

    def has_room_for(self, corpus):
        return True

    def in_use(self):
        return nullcontext()


class OneDevice(TorchDispatchMode):
    """Fails where CUDA would, on tensors from two devices. Counts the reads by the host."""

    reads = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        if function is aten._to_copy.default and kwargs.get("device") == torch.device("cpu"):
            self.reads += args[0].is_meta
            return torch.ones(args[0].shape, dtype=kwargs.get("dtype", args[0].dtype))
        assert len({tensor.device for tensor in tensors if tensor.ndim}) <= 1, function
        return function(*args, **kwargs)


@pytest.fixture
def fake_cuda(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cuda", property(lambda tensor: tensor.is_meta))
    monkeypatch.setattr(torch.backends.cudnn, "is_acceptable", lambda tensor: False)
    on_cpu = torch.Generator
    monkeypatch.setattr(torch, "Generator", lambda device: on_cpu())
    monkeypatch.setattr("charrnn.training.step.CudaGraphs", lambda: None)
    return FakeCuda(torch.device("meta"), "fp32")


@pytest.mark.parametrize("kind", KINDS)
def test_all_stays_on_the_device_and_the_step_never_reads_it(fake_cuda, kind):
    trainer = trainer_of(fake_cuda, **KINDS[kind], dropout=0.1, seq_len=3, batch_size=16)
    reading = {
        name: value for name, value in KINDS[kind].items() if name not in ("data", "pointer")
    }
    corpus = corpus_of(*KINDS[kind]["data"], **reading, val_fraction=0.01)
    validator = Validator(trainer, corpus, HARDWARE._replace(backend=fake_cuda), seconds=1)
    with OneDevice() as watch:
        take_steps(trainer, 2)
        assert watch.reads == 0
        assert validator.estimate().chars and validator.validate().chars == corpus.val.chars
        engine, label = TorchEngine(trainer.averaged(), fake_cuda), 1 if corpus.labels else None
        _, state = engine.step(2, None, label)
        state = engine.select(engine.stack([state, state]), np.array([1, 0, 1]))
        predictions, _ = engine.step(np.array([2, 3, 4]), state, label and np.ones(3, int))
        assert predictions.shape == (3, len(corpus.vocabulary)) and watch.reads > 0


class Recording(TorchDispatchMode):
    """Like a CUDA graph, it replays operations on the very same memory, and runs no Python."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        assert function is not aten._local_scalar_dense.default, "a graph cannot be read"
        results = function(*args, **kwargs or {})
        # Detached, they keep the shape that they have now.
        held = [each.detach() if torch.is_tensor(each) else each for each in args]
        outputs = [each.detach() for each in tree_leaves(results) if torch.is_tensor(each)]
        if not function.is_view and torch.Tag.inplace_view not in function.tags:
            self.operations.append((function, held, kwargs or {}, outputs))
        return results

    @torch.no_grad()
    def replay(self):
        for function, args, kwargs, outputs in self.operations:
            results = filter(torch.is_tensor, tree_leaves(function(*args, **kwargs)))
            for output, result in zip(outputs, results, strict=True):
                output.copy_(result)


@pytest.mark.parametrize(("kind", "cell"), [*zip(KINDS, CELLS, strict=True)])
def test_a_replayed_step_is_the_step(monkeypatch, kind, cell):
    @contextmanager
    def capture(graph, *_):
        with graph:
            yield

    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    for name in "Stream", "current_stream", "stream", "graph_pool_handle":
        monkeypatch.setattr(torch.cuda, name, MagicMock())
    monkeypatch.setattr(torch.cuda, "CUDAGraph", Recording)
    monkeypatch.setattr(torch.cuda, "graph", capture)
    results = []
    for graphs in CudaGraphs(), None:
        trainer = trainer_of(**KINDS[kind], cell=cell, dropout=0.2, seq_len=4, batch_size=8)
        trainer.graphs = graphs
        take_steps(trainer, 12)
        results.append(trainer.state_dict())
    torch.testing.assert_close(*results, rtol=0, atol=0)
