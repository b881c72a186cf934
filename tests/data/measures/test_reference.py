"""The raw reference data give the published matrices."""

import csv

import numpy as np
import pytest

from explorer.data.objects import Objects
from explorer.data.pairwise import pairwise
from explorer.data.recipes.measuring import dissimilarities_of, recipe_for


@pytest.fixture
def raw(reference):
    return reference / "data" / "raw"


def rows_of(path):
    with path.open() as file:
        return np.array(list(csv.reader(file))[1:])


def assert_reproduces(raw, name, objects, **options):
    with np.load(raw.parent / "suite" / f"{name}.npz") as stored:
        expected = stored["D"][::20]
    np.testing.assert_allclose(pairwise(objects[::20], objects, **options), expected, rtol=1e-6)


def test_chromosomes(raw):
    strings, costs = rows_of(raw / "chromosomes.csv")[:, 2], raw / "chromosome_costs.csv"
    assert_reproduces(raw, "chromosomes", strings, indel=4.5, substitution=costs)


def test_promoters(raw):
    assert_reproduces(raw, "promoters", rows_of(raw / "promoters.csv")[:, 2])


def test_globins(raw):
    records = (raw / "globins.fasta").read_text().split(">")[1:]
    assert_reproduces(raw, "globins", ["".join(r.split("\n")[1:]).upper() for r in records])


def test_gunpoint(raw):
    assert_reproduces(raw, "gunpoint", np.loadtxt(raw / "gunpoint.tsv")[:, 1:], measure="dtw")


def test_micromass(raw):
    peaks = rows_of(raw / "micromass.csv")[:, 2:].astype(float)
    assert_reproduces(raw, "micromass", peaks, measure="jaccard")
    assert "baseline" not in recipe_for(Objects("spectra", peaks)).steps


def test_raw_maldi_spectra_find_their_isolate_in_other_replicates(raw):
    rows = rows_of(raw / "maldi_isolates.csv")
    objects, isolates, groups = Objects("spectra", rows[:, 3:].astype(float)), *rows.T[1:3]
    matrix = dissimilarities_of(objects, recipe_for(objects))
    nearest = np.where(groups[:, None] == groups, np.inf, matrix).argmin(axis=1)
    assert np.mean(isolates[nearest] == isolates) >= 0.84


def test_coordinates_keep_their_shape(raw):
    paths = list((raw.parent / "shapes").glob("*.csv"))
    recipes = [recipe_for(Objects("features", rows_of(p)[:, :-1].astype(float))) for p in paths]
    assert {(recipe.measure, recipe.steps) for recipe in recipes} == {("euclidean", ())}
