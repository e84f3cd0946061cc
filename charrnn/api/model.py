"""`load`, and what a trained model can do."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from charrnn.errors import InputError, ModelFileError
from charrnn.inference.engine import Engine
from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.char_sampler import softmax
from charrnn.inference.sampling.prime import known_form
from charrnn.inference.sampling.request import DEFAULT_SHARE, SampleOptions, parse_request
from charrnn.inference.sampling.sampler import Sample, Sampler
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.weights import Floats, Weights
from charrnn.options import flag
from charrnn.store.model_file import FORMAT, read_header, read_model
from charrnn.store.run_folder import PathLike, RunFolder, locate_model
from charrnn.text.labels import NO_LABEL, commonest_first, label_id
from charrnn.text.lookup.seen_items import Hashes
from charrnn.text.reading.decoding import as_text, known_encoding
from charrnn.text.vocabulary import UNKNOWN

if TYPE_CHECKING:
    from charrnn.api.evaluation import Evaluation, Validation
    from charrnn.inference.scoring.scorer import Score
    from charrnn.text.lookup.training_text import TrainingText
    from charrnn.tools.torch_module import Predictor

_log = logging.getLogger("charrnn")


@dataclass(frozen=True)
class Info:
    cell: str
    layers: int
    hidden_size: int
    embedding_size: int
    parameters: int
    vocab: list[str]
    items: bool
    step: int
    val_loss: float | None
    format: int
    ngrams: int
    ngram_rows: int
    labels: list[str]  # the commonest first
    pointer: int  # how many characters back it may look


def load(model: PathLike | None = None, device: str = "cpu") -> Model:
    """Open a run folder's best model, a .safetensors file, or the latest run under runs/.

    On the CPU the model runs in NumPy, and torch is not imported.
    """
    file, folder = locate_model(model)
    weights, _ = read_model(file)
    return Model(weights, _engine(weights, device), folder.path if folder else file, folder)


def _engine(weights: Weights, device: str) -> Engine:
    if device == "cpu":
        return NumpyNetwork(weights)
    from charrnn.training.torch_engine import engine_on

    return engine_on(device, weights)


def _as_model(blend: object) -> Model:
    if isinstance(blend, Model):
        return blend
    if not isinstance(blend, str | os.PathLike):
        raise InputError("blend= takes a Model, or what `load` takes.")
    return load(blend)


def _paths(data: object) -> list[str]:
    from charrnn.config import parse  # slow to import, and plain sampling needs none of it

    return parse({"data": data}).data


def _data_stamp(folder: RunFolder | None) -> object:
    """It stays the same as a run goes on, and changes when one on other data takes its place."""
    with suppress(ModelFileError):
        return folder and (read_header(folder.last).training or {}).get("fingerprint")
    return None


class Model:
    """A trained model, from `load`. It never changes, so threads can share it."""

    def __init__(
        self, weights: Weights, engine: Engine, path: Path, folder: RunFolder | None
    ) -> None:
        self._weights, self._engine, self._folder = weights, engine, folder
        self._language_model = LanguageModel.of(weights, engine)
        self.path, self._data_stamp = path, _data_stamp(folder)
        self._texts: dict[tuple[str, ...], TrainingText] = {}  # by where the data was said to be
        self._seen: Hashes | None = None
        if folder and weights.vocabulary.items:
            self._seen = folder.read_seen()

    def __repr__(self) -> str:
        info = self.info
        return f"<charrnn.Model {self.path}: {info.cell}, {info.layers}×{info.hidden_size}>"

    @property
    def info(self) -> Info:
        weights, size = self._weights, self._weights.architecture
        return Info(
            size.cell, size.layers, size.hidden_size, size.embedding_size, size.parameters,
            list(weights.vocabulary.chars), weights.vocabulary.items,
            weights.step, weights.val_loss, weights.format or FORMAT, size.ngrams, size.table_rows,
            commonest_first(weights.labels), size.pointer,
        )  # fmt: skip

    @property
    def multiline(self) -> bool:
        """Whether a sample can hold several lines."""
        return "\n" in self._weights.vocabulary.ids

    def sample(self, prime: str = "", **options: Unpack[SampleOptions]) -> str:
        """One text, or one item, that starts with `prime`."""
        return next(self.samples(prime, count=1, **options)).text

    def stream(self, prime: str = "", **options: Unpack[SampleOptions]) -> Iterator[str]:
        """The characters that `sample` would add to `prime`, as they are drawn."""
        return self._sampler(prime, 1, options).stream()

    def samples(
        self, prime: str = "", count: int | None = None, **options: Unpack[SampleOptions]
    ) -> Iterator[Sample]:
        """`count` samples, drawn as a batch: by default 10 items, or one text."""
        return self._sampler(prime, count, options).samples()

    def _sampler(self, prime: str, count: int | None, options: SampleOptions) -> Sampler:
        request = parse_request(prime=prime, count=count, **options)
        model, seen, other = self._language_model, self._seen, None
        if request["blend"] is not None:
            from charrnn.inference.blend import blended

            other = _as_model(request["blend"])
            share = DEFAULT_SHARE if request["share"] is None else request["share"]
            model = blended(model, other._language_model, share)
            if seen is not None and other._seen is not None:
                seen = np.union1d(seen, other._seen)
        return Sampler(model, request, seen, partial(self._texts_for, request["data"], other))

    def _texts_for(self, moved_to: Any, other: Model | None, flag: str) -> list[TrainingText]:
        """What a constraint consults: this model's text, and that of any blended with it."""
        texts = [self._text(flag, _paths(moved_to))]
        try:
            texts += [other._text(flag, [])] if other else []
        except InputError:
            _log.info(
                f"The blended model has no text with it, so {flag} goes by the first's alone."
            )
        return texts

    def _text(self, flag: str, moved_to: list[str]) -> TrainingText:
        from charrnn.store import run_data  # plain sampling need not wait for the readers
        from charrnn.store.checkpoint import SavedRun
        from charrnn.text.lookup.training_text import TrainingText

        if not self._folder:
            raise InputError(f"{flag} needs the whole run folder: a model file holds no text.")
        if (key := tuple(moved_to)) not in self._texts:
            self._check_not_replaced()
            try:
                run = run_data.moved(SavedRun.read(self._folder), moved_to)
                self._texts[key] = TrainingText(
                    run_data.text(self._folder, run), run.vocabulary, run.settings.keep_details
                )
            except InputError as error:
                cause = str(error).partition("\n")[0].rstrip(".")
                raise InputError(
                    f"{flag} reads the training text again. {cause}.\n"
                    "If it has moved, say where it is now with --data PATH."
                ) from None
        return self._texts[key]

    def _check_not_replaced(self) -> None:
        if self._data_stamp and self._data_stamp != _data_stamp(self._folder):
            raise InputError(f"{self.path} has changed since this model was loaded. Load it again.")

    def evaluate(
        self,
        text: str | None = None,
        *,
        items: Iterable[str] | None = None,
        files: PathLike | Iterable[PathLike] | None = None,
        window: int | None = None,
        **reading: Any,
    ) -> Score:
        """Score one of `text`, `items` and `files`. To a model of items, `text` is a line each.

        With none of them, it scores the run's own validation part, and `data` may say where the
        run's data has moved. `window` starts from an empty state every so many characters.
        `reading` takes the keywords of `train` that say how files are read. `label` may also be one
        of the model's labels, under which all is then scored.
        """
        return self._evaluation(text, items, files, window, reading).total()

    def evaluate_each(
        self,
        text: str | None = None,
        *,
        items: Iterable[str] | None = None,
        files: PathLike | Iterable[PathLike] | None = None,
        window: int | None = None,
        **reading: Any,
    ) -> Iterator[tuple[str, Score]]:
        """Each line or item with its own score, in order. The arguments are `evaluate`'s.

        Every one of `items` gets a result. Blank lines of a text or a file get none.
        """
        return self._evaluation(text, items, files, window, reading).each()

    def _evaluation(
        self, text: Any, items: Any, files: Any, window: int | None, reading: dict[str, Any]
    ) -> Evaluation | Validation:
        from charrnn.api import evaluation  # sampling need not wait for the readers

        if text is not None or items is not None or files is not None:
            given = text, items, files, window, reading
            return evaluation.Evaluation(self._weights, self._engine, *given)
        moved_to = _paths(reading.pop("data", None))
        if reading:
            raise InputError(f"{flag(min(reading))} says how to read a FILE. Give one.")
        self._check_not_replaced()
        return evaluation.Validation(self._engine, self._folder, window, moved_to)

    def probabilities(self, text: str = "", label: str | None = None) -> dict[str, float]:
        """Each character's probability of coming after `text`, the likeliest first.

        In a model of items, the empty string stands for the item's end.
        """
        model = self._language_model
        context = model.context(known_form(text, model.vocabulary))
        log_probs, _ = model.read(context, self._label_id(label))
        probs = softmax(log_probs[UNKNOWN + 1 :], temperature=1).tolist()
        pairs = zip(model.vocabulary.symbols[UNKNOWN + 1 :], probs, strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))

    def states(self, text: str, label: str | None = None) -> dict[str, Floats]:
        """The state and the gates after each character, as layers × characters × units.

        An LSTM has the keys h, c, f, i and o; a GRU h, r and z; a plain RNN h.
        """
        from charrnn.tools import readings

        return readings.read(self._weights, list(as_text(text)), self._label_id(label)).traces

    def to_torch(self) -> Predictor:
        """A copy of the model as a `torch.nn.Module`, from ids to logits."""
        from charrnn.tools.torch_module import Predictor

        return Predictor(self._weights)

    def _label_id(self, label: str | None) -> int | None:
        labels = self._weights.labels
        if label:
            return label_id(labels, label)
        return NO_LABEL if labels else None

    def inspect(
        self,
        out: PathLike,
        text: str | None = None,
        file: PathLike | None = None,
        label: str | None = None,
        encoding: str | None = None,
    ) -> Path:
        """Write a web page of the model's insides as it reads `text`, `file` or a sample."""
        from charrnn.tools import inspection

        if text is not None and file is not None:
            raise InputError("--text and --file do not go together. Give one of them.")
        if file is not None:
            text = inspection.read_page_text(Path(file), known_encoding(encoding))
        return inspection.write_page(self._weights, self._name, text, label, Path(out))

    def export(self, out: PathLike) -> Path:
        """Write the model as a web page that samples (.html), or as ONNX (.onnx)."""
        from charrnn.tools.export import export

        return export(self._weights, self._language_model, self._name, Path(out))

    @property
    def _name(self) -> str:
        path = self.path.resolve()
        if path.is_dir():
            return path.name
        return "charrnn" if path.stem in ("best", "last") else path.stem
