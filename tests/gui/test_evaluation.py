from dataclasses import replace

import numpy as np

from explorer import load_example
from explorer.gui.model_panel import ClassCounts
from tests.samples import blobs


def open_page(user, name):
    tab = user.window.evaluation
    user.window.tabs.setCurrentWidget(tab)
    tab.design.folds.setValue(3)
    tab.design.repeats.setValue(1)
    page = getattr(tab, name)
    user.click(tab.buttons[page])
    return page


def run(user, name):
    page = open_page(user, name)
    user.click(page.run)
    user.settle()
    return page


def test_a_cell_of_the_confusion_matrix_selects_its_objects_on_the_map(trained):
    page = run(trained, "accuracy")
    assert [page.scores.text(row) for row in (0, 3)] == ["1. Classifier", "SVM (baseline)"]
    result = page.evidence.result
    predicted = result.outcomes[0].predicted[0]
    wrong = np.flatnonzero(predicted != result.codes)[0]
    true, given = result.codes[wrong], predicted[wrong]
    trained.click_chart(np.array([given + 0.5, -true - 0.5]), page.confusion)
    expected = np.flatnonzero((result.codes == true) & (predicted == given))
    assert trained.workspace.selection.objects == tuple(expected)
    trained.click(page.to_map)
    assert trained.view.isVisible()


def test_choosing_a_baseline_shows_its_own_classes(trained):
    page = run(trained, "accuracy")
    trained.click_row(page.scores, 1)
    assert page.verdict.text().startswith("Majority class: 33.3%")
    assert sorted(page.classes.text(row, 2) for row in range(3)) == ["0.0%", "0.0%", "100.0%"]


def test_choosing_replicates_outdates_the_result_until_it_is_run_again(user):
    data = blobs()
    user.show(replace(data, metadata={"plate": tuple(str(i // 3) for i in range(len(data)))}))
    page = run(user, "accuracy")
    assert page.scores.text(0) == "Default classifier"
    user.pick(user.window.evaluation.design.replicates, "plate")
    assert "the replicates have changed" in page.cautions.text()
    run(user, "accuracy")
    assert "replicates kept together" in page.note.text() and not page.cautions.isVisible()


def test_cancelling_keeps_nothing_and_opening_other_data_stops_it(trained):
    page = open_page(trained, "accuracy")
    trained.click(page.run)
    trained.click(trained.window.status.cancel)
    assert page.run.isEnabled() and trained.workspace.state.evidence == ()
    trained.click(page.run)
    trained.show(blobs())
    assert (page.evidence, trained.problem) == (None, "")


def test_the_curve_and_the_papers_table(trained):
    curve = run(trained, "curve").table
    assert [curve.text(row) for row in range(6)] == ["1", "2", "3", "5", "7", "All"]
    assert curve.text(5, 1) == curve.text(5, 2) != ""
    assert run(trained, "paper").table.text(0).startswith("Neural gas")


def test_groups_are_tested_but_not_clusters_of_the_same_matrix(trained):
    assert run(trained, "groups").verdict.text().startswith("The classes differ")
    trained.workspace.change(lambda study: study.turn_into_classes())
    run(trained, "groups")
    assert "by construction" in trained.problem


def test_a_number_for_each_class_and_real_cases_as_prototypes(trained):
    settings = trained.window.model_panel.settings
    trained.click(settings.advanced.toggle)
    trained.click(settings.each_class)
    dialog = trained.dialog(ClassCounts)
    for box, count in zip(dialog.boxes.values(), (1, 3, 2), strict=True):
        box.setValue(count)
    trained.click(dialog.confirm)
    trained.click(settings.fields["median"])
    trained.train()
    model = trained.workspace.readout.model
    assert np.bincount(model.labels).tolist() == [1, 3, 2]
    trained.workspace.select(prototype=2)
    deciding = trained.window.inspector.exemplar_card.deciding
    assert deciding.isVisible() and deciding.value(0) == "100%"
    assert deciding.cases.objects.tolist() == model.prototypes[2].support.tolist()


def test_a_prototype_of_features_is_shown_by_named_columns(user):
    user.show(load_example("iris"))
    settings = user.window.model_panel.settings
    user.click(settings.advanced.toggle)
    user.click(settings.fields["metric"])
    user.train()
    assert "on the features" in user.window.model_list.details.toolTip()
    user.workspace.select(prototype=0)
    user.settle()
    card = user.window.inspector.exemplar_card
    said = {text for layer in card.portrait.card.layers for text in getattr(layer, "texts", ())}
    assert {trait.phrase for trait in user.workspace.study.types()[0].traits[:3]} < said
    assert card.portrait.isVisible() and not card.deciding.isVisible()
