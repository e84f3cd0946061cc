"""Huge inputs, and runs that are killed. These need a POSIX system."""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

from charrnn.training.keeper import Keeper

import charrnn
from benchmarks.bench import CHARRNN, Bench, metrics, row, seconds
from charrnn.store.model_file import read_model

_KILLS, _KILLS_PER_RUN = 200, 10


def scale(bench: Bench) -> None:
    small = Path(bench.corpus("tinyshakespeare"))
    base_seconds, base_bytes = _one_step(bench, small)
    for megabytes in 200, 2000:
        large, text = bench.scratch / "large.txt", small.read_bytes()
        with large.open("wb") as file:
            while file.tell() < megabytes * 1e6:
                file.write(text)
        took, peak = _one_step(bench, large)
        growth, usual = (peak - base_bytes) / large.stat().st_size, megabytes == 200
        measure = f"`--steps 1` on {megabytes:,} MB"
        met = took <= 4 * base_seconds if usual else None
        row(measure, f"{took:.1f} s", f"{base_seconds:.1f} s on 1 MB", "4× as long" * usual, met)
        row(f"{measure}, extra memory", f"{growth:.2f}× the file", "", "3×", growth <= 3)
        large.unlink()


def _one_step(bench: Bench, data: Path) -> tuple[float, int]:
    """The seconds and the peak memory. The command reports its own: a child inherits ours."""
    started = time.perf_counter()
    command = [*CHARRNN, "train", data, "--steps", "1", "--quiet", "--out", bench.folder()]
    measure = (
        "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", measure, *command]))
    return time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024)


def kills(bench: Bench) -> None:
    data = bench.scratch / "kills.txt"
    data.write_text(Path(bench.corpus("tinyshakespeare")).read_text()[:20_000])
    flags = "--steps 400 --hidden-size 32 --dropout 0.1 --threads 1 --device cpu --eval-every 5"
    command = [*CHARRNN, "train", data, *flags.split(), "--resume", "--quiet", "--out"]
    subprocess.check_call([*command, unbroken := bench.folder()])

    def ordeal(seed: int) -> tuple[int, bool, bool]:
        """Saving at every step makes many kills land in the middle of a write."""
        rng, out, mid_write = random.Random(seed), Path(bench.folder()), 0
        for _ in range(_KILLS_PER_RUN):
            saved_at = _modified(out / "last.safetensors")
            process = subprocess.Popen([*command, out, "--save-every", "1"])
            while _modified(out / "last.safetensors") == saved_at and process.poll() is None:
                time.sleep(0.002)
            time.sleep(rng.uniform(0.01, 0.15))
            process.kill()
            if process.wait() != -9:
                return mid_write, True, True
            mid_write += any(out.glob("*.tmp"))
            try:
                _outcome(out, with_metrics=False)
            except charrnn.ModelFileError:
                return mid_write, True, True
        subprocess.check_call([*command, out, "--save-every", "999"])
        return mid_write, False, _outcome(out) != _outcome(Path(unbroken))

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(ordeal, range(_KILLS // _KILLS_PER_RUN)))
    mid_write, lost, differ = map(sum, zip(*results, strict=True))
    measure = f"{_KILLS} kills over {len(results)} runs, {mid_write} of them mid-write"
    row(measure, f"{lost} runs lost, {differ} differ", "", "none", lost == differ == 0)
    _saving_share(bench)


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _outcome(folder: Path, with_metrics: bool = True) -> list:
    models = [read_model(folder / f"{name}.safetensors")[0] for name in ("best", "last")]
    outcome = [array.tobytes() for model in models for array in model.arrays.values()]
    if with_metrics:
        outcome += [(line["step"], line["train_loss"]) for line in metrics(folder)]
        outcome += sorted(os.listdir(folder))
    return outcome


def _saving_share(bench: Bench) -> None:
    spent = []

    def timed(method):
        return lambda *arguments: spent.append(seconds(lambda: method(*arguments)))

    with patch.multiple(
        Keeper, save_last=timed(Keeper.save_last), save_best=timed(Keeper.save_best)
    ):
        run = charrnn.train(bench.corpus("tinyshakespeare"), out=bench.folder(), quiet=True)
    result = f"{run.val_loss:.3f} in {run.seconds:.0f} s"
    met = run.val_loss <= 1.52 and run.seconds <= 150
    row("tinyshakespeare, no flags", result, "", "1.52 in 150 s", met)
    share = sum(spent) / run.seconds
    row("saving's share of that run", f"{share:.2%}", "", "2%", share < 0.02)
