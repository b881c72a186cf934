"""Default recipes, preparation, and their replay on new cases."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.datasets import load_digits, load_iris, load_wine

from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.kinds import KINDS
from explorer.data.objects import Objects, picked
from explorer.data.recipe import Recipe
from explorer.data.recipes.measuring import measured, recipe_for
from explorer.data.recipes.notes import describe
from explorer.data.recipes.preparation import prepared
from explorer.data.recipes.replaying import as_table, to_training

NAN = np.nan
MASSES = np.linspace(2000, 8000, 1500)


def dataset_of(objects, measure=None, prepare=None, **settings):
    names = tuple(f"o{index}" for index in range(len(objects.items)))
    blank = Dataset("test", names, DenseMatrix(np.zeros((0, 0))), objects=objects, notes=("Kept.",))
    return measured(blank, recipe_for(objects, measure, prepare, **settings))


def accuracy(dataset, classes):
    return np.mean(classes[np.argsort(dataset.matrix(), axis=1)[:, 1]] == classes)


def spectra(form, count=24):
    """Three species that share most peaks, on baselines that tell nothing."""
    random = np.random.default_rng(0)
    shared, own = random.uniform(2100, 7900, 12), random.uniform(2100, 7900, (3, 3))
    classes, items = np.arange(count) % 3, []
    for species in classes:
        tops = np.r_[shared, own[species]] * random.normal(1, 2e-4, 15)
        heights = random.lognormal(5, 0.2, 15)
        masses = MASSES if form == "table" else np.linspace(1990, 8010, random.integers(1400, 1600))
        curve = heights @ np.exp(-0.5 * ((masses - tops[:, None]) / 8) ** 2)
        curve += random.uniform(50, 900) * np.exp(-masses / random.uniform(1500, 9000)) + 10
        curve = random.poisson(curve) * random.uniform(1, 9)
        points = np.c_[tops, heights] if form == "peaks" else np.c_[masses, curve]
        items.append(curve if form == "table" else points)
    if form == "table":
        return Objects("spectra", np.array(items), positions=MASSES), classes
    return Objects("spectra", items), classes


def samples():
    random = np.random.default_rng(1)
    words = ["".join(random.choice(list("abcd"), 3)) for _ in range(96)]
    yield Objects("sequences", ["".join(words[i::8]).replace("b", "g") for i in range(8)])
    yield Objects("texts", [" ".join(words[i::8]) for i in range(8)])
    yield Objects("series", list(random.normal(size=(8, 12, 2))))
    yield Objects("features", random.random((8, 3)) * (1, 100, 1e4))
    yield Objects("counts", random.poisson(2, (8, 30)).astype(float))
    yield Objects(
        "images", [random.integers(256, size=(n, 9), dtype=np.uint8) for n in range(5, 13)]
    )
    for form in ("table", "curves", "peaks"):
        yield spectra(form, 8)[0]


@pytest.mark.parametrize("objects", list(samples()), ids=lambda objects: objects.kind)
def test_known_objects_given_as_new_cases_get_their_own_rows(objects):
    # "embedding" needs the extra, and has its own test of this.
    recipes = [(key, None) for key in KINDS[objects.kind].measures if key != "embedding"]
    listed_peaks = recipe_for(objects).measure == "peaks"
    of_light = ("derivative", "derivative2", "snv")
    recipes += [
        ("cityblock", [key])
        for key in KINDS[objects.kind].steps
        if not (listed_peaks and key in ("smooth", "baseline", "peaks", *of_light))
    ]
    for measure, steps in recipes:
        dataset = dataset_of(objects, measure, steps)
        rows = to_training(dataset, picked(objects, np.array([6, 1])), columns=[7, 1, 2])
        expected = dataset.matrix()[np.ix_([6, 1], [7, 1, 2])]
        np.testing.assert_allclose(rows, expected, atol=1e-9, err_msg=describe(dataset.recipe))


@pytest.mark.parametrize(
    ("step", "kind", "before", "after"),
    [
        ("sqrt", "counts", [[4, 0], [9, 1]], [[2, 0], [3, 1]]),
        ("log", "counts", [[0, 1], [9, 3]], np.log1p([[0, 1], [9, 3]])),
        ("presence", "counts", [[5, 0], [NAN, 1]], [[1, 0], [NAN, 1]]),
        ("relative", "counts", [[1, 3], [0, 0]], [[0.25, 0.75], [0, 0]]),
        ("standardise", "features", [[1, 0.1], [5, 0.1]], [[-1, 0], [1, 0]]),
        ("fill", "features", [[1, 1], [2, 1], [9, 1], [NAN, 1]], [[1, 1], [2, 1], [9, 1], [2, 1]]),
        ("fill", "series", [[[1], [NAN], [5], [NAN]]], [[[1], [3], [5]]]),
        ("znormalise", "series", [[[1], [5]], [[7], [7]]], [[[-1], [1]], [[0], [0]]]),
    ],
)
def test_a_step_does_what_its_name_says(step, kind, before, after):
    result = prepared(Objects(kind, np.array(before, float)), [step]).objects
    np.testing.assert_allclose(result.items, after)


def test_peaks_are_found_at_their_places_and_heights_above_a_baseline():
    columns, tops = np.arange(2000), np.array([300, 900, 1500])
    peaks = [50, 100, 80] @ np.exp(-0.5 * ((columns - tops[:, None]) / 4) ** 2)
    curve = peaks + 300 * np.exp(-columns / 700) + np.random.default_rng(0).normal(0, 0.3, 2000)
    steps = ["smooth", "baseline", "peaks"]
    row = prepared(Objects("spectra", curve[None]), steps).objects.items[0]
    assert np.flatnonzero(row > 2).tolist() == tops.tolist()
    np.testing.assert_allclose(row[tops] / row[900], [0.5, 1, 0.8], atol=0.02)


@pytest.mark.parametrize("form", ["table", "curves", "peaks"])
def test_default_recipes_tell_species_apart_in_every_form_of_spectrum(form):
    objects, classes = spectra(form)
    dataset = dataset_of(objects)
    assert accuracy(dataset, classes) == accuracy(dataset_of(objects, "peaks"), classes) == 1
    assert ("baseline" in dataset.recipe.steps) == (form != "peaks")
    table = as_table(dataset)
    assert table.items.shape == (24, len(table.positions))


def test_new_spectra_may_come_in_another_form():
    (table, classes), (curves, _) = spectra("table"), spectra("curves")
    for known, new in [(table, curves), (curves, table)]:
        assert (classes[to_training(dataset_of(known), new).argmin(axis=1)] == classes).all()


def test_a_table_of_peaks_has_no_baseline_removed():
    random = np.random.default_rng(0)
    for share in (0.05, 1):
        table = random.lognormal(5, 1, (20, 300)) * (random.random((20, 300)) < share)
        assert recipe_for(Objects("spectra", table)).steps == ("sqrt", "relative")


def test_peaks_at_neighbouring_whole_masses_are_not_matched():
    table = np.zeros((2, 60))
    table[0, [10, 11]], table[1, [12, 13]] = (9, 1), (9, 1)
    objects = Objects("spectra", table, positions=np.arange(40.0, 100))
    assert dataset_of(objects, "peaks").matrix()[0, 1] == 1


def test_curves_are_known_despite_rounded_masses_or_a_flat_noisy_baseline():
    masses = np.round(1000 + 0.034 * np.arange(3000), 2)
    rows = np.random.default_rng(0).normal(100, 1, (4, 3000))
    rows += 50 * np.exp(-0.5 * ((np.arange(3000) - 700) / 3) ** 2)
    for items in (rows, [np.c_[masses, row] for row in rows]):
        assert "baseline" in recipe_for(Objects("spectra", items)).steps


@pytest.mark.parametrize(
    ("table", "standardised"),
    [(load_wine().data, True), (load_iris().data, False), (load_digits().data[:300], False)],
)
def test_only_features_in_very_different_units_are_standardised(table, standardised):
    dataset = dataset_of(Objects("features", table))
    expected = zscore(table) if standardised else table
    np.testing.assert_allclose(dataset.matrix(), cdist(expected, expected), atol=1e-9)
    assert any("standardised" in note for note in dataset.notes) == standardised


def test_measuring_again_replaces_its_own_notes_only():
    first = dataset_of(Objects("features", load_wine().data))
    assert measured(first, first.recipe).notes == first.notes
    assert measured(first, Recipe("cityblock")).notes == ("Kept.",)


def test_new_cases_are_standardised_as_the_known_ones_and_matched_by_column_name():
    wine, names = load_wine().data, tuple(load_wine().feature_names)
    known, new = wine[:100], wine[100:]
    dataset = dataset_of(Objects("features", known, names))
    expected = cdist((new - known.mean(axis=0)) / known.std(axis=0), zscore(known))
    rows = to_training(dataset, Objects("features", new[:, ::-1], names[::-1]))
    np.testing.assert_allclose(rows, expected)
    with pytest.raises(InputError, match='lack the columns "alcohol"'):
        to_training(dataset, Objects("features", new[:, 1:], names[1:]))


def test_mixed_columns_get_gower_and_new_categories_go_by_name():
    table = np.array([[0, 0], [10, 2], [NAN, 1]])
    dataset = dataset_of(Objects("features", table, ("age", "site"), levels={1: ("a", "b", "c")}))
    assert dataset.matrix()[0].tolist() == [0, 1, 0.75]
    new = replace(dataset.objects, items=np.array([[5, 0], [5, 1.0]]), levels={1: ("c", "z")})
    assert to_training(dataset, new).tolist() == [[0.75, 0.25, 0.75], [0.75, 0.75, 0.75]]
    with pytest.raises(InputError, match='"site" holds categories'):
        measured(dataset, Recipe("euclidean"))


def test_an_unknown_count_is_filled_visibly_or_refused_by_name():
    objects = Objects("counts", np.array([[4, 4], [NAN, 4], [4, 4]]), ("oak", "ash"))
    dataset = dataset_of(objects)
    assert not dataset.matrix().any() and "1 unknown value" in dataset.notes[1]
    with pytest.raises(InputError, match='"o1" has an unknown value in column "oak"'):
        dataset_of(objects, prepare=())


def test_a_dataset_no_longer_needs_its_cost_file(tmp_path):
    (path := tmp_path / "costs.csv").write_text(",A,C\nA,0,0.5\nC,0.5,0\n")
    dataset = dataset_of(Objects("sequences", ["AA", "AC"]), substitution=path)
    path.unlink()
    assert to_training(dataset, Objects("sequences", ["CC"])).tolist() == [[1, 0.5]]
    with pytest.raises(InputError, match='New object 1 has the symbol "N"'):
        to_training(dataset, Objects("sequences", ["NC"]))


def test_prose_is_compared_by_words_and_other_files_by_compression():
    assert recipe_for(Objects("texts", ["the cat sat on the mat"] * 2)).measure == "tfidf"
    for items in (["C4 E4 G4 C5", "D4 F4 A4"], [b"MThd\0", "text"]):
        assert recipe_for(Objects("texts", items)).measure == "ncd"


def test_a_recipe_is_checked_and_described():
    objects = spectra("table", 3)[0]
    recipe = recipe_for(objects, "Bray-Curtis", "Square root, baseline")
    assert describe(recipe) == "Square root, baseline removed, then Bray-Curtis."
    assert describe(Recipe("dtw", {"window": 5})) == "Dynamic time warping (window 5)."
    with pytest.raises(InputError, match=r'does not fit spectra.*"braycurtis"'):
        recipe_for(objects, "edit")
    with pytest.raises(InputError, match=r'no preparation "standardise".*"baseline"'):
        recipe_for(objects, prepare=["standardise"])
