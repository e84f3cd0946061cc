"""Keeps the run folder up to date, in an order that a crash at any point cannot spoil."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from charrnn.errors import DivergedError, ModelFileError
from charrnn.progress import Progress
from charrnn.store.atomic import write_atomically
from charrnn.store.model_file import read_model, write_model
from charrnn.store.run_folder import RunFolder
from charrnn.text.source import Source
from charrnn.training.checkpoints import PRIVATE, Checkpoint
from charrnn.training.journal import Journal
from charrnn.training.session import Session
from charrnn.weights import Weights


class Keeper:
    """Every process makes the same calls, and the leader alone writes."""

    def __init__(self, session: Session, folder: RunFolder) -> None:
        self._session, self.folder = session, folder
        self._leads = session.team.leads
        self._journal: Journal | None = None
        # After a kill, the best model can be newer than the checkpoint that remembers its loss.
        self.best: Weights | None = None
        if self._leads and session.resumed:
            with suppress(ModelFileError):
                self.best = read_model(folder.best)[0]

    def open(self, piped: Source | None) -> None:
        """The checkpoint goes as early as it can: from then on, the run can be resumed."""
        session, folder = self._session, self.folder
        if session.team.from_leader(lambda: self.best is None):
            session.position.best_loss = None  # its file is gone, so the next one must be kept
        if self._leads and piped and piped.copy:
            write_atomically(folder.path / piped.path, b"".join(piped.chunks()))
        self.save_last()
        if self._leads:
            write_atomically(folder.config, session.settings.to_yaml().encode())
            if session.corpus.seen is not None:
                folder.write_seen(session.corpus.seen)
            self._journal = Journal(folder, session.position.step)

    def current_weights(self) -> Weights:
        session = self._session
        arrays = session.trainer.average.arrays()
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self.diverged()
        return Weights(
            session.architecture,
            session.corpus.vocabulary,
            arrays,
            step=session.position.step,
            longest_item=session.corpus.longest_item,
            settings=session.settings.model_dump(exclude=PRIVATE),
        )

    def record(self, progress: Progress) -> None:
        if self._journal:
            self._journal.add(progress)

    def save_best(self, weights: Weights) -> None:
        """Replace the best model, unless the one on disk has validated better."""
        to_beat = self.best.val_loss if self.best else None
        if to_beat is None or (weights.val_loss is not None and weights.val_loss <= to_beat):
            self.best = weights
            if self._leads:
                write_model(self.folder.best, weights)

    def save_last(self, val_loss: float | None = None) -> None:
        session = self._session
        weights, trainer = self.current_weights(), session.trainer.snapshot()
        if not self._leads:
            return
        if self._journal:
            self._journal.sync()
            self.save_best(weights)  # until a model has validated, the last is the best
        Checkpoint(
            replace(weights, val_loss=val_loss),
            session.settings,
            session.position,
            session.corpus.fingerprint,
            session.known_chars,
            trainer,
        ).write(self.folder)
        if self.best is None:
            self.save_best(weights)

    def diverged(self) -> DivergedError:
        session = self._session
        return DivergedError(
            f"Training diverged by step {session.position.step:,}. The checkpoints in "
            f"{self.folder.path} are from before that.\nStart again with a lower --lr "
            f"(it was {session.recipe.lr:g}), or leave --lr out."
        )
