"""Quick looks at what a model writes, which take a bounded time however bad the model is."""

from itertools import islice
from typing import Any

import numpy as np

from charrnn.inference.language_model import LanguageModel
from charrnn.inference.sampling.request import parse_request
from charrnn.inference.sampling.sampler import Sample, Sampler
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.weights import Weights
from charrnn.text.lookup.seen_items import Hashes

_CHARS, _MOST_LOGITS = 200, 40_000_000


@np.errstate(all="ignore")  # the weights of a run that is diverging overflow
def preview(
    weights: Weights, seed: int, chars: int = _CHARS, items: int = 4, label: str | None = None
) -> list[str]:
    """A text, or a few items, of at most `chars` characters in all."""
    sampler = _sampler(weights, seed=seed, length=chars, label=label)
    texts: list[str] = []
    while len(texts) < (items if weights.vocabulary.items else 1) and chars > 0:
        text = "".join(islice(sampler.characters(), chars))
        chars -= len(text) or 1
        texts += [text] if sampler.is_fit_to_show(text) else []
    return texts


def trial_samples(weights: Weights, seen: Hashes | None) -> list[Sample]:
    """Enough to tell how much the model copies. Items too long to write quickly are left out."""
    items = weights.vocabulary.items
    length = min(weights.item_length_limit, _CHARS) if items else _CHARS
    count = min(50 if items else 20, max(_MOST_LOGITS // (length * len(weights.vocabulary)), 2))
    return _sampler(weights, seen, count=count, seed=0, length=length).one_attempt()


def _sampler(weights: Weights, seen: Hashes | None = None, **request: Any) -> Sampler:
    return Sampler(LanguageModel.of(weights, NumpyNetwork(weights)), parse_request(**request), seen)
