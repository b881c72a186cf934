from explorer.learning.evaluation.group_results import Adjustment
from tests.gui.test_evaluation import open_page, run
from tests.study.test_group_testing import clinic


def test_a_test_is_adjusted_for_numbers_and_for_codes(user):
    user.show(clinic())
    page = run(user, "groups")
    assert page.verdict.text().startswith('The classes in "state" differ.')
    assert not page.independent.isVisible()
    assert [action.text() for action in page.adjust.menu().actions()] == ["age", "ward"]
    for place in range(2):
        page.adjust.menu().actions()[place].trigger()
    page.codes["ward"].click()
    run(user, "groups")
    assert page.evidence.result.adjusted_for == (Adjustment("age", True), Adjustment("ward", False))
    assert page.verdict.text().startswith("No evidence")
    assert page.adjust.text() == "age, ward" and page.codes["ward"].isChecked()
    user.workspace.change(lambda study: study.undo())
    user.settle()
    assert (page.adjust.text(), page.codes) == ("Nothing", {})


def test_a_column_of_numbers_is_tested_for_a_trend(user):
    user.show(clinic())
    page = open_page(user, "groups")
    user.pick(page.column, "age")
    run(user, "groups")
    assert page.verdict.text().startswith('The objects change with the values of "age"')
    assert [table.isVisible() for table in page.tables] == [True, False, False]


def test_the_window_asks_whether_copies_are_independent(user):
    user.show(clinic(times=2))
    page = open_page(user, "groups")
    assert page.independent.isVisible() and "40 exact copies" in page.copies_question.text()
    assert run(user, "groups").evidence.result.n_objects == 40
    user.pick(page.independent, "Yes: count them all")
    assert run(user, "groups").evidence.result.n_objects == 80
    user.show(clinic(times=3))
    assert run(user, "groups").evidence.result.n_objects == 40
