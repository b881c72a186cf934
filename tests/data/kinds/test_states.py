"""State sequences: recognising them, optimal matching, new cases and figures."""

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.pictures import painter_for
from explorer.core.chart import Letters, Outline
from explorer.data.choices import ChoiceNeeded
from explorer.data.recipes.replaying import to_training

STATES = np.array(["school", "training", "work", "jobless"])


def careers(titles, states=STATES):
    """Sixty people who leave the first state for one that depends on their class."""
    random = np.random.default_rng(0)
    ends = 1 + np.arange(60) % 3
    codes = (np.arange(len(titles)) >= random.integers(1, len(titles) - 1, (60, 1))) * ends[:, None]
    people = {
        "id": [f"p{at}" for at in range(60)],
        "weight": random.random(60),
        "class": np.array(["", "a", "b", "c"])[ends],
        "male": random.choice(["yes", "no"], 60),
    }
    return pd.concat([pd.DataFrame(people), pd.DataFrame(states[codes], columns=titles)], axis=1)


@pytest.fixture
def opened(tmp_path):
    def load(table, **options):
        table.to_csv(tmp_path / "table.csv", index=False)
        return explorer.load(tmp_path / "table.csv", **options)

    return load


MONTHS = [
    f"{month}.{year}" for year in (93, 94) for month in ["Jan", "Mar", "May", "Jul", "Sep", "Nov"]
]


@pytest.mark.parametrize(
    "titles",
    [
        MONTHS,
        [f"week {at}" for at in range(1, 7)],
        [f"X{year}" for year in range(1990, 2002)],
        [f"status_{age}" for age in range(15, 31)],
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    ],
    ids=lambda titles: titles[0],
)
def test_the_steps_are_compared_and_the_covariates_kept_apart(opened, titles):
    data = opened(careers(titles))
    assert (data.content, data.compared_columns) == ("states", tuple(titles))
    assert set(data.metadata) == {"weight", "class", "male"} and data.recipe.measure == "om"


def test_numbered_steps_are_put_in_order(opened):
    table = careers(titles := [f"spell{at}" for at in range(1, 15)])
    assert opened(table[[*table.columns[:4], *sorted(titles)]]).compared_columns == tuple(titles)


def test_coded_states_are_asked_about(opened):
    table = careers([f"a{age}" for age in range(15, 31)], np.arange(4))
    with pytest.raises(ChoiceNeeded, match="codes of states"):
        opened(table)
    named = opened(careers(table.columns[4:]))
    np.testing.assert_array_equal(opened(table, content="states").matrix(), named.matrix())


def test_the_items_of_a_questionnaire_are_no_states(opened):
    random = np.random.default_rng(0)
    moods = random.integers(3, size=(80, 1))
    codes = np.where(random.random((80, 20)) < 0.9, moods, random.integers(3, size=(80, 20)))
    answers = np.array(["agree", "neutral", "disagree"])[codes]
    table = pd.DataFrame(answers, columns=[f"Q{at}" for at in range(1, 21)])
    assert opened(table, label_column="").content == "features"


def matching(one, other, indel, cost):
    table = indel * np.add.outer(np.arange(len(one) + 1.0), np.arange(len(other) + 1))
    for i, a in enumerate(one):
        for j, b in enumerate(other):
            gap = min(table[i, j + 1], table[i + 1, j]) + indel
            table[i + 1, j + 1] = min(gap, table[i, j] + cost(a, b))
    return table[-1, -1]


@pytest.mark.parametrize("indel", [0.5, 1, 3])
def test_optimal_matching_is_the_cheapest_edit_and_a_gap_matches_nothing(indel):
    random = np.random.default_rng(1)
    rows = [[*random.choice([*STATES, None], size), "work"] for size in random.integers(0, 12, 12)]

    def cost(a, b):
        return 0 if a == b and a else 2

    expected = np.array([[matching(a, b, indel, cost) for b in rows] for a in rows])
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(explorer.pairwise(rows, measure="om", indel=indel), expected)


def test_costs_follow_the_transition_rates_or_a_table():
    rows = [["a", "a", "b"], ["a", "b", "b"], ["b", "b", "a"]]
    # Two of three steps from a lead to b, and one of three from b leads to a.
    by_rates = explorer.pairwise(rows, measure="om", indel=9, substitution="rates")
    assert by_rates[0, 1] == pytest.approx(2 - 2 / 3 - 1 / 3)
    assert explorer.pairwise(rows, measure="om", substitution={("b", "a"): 0.25})[0, 1] == 0.25
    with pytest.raises(explorer.InputError, match='no costs for "b"'):
        explorer.pairwise(rows, measure="om", substitution={("a", "c"): 1})


def test_new_cases_go_by_the_names_of_their_states_also_in_a_reopened_study(opened, tmp_path):
    table = careers(MONTHS)
    study = explorer.Study(opened(table, substitution="rates"))
    study.train(explorer.RelationalGLVQ())
    study.save(tmp_path / "careers.study")
    study = explorer.Study.open(tmp_path / "careers.study")
    np.testing.assert_allclose(to_training(study.data, study.data.objects), study.data.matrix())
    new = table.iloc[[1, 2], ::-1].replace("work", "Work")
    new.loc[2, "Jan.93"] = "army"
    new.to_csv(tmp_path / "new.csv", index=False)
    cases = study.classify(tmp_path / "new.csv")
    assert cases.classes == ("b", "c") and cases.hits(0).dissimilarities[0] == 0
    assert any('"army"' in note for note in cases.notes)
    assert study.classify([["school"] * 3 + ["jobless"] * 7]).classes == ("c",)


def test_a_step_can_leave_the_comparison_but_not_join_it_out_of_order(opened):
    study = explorer.Study(opened(careers(MONTHS)))
    study.set_roles({"Mar.93": "ignore"})
    assert len(study.data.compared_columns) == 11
    with pytest.raises(explorer.InputError, match="Open the file again"):
        study.set_roles({"Mar.93": "compare"})


def test_strips_have_the_legends_colours_on_a_time_axis(opened, tmp_path):
    table = careers(MONTHS)
    study = explorer.Study(opened(table))
    painter = painter_for(study.data)
    states = {entry.mark.fill: entry.text for entry in painter.legend.entries}
    layers = painter.picture(1, None, 300).layers
    spells = [layer for layer in layers if isinstance(layer, Outline)]
    drawn = [states[s.colour] for s in spells for _ in range(int(np.ptp(s.corners[:, 0])))]
    assert drawn == table.iloc[1, 4:].tolist()
    assert next(layer for layer in layers if isinstance(layer, Letters)).texts[0] == "Jan.93"
    study.train(explorer.RelationalGLVQ())
    for key in ("states", "exemplars"):
        chart = plot_of(key, showing_of(study)).chart_for(600, 500)
        assert chart.legend == (painter.legend,)
