"""What sets each type apart, against SciPy and planted truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

import explorer
from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.sheets.catalogue import sheet_of
from explorer.core.chart import Image
from explorer.data.kinds import KINDS
from explorer.data.kinds.traits import Contrasts
from explorer.data.objects import Objects


def delta(ours, theirs):
    ours, theirs = ours[~np.isnan(ours)], theirs[~np.isnan(theirs)]
    return 2 * mannwhitneyu(ours, theirs).statistic / (len(ours) * len(theirs)) - 1


def portraits(kind, table, groups, names=None, **more):
    names = names or tuple(f"x{at}" for at in range(table.shape[1]))
    return KINDS[kind].portraits(Objects(kind, table, names, **more), groups, groups.max() + 1)


def opened(tmp_path, frame, **options):
    frame.to_csv(tmp_path / "data.csv", index=False)
    return explorer.Study(explorer.load(tmp_path / "data.csv", **options))


@pytest.fixture
def patients(tmp_path):
    random = np.random.default_rng(0)
    ill = np.arange(120) < 40
    frame = pd.DataFrame(
        {
            "id": [f"p{at}" for at in range(120)],
            "status": np.where(ill, "ill", "well"),
            "bilirubin": np.exp(random.normal(size=120) + 2 * ill),
            "copper": np.where(random.random(120) < 0.2, np.nan, random.normal(80, 9, 120)),
            "albumin": random.normal(size=120),
        }
    )
    return opened(tmp_path, frame), frame


def test_effects_and_quartiles_agree_with_scipy_despite_ties_and_gaps():
    random = np.random.default_rng(1)
    table = np.round(random.normal(size=(300, 4)) * (1, 3, 10, 1000))
    table[random.random(table.shape) < 0.15] = np.nan
    groups = random.integers(-1, 3, 300)
    contrasts = Contrasts(table, "abcd", groups, 3)
    for group, at in np.ndindex(3, 4):
        ours, theirs = table[groups == group, at], table[groups != group, at]
        trait = contrasts.trait(group, at)
        assert trait.effect == pytest.approx(delta(ours, theirs))
        assert trait.value == np.nanmedian(ours)
        assert trait.unknown == pytest.approx(np.isnan(ours).mean())
        low, middle, high = (
            contrasts.written(at, q) for q in np.nanpercentile(theirs, (25, 50, 75))
        )
        assert (trait.others, trait.others_spread) == (middle, f"{low} to {high}")


@pytest.mark.parametrize("shape", [(400, 10), (40_000, 5), (400, 4000)])
def test_planted_columns_are_found_also_in_long_and_wide_tables(shape):
    random = np.random.default_rng(2)
    table, groups = random.standard_t(2, shape), random.integers(1, 4, shape[0])
    groups[:40] = 0
    table[groups == 0, 3] += 4
    table[groups == 1, 1] -= 4
    found = portraits("features", table, groups)
    assert [each.name for each in found[:2]] == ["high x3", "low x1"]
    truth = delta(table[groups == 0, 3], table[groups != 0, 3])
    assert found[0].traits[0].effect == pytest.approx(truth)


@pytest.mark.parametrize("kind", ["features", "counts"])
def test_random_groups_are_hardly_ever_named(kind):
    named = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        table = random.poisson(np.geomspace(0.01, 50, 60), (150, 60)).astype(float)
        groups = random.choice(6, 150, p=(0.02, 0.03, 0.05, 0.2, 0.3, 0.4))
        named += any(each.name or each.traits for each in portraits(kind, table, groups))
    assert named <= 2


def test_a_group_between_two_others_is_medium():
    groups = np.repeat(range(3), 50)
    table = np.random.default_rng(3).normal(size=(150, 2)) + np.outer(groups, (6, 0))
    assert [each.name for each in portraits("features", table, groups)] == [
        *("low x0", "medium x0", "high x0")
    ]


def test_a_category_is_told_by_its_shares_and_an_unknown_value_is_no_zero():
    groups = np.repeat(range(3), 40)
    table = np.column_stack([groups == 0, np.where(groups == 0, np.nan, groups)]).astype(float)
    first = portraits("features", table, groups, ("sex", "dose"), levels={0: ("f", "m")})[0]
    assert (first.name, first.traits[0].comparison) == ("sex: m", "100%, others 0%")
    dose = first.lookup(0)
    assert (dose.column, dose.typical, dose.unknown) == ("dose", "", 1)
    assert np.isnan(dose.effect) and dose.comparison.startswith("unknown")


def test_communities_are_named_after_their_taxa_whatever_the_depth():
    random, groups = np.random.default_rng(4), np.repeat(range(3), 30)
    species = ("crispatus", "iners", "gasseri")
    names = tuple(f"k__Bacteria; g__Lactobacillus; s__Lactobacillus {each}" for each in species)
    shares = np.array([(0.9, 0.05, 0.05), (0.05, 0.9, 0.05), (0.3, 0.3, 0.4)])[groups]
    table = random.multinomial(np.where(groups == 2, 100_000, 500), shares).astype(float)
    found = portraits("counts", table, groups, names)
    assert [each.name for each in found] == [
        *("Lactobacillus crispatus", "Lactobacillus iners", "mixed: Lactobacillus gasseri")
    ]
    assert found[1].chart("#000000", 300).y_ticks[0][1] == "Lactobacillus iners"
    assert len({each.chart("#000000", 300).bounds.right for each in found}) == 1
    mean = (table[:30, 0] / table[:30].sum(axis=1)).mean()
    assert found[0].traits[0].value == pytest.approx(mean)


def test_a_prototype_is_described_by_the_objects_that_it_wins_and_that_have_its_class(patients):
    study, frame = patients
    assert [(each.name, each.size) for each in study.types()] == [("ill", 40), ("well", 80)]
    study.train(explorer.RelationalGLVQ(1, random_state=0))
    ill = study.types()[0]
    own = (study.readout.winners == 0) & (frame.status == "ill")
    assert ill.members.tolist() == np.flatnonzero(own).tolist() and ill.size < 40
    assert ill.suggested_name == "high bilirubin" and not ill.metadata_traits
    assert ill.traits[0].value == pytest.approx(frame.bilirubin[own].median())


def test_the_table_and_the_heat_map_hold_each_types_median_and_effect(patients):
    study, frame = patients
    showing, ill = showing_of(study), (frame.status == "ill").to_numpy()
    values = frame.bilirubin.to_numpy()
    cells = {column.title: column.values for column in sheet_of("types", showing).columns}
    effect = delta(values[ill], values[~ill])
    assert cells["bilirubin"] == pytest.approx([np.median(values[ill]), np.median(values[~ill])])
    assert cells["bilirubin, effect"] == pytest.approx([effect, -effect])
    assert cells["copper"] == pytest.approx(
        [frame.copper[ill].median(), frame.copper[~ill].median()]
    )
    assert sheet_of("traits", showing).columns[1].values == ["high bilirubin", "low bilirubin"]
    chart = plot_of("traits", showing).chart_for(400, 200)
    assert [name for _, name in chart.y_ticks] == ["bilirubin"]
    pixels = next(layer.pixels for layer in chart.layers if isinstance(layer, Image))
    assert pixels[0] / 127.5 - 1 == pytest.approx([effect, -effect], abs=0.01)


def test_years_are_told_as_years_whatever_their_title():
    data = explorer.load_example("iris")
    born = tuple(str(1920 + at // 5) for at in range(150))
    first = explorer.Study(replace(data, metadata={"birthyr": born})).types()[0]
    assert "192" in repr(first.background.traits)
    assert "1,9" not in repr(first.background.traits)


def test_a_bare_matrix_is_described_by_its_metadata_but_not_by_ids(tmp_path):
    random, groups = np.random.default_rng(5), np.repeat(range(4), 30)
    names = [f"s{at}" for at in range(120)]
    matrix = np.abs(np.subtract.outer(*[groups * 10 + random.random(120)] * 2))
    pd.DataFrame(matrix, names, names).to_csv(tmp_path / "matrix.csv")
    years = np.where(groups == 1, 2015, random.integers(2010, 2021, 120))
    sheet = {
        "name": names,
        "class": np.array(list("abcd"))[groups],
        "source": np.where(groups < 2, "cheese", np.where(groups == 2, "fish", "meat")),
        "date": [f"{year}-{random.integers(1, 13):02}-15" for year in years],
        "line": range(120),
        "tube": [f"t{at // 1.1}" for at in range(120)],
    }
    pd.DataFrame(sheet).to_csv(tmp_path / "sheet.csv", index=False)
    data = explorer.load(tmp_path / "matrix.csv", tmp_path / "sheet.csv", "class")
    types = explorer.Study(data).types()
    assert [each.suggested_name for each in types] == [
        *("source: cheese", "date: 2015", "source: fish", "source: meat")
    ]
    date, source = types[1].divisions
    assert dict(zip(date.parts, date.counts, strict=True))["2015"] == 30 == date.counts.sum()
    assert (source.counts.tolist(), source.others.tolist()) == ([30, 0, 0], [30, 30, 30])
    assert date.chart("#000000", 300).x_title == "date"
