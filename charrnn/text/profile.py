"""Tell a text's language by its commonest runs of a few letters (Cavnar and Trenkle 1994).

Each bundled model has a profile beside it: a file of those runs, the commonest first.
"""

import math
import re
from collections import Counter
from pathlib import Path

from charrnn import resources

_LENGTH, _LONGEST_RUN = 1000, 3


def write_profile(model: Path, text: str) -> None:
    commonest = [run for run, _ in _runs_in(text).most_common(_LENGTH)]
    model.with_suffix(".profile").write_text(" ".join(commonest) + "\n", "utf-8")


def nearest_model(text: str) -> str:
    """The bundled one whose language is most like this text's, however little that is."""
    runs = _runs_in(text)
    return max(resources.MODELS, key=lambda name: _likeness(runs, resources.MODELS[name]))


def _likeness(runs: Counter[str], model: Path) -> float:
    """By Zipf's law, how much likelier the profile makes these runs than any that it lacks."""
    profile = model.with_suffix(".profile").read_text("utf-8").split()
    return sum(runs[run] * math.log(2 * _LENGTH / (rank + 20)) for rank, run in enumerate(profile))


def _runs_in(text: str) -> Counter[str]:
    """An underscore stands for the edge of a word."""
    words = f"_{'_'.join(re.findall(r'[^\W\d_]+', text.lower()))}_"
    lengths = range(1, _LONGEST_RUN + 1)
    runs = Counter(words[at : at + n] for n in lengths for at in range(len(words) - n + 1))
    del runs["_"]
    return runs
