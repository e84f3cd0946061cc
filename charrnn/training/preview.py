"""Quick looks at what a model writes, for the reports on a run."""

from itertools import islice

import numpy as np

from charrnn.inference.network import NumpyNetwork
from charrnn.inference.request import Request
from charrnn.inference.sampler import Sampler
from charrnn.text.seen import Hashes
from charrnn.weights import Weights

_CHARS = 200


@np.errstate(all="ignore")  # the weights of a run that is diverging overflow
def preview(weights: Weights, seed: int) -> str:
    sampler = Sampler(NumpyNetwork(weights), weights, Request(seed=seed))
    texts = ["".join(islice(sampler.characters(), _CHARS))]
    while weights.vocabulary.items and len(texts) < 4 and sum(map(len, texts)) < _CHARS / 2:
        texts.append("".join(islice(sampler.characters(), _CHARS)))
    return "\n".join(texts)


def share_of_copies(weights: Weights, seen: Hashes, seed: int) -> float | None:
    """None if the items are too long to tell quickly."""
    request = Request(count=50, seed=seed, length=min(weights.item_length_limit, _CHARS))
    samples = Sampler(NumpyNetwork(weights), weights, request, seen).one_attempt()
    return sum(not sample.new for sample in samples) / len(samples) if samples else None
