"""Huge inputs, and runs that are killed. These need a POSIX system."""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np

import charrnn
from benchmarks.bench import CHARRNN, Bench, metrics, row
from charrnn.store.model_file import read_model

_KILLS_PER_RUN = 8


def scale(bench: Bench) -> None:
    small = Path(bench.corpus("tinyshakespeare"))
    base_seconds, base_bytes = _one_step(bench, small)
    rng = np.random.default_rng(0)
    for megabytes in 200, 2000:
        large, words = bench.scratch / "large.txt", np.array(small.read_bytes().split(b" "), object)
        with large.open("wb") as file:
            while file.tell() < megabytes * 1e6:
                file.write(b" ".join(rng.permutation(words)))  # copies would be left out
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
    command += "--init-from", "none"
    measure = (
        "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", measure, *command]))
    return time.perf_counter() - started, peak * (1 if sys.platform == "darwin" else 1024)


def kills(bench: Bench) -> None:
    """Every size and kind of data, killed again and again, and resumed with any threads."""
    text = Path(bench.corpus("pride")).read_text("utf-8")[1000:9000]
    rng = random.Random(0)
    alphabet = [chr(0x4E00 + code) for code in range(2500)]
    kinds = {
        "text": (text, []),
        "items": ("\n".join(text.split()), ["--lines"]),
        "large alphabet": ("".join(rng.choices(alphabet, k=8000)), []),
    }
    for kind, (content, _) in kinds.items():
        (bench.scratch / kind).write_text(content, "utf-8")

    def ordeal(case: tuple[str, int]) -> tuple[int, bool, bool]:
        """Saving at every step makes many kills land in the middle of a write."""
        (kind, units), rng, mid_write = case, random.Random(str(case)), 0
        flags = f"--hidden-size {units} --steps 130 --batch-size 16 --seq-len 8 --shards 2"
        flags += " --dropout 0.1 --device cpu --eval-every 10 --resume --quiet"
        command = [
            *CHARRNN,
            "train",
            bench.scratch / kind,
            *kinds[kind][1],
            *flags.split(),
            "--out",
        ]
        unbroken, out = Path(bench.folder()), Path(bench.folder())
        subprocess.check_call([*command, unbroken])
        for _ in range(_KILLS_PER_RUN):
            saved_at, threads = _modified(out / "last.safetensors"), str(rng.randint(1, 3))
            process = subprocess.Popen([*command, out, "--save-every", "1", "--threads", threads])
            while _modified(out / "last.safetensors") == saved_at and process.poll() is None:
                time.sleep(0.002)
            time.sleep(rng.uniform(0.02, 0.3) * max(units / 128, 1))
            process.kill()
            if process.wait() != -9:
                return mid_write, True, True
            mid_write += any(out.glob(".*.tmp"))
            try:
                _outcome(out, with_metrics=False)
            except charrnn.ModelFileError:
                return mid_write, True, True
        subprocess.check_call([*command, out, "--save-every", "999"])
        return mid_write, False, _outcome(out) != _outcome(unbroken)

    with ThreadPoolExecutor(2) as pool:  # so each finds the machine busy
        results = list(pool.map(ordeal, product(kinds, [32, 64, 128, 256])))
    mid_write, lost, differ = map(sum, zip(*results, strict=True))
    measure = (
        f"{len(results) * _KILLS_PER_RUN} kills over {len(results)} runs, {mid_write} mid-write"
    )
    row(measure, f"{lost} runs lost, {differ} differ", "", "none", lost == differ == 0)


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _outcome(folder: Path, with_metrics: bool = True) -> list:
    models = [read_model(folder / f"{name}.safetensors")[0] for name in ("best", "last")]
    outcome = [
        array.tobytes()
        for model in models
        for array in (*model.arrays.values(), *(model.table or ()))
    ]
    if with_metrics:
        outcome += [(line["step"], line["train_loss"]) for line in metrics(folder)]
        outcome += sorted(os.listdir(folder))
    return outcome
