"""What every benchmark needs: corpora, timed commands and rows of the table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from charrnn.text.files import catalogue

CHARRNN = [sys.executable, "-P", "-m", "charrnn"]
BASELINE = [sys.executable, str(Path(__file__).with_name("baselines.py"))]
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


@dataclass
class Bench:
    scratch: Path
    corpora: Path | None
    seeds: int
    baseline_seeds: int
    texts: list[str]
    plot: Path
    previous: Path | None  # a checkout of an earlier release

    def corpus(self, name: str) -> str | None:
        """None, with a row that says so, for one that is neither at hand nor in the catalogue."""
        for path in self.corpora.glob(f"{name}*") if self.corpora else []:
            return str(path.resolve())
        if name in catalogue.entries():
            return name if name == catalogue.BUILT_IN else str(catalogue.files(name)[0])
        return row(name, "skipped: not in --corpora")

    def release(self, previous: bool) -> dict[str, str]:
        return {"PYTHONPATH": str(self.previous)} if previous else {}

    def folder(self) -> str:
        return tempfile.mkdtemp(dir=self.scratch)

    def train(
        self, *flags: object, device: str = "cpu", previous: bool = False, start: str = "none"
    ) -> dict[str, Any]:
        """What `train --json` prints, and `wall`, the whole command's seconds."""
        usual = "--out", self.folder(), "--device", device, "--quiet", "--json"
        usual += () if previous else ("--init-from", start)  # a peer starts from scratch too
        printed, wall = run(*CHARRNN, "train", *flags, *usual, env=self.release(previous))
        return json.loads(printed) | {"wall": wall}

    def train_seeds(self, *flags: object, **options: Any) -> list[dict[str, Any]]:
        return [self.train(*flags, "--seed", seed, **options) for seed in range(self.seeds)]


def run(*command: object, env: dict | None = None, quiet: bool = False) -> tuple[str, float]:
    started = time.perf_counter()
    printed = subprocess.check_output(
        list(map(str, command)),
        env=os.environ | (env or {}),
        stderr=subprocess.DEVNULL if quiet else None,
    )
    return printed.decode(), time.perf_counter() - started


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(*measures: Callable[[], float], rounds: int = 5) -> list[float]:
    """Each one's median. Taking turns spreads the machine's noise over all alike."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [median(column) for column in zip(*results, strict=True)]


def middle(runs: list[dict[str, Any]], key: str) -> float:
    return median(run[key] for run in runs)


def metrics(folder: object) -> list[dict[str, Any]]:
    return list(map(json.loads, Path(str(folder), "metrics.jsonl").read_bytes().splitlines()))


def row(measure: str, ours: str, baseline: str = "", target: str = "", met: Any = None) -> None:
    verdict = "" if met is None else "yes" if met else "**no**"
    print(f"| {measure} | {ours} | {baseline} | {target} | {verdict} |", flush=True)


def row_of_no_rise(measure: str, losses: list[float], noise: float) -> None:
    """For the losses of ever longer runs."""
    met = all(loss <= min(losses[: i + 1]) + noise for i, loss in enumerate(losses))
    row(measure, ", ".join(f"{loss:.3f}" for loss in losses), "", "no rise", met)
