import gc
import weakref

import pytest

import explorer
from explorer.charts.plots.cards import Deck
from explorer.gui import application
from explorer.study.comparison import Selection
from tests.gui.stress.files import write_materials
from tests.samples import blobs


def use_everything(user, material, folder):
    window, workspace = user.window, user.workspace
    user.show(explorer.load(*material.opened))
    window.model_panel.tasks["clusters"].click()
    user.train()
    window.map_tab.tuning.kmeans.setChecked(True)
    window.model_panel.tasks["classify"].click()
    window.model_panel.settings.per_class.setValue(1)
    user.train()
    window.evaluation.design.folds.setValue(2)
    window.evaluation.design.repeats.setValue(1)
    window.tabs.setCurrentWidget(tab := window.evaluation)
    for page in (tab.accuracy, tab.curve, tab.groups, tab.paper):
        user.click(tab.buttons[page])
        user.click(page.run)
        user.settle()
    window.new_cases.classify(material.new)
    user.settle()
    window.inspector.lists.setCurrentWidget(window.inspector.worth_a_look)
    for view in (window.matrix_tab, window.compare_tab, window.map_tab):
        window.tabs.setCurrentWidget(view)
        for selection in ((0, ()), (None, (1,)), (None, (1, 2))):
            workspace.select(*selection)
            user.settle()
    user.click_chart(workspace.scene.places[0])
    window.commands.report.trigger()
    user.answer_file_dialog(folder / "report.html")
    window.export_figure()
    user.wait_until(lambda: not window.export_dialog.is_busy)
    window.export_dialog.reject()
    window.saver.autosave()
    user.settle()
    window.inspector.lists.setCurrentIndex(0)
    assert not user.problem and len(workspace.state.evidence) == 4


@pytest.mark.parametrize("title", ["features", "strings"])
def test_a_closed_study_is_freed(user, tmp_path, title):
    material = next(m for m in write_materials(tmp_path) if m.opened[0].stem == title)
    use_everything(user, material, tmp_path)
    workspace = user.workspace
    held = [workspace.study, workspace.data, workspace.readout, workspace.data.dissimilarities]
    held = [
        weakref.ref(part) for part in (*held, workspace.data.objects, workspace.state.map_cache)
    ]
    user.show(blobs())
    user.window.saver.autosave()
    user.settle()
    # While the user works, the program collects only young objects.
    gc.collect(1)
    assert [type(part()).__name__ for part in held if part() is not None] == []


def test_training_leaves_no_cycle_that_holds_the_matrix(user):
    # The first training compiles, which leaves cycles of its own.
    for _ in range(2):
        study = explorer.Study(blobs(spread=2.5))
        study.train(explorer.RelationalGLVQ())
    matrix = weakref.ref(study.data.dissimilarities)
    del study
    assert matrix() is None


def test_a_figure_of_cards_leaves_no_cycle_that_holds_the_matrix(user):
    study = explorer.Study(blobs())
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    deck = Deck(study.readout, Selection())
    assert deck.kept_card(0, 300) is deck.kept_card(0, 300)
    matrix = weakref.ref(study.data.dissimilarities)
    del study, deck
    assert matrix() is None


def test_a_closed_matrix_in_an_old_cycle_is_freed_all_the_same(user, monkeypatch):
    monkeypatch.setattr(application, "_LETTING_GO_MILLISECONDS", 100)
    monkeypatch.setattr(application, "_MOST_IDLE_ENTRIES", 0)
    application.free_closed_studies(user.workspace)
    user.show(blobs())
    matrix = weakref.ref(user.workspace.data.dissimilarities)
    cycle = [matrix()]
    cycle.append(cycle)
    del cycle
    user.show(blobs())
    user.wait_until(lambda: matrix() is None, 20)
