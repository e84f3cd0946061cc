"""The GPU tests, then the GPU targets."""

import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import median

import torch

from benchmarks.bench import Bench, row
from benchmarks.quality import cold_window_loss
from benchmarks.speed import compare, step_speeds


def gpu(bench: Bench) -> None:
    if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        sys.exit("torch finds no GPU.")
    tests = Path(__file__).parent.parent / "tests/training/test_gpu.py"
    tested = subprocess.run([sys.executable, "-m", "pytest", "-n0", tests], stdout=sys.stderr)
    row("the GPU tests", "", "", "pass", tested.returncode == 0)
    for units, (rows, width) in product([256, 1024], [(64, 32), (256, 32), (128, 128)]):
        speeds = step_speeds("lstm", units, "auto", rows, width)
        compare(f"training step, lstm 2×{units}, {rows} lanes of {width}", *speeds, 2)
    data = bench.corpus("tinyshakespeare")
    runs = bench.train_seeds(data, "--time", 10, device="auto")
    loss = median(cold_window_loss(data, run) for run in runs)
    measure = "tinyshakespeare, 10 s, `eval --window 256`"
    row(measure, f"{loss:.4f}", "nanoGPT 1.4697", "1.35", loss <= 1.35)
