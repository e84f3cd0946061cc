"""Quick looks at what a model writes, which take a bounded time however bad the model is."""

from itertools import islice

import numpy as np

from charrnn.inference.request import parse_request
from charrnn.inference.sampler import Sampler
from charrnn.model.numpy_network import NumpyNetwork
from charrnn.model.weights import Weights
from charrnn.text.seen import Hashes

_CHARS = 200


@np.errstate(all="ignore")  # the weights of a run that is diverging overflow
def preview(
    weights: Weights, seed: int, chars: int = _CHARS, items: int = 4, label: str | None = None
) -> list[str]:
    """A text, or a few items, of at most `chars` characters in all."""
    sampler = Sampler(
        NumpyNetwork(weights), weights, parse_request(seed=seed, length=chars, label=label)
    )
    texts: list[str] = []
    while len(texts) < (items if weights.vocabulary.items else 1) and chars > 0:
        texts.append("".join(islice(sampler.characters(), chars)))
        chars -= len(texts[-1])
    return texts


def share_of_copies(weights: Weights, seen: Hashes) -> float | None:
    """None if the items are too long to tell quickly."""
    request = parse_request(count=50, seed=0, length=min(weights.item_length_limit, _CHARS))
    samples = Sampler(NumpyNetwork(weights), weights, request, seen).one_attempt()
    return sum(not sample.new for sample in samples) / len(samples) if samples else None
