import subprocess
import sys
from pathlib import Path

import pytest
import torch

import charrnn
from charrnn.training.hardware.backend import explaining_memory_errors
from tests.helpers import PROSE, TINY, cli

AUTO = TINY | {"device": "auto", "quiet": False, "steps": 2}
no_cuda = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no CUDA")


def test_a_device_or_precision_that_is_not_there_is_refused():
    message = "There is no cuda:99" if torch.backends.cuda.is_built() else "has no CUDA"
    with pytest.raises(charrnn.InputError, match=message):
        charrnn.train(PROSE, device="cuda:99")
    flags = ["train", PROSE, "--device", "cpu", "--dry-run"]
    avx2 = {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert "cpu, fp32" in cli(*flags, env=avx2).stderr
    assert "no fast path" in cli(*flags, "--precision", "bf16", env=avx2, status=2).stderr
    assert not Path("runs").exists()


@no_cuda
def test_mps_is_taken_only_when_asked_for(monkeypatch, capsys):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    charrnn.train(PROSE, **AUTO)
    assert "Machine  cpu" in capsys.readouterr().err
    charrnn.train(PROSE, dry_run=True, **AUTO | {"device": "mps"})
    assert "Machine  mps" in capsys.readouterr().err


@no_cuda
def test_a_card_that_torch_counts_but_cannot_run_gives_way_to_the_cpu(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    run = charrnn.train(PROSE, **AUTO)
    said = capsys.readouterr().err
    assert "Machine  cpu" in said and "cannot run on cuda:0" in said
    assert charrnn.load(run, device="auto").sample(length=3)
    with pytest.raises(charrnn.InputError, match=r"(?s)cannot run on cuda:0.*--device cpu"):
        charrnn.train(PROSE, **AUTO | {"device": "cuda"})


def test_one_process_needs_no_torch_distributed():
    """Torch takes its build to lack it if `_c10d_init` is missing."""
    script = f"""
import sys

class WithoutDistributed:
    def find_spec(name, *_):
        if name == "torch.distributed":
            del sys.modules["torch._C"]._c10d_init, sys.modules["torch._C"]._rpc_init

sys.meta_path.insert(0, WithoutDistributed)
import charrnn, torch
print(torch.distributed.is_available(), charrnn.train({str(PROSE)!r}, steps=2, **{TINY}).steps)
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False", b"2"]


def test_only_the_command_changes_the_allocator():
    script = f"""
import sys, torch, charrnn, charrnn.cli
looked_up = []
sys.addaudithook(lambda event, details: event == "ctypes.dlsym" and looked_up.append(details[1]))
charrnn.train({str(PROSE)!r}, steps=2, **{TINY})
print("mallopt" in looked_up)
charrnn.cli.build_app()(["train", "--resume", "--quiet"], standalone_mode=False)
print("mallopt" in looked_up)
"""
    by_api, by_command = subprocess.check_output([sys.executable, "-c", script]).split()
    assert by_api == b"False" and (by_command == b"True" or sys.platform != "linux")


def test_running_out_of_memory_names_the_setting():
    with pytest.raises(charrnn.CharRNNError, match="--batch-size"), explaining_memory_errors():
        torch.empty(2**50)
