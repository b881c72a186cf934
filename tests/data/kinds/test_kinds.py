"""A kind of object is one class, and allele profiles are one such kind."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.charts.pictures import painter_for, with_cases
from explorer.core.chart import Bounds, Chart, Letters, Lines, Outline
from explorer.data.attaching import with_objects
from explorer.data.kinds import KINDS
from explorer.data.kinds.kind import Kind
from explorer.data.measures import MEASURES
from explorer.data.objects import Objects
from explorer.data.recipes.measuring import measured, recipe_for
from explorer.data.recipes.preparation import STEPS
from explorer.data.writers import write_matrix
from explorer.study.comparison import compared_table, differences, object_side

RANDOM = np.random.default_rng(0)
LOCI = ["adk", "fumC", "gyrB", "icd", "mdh", "purA", "recA"]


class Polygons(Kind):
    name = "polygons"
    title = "Polygons"
    form = "the corners of a polygon"
    measures = ("cityblock", "euclidean")
    axes = (2,)

    def painter(self, objects, style):
        class Outlines:
            explanation, square = "The outline.", True

            def picture(self, index, reference, width):
                corners = objects.items[index]
                outline = Outline(corners, style.colour(style.codes[index]))
                return Chart((outline,), Bounds.around(corners))

        return Outlines()


def triangles(height, count):
    return list(RANDOM.normal([(0, 0), (1, 0), (0, height)], 0.05, (count, 3, 2)))


def test_a_kind_from_one_class_is_measured_trained_drawn_classified_and_saved(
    monkeypatch, tmp_path
):
    monkeypatch.setitem(KINDS, "polygons", Polygons())
    shapes, new = triangles(1, 10) + triangles(4, 10), triangles(4, 1) + triangles(1, 1)
    objects, labels = Objects("polygons", shapes), ("flat",) * 10 + ("tall",) * 10
    data = explorer.Dataset("Triangles", tuple(map(str, range(20))), None, labels, objects=objects)
    data = measured(data, recipe_for(objects))
    rows = np.reshape(shapes, (20, 6))
    assert data.content == "polygons" and data.compared_columns == ()
    np.testing.assert_allclose(data.matrix(), cdist(rows, rows, "cityblock"), atol=1e-6)
    with pytest.raises(explorer.InputError, match="does not fit polygons"):
        recipe_for(objects, "dtw")

    study = explorer.Study(data)
    study.train(explorer.RelationalGLVQ(1))
    study.save(tmp_path / "shapes.study")
    for each in (study, explorer.Study.open(tmp_path / "shapes.study")):
        assert each.data.content == "polygons"
        (outline,) = painter_for(each.data).picture(12, None, 100).layers
        np.testing.assert_array_equal(outline.corners, shapes[12])
        cases = each.classify(new)
        assert list(cases.classes) == ["tall", "flat"]
        (drawn,) = painter_for(with_cases(cases)).picture(20, None, 100).layers
        assert np.array_equal(drawn.corners, new[0]) and drawn.colour == outline.colour
        with pytest.raises(explorer.InputError, match=r"New object 1 has the shape \(4, 2\)"):
            each.classify([np.ones((4, 2))])
    study.add_objects(new)
    np.testing.assert_allclose(study.data.matrix()[20, 0], np.abs(new[0] - shapes[0]).sum(), 1e-6)


def test_kinds_offer_only_and_all_of_the_measures_and_steps_that_exist():
    assert {key for kind in KINDS.values() for key in kind.measures} == set(MEASURES)
    offered = {key for kind in KINDS.values() for key in kind.steps}
    only_in_alternatives = {"differences", "fourier", "numbers", "ranks", "whiten"}
    assert offered == set(STEPS) - only_in_alternatives


def profiles(count, loci=LOCI, first=0):
    """Two lineages, whose isolates each have an allele of their own at the first locus."""
    numbers = np.arange(first, first + count)
    calls = np.repeat(1 + 400 * (numbers[:, None] % 2), len(loci), axis=1)
    calls[:, 0] = 10 + numbers
    frame = pd.DataFrame(calls, pd.Index([f"i{n}" for n in numbers], name="id"), loci)
    return frame.assign(ST=numbers + 1, source=np.where(numbers % 2, "cattle", "poultry"))


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="profiles.csv"):
        frame.to_csv(tmp_path / name)
        return tmp_path / name

    return save


# Studies of 0.2.0 hold their profiles as features.
@pytest.mark.parametrize("content", ["alleles", "features"])
def test_profiles_are_saved_classified_and_added_by_allele(saved, tmp_path, content):
    known, new = profiles(12), profiles(2, first=12)
    data = explorer.load(saved(known), label_column="source")
    objects = replace(data.objects, kind=content)
    study = explorer.Study(measured(replace(data, objects=objects), recipe_for(objects)))
    study.train(explorer.RelationalGLVQ(1))
    study.save(tmp_path / "typing.study")
    study = explorer.Study.open(tmp_path / "typing.study")
    assert (study.data.content, study.data.compared_columns) == (content, tuple(LOCI))
    assert list(study.classify(saved(new[LOCI[::-1]], "new.csv")).classes) == list(new.source)
    with pytest.raises(explorer.InputError, match=r"lack the columns.*icd"):
        study.classify(saved(new[LOCI[:3]], "short.csv"))
    study.add_objects(saved(new, "more.csv"))
    calls = pd.concat([known, new])[LOCI]
    unit = len(LOCI) if content == "alleles" else 1
    expected = unit * cdist(calls, calls, "hamming")
    np.testing.assert_allclose(study.data.matrix(), expected, atol=1e-6)


def test_any_table_of_whole_numbers_can_be_declared_profiles(saved):
    calls = profiles(6, ["a", "b", "c"])[["a", "b", "c"]]
    data = explorer.load(saved(calls), content="alleles")
    assert data.content == "alleles"
    np.testing.assert_allclose(data.matrix(), 3 * cdist(calls, calls, "hamming"), atol=1e-6)
    with pytest.raises(explorer.InputError, match="Give whole numbers"):
        explorer.load(saved(calls + 0.5), content="alleles")


def test_allele_numbers_are_never_subtracted(saved):
    with pytest.raises(explorer.InputError, match="does not fit allele profiles"):
        explorer.load(saved(profiles(6)), measure="euclidean")


def test_a_short_profile_is_drawn_as_its_alleles_with_the_differing_ones_coloured(saved):
    data = explorer.load(saved(profiles(6)))
    layers = painter_for(data).picture(2, 0, 300).layers
    texts = [text for layer in layers if isinstance(layer, Letters) for text in layer.texts]
    assert texts == ["12", *["1"] * 6, *LOCI]
    colours = [layer.colour for layer in layers if isinstance(layer, Outline)]
    assert len(set(colours[1:])) == 1 and colours[0] != colours[1]
    found = differences(compared_table(data), [object_side(data, 0), object_side(data, 2)], 5)
    assert [(each.feature, each.values) for each in found] == [("adk", ("10", "12"))]


def test_one_differing_locus_among_many_shows_and_a_missing_call_is_no_difference(saved):
    frame = profiles(6, [f"locus{n}" for n in range(500)])
    frame.iloc[2, 7] = 0
    layers = painter_for(explorer.load(saved(frame))).picture(2, 0, 200).layers
    (ticks,) = (layer for layer in layers if isinstance(layer, Lines))
    assert ticks.paths[:, 0, 0].tolist() == [0] and ticks.width >= 1
    assert layers[-1].texts == ("1 of 499 loci differ",)


def test_a_matrix_compares_no_columns_even_with_objects_attached(saved, tmp_path):
    path = saved(profiles(6))
    write_matrix(explorer.load(path), tmp_path / "matrix.csv")
    data = with_objects(explorer.load(tmp_path / "matrix.csv"), path)
    assert (data.content, data.compared_columns) == ("matrix", ())
    assert painter_for(data).picture(0, None, 200) is not None
