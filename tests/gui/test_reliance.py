"""The page that ranks what the model relies on."""

from tests.gui.test_evaluation import open_page, run
from tests.learning.evaluation.test_reliance import table


def test_the_ranking_follows_the_chosen_class_into_the_figure(user):
    user.show(table())
    page = run(user, "reliance")
    assert [page.table.text(row) for row in (0, 1)] == ["x2", "x5"]
    assert page.verdict.text().startswith("The model relies most on x2, then x5")
    user.pick(page.whose, "c")
    assert (page.table.text(0), page.table.text(0, 4)) == ("x5", "lower")
    assert user.window.showing().reliance_class == "c"


def test_the_ranking_is_outdated_by_a_new_label_and_undone(user):
    user.show(table())
    page = run(user, "reliance")
    user.workspace.change(lambda study: study.relabel([0], "b"))
    user.settle()
    assert "Outdated: the labels" in page.cautions.text()
    for _ in range(2):
        user.workspace.change(lambda study: study.undo())
    user.settle()
    assert page.evidence is None and not page.whose.isVisible()


def test_a_ready_matrix_has_no_such_page(trained):
    open_page(trained, "accuracy")
    tab = trained.window.evaluation
    assert not tab.buttons[tab.reliance].isVisible()
