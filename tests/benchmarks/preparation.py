"""The gain from preparing before the folds: `python -m tests.benchmarks.preparation`.

Small samples of real sets are cross-validated twice on the same folds: with scales, ranges, word
weights or landmarks from all objects, and from each fold's training objects. A gain is the first
accuracy less the second, and its standard error is over the samples. Name parts to run only those.
"""

import sys
from functools import partial

import numpy as np

import explorer
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.landmarks import Landmarked
from explorer.core.matrix.nystrom import Basis
from explorer.core.progress import silent
from explorer.data.objects import Objects, picked
from explorer.data.recipe import Recipe
from explorer.learning.evaluation.baselines import tuned_neighbours
from explorer.learning.evaluation.folds import make_folds, without
from explorer.learning.evaluation.trials import Problem
from tests.benchmarks.harness import reference, report

# How many samples of each size.
SAMPLES = {20: 400, 60: 400, 200: 150}
FOLDS = 5
LANDMARK_SHARE = 0.25
TABLES = (
    "cardiotocography-10class",
    "connectionist-mines-vs-rocks",
    "dermatology",
    "ecoli",
    "leaf",
    "letter",
    "mfeat-fourier",
    "pendigits",
    "statlog-heart",
    "statlog-image-segmentation",
    "statlog-vehicle-silhouettes",
    "thyroid-newthyroid",
)


def tables():
    for name in TABLES:
        with np.load(reference() / "data" / "field" / f"{name}.npz") as stored:
            yield Objects("features", stored["X"].astype(float)), stored["y"]


def job(name, column):
    data = explorer.load(reference() / "data" / "jobs" / name, label_column=column)
    return data.objects, np.array(data.labels)


def sample(objects, y, size, shuffled, rng):
    """Some objects of the commonest classes, as many classes as give about ten objects each."""
    classes, sizes = np.unique(y, return_counts=True)
    pool = np.flatnonzero(np.isin(y, classes[np.argsort(-sizes)[: size // 10]]))
    while True:
        chosen = rng.choice(pool, size, replace=False)
        codes = np.unique(y[chosen], return_inverse=True)[1]
        if (np.bincount(codes) > 1).sum() > 1:
            return picked(objects, chosen), rng.permutation(codes) if shuffled else codes


def by_recipe(recipe, objects, train, seed):
    return without(objects, recipe, np.setdiff1d(np.arange(len(objects.items)), train))


def by_landmarks(objects, train, seed):
    """The same number of landmarks in either case, all of them among `train`."""
    everyone = np.arange(len(objects.items))
    source = by_recipe(Recipe("cityblock"), objects, everyone, seed)
    count = int(LANDMARK_SHARE * len(everyone))
    landmarks = train[with_landmarks(source.subset(train), count, seed).basis.landmarks]
    return Landmarked(source, Basis(landmarks, source.block(everyone, landmarks)))


def accuracies(fit, objects, codes, seed):
    """(before the folds, inside them) by (GLVQ, k-NN)."""
    folds = make_folds(codes, n_folds=FOLDS, repeats=1, seed=seed)
    whole, right = fit(objects, np.arange(len(codes)), seed), np.zeros((2, 2))
    for index in range(len(folds)):
        train, test = folds.split(index)
        for row, data in zip(right, (whole, fit(objects, train, seed)), strict=True):
            fold = Problem(data, codes, np.unique(codes), None, folds).fold(index)
            model = fold.learn(explorer.RelationalGLVQ(2, geometry="given"), silent)
            answers = np.array([fold.classify(model), tuned_neighbours(fold, silent)])
            row += (answers == codes[test]).sum(axis=1)
    return right / len(codes)


def compare(what, fit, sets):
    for size, count in SAMPLES.items():
        for shuffled in (False, True):
            found = []
            for seed in range(count):
                rng = np.random.default_rng([seed, size, shuffled])
                drawn = sample(*sets[seed % len(sets)], size, shuffled, rng)
                found.append(accuracies(fit, *drawn, seed))
            before, inside = 100 * np.array(found).transpose(1, 2, 0)
            gains = before - inside
            errors = gains.std(axis=1, ddof=1) / np.sqrt(count)
            rows = zip(("GLVQ", "k-NN"), inside.mean(1), gains.mean(1), errors, strict=True)
            report(
                f"{what}, {size} objects, {'random' if shuffled else 'true'} labels",
                "   ".join(f"{name} {a:.1f}%, gain {g:+.2f} ± {e:.2f}" for name, a, g, e in rows),
            )


def standardising():
    fit = partial(by_recipe, Recipe("euclidean", steps=("standardise",)))
    compare("standardising", fit, list(tables()))


def gower():
    fit = partial(by_recipe, Recipe("gower"))
    compare("Gower's ranges", fit, [job("liver.csv", "status"), *tables()])


def words():
    fit = partial(by_recipe, Recipe("tfidf"))
    compare("word weights", fit, [job("survey_answers.csv", "treatment")])


def landmarks():
    compare("landmarks", by_landmarks, list(tables()))


PARTS = {part.__name__: part for part in (standardising, gower, words, landmarks)}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"The parts are: {', '.join(PARTS)}.")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
