"""Tables with gaps, and sounds: `python -m tests.benchmarks.gaps_and_sounds`."""

import numpy as np

import explorer
from explorer.data.kinds import KINDS
from explorer.data.objects import Objects
from explorer.data.recipes.measuring import dissimilarities_of, recipe_for
from tests.benchmarks.harness import reference, report

TABLES = (
    "cardiotocography-10class",
    "dermatology",
    "ecoli",
    "leaf",
    "pendigits",
    "statlog-heart",
    "statlog-vehicle-silhouettes",
)
MOST = 400


def nearest(matrix, barred=False):
    return np.where(np.eye(len(matrix), dtype=bool) | barred, np.inf, matrix).argmin(axis=1)


def matrix_of(objects, measure, earlier=False):
    """By the default recipe, or with gaps as release 0.2.0 treated them."""
    recipe = recipe_for(objects, measure)
    if earlier and measure == "gower":
        recipe = recipe_for(objects, measure, unknown="skip")
    elif earlier:
        recipe = recipe_for(objects, measure, ("fill", *recipe.steps))
    return dissimilarities_of(objects, recipe)


def removed_values(measure):
    """A quarter of the objects lose each value with a chance of one half."""
    results = []
    for name in TABLES:
        random = np.random.default_rng(0)
        with np.load(reference() / "data" / "field" / f"{name}.npz") as stored:
            rows = random.permutation(len(stored["y"]))[:MOST]
            full, classes = stored["X"][rows].astype(float), stored["y"][rows]
        full -= full.min(axis=0)
        lacking = np.arange(len(full)) % 4 == 0
        gone = lacking[:, None] & (random.random(full.shape) < 0.5)
        gone[gone.all(axis=1), 0] = False
        objects = Objects("features", np.where(gone, np.nan, full))
        usual = matrix_of(Objects("features", full), measure)[lacking][:, ~lacking].mean()
        for earlier in (True, False):
            found = nearest(matrix := matrix_of(objects, measure, earlier))
            distance = matrix[lacking][:, ~lacking].mean() / (usual or np.nan)
            results.append((distance, lacking[found].mean(), np.mean(classes[found] == classes)))
    before, after = np.nanmean(np.reshape(results, (-1, 2, 3)), axis=0)
    figures = ", ".join(f"{a:.2f} to {b:.2f}" for a, b in zip(before, after, strict=True))
    report(f"{measure}: relative distance, share of neighbours, 1-NN", figures)


def liver():
    data = explorer.load(reference() / "data" / "jobs" / "liver.csv", columns={"time": "ignore"})
    lacking = np.isnan(data.objects.items).sum(axis=1) > 5
    report("liver: patients who lack over five values", f"{lacking.mean():.2f}")
    for earlier in (True, False):
        found = nearest(matrix_of(data.objects, "gower", earlier))
        right = np.mean(data.classes.codes[found] == data.classes.codes)
        figures = f"{lacking[found[~lacking]].mean():.2f}, {right:.2f}"
        report(f"  their share of the others' neighbours, 1-NN{' (skip)' * earlier}", figures)


def spoken():
    for measure in KINDS["sounds"].measures:
        data = explorer.load(reference() / "data" / "jobs" / "spoken", measure=measure)
        digits, matrix = data.classes.codes, data.matrix()
        speakers = np.array([name.split("_")[1] for name in data.names])
        found, strangers = nearest(matrix), nearest(matrix, speakers[:, None] == speakers)
        rights = digits[found] == digits, digits[strangers] == digits, speakers[found] == speakers
        figures = ", ".join(f"{right.mean():.3f}" for right in rights)
        report(f"{measure}: digit, digit of another speaker, speaker", figures)


if __name__ == "__main__":
    liver()
    for key in KINDS["features"].measures:
        removed_values(key)
    spoken()
