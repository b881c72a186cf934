import csv

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from rapidfuzz.distance import Levenshtein

import explorer


@pytest.fixture
def files(tmp_path):
    rng = np.random.default_rng(0)

    def word(stem):
        return "".join(rng.choice(list("ACGT")) if rng.random() < 0.1 else c for c in stem)

    stems = {"one": "ACGT" * 6, "two": "GGTTCA" * 4}
    known = [(f"k{i}{name}", name, word(stem)) for name, stem in stems.items() for i in range(40)]
    new = [("=x", stems["two"]), ("y", stems["one"]), ("odd", "W" * 60)]
    for name, rows in (
        ("known", [("id", "label", "sequence"), *known]),
        ("new", [("id", "sequence"), *new]),
    ):
        (tmp_path / f"{name}.csv").write_text("\n".join(map(",".join, rows)))
    return tmp_path


@pytest.fixture
def classified(user, files):
    user.show(explorer.load(files / "known.csv"))
    user.window.model_panel.settings.per_class.setValue(1)
    user.window.model_panel.settings.fields["n_exemplars"].setValue(2)
    user.train()
    user.window.commands.classify.trigger()
    user.answer_file_dialog(files / "new.csv")
    return user


def test_each_case_gets_its_class_its_reasons_and_a_place_on_the_map(classified):
    tab, workspace = classified.window.new_cases, classified.workspace
    assert tab.isVisible() and [tab.browser.table.text(row, 1) for row in (0, 1)] == ["two", "one"]
    assert tab.browser.table.text(2, 1).startswith("no match (nearest: ")
    classified.click_row(tab.browser.table, 1)
    assert tab.browser.detail.why.text().startswith("Its class is one")
    made_of = workspace.readout.model.prototypes[workspace.selection.prototype].support
    assert set(tab.browser.detail.exemplars.cases.objects) == set(made_of)
    nearest = np.hypot(*(workspace.scene.places - workspace.scene.case_places[1]).T).argmin()
    assert workspace.data.labels[nearest] == "one"


def test_a_case_shows_its_nearest_known_objects(classified):
    tab, data = classified.window.new_cases, classified.workspace.data
    classified.click_row(tab.browser.table, 1)
    edits = np.array([Levenshtein.distance("ACGT" * 6, known) for known in data.objects.items])
    shown = tab.browser.detail.nearest.cases.objects
    assert edits[shown].tolist() == sorted(edits)[:10]
    assert tab.browser.table.text(1, 3).startswith(data.names[shown[0]])


def test_verdicts_follow_an_edit_and_go_with_the_study(classified):
    tab, workspace = classified.window.new_cases, classified.workspace
    classified.click_row(tab.browser.table, 1)
    workspace.change(lambda study: study.name_prototype(0, "first"))
    classified.settle()
    assert workspace.cases.readout.names[0] == "first" and "first" in tab.browser.detail.why.text()
    classified.show(explorer.load_example("iris"))
    assert workspace.cases is None and "Train one first" in tab.invitation.text()


def test_a_refused_file_keeps_the_last_results(classified, files):
    (files / "bad.csv").write_text("")
    classified.drop(files / "bad.csv")
    assert classified.problem and classified.window.new_cases.browser.table.row_count() == 3
    assert len(classified.workspace.cases) == 3


def test_results_and_needed_objects_are_saved(classified, files):
    tab = classified.window.new_cases
    for button, name in ((tab.save, "results.csv"), (tab.needed, "needed.csv")):
        classified.click(button)
        classified.answer_file_dialog(files / name)
    results, needed = (
        list(csv.DictReader((files / name).read_text("utf-8-sig").splitlines()))
        for name in ("results.csv", "needed.csv")
    )
    assert [row["id"] for row in results] == ["'=x", "y", "odd"]
    assert 2 <= len(needed) == len(classified.workspace.study.needed_objects()) <= 4


def test_cases_can_be_filtered_and_added_ones_are_new_no_longer(classified):
    tab = classified.window.new_cases
    tab.browser.search.setText("NO MATCH")
    assert tab.browser.table.text(0) == tab.browser.detail.title.text() == "odd"
    classified.click(tab.add)
    classified.settle()
    assert classified.workspace.data.names[-1] == "odd" and classified.workspace.cases is None
    classified.workspace.change(lambda study: study.undo())
    classified.settle()
    assert classified.workspace.cases.names[-1] == "odd"


def test_adding_objects_leaves_an_edited_model_as_it_is(classified, files):
    study = classified.workspace.study
    study.drop_prototype(0, 3)
    before = study.model.model_.prototypes
    (files / "more.csv").write_text("id,label,sequence\nm,one,ACGTACGT\nn,three,WWWWWWWW\n")
    assert "stay as you edited" in study.add_objects(files / "more.csv").notes[-1]
    after = study.model.model_.prototypes
    assert [(p.support.tolist(), p.pinned) for p in after[:2]] == [
        (p.support.tolist(), False) for p in before
    ]
    assert study.model.prototype_labels_.tolist() == ["one", "two", "three"]


def test_a_wrong_verdict_is_spelt_out(classified, files):
    rows = ["id,label,sequence", "right,one," + "ACGT" * 6, "wrong,one," + "GGTTCA" * 4]
    (files / "labelled.csv").write_text("\n".join(rows))
    tab = classified.window.new_cases
    tab.classify(files / "labelled.csv")
    classified.settle()
    truth = [column.title for column in tab.browser.table.copied_columns()].index("true class")
    assert [tab.browser.table.text(row, truth) for row in (0, 1)] == ["one", "one, not two"]
    assert "1 of 2 got their true class" in tab.browser.summary.text()


def test_cases_are_unsaved_work_and_come_back_with_the_study(classified, files):
    tab, saver, study = (
        classified.window.new_cases,
        classified.window.saver,
        classified.workspace.study,
    )
    study.save(files / "a.study")
    saver.count_as_saved()
    classified.click(tab.clear)
    classified.answer("Keep them")
    assert study.kept_cases and not saver.has_unsaved_work
    classified.click(tab.clear)
    classified.answer("Clear")
    assert saver.has_unsaved_work and classified.workspace.cases is study.kept_cases is None
    saver.count_as_saved()
    (files / "new.csv").unlink()
    classified.drop(files / "a.study")
    classified.window.tabs.setCurrentWidget(tab)
    classified.settle()
    assert classified.workspace.cases.verdicts == ("two", "one", "no match")
    assert tab.browser.table.row_count() == 3 and not saver.has_unsaved_work


def test_hits_are_set_against_the_case_which_space_opens(classified):
    browser = classified.window.new_cases.browser
    classified.click_row(browser.table, 1)
    assert browser.shown.data.names[browser.detail.nearest._reference] == "y"
    QTest.keyClick(browser.table, Qt.Key.Key_Space)
    view = browser._full_view
    assert view.title.text() == "y" and view.large.text.toPlainText() == "ACGT" * 6
    QTest.keyClick(view, Qt.Key.Key_Right)
    assert view.about.text().startswith("No match") and browser.table.chosen_row() == 2
    view.reject()


def test_strictness_is_chosen_beside_the_table_and_can_be_undone(classified):
    browser, workspace = classified.window.new_cases.browser, classified.workspace
    QTest.keyClick(browser.strictness, Qt.Key.Key_End)
    classified.settle()
    assert workspace.study.strictness == browser.cases.strictness == 0.2
    workspace.change(lambda study: study.undo())
    classified.settle()
    assert browser.strictness.value == workspace.cases.strictness == 0.05


def test_kept_cases_wait_for_a_model_and_follow_each(classified):
    tab, workspace = classified.window.new_cases, classified.workspace
    workspace.change(lambda study: study.undo())
    classified.settle()
    assert "are kept, but have no verdict" in tab.invitation.text() and tab.clear.isVisible()
    workspace.change(lambda study: study.train(explorer.HierarchicalClustering(8)))
    classified.settle()
    assert tab.browser.table.text(2, 1) == "no match"
    assert tab.browser.detail.nearest.detail(0) == f"two, in {tab.browser.table.text(0, 1)}"
    assert not tab.browser.strictness.isVisible()
