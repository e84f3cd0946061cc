"""What a new run and a resumed one both come to, and all that the loop needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from charrnn.config import Settings
from charrnn.model.weights import Weights
from charrnn.text import lists
from charrnn.text.corpus import Corpus
from charrnn.training.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    settings: Settings  # with nothing left open
    recipe: Recipe
    corpus: Corpus
    build_weights: Callable[[], Weights]  # to start from. A dry run needs none
    started: float  # when --time started counting
    why_no_base: str = ""  # where `--init-from auto` found none
    fits_no_base: bool = False

    def with_shards(self) -> Plan:
        """In its settings too, since the last bits of each step depend on them."""
        return replace(self, settings=self.settings.updated({"shards": self.recipe.shards}))

    def first_weights(self) -> Weights:
        """With what a model file says of its training."""
        return replace(
            self.build_weights(),
            settings=self.settings.shareable(),
            longest_item=self.corpus.longest_item,
            triples=lists.triples(self.corpus),
            own_words=lists.offensive_words(self.corpus),
        )
