"""Other measures of a dataset's objects, which a classifier may weigh beside the dataset's own."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.matrix import limits
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects, picked
from explorer.data.recipe import Recipe
from explorer.data.recipes.measured import Measured, Measurer
from explorer.data.recipes.planning import pair_seconds

# Means, ranks and correlations are learnt from no more objects than this.
_MOST_LEARNT_FROM = 3000
# An alternative must compare all objects with so many others within this nominal time.
_COLUMNS, _MOST_SECONDS = 1000, 20.0


@dataclass(frozen=True, eq=False)
class Alternatives:
    """Recipes, by the words that name them in a sentence, and the objects that they learn from."""

    recipes: Mapping[str, Recipe]
    learnt_from: Indices

    def only(self, names: Collection[str]) -> "Alternatives":
        """Keep the recipes with these names."""
        return replace(self, recipes={k: v for k, v in self.recipes.items() if k in names})

    def learning_from(self, training: Indices) -> "Alternatives":
        """Let the same recipes learn from other objects."""
        recipes = {name: replace(recipe, learnt=None) for name, recipe in self.recipes.items()}
        return Alternatives(recipes, thinned(training, _MOST_LEARNT_FROM))

    def measures(self, objects: Objects) -> dict[str, Measured]:
        """Return the objects' dissimilarities by each recipe, without measuring any yet."""
        return {
            name: Measured(Measurer(objects, recipe, self.learnt_from))
            for name, recipe in self.recipes.items()
        }


def has_alternatives(data: Dataset) -> bool:
    """Say at once whether the data may have any, whatever they would cost."""
    objects, own = data.objects, data.recipe
    return bool(objects and own and own.automatic and kind_of(objects).alternatives(objects, own))


def alternatives_of(data: Dataset, progress: Progress = silent) -> Alternatives | None:
    """Choose the kind's affordable alternatives, unless the user named the measure."""
    objects, own, n = data.objects, data.recipe, len(data)
    training = thinned(np.flatnonzero(data.trainable), _MOST_LEARNT_FROM)
    if not (objects and own and own.automatic and len(training)):
        return None
    known = picked(objects, training)
    if not (offered := kind_of(objects).alternatives(known, own)):
        return None
    pairs = n * min(n, _COLUMNS)
    quick = (
        (name, recipe)
        for name, recipe in offered.items()
        if pairs * pair_seconds(known, recipe, progress) <= _MOST_SECONDS
    )
    # Each holds a prepared copy of the objects.
    count = int(limits.ALTERNATIVES.most / (n * np.mean([item.size for item in known.items])))
    recipes = dict(islice(quick, count))
    return Alternatives(recipes, training) if recipes else None
