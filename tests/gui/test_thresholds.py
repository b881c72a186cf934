from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import explorer
from explorer.charts.map_chart import map_legend
from tests.study.test_thresholds import PLACES, profiles


def test_the_slider_steps_through_the_thresholds_that_matter(user, tmp_path):
    user.show(explorer.load(profiles(tmp_path / "a.tsv", PLACES), content="alleles"))
    field = user.window.model_panel.settings.fields["threshold"]
    field.setText("7")
    user.train()
    slider = user.window.map_tab.tuning.threshold.slider
    QTest.keyClick(slider, Qt.Key.Key_Right)
    user.settle()
    assert user.workspace.study.history.undoable == "Group within 11 alleles" and field.value == 11
    slider.setSliderDown(True)
    slider.setValue(0)
    assert user.workspace.study.model.threshold_ == 11
    slider.setSliderDown(False)
    user.settle()
    assert user.workspace.trained.summary.startswith("1 cluster and 7 singletons within 1 allele,")


def test_outbreaks_are_found_and_later_isolates_assigned(user, tmp_path):
    user.show(explorer.load(profiles(tmp_path / "a.tsv", PLACES), content="alleles"))
    settings, workspace = user.window.model_panel.settings, user.workspace
    assert settings.method.name == "HierarchicalClustering"
    QTest.keyClicks(settings.fields["threshold"], "7,0")
    user.train()
    assert workspace.trained.summary.startswith("3 clusters and 2 singletons within 7 alleles")
    assert not user.window.model_panel.pending.isVisible()
    entries = [entry for section in map_legend(workspace.scene) for entry in section.entries]
    assert ("Singletons", 2) in [(entry.text, entry.count) for entry in entries]
    user.window.new_cases.classify(profiles(tmp_path / "n.tsv", [100, 15], "n"))
    user.settle()
    assert "stays alone" in user.window.new_cases.browser.detail.why.text()
    assert workspace.selection.prototype is None
    user.click_row(user.window.new_cases.browser.table, 1)
    assert 'links "C2", "C1"' in user.window.new_cases.browser.detail.why.text()
