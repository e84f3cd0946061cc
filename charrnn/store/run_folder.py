"""The files of one run, and finding, claiming and replacing them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np

from charrnn import resources
from charrnn.errors import InputError, ModelFileError
from charrnn.store.atomic import draft_of, keep_mode, replace, write_atomically, writing
from charrnn.text.files import own_files
from charrnn.text.lookup.seen_items import Hashes, hash_items

PathLike = str | os.PathLike[str]
RUNS = Path("runs")


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.best, self.last = self.path / own_files.BEST, self.path / own_files.LAST
        self.config, self.seen = self.path / own_files.CONFIG, self.path / own_files.SEEN
        self.metrics, self.samples = self.path / own_files.METRICS, self.path / own_files.SAMPLES
        self.copied_text = self.path / own_files.COPIED_TEXT
        self.piped_text = self.path / own_files.PIPED_TEXT
        self.piped_items = self.path / own_files.PIPED_ITEMS
        self.tensorboard = self.path / own_files.TENSORBOARD
        # A new run's files, while they are written; and once they are all whole.
        self._unfinished = self.path / ".charrnn-new.tmp"
        self._incoming = self.path / ".charrnn-new"

    def event_files(self) -> list[Path]:
        return sorted(self.tensorboard.glob(own_files.EVENTS))

    @property
    def own_files(self) -> list[Path]:
        return [self.path / name for name in own_files.IN_A_RUN]

    @property
    def piped_copy(self) -> Path:
        """Where a run keeps data that came from standard input or from memory."""
        has_items = self.piped_items.exists() and not self.piped_text.exists()
        return self.piped_items if has_items else self.piped_text

    def holds_a_model(self) -> bool:
        return os.path.exists(self.best) or os.path.exists(self.last)

    def was_trained_in(self) -> bool:
        """By its event files, or by a config that lists every setting, as a run's does."""
        with suppress(OSError):
            if b"\neval_every: " in (config := self.config.read_bytes()) and b"\nseed: " in config:
                return True
        return bool(self.event_files())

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
            shutil.rmtree(self._unfinished, ignore_errors=True)
            self._move_in()
            yield
        finally:
            lock.release()

    def recover(self) -> None:
        """Finish a replacement that a crash cut short."""
        if self._incoming.is_dir():
            with self.locked():
                pass

    @contextmanager
    def replacement(self) -> Iterator[RunFolder]:
        """A folder to write a new run in. Only once all is written does it replace this run."""
        try:
            with writing(self.path):
                self._unfinished.mkdir(mode=0o700)
            yield RunFolder(self._unfinished)
            with writing(self.path):
                replace(self._unfinished, self._incoming)
        finally:
            shutil.rmtree(self._unfinished, ignore_errors=True)
        self._move_in()

    def _move_in(self) -> None:
        """It can be taken up again after a crash at any point."""
        if not self._incoming.is_dir():
            return
        moves = list(zip(RunFolder(self._incoming).own_files, self.own_files, strict=True))
        with writing(self.path):
            if moves[0][0].exists():  # none has moved yet, so the new run lacks what is missing
                for old in (old for new, old in moves if not new.exists()):
                    # Samples are written again from the metrics. The file stays, and so its mode.
                    if old != self.samples:
                        old.unlink(missing_ok=True)
            for new, old in moves:
                if new.exists():
                    keep_mode(old, new)
                    replace(new, old)
            shutil.rmtree(self._incoming)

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


def runs_newest_first(under: Path = RUNS) -> list[RunFolder]:
    saved_at: dict[Path, int] = {}
    for path in under.glob("*/*.safetensors"):
        if path.name in (own_files.BEST, own_files.LAST):
            saved_at[path.parent] = max(saved_at.get(path.parent, 0), path.stat().st_mtime_ns)
    return [RunFolder(path) for path in sorted(saved_at, key=saved_at.__getitem__, reverse=True)]


def _what_to_give() -> str:
    recent = ", ".join(str(run.path) for run in runs_newest_first()[:3])
    return f"Give a .safetensors file or a run folder{f', such as {recent}' if recent else ''}."


def names_a_model(path: PathLike) -> bool:
    """Then it wins over a bundled model's name. A folder of texts that is so called does not."""
    return os.path.isfile(path) or RunFolder(path).holds_a_model()


def locate_model(model: PathLike | None) -> tuple[Path, RunFolder | None]:
    """MODEL's file, and its run folder if that is what was named."""
    if model is None:
        runs = runs_newest_first()
        if not runs:
            raise ModelFileError("There is no run under runs/. Name a model, or run: charrnn train")
        model = runs[0].path
    if isinstance(model, str) and model in resources.MODELS and not names_a_model(model):
        return resources.MODELS[model], None
    if os.path.isdir(model):
        return RunFolder(model).model_file(), RunFolder(model)
    if not os.path.isfile(model):
        raise ModelFileError(f"No such model: {model}\n{_what_to_give()}")
    return Path(model), None
