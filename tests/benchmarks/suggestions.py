"""How well "Worth a look" finds swapped labels, what its fixes and refining gain, and dragging."""

import sys
import time
from dataclasses import replace

import numpy as np

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.editing.dragging import Drag
from explorer.learning.editing.edits import created
from explorer.learning.editing.refining import refined
from explorer.learning.editing.suggestions import error_groups
from explorer.learning.editing.suspect_labels import suspect_labels
from explorer.learning.editing.weighting import Context
from explorer.learning.maps.projection import project
from tests.benchmarks.harness import best_time, report, shuffled_suite_set

SETS = [
    "chromosomes",
    "protein213",
    "catcortex",
    "glycan_cystic",
    "glycan_leukemia",
    "micromass",
    "promoters",
    "splice",
    "globins",
    "gunpoint",
    "italy_power",
]


def load(name):
    D, y, _ = shuffled_suite_set(name)
    codes = np.unique(y, return_inverse=True)[1]
    return D, Context(DenseMatrix(D), codes, np.ones(len(y), bool))


def trained(D, context, **settings):
    """A model over all objects that has learned from the usable ones."""
    seen = np.flatnonzero(context.usable)
    model = (
        explorer.RelationalGLVQ(**settings).fit(D[np.ix_(seen, seen)], context.codes[seen]).model_
    )
    prototypes = tuple(replace(p, support=seen[p.support]) for p in model.prototypes)
    return replace(model, prototypes=prototypes, n_objects=len(D))


def swapped_labels():
    for name in SETS:
        D, context = load(name)
        count, found = context.codes.max() + 1, []
        for seed in range(3 if len(D) > 2000 else 10):
            rng, codes = np.random.default_rng(seed), context.codes.copy()
            swapped = rng.choice(len(D), round(0.03 * len(D)), replace=False)
            codes[swapped] = (codes[swapped] + rng.integers(1, count, len(swapped))) % count
            noisy = replace(context, codes=codes)
            lists = [suspect_labels(model, noisy) for model in (trained(D, noisy), None)]
            tops = [
                [doubt.object for doubt in suspect_list[: len(swapped)]] for suspect_list in lists
            ]
            found.append([np.isin(swapped, top).mean() for top in tops])
        model = trained(D, context)
        seconds = best_time(lambda: suspect_labels(model, context), 2)  # noqa: B023
        report(
            f"{name}: swapped labels at the top, with and without a model",
            "{:.2f}, {:.2f}".format(*np.mean(found, axis=0))
            + f"; {len(suspect_labels(model, context))} of {len(D)} listed with none swapped, "
            f"{seconds:.2f} s",
            "0.85" if name == "chromosomes" else "",
        )


def held_out(**settings):
    means = []
    for name in SETS:
        D, context = load(name)
        context, scores = replace(context, sparsity=settings.get("n_exemplars")), []
        for fold in range(2 if len(D) > 2000 else 4):
            known = replace(context, usable=np.arange(len(D)) % 4 != fold)
            models = [mended := trained(D, known, **settings)]
            for _ in range(3):
                models.append(refined(models[-1], known, True))
            for error_group in error_groups(
                mended, mended.to_objects(known.dissimilarities), known
            ):
                mended = created(mended, known, error_group.objects, error_group.label)
            rows, truth = D[~known.usable], context.codes[~known.usable]
            compared = models[0], models[1], models[3], mended
            scores.append([(model.predict(rows) == truth).mean() for model in compared])
        means.append(np.mean(scores, axis=0))
        report(f"{name}: trained, refined once, thrice, pockets mended", means[-1].round(3))
    report(f"mean with {settings or 'defaults'}", np.mean(means, axis=0).round(4))


def dragging():
    D, context = load("chromosomes")
    rng = np.random.default_rng(0)
    models = {
        "GLVQ": (trained(D, context), context),
        "3 deciding cases": (trained(D, context, n_exemplars=3), replace(context, sparsity=3)),
        "neural gas": (explorer.RelationalNeuralGas().fit(D).model_, context),
    }
    for kind in ("pcoa", "tsne"):
        coordinates = project(kind, context.dissimilarities).coordinates[:, :2]
        for name, (model, known) in models.items():
            starts, steps, misses = [], [], []
            for index in range(10):
                began = time.process_time()
                drag = Drag(model, known, index, coordinates)
                starts.append(time.process_time() - began)
                for target in rng.dirichlet(np.full(len(drag.reach), 0.2), 30) @ drag.reach:
                    began = time.process_time()
                    moved = drag.to(target)[0].prototypes[index]
                    steps.append(time.process_time() - began)
                    misses.append(np.hypot(*moved.weights @ coordinates[moved.support] - target))
            report(
                f"{kind}, {name}: mouse-down, step (95%), worst miss",
                f"{1e3 * max(starts):.1f} ms, {1e3 * np.percentile(steps, 95):.1f} ms, "
                f"{max(misses) / np.ptp(coordinates[:, 0]):.2%}",
                "1% of the width",
            )


PARTS = {
    "labels": swapped_labels,
    "refining": held_out,
    "sparse": lambda: held_out(n_exemplars=3),
    "dragging": dragging,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
