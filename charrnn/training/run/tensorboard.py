"""A run's history as TensorBoard's event files.

SummaryWriter is not used: it writes from a thread, where a full disk is a traceback.
"""

import math
import secrets
import textwrap
import time
from contextlib import suppress
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from charrnn.config import Settings
from charrnn.display.printable import escape_controls, setting
from charrnn.display.wrapping import wrapped
from charrnn.store.atomic import writing
from charrnn.store.run_folder import RunFolder
from charrnn.text.files import own_files
from charrnn.text.reading.decoding import without_half_characters
from charrnn.training.run.progress import Progress

# A chart shows one tag, with a curve for each folder. So both losses have this tag as well, in two
# folders. Its capital puts it first.
BOTH_LOSSES = "Loss (training and validation)"
BEST_LOSS = "loss/best_val"
_TAGS = {
    BOTH_LOSSES: "train_loss",
    "loss/train": "train_loss",
    "loss/val": "val_loss",
    "accuracy/val": "val_accuracy",
    "lr": "lr",
    "grad_norm": "grad_norm",
    "grad_norm/share_clipped": "clipped",
    "chars_per_second": "chars_per_second",
}
_SAMPLE, _SAMPLE_WIDTH = "sample", 64


class EventFiles:
    def __init__(self, folder: RunFolder, settings: Settings, is_new_run: bool) -> None:
        """Put new files in place of any earlier ones, even for a TensorBoard that is running."""
        name = own_files.EVENTS.replace("*", str(time.time_ns()))
        self._main = folder.tensorboard / name
        # TensorBoard never reads a folder's settings again, so they get a new folder each time.
        # HParams shows the last value of every curve there, so the best loss is the only one.
        token, self._best = secrets.token_hex(4), math.inf
        self._validation = folder.tensorboard / f"validation-{token[:4]}" / name
        self._hparams = folder.tensorboard / f"hparams-{token[:4]}" / name
        with writing(folder.tensorboard):
            folder.tensorboard.mkdir(exist_ok=True)
            earlier = folder.event_files()
            for path in earlier:
                path.write_bytes(b"")  # the Python loader stalls on a file that is gone
            for path in list(folder.tensorboard.glob(f"*-*/{own_files.EVENTS}")):
                path.unlink()
                with suppress(OSError):
                    path.parent.rmdir()
            for path in self._main, self._validation, self._hparams:  # as private as the samples
                path.parent.mkdir(exist_ok=True)
                path.touch(folder.samples.stat().st_mode & 0o777 | 0o600)

        header = Event(wall_time=time.time(), file_version="brain.Event:2")
        start = Event(step=0, session_log=SessionLog(status=SessionLog.START))
        _append(self._main, [header, start])
        if earlier and is_new_run:  # the Python loader heeds any start but the first that it sees
            _append(self._main, [*_erasers(), start])
        values = {k: _hparam(v) for k, v in settings.shareable().items() if v is not None}
        trial = _hparam(f"{folder.path.resolve().name}-{token}")  # rows with one name are merged
        _append(self._validation, [header])
        _append(self._hparams, [header, Event(summary=hparams_pb(values, trial))])

    def add(self, history: list[Progress]) -> None:
        _append(self._main, [_event(progress, _TAGS, progress.sample) for progress in history])
        if validated := [progress for progress in history if progress.val_loss is not None]:
            _append(self._validation, [_event(p, {BOTH_LOSSES: "val_loss"}) for p in validated])
        for progress in validated:
            loss = None if progress.val_is_estimate else progress.val_loss
            if loss is not None and loss < self._best:
                self._best = loss
                _append(self._hparams, [_event(progress, {BEST_LOSS: "val_loss"})])


def _erasers() -> list[Event]:
    """The default loader ignores a restart. But a point at step 0 makes it drop the other points of
    that tag, and one with a value of the wrong kind it does not show. A sound point comes first,
    since the first says what kind a tag is."""
    sound, wrong = text_pb(_SAMPLE, ""), Summary(value=[{"tag": _SAMPLE, "simple_value": 0}])
    for tag in _TAGS:
        sound.value.add(tag=tag, simple_value=0)
        wrong.value.add(tag=tag, tensor={})
    return [Event(step=0, summary=sound), Event(step=0, summary=wrong)]


def _event(progress: Progress, tags: dict[str, str], sample: str | None = None) -> Event:
    summary = Summary()
    for tag, name in tags.items():
        if getattr(progress, name) is not None:
            summary.value.add(tag=tag, simple_value=getattr(progress, name))
    if sample is not None:
        # Unindented, it would be read as Markdown. Indented, it does not wrap by itself.
        as_code = textwrap.indent("".join(wrapped(sample, _SAMPLE_WIDTH)), "    ", lambda _: True)
        summary.MergeFrom(text_pb(_SAMPLE, as_code))
    return Event(wall_time=progress.wall_time, step=progress.step, summary=summary)


def _hparam(value: object) -> object:
    if isinstance(value, int | float):
        return value
    return escape_controls(without_half_characters(setting(value)))


def _append(path: Path, events: list[Event]) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)  # people clear TensorBoard's folder mid-run
        with path.open("ab") as file:
            for event in events:
                RecordWriter(file).write(event.SerializeToString())
