"""The files of one run, and finding, claiming and clearing them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np

from charrnn.errors import InputError, ModelFileError
from charrnn.store.atomic import draft_of, write_atomically, writing
from charrnn.text.seen import Hashes, hash_items

PathLike = str | os.PathLike[str]
RUNS = Path("runs")


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.best = self.path / "best.safetensors"
        self.last = self.path / "last.safetensors"
        self.config = self.path / "config.yaml"
        self.metrics = self.path / "metrics.jsonl"
        self.samples = self.path / "samples.txt"
        self.tensorboard = self.path / "tensorboard"
        self.seen = self.path / "seen.hashes"
        self.piped_text = self.path / "piped-input"
        self.piped_items = self.path / "piped-input.json"

    def event_files(self) -> list[Path]:
        return sorted(self.tensorboard.glob("events.out.tfevents.*.charrnn"))

    @property
    def results(self) -> list[Path]:
        """The files that a new run would destroy. `last` is written first and removed last."""
        return [*self.event_files(), self.metrics, self.samples, self.config, self.best, self.last]

    @property
    def own_files(self) -> list[Path]:
        return [self.seen, self.piped_text, self.piped_items, *self.results]

    def model_file(self) -> Path:
        for path in self.best, self.last:
            if path.is_file():
                return path
        raise ModelFileError(f"{self.path} holds no model. {_what_to_give()}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other trainers out. The system drops the lock when its holder dies."""
        import filelock  # slow to import, and sampling does not need it

        lock = filelock.FileLock(self.path / ".lock")
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                raise InputError(
                    f"Another trainer is using {self.path}. Wait for it, or give another --out."
                ) from None
        try:
            for path in self.own_files:
                with suppress(OSError):
                    draft_of(path).unlink()
            yield
        finally:
            lock.release()

    def clear(self) -> None:
        with writing(self.path):
            for path in self.own_files:
                path.unlink(missing_ok=True)

    def write_seen(self, hashes: Hashes) -> None:
        write_atomically(self.seen, hashes.astype("<u8").tobytes() + _seal(hashes).tobytes())

    def read_seen(self) -> Hashes | None:
        """None if the file is gone or damaged, since then no sample can be called new."""
        with suppress(OSError):
            stored = np.fromfile(self.seen, "<u8")
            if len(stored) > 1 and stored[-1] == _seal(stored[:-1])[0]:
                return stored[:-1]
        return None


def _seal(hashes: Hashes) -> Hashes:
    return hash_items([f"{len(hashes)} {hashes.sum()}"])


def new_run_folder(name: str) -> RunFolder:
    """Claim runs/NAME, or else runs/NAME-2 and so on."""
    with writing(RUNS):
        RUNS.mkdir(exist_ok=True)
        for number in count(1):
            path = RUNS / (name if number == 1 else f"{name}-{number}")
            with suppress(FileExistsError):
                path.mkdir()
                break
    return RunFolder(path)


def runs_newest_first() -> list[RunFolder]:
    saved_at: dict[Path, int] = {}
    for path in RUNS.glob("*/*.safetensors"):
        if path.stem in ("best", "last"):
            saved_at[path.parent] = max(saved_at.get(path.parent, 0), path.stat().st_mtime_ns)
    return [RunFolder(path) for path in sorted(saved_at, key=saved_at.__getitem__, reverse=True)]


def _what_to_give() -> str:
    recent = ", ".join(str(run.path) for run in runs_newest_first()[:3])
    return f"Give a .safetensors file or a run folder{f', such as {recent}' if recent else ''}."


def locate_model(model: PathLike | None) -> tuple[Path, RunFolder | None]:
    """MODEL's file, and its run folder if that is what was named."""
    if model is None:
        runs = runs_newest_first()
        if not runs:
            raise ModelFileError("There is no run under runs/. Name a model, or run: charrnn train")
        model = runs[0].path
    if os.path.isdir(model):
        return RunFolder(model).model_file(), RunFolder(model)
    if not os.path.isfile(model):
        raise ModelFileError(f"No such model: {model}\n{_what_to_give()}")
    return Path(model), None
