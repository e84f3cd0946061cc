"""Skipped without a GPU. `python -m benchmarks --gpu` runs these and then times it."""

import json
import subprocess
import sys

import pytest
import torch

import charrnn
from tests.helpers import CELLS, LIST, PROSE, same_weights, weights_of
from tests.training.helpers import take_steps, trainer_of

GPU = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else None
pytestmark = pytest.mark.skipif(not GPU, reason="no GPU")
cuda_only = pytest.mark.skipif(GPU != "cuda", reason="no CUDA")
KINDS = [{"data": PROSE}, {"data": LIST, "lines": True}]
SMALL = {"hidden_size": 128, "batch_size": 8, "seq_len": 16, "quiet": True}
USUAL = {"hidden_size": 256, "batch_size": 256, "seq_len": 32, "quiet": True}  # other kernels run


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("data", KINDS)
def test_a_gpu_learns_samples_and_scores_as_the_cpu_does(cell, data):
    run = charrnn.train(**data, cell=cell, steps=150, device=GPU, **SMALL)
    assert run.val_loss < 2.8
    on_gpu, on_cpu = charrnn.load(run, device=GPU), charrnn.load(run)
    assert on_gpu.evaluate("the water").loss == pytest.approx(
        on_cpu.evaluate("the water").loss, 1e-2
    )
    assert len(list(on_gpu.samples(count=3))) == 3 and on_gpu.sample()


@pytest.mark.parametrize("cell", CELLS)
def test_the_gradient_is_the_cpus(cell):
    gradients = []
    for device in GPU, "cpu":
        trainer = trainer_of(cell=cell, device=device, precision="fp32", dropout=0)
        take_steps(trainer, 1)
        gradients.append(trainer.optimizer.gradient.cpu())
    torch.testing.assert_close(*gradients, rtol=0.02, atol=1e-4)


def test_a_run_moves_between_the_gpu_and_the_cpu():
    losses = [
        charrnn.train(PROSE, out="run", resume=True, steps=steps, device=device, **SMALL).val_loss
        for steps, device in [(20, GPU), (60, "cpu"), (150, GPU)]
    ]
    assert losses[0] > losses[1] > losses[2]


@cuda_only
@pytest.mark.parametrize("data", KINDS)
def test_the_step_never_waits_for_the_gpu(data):
    trainer = trainer_of(**data, device="cuda", dropout=0.1)
    take_steps(trainer, 5)  # recording a graph does wait
    torch.cuda.set_sync_debug_mode("error")
    try:
        take_steps(trainer, 5)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert trainer.means.take().skipped_in_all < 5


@cuda_only
@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("data", KINDS)
def test_a_replayed_step_is_the_step(cell, data):
    results = []
    for replays in True, False:
        trainer = trainer_of(**data, **SMALL | {"seq_len": 4}, cell=cell, device=GPU, dropout=0.2)
        if not replays:
            trainer.graphs = None
        take_steps(trainer, 40)
        results.append(trainer.state_dict())
    torch.testing.assert_close(*results, rtol=0, atol=0)


@cuda_only
@pytest.mark.parametrize("size", [SMALL, USUAL], ids=["small", "usual"])
@pytest.mark.parametrize(
    "data", [{}, {"lines": True}, {"data": ["python", PROSE], "label_by_file": True}]
)
def test_a_stopped_run_resumes_exactly(data, size):
    def stop(progress):
        if progress.step == 30:
            raise KeyboardInterrupt

    settings = {"data": "python", **data, **size, "steps": 60, "dropout": 0.2}
    settings |= {"save_every": 7, "device": "cuda", "init_from": "none"}
    whole = charrnn.train(**settings)
    with pytest.raises(KeyboardInterrupt):
        charrnn.train(**settings, out="run", progress=stop)
    assert weights_of("run").step == 28
    charrnn.train(out="run", resume=True, quiet=True)
    assert same_weights(weights_of("run"), weights_of(whole.path))


@cuda_only
def test_running_out_of_gpu_memory_names_the_setting():
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved() + 2**28
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(charrnn.CharRNNError, match="--batch-size"):
            charrnn.train("python", device="cuda", hidden_size=1024, batch_size=512, seq_len=128)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus_through_nccl():
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    command = [*launch, "-m", "charrnn", "train", PROSE, "--steps", "150", "--json"]
    assert json.loads(subprocess.check_output(command, timeout=300))["val_loss"] < 2.8
