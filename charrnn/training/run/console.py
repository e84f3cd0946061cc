"""What the user sees of a run, on standard error."""

import math
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from charrnn import resources
from charrnn.config import NONE
from charrnn.display.printable import command, escape_controls, one_line, shorten
from charrnn.display.wrapping import wrapped
from charrnn.inference.sampling.preview import trial_samples
from charrnn.model.weights import Weights
from charrnn.text.corpus import Corpus
from charrnn.text.files.source import STDIN
from charrnn.text.labels import commonest_first
from charrnn.text.lookup.rolling_hash import longest_copy
from charrnn.training.clock import Clock
from charrnn.training.epochs import Epochs
from charrnn.training.hardware.machine import Hardware
from charrnn.training.run.plan import Plan
from charrnn.training.run.progress import Progress

if TYPE_CHECKING:
    from charrnn.training.loop import Loop

_GLIMPSE_CHARS = 70
_SHORT_TEXT_CHARS = 200_000
_HOW_TO_MAKE_A_BASE = (
    "A short text learns far better from a base. To make one from more text of its kind,\n"
    "         such as books in its language: charrnn train BOOKS --time 10m --out runs/base\n"
    "         Then train on this text with --init-from runs/base"
)
_GUTTER = "  | "
_BAR = "{percentage:3.0f}%|{bar}| {remaining} left{postfix}"


class Console:
    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self._bar: Any = None
        self._best = float("inf")
        self._warned = False

    def say(self, text: str) -> None:
        if not self.quiet:
            with suppress(OSError):  # a closed terminal or pipe must not cost the run
                tqdm.write(escape_controls(text), file=sys.stderr)

    def introduce(self, plan: Plan, hardware: Hardware) -> None:
        settings, recipe, corpus = plan.settings, plan.recipe, plan.corpus
        model, backend, processes = recipe.architecture, hardware.backend, hardware.world.size
        items = (
            f"{len(corpus.train) + len(corpus.val):,} items, " if corpus.vocabulary.items else ""
        )
        table = ""
        if model.ngrams:
            table = (
                f"         and {model.table_rows:,} rows for n-grams of 2 to {model.ngrams}: "
                f"{model.parameters:,} in all\n"
            )
        pointer = ""
        if model.pointer:
            pointer = f"         and a pointer that looks up to {model.pointer:,} characters back\n"
        machine = [str(backend.device), backend.precision]
        if backend.is_cpu:
            threads = min(backend.threads, math.ceil(recipe.shards / processes))
            machine += [_counted(threads, "thread"), _counted(recipe.shards, "shard")]
        if processes > 1:
            machine.append(f"{processes} processes")
        self.say(
            f"Data     {corpus.name}\n"
            f"         {items}{corpus.train.chars:,} characters to train, "
            f"{corpus.val.chars:,} to validate\n"
            f"{_glimpse(corpus)}"
            f"Model    {model.cell.upper()}, {model.layers} layers of {model.hidden_size} units, "
            f"{len(corpus.vocabulary.chars):,} characters, {model.dense_parameters:,} parameters\n"
            f"{table}{pointer}"
            f"Start    {_start(plan)}\n"
            f"Recipe   batch {recipe.batch_size}, window {recipe.seq_len}, rate {recipe.lr:g}, "
            f"weight decay {recipe.weight_decay:g}, dropout {recipe.dropout:g}\n"
            f"Machine  {', '.join(machine)}"
        )
        notes = [backend.note, *corpus.notes]
        if plan.fits_no_base and corpus.train.chars < _SHORT_TEXT_CHARS:
            notes.append(_HOW_TO_MAKE_A_BASE)
        if settings.keep_details:
            notes.append("Kept private details, such as long numbers. The model may recite them.")
        if STDIN in (*settings.data, settings.val):
            notes.append(
                "The run folder will hold a copy of this text, as there is no file to read again. "
                "Share best.safetensors alone."
            )
        for note in filter(None, notes):
            self.say(f"Note     {note}")

    def say_finished(self, folder: Path, clock: Clock) -> None:
        self.say(
            f"{folder} has finished, after {clock.step:,} steps and {clock.seconds:.0f} s. "
            "A larger --steps or --time would extend it."
        )

    @contextmanager
    def progress_bar(self, folder: Path, clock: Clock, epochs: Epochs) -> Iterator[None]:
        step, budget = clock.step, epochs.budget
        size = f"{budget.seconds:g} s" if budget.seconds else f"{budget.steps:,} steps"
        resumed = f", resumed at step {step:,}" if step else ""
        self.say(f"Run      {folder}, {size}{resumed}")
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        if watched and not self.quiet:
            self._bar = tqdm(
                total=1.0,
                initial=epochs.spent,
                bar_format=_BAR,
                leave=False,
                smoothing=0,
                miniters=0,
                dynamic_ncols=True,
            )
        try:
            yield
        finally:
            if self._bar is not None:
                self._bar.close()
                self._bar = None

    def advance(self, spent: float) -> None:
        if self._bar is not None:
            self._bar.update(max(spent - self._bar.n, 0))

    def show(self, progress: Progress) -> None:
        loss = "skipped" if progress.train_loss is None else f"{progress.train_loss:.3f}"
        speed = f"{progress.chars_per_second:,.0f} chars/s"
        if self._bar is not None:
            self._bar.set_postfix_str(f"loss {loss}, {speed}", refresh=False)
        if progress.sample is None:
            return
        val = "" if progress.val_loss is None else f"  val {progress.val_loss:.4f}"
        self.say(f"\nstep {progress.step:,} ({progress.fraction:.0%})  train {loss}{val}  {speed}")
        width = max(shutil.get_terminal_size().columns - len(_GUTTER) - 1, 20)
        for line in "".join(wrapped(progress.sample.strip("\n"), width)).split("\n"):
            self.say(_GUTTER + line)
        if progress.val_loss is not None and progress.train_loss is not None:
            self._watch_for_memorising(progress.train_loss, progress.val_loss)

    def _watch_for_memorising(self, train_loss: float, val_loss: float) -> None:
        self._best = min(self._best, val_loss)
        if val_loss > self._best + 0.03 and train_loss < self._best - 0.2 and not self._warned:
            self._warned = True
            self.say(
                "\nThe model has started to memorise: validation is getting worse. The best model\n"
                "is kept. More text would help; --patience 3 would stop the run sooner."
            )

    def conclude(self, loop: Loop, corpus: Corpus, folder: Path) -> None:
        say, clock, means, best = self.say, loop.clock, loop.trainer.means, loop.best.weights
        if self.quiet or not best:
            return
        say(f"\nTrained to step {clock.step:,} in {clock.seconds:.1f} s.")
        if not loop.epochs.are_over:
            say(f"Stopped early, after {loop.best.stale_validations} validations with no new best.")
        if means.skipped_in_all:
            say(f"Skipped {means.skipped_in_all:,} steps whose gradient was not finite.")
        if clipped := means.clipped_in_all:
            say(
                f"Clipped the gradient in {_counted(clipped, 'step')} ({clipped / clock.step:.1%})."
            )
        if (loss := best.val_loss) is not None:
            say(f"Best validation loss: {loss:.4f} nats per character, at step {best.step:,}.")
        self._say_what_it_copies(best, corpus)
        say(f"To sample:\n  {command('sample', folder)}")

    def _say_what_it_copies(self, best: Weights, corpus: Corpus) -> None:
        if not (samples := trial_samples(best, corpus.seen)):
            return
        if corpus.vocabulary.items:
            share = sum(not sample.new for sample in samples) / len(samples)
            self.say(
                f"About {share:.0%} of samples are copies from the data; --new-only skips those."
            )
        copy = longest_copy([each.text for each in samples], corpus.train.ids, corpus.vocabulary)
        self.say(
            f"Longest copy from the text in {len(samples)} samples: "
            f"{_counted(len(copy), 'character')}; --max-copy limits it.\n"
            f'  "{one_line(copy, _GLIMPSE_CHARS)}"'
        )


def _start(plan: Plan) -> str:
    name = plan.settings.init_from
    if name in resources.MODELS:
        return f"the bundled {name.title()} model; --init-from none starts from scratch"
    if name == NONE:
        return "random weights" + (plan.why_no_base and f", as {plan.why_no_base}")
    return shorten(name)


def _glimpse(corpus: Corpus) -> str:
    """A little from the start, the middle and the end of what was read; and its labels."""
    train, items, names = corpus.train, corpus.vocabulary.items, list(corpus.labels)
    if items:
        shown = train.select(np.unique([0, len(train) // 2, len(train) - 1]))
    else:
        shown = train.excerpts(3, _GLIMPSE_CHARS, items)
    lines = []
    for start, length in zip(shown.starts.tolist(), shown.lengths.tolist(), strict=True):
        text = corpus.vocabulary.decode(train.ids[start : start + min(length + 1, 100)])
        label = f"[{one_line(names[train.labels.at(start)], 20)}] " if train.labels else ""
        lines.append(one_line(label + text, _GLIMPSE_CHARS))
    glimpse = "Read     " + "\n         ".join(lines) + "\n"
    if known := commonest_first(corpus.labels):
        glimpse += f"Labels   {one_line(f'{len(known):,}: ' + ', '.join(known), _GLIMPSE_CHARS)}\n"
    return glimpse


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count:,} {noun}s"
