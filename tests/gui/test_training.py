import threading
import time

from explorer import RelationalGLVQ, Study
from explorer.core.progress import Step
from tests.samples import blobs


class Slow(RelationalGLVQ):
    """Shows its result as a preview until it is cancelled."""

    ended = None

    def learn(self, dissimilarities, codes, classes, groups, progress):
        model = super().learn(dissimilarities, codes, classes, groups)
        try:
            while True:
                progress(Step(0.5, "Dawdling", lambda: model))
                time.sleep(0.005)
        finally:
            self.ended.set()


def start_slow_training(user):
    learner = Slow(prototypes_per_class=1, geometry="given")
    learner.ended = threading.Event()
    user.workspace.train(lambda: learner)
    user.wait_until(user.reach(user.window.map_tab.costs).isVisible)
    return learner.ended


def test_training_shows_progress_and_cancel_stops_it_without_a_trace(user):
    user.show(blobs())
    before = user.workspace.study.state
    ended = start_slow_training(user)
    assert "Dawdling" in user.window.status.text.text()
    assert not user.window.model_panel.train.isEnabled()
    user.click(user.window.status.cancel)
    assert ended.wait(10)
    assert user.workspace.study.state is before and not user.window.map_tab.costs.isVisible()


def test_opening_other_data_stops_the_training_of_the_old(user):
    user.show(blobs())
    ended = start_slow_training(user)
    user.show(blobs(per_class=5))
    assert ended.wait(10) and user.workspace.study.model is None


def test_closing_in_mid_job_waits_for_the_worker(user):
    user.show(blobs())
    ended = start_slow_training(user)
    user.window.close()
    assert ended.is_set()


def test_the_result_of_a_superseded_job_is_dropped(user):
    results, release = [], threading.Event()
    user.workspace.jobs.start("lane", "", lambda _: release.wait(10) and "old", results.append)
    user.workspace.jobs.start("lane", "", lambda _: release.set() or "new", results.append)
    user.settle()
    assert results == ["new"]


def test_typical_cases_need_no_labels_and_show_their_graph(user):
    user.show(blobs(labels=None))
    user.click(user.window.model_panel.tasks["typical"])
    user.train()
    scene, table = user.workspace.scene, user.window.inspector.prototypes
    assert scene.style.graph and scene.colours.title == "Prototype"
    assert sum(int(table.text(row, 1)) for row in range(10)) == 90


def test_a_task_offers_its_methods_and_a_models_grid_is_drawn(user):
    user.show(blobs())
    panel = user.window.model_panel
    form = panel.settings
    assert not form.method_choice.isVisible()
    user.click(panel.tasks["typical"])
    user.pick(form.method_choice, "Self-organising map")
    assert form.fields["n_rows"].isVisible() and not form.fields["n_prototypes"].isVisible()
    form.fields["n_rows"].setValue(2)
    user.train()
    user.pick(form.method_choice, "Affinity propagation")
    assert panel.pending.isVisible()
    user.train()
    assert user.workspace.trained.sparsity == 1 and not user.workspace.scene.shows_graph
    user.click_row(user.window.model_list.table, 0)
    user.settle()
    assert form.method.key == "som" and not panel.pending.isVisible()
    assert user.workspace.scene.shows_graph and len(user.workspace.readout.graph) == 10


def test_models_can_be_switched_undone_and_redone(trained):
    window = trained.window
    window.model_panel.settings.per_class.setValue(1)
    trained.train()
    counts = [window.inspector.prototypes.row_count()]
    for act in (
        lambda: trained.click_row(window.model_list.table, 0),
        *[lambda: trained.click_tool(window.commands.undo)] * 3,
        lambda: trained.click_tool(window.commands.redo),
    ):
        act()
        trained.settle()
        counts.append(window.inspector.prototypes.row_count())
    assert counts == [3, 6, 3, 6, 0, 6]


def test_advanced_settings_reach_the_model(user):
    user.show(blobs())
    panel = user.window.model_panel.settings
    user.click(panel.advanced.toggle)
    user.pick(panel.fields["geometry"], "Squared")
    panel.fields["n_exemplars"].setValue(2)
    user.train()
    model = user.workspace.study.model
    assert model.model_.geometry.kind == "squared"
    assert (model.coefficients_ > 0).sum(axis=1).max() <= 2


def test_the_window_has_the_defaults_of_python(user):
    user.show(blobs())
    user.train()
    assert user.workspace.study.model.get_params() == RelationalGLVQ().get_params()


def test_a_reopened_model_brings_its_settings_and_a_change_says_that_it_awaits_training(
    user, tmp_path
):
    study = Study(blobs())
    study.train(RelationalGLVQ({"gut": 2, "palm": 1, "tongue": 1}, 3, geometry="squared"))
    study.save(tmp_path / "a.study")
    user.drop(tmp_path / "a.study")
    panel = user.window.model_panel
    assert panel.settings.values().items() <= study.model.get_params().items()
    assert not panel.pending.isVisible()
    panel.settings.fields["n_exemplars"].setValue(2)
    assert panel.pending.isVisible()
    user.train()
    assert not panel.pending.isVisible()
    user.click_row(user.window.model_list.table, 0)
    user.settle()
    assert panel.settings.fields["n_exemplars"].value() == 3
