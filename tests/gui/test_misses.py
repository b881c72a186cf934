from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.gui.test_evaluation import open_page, run
from tests.study.test_class_weights import DATA


def rates(page):
    return [float(page.classes.text(0, column).rstrip("%")) for column in (2, 3)]


def test_a_drag_moves_recall_and_false_alarms_at_once_and_is_one_undo_step(user):
    user.show(DATA)
    user.train()
    page, study = run(user, "misses"), user.workspace.study
    user.pick(page.chosen, "ill")
    before, steps = rates(page), len(study.history.entries)
    assert page.curve.isVisible() and "area under the ROC curve" in page.note.text()
    page.weight.setSliderDown(True)
    for place in (3, 7):
        page.weight.setValue(place)
    dragged = rates(page)
    assert dragged[0] > before[0] and dragged[1] > before[1]
    assert study.model.class_weights is None
    page.weight.setSliderDown(False)
    user.settle()
    assert study.model.class_weights == {"ill": 5} and rates(page) == dragged
    assert len(study.history.entries) == steps + 1
    user.workspace.change(lambda study: study.undo())
    user.settle()
    assert rates(page) == before and page.factor.text() == "1×"


def test_training_again_keeps_the_weights_until_all_count_alike(trained):
    page, study = open_page(trained, "misses"), trained.workspace.study
    trained.pick(page.chosen, "gut")
    QTest.keyClick(page.weight, Qt.Key.Key_Right)
    trained.settle()
    trained.train()
    assert (study.state.current, study.model.class_weights) == (1, {"gut": 1.25})
    run(trained, "misses")
    assert page.classes.text(0, 1) == "1.25×" and not page.curve.isVisible()
    trained.click(page.alike)
    assert study.model.class_weights is None and page.classes.text(0, 1) == "1×"
