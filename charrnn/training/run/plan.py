"""What a new run and a resumed one both come to, and all that the loop needs."""

from dataclasses import dataclass, replace

from charrnn.config import Settings
from charrnn.model.weights import Weights
from charrnn.text.corpus import Corpus
from charrnn.training.recipe import Recipe


@dataclass(frozen=True)
class Plan:
    settings: Settings  # with nothing left open
    recipe: Recipe
    corpus: Corpus
    weights: Weights  # to start from
    started: float  # when --time started counting
    why_no_base: str = ""  # where `--init-from auto` found none

    def with_shards_and_metadata(self, on_cpu: bool) -> "Plan":
        """With the shards in its settings, since the last bits of each step depend on them; and
        with what a model file says of its training."""
        settings = self.settings.updated({"shards": self.recipe.shards} if on_cpu else {})
        about = replace(
            self.weights, settings=settings.shareable(), longest_item=self.corpus.longest_item
        )
        return replace(self, settings=settings, weights=about)
