"""MALDI-TOF spectra with their replicates held out, as they are and after a drift of the masses."""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from explorer import RelationalGLVQ, load
from explorer.data.objects import Objects, is_table, picked
from explorer.data.recipes.measuring import dissimilarities_of
from tests.benchmarks.harness import reference, report


def accuracy(data, steps, ppm):
    """Of the default classifier. Held-out spectra drift, and the preparation never sees them."""
    objects, labels = data.objects, np.array(data.labels)
    if is_table(objects):
        curves = [np.column_stack([objects.positions, row]) for row in objects.items]
        objects = Objects("spectra", curves, axis=objects.axis)
    signs, right = np.random.default_rng(0).choice([-1, 1], len(data)), 0
    folds = StratifiedGroupKFold(4, shuffle=True, random_state=0)
    for known, new in folds.split(labels, labels, data.groups):
        drifted = [objects.items[at] * (1 + 1e-6 * ppm * signs[at], 1) for at in new]
        both = replace(objects, items=[*picked(objects, known).items, *drifted])
        recipe = replace(data.recipe, steps=steps, learnt_from=(n := len(known)))
        matrix = dissimilarities_of(both, recipe)
        model = RelationalGLVQ().fit(matrix[:n, :n], labels[known])
        right += np.sum(model.predict(matrix[n:, :n]) == labels[new])
    return right / len(data)


if __name__ == "__main__":
    folder = reference() / "data"
    species = load(folder / "jobs/bruker_species.tar.gz")
    isolates = load(folder / "raw/maldi_isolates.csv", None, "isolate", "bio_replicate")
    for data, target in ((species, "0.95"), (isolates, "")):
        unaligned = tuple(step for step in data.recipe.steps if step != "align")
        for ppm in (0, 500, 1500):
            found = [accuracy(data, steps, ppm) for steps in (data.recipe.steps, unaligned)]
            figures = "{:.3f} ({:.3f} unaligned)".format(*found)
            report(f"{data.title}, drift of {ppm} ppm", figures, target)
