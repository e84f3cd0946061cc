"""A run's history. metrics.jsonl is the record; TensorBoard's files and samples.txt follow it."""

import json
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from charrnn.config import Settings
from charrnn.display.printable import escape_controls, json_line
from charrnn.store.atomic import write_atomically, writing
from charrnn.store.run_folder import RunFolder
from charrnn.training.run.progress import Progress


class MetricsLog:
    def __init__(self) -> None:
        self._folder: RunFolder | None = None
        self._backlog: list[Progress] = []  # while the folder still holds an earlier run

    def write_backlog(self, folder: RunFolder) -> None:
        write_atomically(folder.metrics, b"".join(map(_as_json, self._backlog)))

    def open(self, folder: RunFolder, step: int, settings: Settings, is_new_run: bool) -> None:
        """Open the history at `step`, and drop what a killed run wrote past its checkpoint."""
        from charrnn.training.run.tensorboard import EventFiles  # `compare` need not wait for it

        self._folder = folder
        with writing(folder.metrics):
            history = [progress for progress in read_history(folder) if progress.step <= step]
        write_atomically(folder.metrics, b"".join(map(_as_json, history)))
        write_atomically(folder.samples, b"".join(map(_as_text, history)))
        self._events = EventFiles(folder, settings, is_new_run)
        self._events.add(history)

    def add(self, progress: Progress) -> None:
        if not self._folder:
            return self._backlog.append(progress)
        _append(self._folder.metrics, _as_json(progress))
        _append(self._folder.samples, _as_text(progress))
        self._events.add([progress])

    def sync(self) -> None:
        if self._folder:
            with writing(self._folder.metrics), self._folder.metrics.open("ab") as file:
                os.fsync(file.fileno())


def read_history(folder: RunFolder) -> list[Progress]:
    history = []
    for line in folder.metrics.read_bytes().split(b"\n") if folder.metrics.exists() else []:
        with suppress(ValueError, TypeError):  # a line that a crash cut short
            history.append(Progress(**json.loads(line)))
    return history


def _append(path: Path, data: bytes) -> None:
    with writing(path), path.open("ab") as file:
        file.write(data)


def _as_json(progress: Progress) -> bytes:
    return json_line({k: v for k, v in asdict(progress).items() if v is not None}).encode()


def _as_text(progress: Progress) -> bytes:
    if progress.sample is None:
        return b""
    return f"--- step {progress.step} ---\n{escape_controls(progress.sample)}\n\n".encode()
