"""A range, alignment, averages, SNV and derivatives, and the axis that users see."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore

from explorer import InputError, RelationalGLVQ, Study, load
from explorer.charts.pictures import painter_for
from explorer.core.chart import Letters
from explorer.data.new_cases.reading import read_new_cases
from explorer.data.objects import Objects, picked
from explorer.data.recipes.preparation import prepared
from explorer.data.recipes.replaying import to_training
from explorer.study.comparison import compared_table, differences, object_side

MASSES = np.linspace(3000, 4000, 1001)
PEAKS = {"a": (3100, 3400, 3700, 3900), "b": (3100, 3400, 3550, 3900)}


def curve(species, ppm=0.0, scale=1.0):
    tops = np.array(PEAKS[species]) * (1 + 1e-6 * ppm)
    return 2 + scale * 100 * np.exp(-0.5 * ((MASSES[:, None] - tops) / 2) ** 2).sum(axis=1)


def write_table(path, rows):
    """Rows of a species, a specimen and heights."""
    lines = [",".join(["id", "class", "specimen", *(f"mz{mass:g}" for mass in MASSES)])]
    lines += [",".join(map(str, [f"n{at}", a, b, *row])) for at, (a, b, row) in enumerate(rows)]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def table(tmp_path):
    shifts = [(s, f"{s}{n}", ppm) for s in "ab" for n in (1, 2) for ppm in (-300, 0, 300)]
    rows = [(s, name, curve(s, ppm, int(name[1]))) for s, name, ppm in shifts]
    return write_table(tmp_path / "known.csv", rows)


def test_a_drifted_new_case_is_as_near_as_an_undrifted_one(table):
    new = Objects("spectra", np.array([curve("a", 900)]), positions=MASSES)
    aligned, plain = load(table), load(table, prepare="sqrt, smooth, baseline, relative")
    assert "align" in aligned.recipe.steps
    assert to_training(aligned, new)[0, 1] < 0.03 < 0.3 < to_training(plain, new)[0, 1]
    assert_allclose(to_training(aligned, aligned.objects), aligned.matrix(), atol=1e-6)


def test_lists_of_peaks_are_aligned_too():
    peaks = np.column_stack([PEAKS["a"], [1.0, 2, 3, 4]])
    lists = [peaks * (1 + 1e-6 * ppm, 1) for ppm in (0, 0, 700, -400, 0)]
    aligned = prepared(Objects("spectra", lists), ["align"]).objects.items
    assert_allclose(aligned, [peaks] * 5, rtol=4e-5)


def test_a_range_leaves_out_the_rest_also_after_saving(table, tmp_path):
    data = load(table, range_from=3050, range_to=3500)
    assert data.matrix()[1, 7] < 1e-6 < load(table).matrix()[1, 7]
    Study(data).save(tmp_path / "a.study")
    again = Study.open(tmp_path / "a.study").data
    assert again.objects.axis == "m/z"
    assert_allclose(to_training(again, data.objects), data.matrix(), atol=1e-6)
    with pytest.raises(InputError, match="reach from m/z 3000 to 4000"):
        load(table, range_from=5000)


def test_replicates_are_averaged_without_blurring_and_so_are_new_ones(table):
    data = load(table, average=True)
    assert (data.names, data.labels, data.groups) == (("a1", "a2", "b1", "b2"), (*"aabb",), None)
    assert_allclose(data.objects.items[3], curve("b", scale=2), atol=5)
    new = read_new_cases(table, data, np.arange(4), None)
    assert new.names == data.names
    assert_allclose(new.rows, data.matrix(), atol=1e-6)
    with pytest.raises(InputError, match="which column"):
        load(table, average=True, group_column="")


def test_snv_and_derivatives_follow_their_formulas():
    x = np.arange(200.0)
    rows = np.array([x**2, 3 * x**2 - 5 * x + 7])

    def after(step):
        return prepared(Objects("spectra", rows, positions=x), [step]).objects.items

    assert_allclose(after("snv"), zscore(rows, axis=1))
    assert_allclose(after("derivative"), [2 * x, 6 * x - 5], atol=1e-6)
    assert_allclose(after("derivative2"), [[2] * 200, [6] * 200], atol=1e-6)


@pytest.mark.parametrize("title", ["wavelength (nm)", "x"])
def test_scattering_does_not_part_infrared_spectra(tmp_path, title):
    nm = np.arange(1100.0, 2500, 4)
    bands = [np.sin(nm / 90) + 2 + 0.1 * np.exp(-(((nm - at) / 40) ** 2)) for at in (1400, 1900)]
    for at, row in enumerate([bands[0], 1.7 * bands[0] + 0.6, bands[1]]):
        np.savetxt(tmp_path / f"{at}.csv", np.c_[nm, row], "%.9f", ",", header=f"{title},y")
    data = load(tmp_path)
    assert data.recipe.steps == ("derivative", "snv")
    assert data.matrix()[0, 1] < 1e-3 * data.matrix()[0, 2]


def test_compare_and_pictures_tell_masses(table):
    data = load(table)
    found = differences(compared_table(data), [object_side(data, at) for at in (1, 7)], 2)
    assert {difference.feature for difference in found} == {"m/z 3550", "m/z 3700"}
    layers = painter_for(data).picture(0, None, 300).layers
    [axis] = [layer for layer in layers if isinstance(layer, Letters)]
    assert axis.texts[-1] == "m/z" and len(axis.texts) > 2
    assert_allclose(3000 + 1000 * axis.places[:-1, 0], np.array(axis.texts[:-1], float))


def test_real_species_are_told_with_spots_held_out_and_after_drift(reference):
    data = load(reference / "data/jobs/bruker_species.tar.gz")
    labels, groups = np.array(data.labels), np.array(data.groups)
    assert (len(data), len(set(labels)), len(set(groups))) == (96, 4, 32)
    is_new = np.arange(96) // 3 % 2 == 0
    known = replace(data, recipe=replace(data.recipe, learnt_from=48))
    order = np.argsort(is_new, kind="stable")
    known = replace(known, objects=picked(data.objects, order))
    among = to_training(known, picked(data.objects, order[:48]), np.arange(48))
    model = RelationalGLVQ().fit(among, labels[~is_new])
    for ppm in (0, 500, -500):
        items = [data.objects.items[at] * (1 + 1e-6 * ppm, 1) for at in order[48:]]
        rows = to_training(known, Objects("spectra", items), np.arange(48))
        assert np.mean(model.predict(rows) == labels[is_new]) >= 0.95
