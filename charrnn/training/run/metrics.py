"""A run's history. metrics.jsonl is the record; TensorBoard's file and samples.txt follow it."""

import json
import os
import textwrap
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from charrnn.printable import escape_controls, json_line
from charrnn.progress import Progress
from charrnn.store.atomic import write_atomically, writing
from charrnn.store.run_folder import RunFolder

_TAGS = {
    "train_loss": "loss/train",
    "val_loss": "loss/val",
    "val_accuracy": "accuracy/val",
    "lr": "lr",
    "grad_norm": "grad_norm",
    "chars_per_second": "chars_per_second",
}


class MetricsLog:
    """SummaryWriter is not used: it writes from a thread, where a full disk is a traceback."""

    def __init__(self) -> None:
        self._folder: RunFolder | None = None
        self._backlog: list[Progress] = []  # while the folder still holds an earlier run

    def write_backlog(self, folder: RunFolder) -> None:
        write_atomically(folder.metrics, b"".join(map(_as_json, self._backlog)))

    def open(self, folder: RunFolder, step: int) -> None:
        """Open the history at `step`, and drop what a killed run wrote past its checkpoint."""
        self._folder = folder
        history = [progress for progress in _read(folder.metrics) if progress.step <= step]
        write_atomically(folder.metrics, b"".join(map(_as_json, history)))
        write_atomically(folder.samples, b"".join(map(_as_text, history)))
        self._events = folder.tensorboard / f"events.out.tfevents.{time.time_ns()}.charrnn"
        with writing(folder.tensorboard):
            folder.tensorboard.mkdir(exist_ok=True)
            for path in folder.event_files():
                if path.stat().st_size:
                    path.write_bytes(b"")  # a running TensorBoard stalls on a file that is gone
                else:
                    path.unlink()
        header = Event(wall_time=time.time(), file_version="brain.Event:2")
        forget_the_past = Event(step=0, session_log=SessionLog(status=SessionLog.START))
        with writing(self._events):  # it holds the samples too, so it is as private as they are
            self._events.touch(folder.samples.stat().st_mode & 0o777 | 0o600)
        self._append_events([header, forget_the_past, *map(_as_event, history)])

    def add(self, progress: Progress) -> None:
        if not self._folder:
            return self._backlog.append(progress)
        _append(self._folder.metrics, _as_json(progress))
        _append(self._folder.samples, _as_text(progress))
        self._append_events([_as_event(progress)])

    def sync(self) -> None:
        if self._folder:
            with writing(self._folder.metrics), self._folder.metrics.open("ab") as file:
                os.fsync(file.fileno())

    def _append_events(self, events: list[Event]) -> None:
        with writing(self._events):
            self._events.parent.mkdir(exist_ok=True)  # people clear TensorBoard's folder mid-run
            with self._events.open("ab") as file:
                for event in events:
                    RecordWriter(file).write(event.SerializeToString())


def _read(path: Path) -> list[Progress]:
    history = []
    with writing(path):
        for line in path.read_bytes().split(b"\n") if path.exists() else []:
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


def _as_event(progress: Progress) -> Event:
    summary = Summary()
    for name, tag in _TAGS.items():
        if getattr(progress, name) is not None:
            summary.value.add(tag=tag, simple_value=getattr(progress, name))
    if progress.sample is not None:
        as_code = textwrap.indent(escape_controls(progress.sample), "    ", lambda _: True)
        summary.MergeFrom(text_pb("sample", as_code))  # unindented, it would be read as Markdown
    return Event(wall_time=progress.wall_time, step=progress.step, summary=summary)
