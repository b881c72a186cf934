"""What a classifier relies on: planted parts are found, and the figures agree with brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.inspection import permutation_importance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import silent
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.parts import parts_of
from explorer.data.recipes.measuring import measured, recipe_for
from explorer.data.recipes.preparation import prepared_by
from explorer.data.recipes.swapping import Swapper, Swaps, quickest
from explorer.data.taxonomy import short_names
from explorer.learning.evaluation import reliance as swapping

MASSES = np.arange(2000.0, 5000.0, 2.0)


def dataset(objects, codes, measure=None, prepare=None, landmarks="auto"):
    n = len(codes)
    names, labels = tuple(f"o{at}" for at in range(n)), tuple("abc"[code] for code in codes)
    bare = Dataset("planted", names, DenseMatrix(np.zeros((n, n))), labels, objects=objects)
    return measured(bare, recipe_for(objects, measure, prepare), landmarks=landmarks)


def table(n=150, width=8, **options):
    """Column 2 marks class b, and column 5 class c, less strongly."""
    codes, values = np.arange(n) % 3, np.random.default_rng(0).normal(size=(n, width))
    values[:, 2] += 4 * (codes == 1)
    values[:, 5] -= 2.5 * (codes == 2)
    titles = tuple(f"x{at}" for at in range(width))
    return dataset(Objects("features", values, titles), codes, **options)


def counts(n=90, width=60):
    """Taxon 7 marks class b. The depths differ a hundredfold."""
    rng, codes = np.random.default_rng(0), np.arange(n) % 2
    shares = rng.gamma(0.3, size=(n, width))
    shares[:, 7] = np.where(codes, 6, 0.2) * rng.uniform(0.5, 1.5, n)
    depths = (10 ** rng.uniform(3, 5, n)).astype(int)
    values = rng.multinomial(depths, shares / shares.sum(axis=1, keepdims=True)).astype(float)
    titles = tuple(f"k__Bacteria;g__Genus{at};s__species" for at in range(width))
    return dataset(Objects("counts", values, titles), codes)


def spectra(as_lists=False, **options):
    """The small peak at 3400 marks class b; the others are higher and vary at random."""
    rng, codes = np.random.default_rng(0), np.arange(48) % 2
    tops = np.array([2300.0, 2800, 3400, 3900, 4500])
    heights = rng.uniform(60, 100, (48, 5))
    heights[:, 2] = 2 + 30 * codes
    if as_lists:
        items = [np.column_stack([tops + rng.normal(0, 0.3, 5), row]) for row in heights]
        return dataset(Objects("spectra", items, axis="m/z"), codes, **options)
    curves = heights @ np.exp(-(((MASSES - tops[:, None]) / 12) ** 2))
    curves += rng.uniform(1, 1.2, curves.shape)
    return dataset(Objects("spectra", curves, positions=MASSES, axis="m/z"), codes, **options)


def ranked(data, geometry="learned", **settings):
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(1, geometry=geometry, **settings))
    return study.reliance(folds=4)


@pytest.mark.parametrize(
    "settings", [{}, {"geometry": "given"}, {"geometry": "squared", "n_exemplars": 3}]
)
def test_planted_columns_lead_for_the_model_and_for_their_class(settings):
    found = ranked(table(), **settings)
    assert [name for name, _ in found.ranking()[:2]] == ["x2", "x5"]
    assert (found.ranking("b")[0][0], found.ranking("c")[0][0]) == ("x2", "x5")
    noise = np.delete(found.margin_lost[0], [2, 5])
    assert np.abs(noise).max() < 0.2 * found.margin_lost[0, 5]
    assert found.contrast[1, 2] > 1 and found.contrast[2, 5] < -1 and found.beats_chance


@pytest.mark.parametrize("geometry", ["learned", "squared"])
def test_the_lost_accuracy_is_scikit_learns_permutation_importance(geometry):
    data = table(prepare=())
    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(1, geometry=geometry))
    found, values, labels = study.reliance(folds=3), data.objects.items, np.array(data.labels)
    expected = []
    for train, test in map(found.folds.split, range(3)):
        to_training = FunctionTransformer(cdist, kw_args={"XB": values[train]})
        model = make_pipeline(to_training, explorer.RelationalGLVQ(1, geometry=geometry))
        model.fit(values[train], labels[train])
        peer = permutation_importance(
            model, values[test], labels[test], n_repeats=15, random_state=0
        )
        expected.append(peer.importances_mean)
    assert found.accuracy_lost[0] == pytest.approx(np.mean(expected, axis=0), abs=0.025)
    assert found.accuracy_lost[0, 2] > 0.25


def test_a_sample_of_the_swaps_and_of_the_objects_gives_the_same_figures(monkeypatch):
    data = table(300, 40)
    full = ranked(data)
    monkeypatch.setattr(swapping, "_SECONDS_A_ROUND", 0)
    monkeypatch.setattr(swapping, "_MOST_HELD_OUT", 45)
    sampled = ranked(data)
    assert set(sampled.order()[:2]) == {2, 5}
    assert sampled.margin_lost[0] == pytest.approx(full.margin_lost[0], abs=0.06)


@pytest.mark.parametrize("geometry", ["learned", "squared"])
def test_data_on_landmarks(geometry):
    found = ranked(table(300, measure="cityblock", landmarks=60), geometry)
    assert found.order()[:2].tolist() == [2, 5] and found.accuracy[0] > 0.75


def test_categories_and_unknown_values():
    rng, codes = np.random.default_rng(0), np.arange(120) % 2
    values = np.column_stack([rng.normal(size=(120, 3)), codes ^ (rng.random(120) < 0.05)])
    values[rng.random(values.shape) < 0.05] = np.nan
    objects = Objects("features", values, ("u", "v", "w", "smoker"), levels={3: ("no", "yes")})
    found = ranked(dataset(objects, codes))
    assert found.ranking()[0][0] == "smoker" and not found.contrast[:, 3].any()


def test_a_planted_taxon_leads_under_its_short_name():
    found = ranked(counts())
    (name, first), (_, second) = found.ranking()[:2]
    assert (found.noun, name) == ("taxon", "Genus7 species") and first > 10 * second


@pytest.mark.parametrize(
    "options", [{}, {"prepare": ("derivative", "snv")}, {"as_lists": True}], ids=str
)
def test_a_planted_peak_leads_as_one_part(options):
    found = ranked(spectra(**options))
    (name, first), (_, second) = found.ranking()[:2]
    assert float(name.removeprefix("m/z ")) == pytest.approx(3400, abs=2)
    assert first > 4 * second and len(found.names) <= 11


def test_random_labels_are_said_to_be_chance():
    data = table()
    labels = tuple(np.random.default_rng(1).permutation(data.labels).tolist())
    assert not ranked(replace(data, labels=labels)).beats_chance


@pytest.mark.parametrize(
    "measure",
    [
        "cityblock",
        "canberra",
        "sqeuclidean",
        "euclidean",
        "braycurtis",
        "dice",
        "jaccard",
        "cosine",
        "correlation",
    ],
)
def test_updated_sums_are_scipys_distances_of_the_swapped_spectra(measure):
    data = spectra()
    values = np.where(data.objects.items > 1.1, data.objects.items, 0)
    objects, parts = replace(data.objects, items=values), parts_of(data)
    recipe, columns = recipe_for(objects, measure, ()), np.arange(10, 48)
    plain = Swapper(
        objects, prepared_by(recipe, objects), recipe, parts, False, np.arange(10), columns, silent
    )
    swaps = Swaps(np.arange(10), np.arange(30, 20, -1), np.arange(10) % len(parts))
    swapped = values[:10].copy()
    for row, donor, part in zip(swapped, swaps.donors, swaps.parts, strict=True):
        inside = slice(*parts.edges[part : part + 2])
        row[inside] = values[donor, inside]
    pair = swapped, values[columns]
    expected = cdist(*(x > 0 if measure in ("dice", "jaccard") else x for x in pair), measure)
    assert type(quickest(plain)) is not Swapper
    for swapper in (plain, quickest(plain)):
        assert swapper.rows(swaps) == pytest.approx(expected, rel=1e-5)


def test_a_taxon_is_swapped_at_the_samples_own_depth():
    data = counts()
    values, ready = data.objects.items, prepared_by(data.recipe, data.objects)
    first, columns = np.array([0]), np.arange(2, 90)
    swapper = Swapper(
        data.objects, ready, data.recipe, parts_of(data), True, first, columns, silent
    )
    shares = values / values.sum(axis=1, keepdims=True)
    row = np.where(np.arange(60) == 7, shares[1], shares[0])
    expected = cdist([row / row.sum()], shares[columns], "braycurtis")
    assert quickest(swapper).rows(Swaps(first, first + 1, first + 7)) == pytest.approx(expected)


def test_short_names_keep_taxa_apart():
    genus = "k__Bacteria;f__Prevotellaceae;g__Prevotella"
    species = ["Prevotella bivia DSM 20514", "Prevotella amnii A1", "Prevotella amnii B2"]
    titles = [*(f"{genus};s__{name}" for name in species), genus, genus + ";s__", "pH"]
    assert short_names(titles) == (
        *("Prevotella bivia", *species[1:]),
        *("unclassified Prevotella (no. 4)", "unclassified Prevotella (no. 5)", "pH"),
    )


def test_a_ready_matrix_is_refused_with_the_remedy():
    study = explorer.Study(replace(table(), objects=None, recipe=None))
    with pytest.raises(explorer.InputError, match="Open a table of measurements or counts"):
        study.reliance()


def test_cancel_is_heard_among_the_swaps():
    def cancel(step):
        if step.text.startswith("Swapping"):
            raise explorer.Cancelled

    study = explorer.Study(table())
    with pytest.raises(explorer.Cancelled):
        study.reliance(progress=cancel)
    assert not study.state.evidence


def test_swapped_objects_are_measured_in_every_way_that_the_model_weighs():
    """Only the presence of a rare taxon tells the classes apart, which Bray-Curtis cannot see."""
    data = counts()
    values = data.objects.items + 1
    values[:, 7], values[:, 20:23] = values[:, 8], np.arange(90)[:, None] % 2
    data = dataset(replace(data.objects, items=values), np.arange(90) % 2)
    study = explorer.Study(replace(data, recipe=replace(data.recipe, automatic=True)))
    study.train(explorer.RelationalGLVQ(1))
    found = study.reliance(folds=3)
    validation = study.evaluate(folds=3, repeats=1, baselines=False)
    assert found.accuracy[0] == validation.accuracy(validation.outcomes[0]).mean > 0.95
    assert set(found.order()[:3]) == {20, 21, 22}


def test_the_decisions_follow_the_class_weights_and_new_weights_outdate_them():
    study = explorer.Study(table())
    study.train(explorer.RelationalGLVQ(1))
    plain = study.reliance(folds=3)
    study.weigh_classes({"a": 20})
    assert study.state.outdating(study.state.evidence[0]) == ["the class weights"]
    assert study.reliance(folds=3).accuracy[1] > plain.accuracy[1]
    assert not study.state.outdating(study.state.evidence[0])
