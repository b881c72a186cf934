import numpy as np

from tests.gui.test_editing import drag_within_class, lone_prototype


def test_one_click_shows_the_map_and_a_prototype_follows_the_pointer(trained):
    tab, workspace = trained.window.map_tab, trained.workspace
    trained.click(tab.to_classifier)
    trained.settle()
    assert "of the decisions truly" in tab.caption.text() and not tab.to_classifier.isVisible()
    assert tab.controls.kind.currentText() == "Classifier’s map"
    plane, index = workspace.scene.plane, lone_prototype(workspace.study)
    target = drag_within_class(trained, index)
    assert np.linalg.norm(workspace.study.prototype_positions[index] - target) < 0.02
    assert workspace.scene.plane is plane


def test_the_map_follows_undo_and_retraining(trained):
    tab, workspace, commands = trained.window.map_tab, trained.workspace, trained.window.commands
    trained.pick(tab.controls.kind, "Classifier’s map")
    trained.settle()
    first = workspace.scene.plane
    trained.click_tool(commands.undo)
    trained.settle()
    assert workspace.scene.plane.projection.kind == tab.controls.kind.value == "pcoa"
    assert tab.controls.kind.findText("Classifier’s map") < 0 and not tab.to_classifier.isVisible()
    trained.click_tool(commands.redo)
    trained.settle()
    assert workspace.scene.plane is first and tab.controls.kind.value == "classifier"
    workspace.change(lambda study: study.exclude([0, 1, 2]))
    trained.train()
    assert workspace.scene.regions and workspace.scene.plane is not first
    assert np.array_equal(workspace.scene.places, workspace.study.coordinates)
