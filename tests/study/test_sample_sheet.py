"""A study's columns, its subsets, and its poorly measured objects."""

import csv
import json
from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import pytest

import explorer
from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.map_scene import MapStyle
from explorer.charts.plots.heat_map import TREE, heat_map
from explorer.charts.sheets.catalogue import sheet_of
from explorer.charts.words.new_cases import case_summary
from explorer.cli.main import main
from explorer.data.choices import ChoiceNeeded
from explorer.data.subsets import condition
from explorer.export.figures import figure_bytes
from explorer.export.report.page import save_report
from explorer.export.spreadsheets import save_sheets
from explorer.export.style import FigureStyle
from explorer.study.archive.data_records import with_facts

DAYS = [date(2019, 1, 5) + timedelta(30 * step) for step in range(24)]


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def study(tmp_path):
    names = [f"{kind}_{at // 2}_{'ab'[at % 2]}" for kind in ("coli", "aureus") for at in range(12)]
    points = np.random.default_rng(0).normal(size=(24, 2)) + np.repeat([0, 9], 12)[:, None]
    table = write(tmp_path / "t.csv", [("id", "x", "y"), *zip(names, *points.T, strict=True)])
    metadata = {
        "country": ("Peru", "peru", "Chad", "missing") * 6,
        "date": (*(f"{day:%d/%m/%Y}" for day in DAYS[:-2]), "2019", "not collected"),
        "visit": ("01/02/2020", "03/04/2020", "05/06/2020") * 8,
        "dose": ("0,5", "1", "2,5") * 8,
        "remark": ("=1+1",) * 24,
    }
    return explorer.Study(replace(explorer.load(table), metadata=metadata))


def studied(study):
    return np.flatnonzero(study.data.active).tolist()


def test_subsets_by_values_dates_and_compared_columns(study):
    study.use_subset("country", "PERU")
    assert studied(study) == [at for at in range(24) if at % 4 < 2]
    study.use_subset("country", "")
    assert studied(study) == list(range(3, 24, 4))
    study.use_subset("date", low="2019-03", high=2019)
    assert studied(study) == [
        at for at, day in enumerate(DAYS) if (2019, 3) <= (day.year, day.month) < (2020, 1)
    ]
    study.use_subset("date", high="2019")
    assert 22 in studied(study) and 23 not in studied(study)
    study.use_subset("x", low=4.5)
    assert studied(study) == list(range(12, 24))
    study.narrow_subset([condition(study.data, "country", "Chad")])
    assert studied(study) == [14, 18, 22]


@pytest.mark.parametrize(
    ("column", "limits", "cause"),
    [
        ("country", {"low": "A"}, "no numbers or dates"),
        ("date", {"low": "soon"}, "is no date"),
        ("dose", {"low": 2, "high": 1}, "lower limit first"),
        ("dose", {"low": 99}, "fewer than two"),
        ("visit", {"low": 2020}, "more than one way"),
    ],
)
def test_a_range_that_cannot_be_is_refused_with_its_cause(study, column, limits, cause):
    with pytest.raises(explorer.InputError, match=cause):
        study.use_subset(column, **limits)
    assert study.history.place == 0


def test_a_cluster_becomes_a_subset_that_survives_saving(study, tmp_path):
    study.train(explorer.RelationalNeuralGas(2))
    study.use_cluster(int(study.readout.winners[0]))
    study.save(tmp_path / "s.study")
    assert studied(explorer.Study.open(tmp_path / "s.study")) == list(range(12))


def test_a_corrected_type_reaches_the_map_and_the_group_test_and_can_be_undone(study):
    def scale(title):
        showing = replace(showing_of(study), style=MapStyle(f"column:{title}"))
        return plot_of("map", showing).scale

    assert scale("visit") is None
    with pytest.raises(ChoiceNeeded, match="01/02/2020 is 1 February 2020"):
        study.set_column_type("visit", "date")
    study.set_column_type("visit", "date, month first")
    assert scale("visit").ends == ("2020-01-02", "2020-05-06")
    study.set_column_type("dose", "category")
    study.test_groups("dose", permutations=9)
    assert scale("dose") is None
    study.set_column_type("dose", None)
    assert scale("dose").ends == ("0.5", "2.5")
    assert study.state.outdating(study.state.evidence[0])
    study.undo()
    assert study.data.column("dose").type == "category"
    with pytest.raises(explorer.InputError, match="holds no numbers"):
        study.set_column_type("country", "number")


def test_an_exported_map_has_its_colour_bar_and_says_what_it_shows(study):
    style = MapStyle("column:date", filters=(condition(study.data, "country", ["Chad", ""]),))
    plot = plot_of("map", replace(showing_of(study), style=style))
    svg = figure_bytes(plot, FigureStyle(), "svg").decode()
    for text in ("Showing 12 of 24 objects (country: Chad, no value)", "2020-01", "No date"):
        assert text in svg


def test_a_workbook_gets_numbers_and_dates_as_such_and_no_formula(study, tmp_path):
    from openpyxl import load_workbook

    save_sheets([sheet_of("objects", showing_of(study))], tmp_path / "o.xlsx")
    titles, first, *rest = load_workbook(tmp_path / "o.xlsx").active.rows
    cells = {title.value: cell for title, cell in zip(titles, first, strict=True)}
    assert (cells["date"].value, cells["dose"].value) == (datetime(2019, 1, 5), 0.5)
    assert (cells["visit"].value, cells["remark"].data_type) == ("01/02/2020", "s")
    assert rest[-2][cells["date"].column - 1].value == "2019"


def test_new_and_added_objects_get_the_parts_of_their_names(study, tmp_path):
    study.use_class_column("name: part 1")
    study.use_group_column("name: all but the last part")
    assert study.data.classes.names == ("aureus", "coli") and len(set(study.data.groups)) == 12
    study.train(explorer.RelationalGLVQ(1))
    new = write(tmp_path / "n.csv", [("id", "x", "y"), ("coli_9_a", 0, 0), ("coli_9_b", 1, 0)])
    assert study.classify(new).name_parts["name: part 1"] == ("coli", "coli")
    study.add_objects(new)
    assert (study.data.labels[-1], study.data.groups[-2:]) == ("coli", ("coli_9", "coli_9"))


def test_a_study_of_an_earlier_format_keeps_a_class_called_missing(study):
    earlier = explorer.Study(with_facts(study.data))
    for each, classes in ((study, ("Chad", "Peru")), (earlier, ("Chad", "missing", "Peru"))):
        each.use_class_column("country")
        assert each.data.classes.names == each.data.column("country").categories.names == classes


def isolates(folder, poor):
    calls = np.random.default_rng(0).integers(1, 4, (10, 40))
    calls[:poor, :10] = 0
    rows = [(f"i{at}", *row) for at, row in enumerate(calls)]
    path = write(folder / "a.csv", [("FILE", *(f"lmo{at:04}" for at in range(40))), *rows])
    return explorer.load(path, content="alleles")


def test_poorly_called_isolates_are_excluded_in_a_step_that_reopening_does_not_repeat(tmp_path):
    study = explorer.Study(isolates(tmp_path, 2))
    assert studied(study) == list(range(2, 10)) and study.state.map_cache.is_of(study.data)
    assert '"i0", "i1"' in study.opening_note
    study.undo()
    study.save(tmp_path / "s.study")
    again = explorer.Study.open(tmp_path / "s.study")
    assert len(studied(again)) == 10 and not again.opening_note


def test_all_isolates_stay_if_most_would_go_until_the_user_decides(tmp_path):
    data = isolates(tmp_path, 6)
    study = explorer.Study(data)
    assert study.keeps_poor and len(studied(study)) == 10
    study.worth_a_look()[0].fix(study)
    assert studied(study) == studied(explorer.Study(data, exclude_poor=True)) == [6, 7, 8, 9]


@pytest.mark.parametrize(("usual", "flagged"), [(20_000, True), (200, False)])
def test_few_reads_are_worth_a_look_but_a_sparse_survey_is_not(tmp_path, usual, flagged):
    depths = [usual // 100, usual // 2, *[usual] * 8]
    counts = np.random.default_rng(0).multinomial(depths, np.full(8, 1 / 8))
    rows = [(f"s{at}", *row) for at, row in enumerate(counts)]
    path = write(tmp_path / "c.csv", [("id", *(f"otu{at}" for at in range(8))), *rows])
    study = explorer.Study(explorer.load(path, content="counts"))
    titles = [suggestion.title for suggestion in study.worth_a_look()]
    assert ("s0 has fewer than 1,000 reads" in titles) == flagged
    study.exclude_shallow(usual)
    assert studied(study) == list(range(2, 10))


def test_the_command_line_colours_and_filters_as_the_window_does(study, tmp_path, capsys):
    study.save(saved := tmp_path / "s.study")
    command = ["export", str(saved), "-o", str(tmp_path / "m.svg"), "--colour-by", "visit"]
    assert main(command) and '--type "visit=date, day first"' in capsys.readouterr().err
    options = ["--type", "visit=date, day first", "--filter", "country=Peru", "--filter", "x=4.5.."]
    assert not main(command + options)
    assert "Showing 6 of 24 objects (country: Peru" in (tmp_path / "m.svg").read_text("utf-8")


@pytest.mark.parametrize("opened_with_classes", [False, True])
def test_your_own_labels_outlast_another_class_column(study, tmp_path, opened_with_classes):
    if opened_with_classes:
        study.set_roles({"dose": "class"}, ranges="none")
        study.relabel(range(2, 22), "")
    study.relabel([0, 1], "coli")
    study.relabel([22, 23], "aureus")
    study.accept_suggestions()
    before = study.data.labels, study.data.accepted, study.label_origins()
    study.set_roles({"country": "class"})
    assert study.data.classes.names == ("Chad", "Peru") and not study.data.accepted
    study.save(tmp_path / "a.study")
    study = explorer.Study.open(tmp_path / "a.study")
    own = "dose" if opened_with_classes else "your labels"
    assert own in study.data.notes[-1]
    study.use_class_column(own, "none")
    assert (study.data.labels, study.data.accepted, study.label_origins()) == before
    study.use_class_column("country")
    study.set_roles({own: "class"}, ranges="none")
    assert (study.data.labels, study.data.accepted, study.label_origins()) == before


def profiles(path, calls, prefix):
    loci = [f"lmo{at:04}" for at in range(calls.shape[1])]
    return write(
        path, [("FILE", *loci), *((f"{prefix}{at}", *row) for at, row in enumerate(calls))]
    )


@pytest.fixture
def outbreaks(tmp_path):
    """Two clusters that differ at 12 loci, and two new isolates of which one lacks just those."""
    calls = np.tile(np.random.default_rng(0).integers(1, 90, 100), (10, 1))
    calls[5:, :12] += 100
    calls[np.arange(10), 20 + np.arange(10)] += 100
    new = calls[[0, 0]]
    new[1, :12] = 0
    known = profiles(tmp_path / "known.csv", calls, "known")
    study = explorer.Study(explorer.load(known, content="alleles"))
    study.train(explorer.HierarchicalClustering(threshold=7))
    return study, profiles(tmp_path / "new.csv", new, "new")


def test_a_poorly_called_new_isolate_gets_no_verdict_and_links_nothing(outbreaks, tmp_path):
    study, new = outbreaks
    study.export_model(tmp_path / "a.model")
    for judge in (study, explorer.open_model(tmp_path / "a.model")):
        cases = judge.classify(new)
        assert cases.verdicts == ("C1", "poorly measured") and not cases.uncertain.any()
        assert case_summary(cases) == (
            "2 new cases, 1 poorly measured. Within 7 alleles, 1 joins a cluster."
        )
    added = study.add_objects(new)
    assert studied(study) == list(range(11)) and len(study.readout.names) == 2
    assert any('95% of the loci called: "new1"' in note for note in added.notes)
    assert not study.state.outdating(study.state.trained)


def test_the_report_of_a_reopened_study_says_which_clusters_grew(outbreaks, tmp_path):
    study, new = outbreaks
    study.add_objects(new)
    study.save(tmp_path / "a.study")
    save_report(explorer.Study.open(tmp_path / "a.study"), tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "Grown: C1 (+1)." in page.partition("The latest addition: With 2 new")[2][:300]


def test_a_lone_new_sequence_of_mostly_n_is_judged_by_the_known_ones(tmp_path):
    stem = "ACGTTGCA" * 20
    known = [f">s{at}\n{stem[:at]}T{stem[at + 1 :]}\n" for at in range(12)]
    (tmp_path / "known.fasta").write_text("".join(known))
    (tmp_path / "new.fasta").write_text(f">new\n{'N' * 100}{stem[100:]}\n")
    study = explorer.Study(explorer.load(tmp_path / "known.fasta"))
    study.train(explorer.HierarchicalClustering(threshold=2))
    assert study.classify(tmp_path / "new.fasta").verdicts == ("poorly measured",)


def test_a_file_that_repeats_known_isolates_raises_no_alarm_and_adds_only_the_new(outbreaks):
    study, new = outbreaks
    known = new.with_name("known.csv").read_text().splitlines()
    new.write_text("\n".join([*known[:3], new.read_text().splitlines()[1]]))
    cases = study.classify(new)
    assert cases.verdicts == ("in the study already", "in the study already", "C1")
    assert "2 in the study already. Within 7 alleles, 1 joins" in case_summary(cases)
    study.add_objects(new)
    assert study.data.names[9:] == ("known9", "new0")
    with pytest.raises(explorer.InputError, match="has all these objects already"):
        study.add_objects(new)


@pytest.mark.parametrize("numbered", [False, True])
def test_cases_without_names_are_no_repeats_of_the_rows_with_their_numbers(tmp_path, numbered):
    known = [(at % 5 + 0.5, at // 5 * 20 + 0.5) for at in range(15)]
    study = explorer.Study(explorer.load(write(tmp_path / "a.csv", [("a", "b"), *known])))
    study.train(explorer.HierarchicalClustering(threshold=1.0))
    rows = [("id", "a", "b"), (1, *known[0]), (2, 1.7, 0.6)]
    new = write(tmp_path / "new.csv", [row[not numbered :] for row in rows])
    cases = study.classify(new)
    assert cases.verdicts == cases.classes and all(cases.classes)
    study.add_objects(new)
    assert study.data.names[15:] == ("16", "17")


def test_the_command_gives_no_outcome_for_a_case_without_a_verdict(outbreaks, tmp_path, capsys):
    study, new = outbreaks
    study.save(tmp_path / "a.study")
    assert main(["classify", str(tmp_path / "a.study"), str(new), "--json"]) == 0
    cases = json.loads(capsys.readouterr().out)["cases"]
    assert [(c["outcome"], c["clusters_within"]) for c in cases] == [("joins", ["C1"]), (None, [])]


@pytest.mark.parametrize("count, factor", [(30, 1), (1, 1), (30, 17), (1, 17), (30, 1 / 17)])
def test_a_column_of_new_cases_in_another_unit_is_named(tmp_path, count, factor):
    values = np.random.default_rng(0).lognormal(0, 0.4, (200 + count, 2))
    values[200:, 1] *= factor
    rows = [(f"p{at}", "ab"[at % 2], *row) for at, row in enumerate(values)]
    head = ("id", "class", "albumin", "bili")
    study = explorer.Study(explorer.load(write(tmp_path / "a.csv", [head, *rows[:200]])))
    study.train(explorer.RelationalGLVQ(1, geometry="given", n_exemplars=1))
    study.export_model(tmp_path / "a.model")
    new = write(tmp_path / "new.csv", [head, *rows[200:]])
    said = case_summary(study.classify(new))
    assert ('Check the unit of "bili":' in said) == (factor != 1) and "albumin" not in said
    assert case_summary(explorer.open_model(tmp_path / "a.model").classify(new)) == said


def test_a_study_that_keeps_such_isolates_judges_new_ones_too(outbreaks):
    study, new = outbreaks
    study.add_objects(new)
    study.include("new1")
    study.train(explorer.HierarchicalClustering(threshold=7))
    assert not study.classify(new).poorly_measured.any()


def test_the_heat_map_has_the_added_objects_and_not_the_excluded(outbreaks):
    study, new = outbreaks
    for change in (lambda: None, lambda: study.add_objects(new), lambda: study.exclude(3)):
        change()
        heat = heat_map(study.data, study.readout, study.state.map_cache, TREE)
        assert sorted(heat.order) == studied(study)
