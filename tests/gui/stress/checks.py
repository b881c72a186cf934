"""What a window at rest shows must be what the study's present state gives when worked out anew."""

import weakref
from collections import Counter

import numpy as np

from explorer import Study
from explorer.charts.plots.heat_map import heat_map
from explorer.charts.plots.spanning_tree import studied_tree
from explorer.core.progress import silent
from explorer.study.data_edits import edited
from explorer.study.readout import read
from explorer.study.trees import hierarchy_of
from explorer.study.types import types_of


def check_window(window, complete):
    """Unless `complete`, a view may be empty, as after Cancel. It may never be stale."""
    workspace = window.workspace
    if workspace.study is None:
        return
    assert workspace.state is workspace.study.state, "an earlier state is on show"
    assert not workspace.shows_draft, "a draft is on show"
    fresh = Study.of(workspace.study.snapshot())
    _check_data(workspace)
    _check_readout(workspace)
    _check_selection(window)
    _check_lists(window, fresh)
    _check_map(window, complete)
    for view, check in (
        (window.objects_tab, _check_objects),
        (window.types_tab, _check_cards),
        (window.tree_tab, _check_trees),
        (window.matrix_tab, _check_heat_map),
        (window.compare_tab, _check_comparison),
        (window.evaluation, _check_evidence),
        (window.new_cases, _check_cases),
        (window.teach_tab, _check_teaching),
        (window.inspector.worth_a_look, _check_suggestions),
    ):
        if view.isVisible():
            check(view, workspace, fresh, complete)


class Ledger:
    """Notes every step that was taken. None may vanish, and no job may take one off the line."""

    def __init__(self, workspace):
        self._workspace, self._study, self._steps = workspace, None, Counter()
        finish = workspace.finish

        def watched_finish(began, *arguments, **options):
            history = workspace.study.history
            line, place, left = self._texts(), history.place, history.moment != began
            looking_back = left and history.redoable
            shown = finish(began, *arguments, **options)
            if left:
                assert self._texts()[: len(line)] == line, "a job cut off later steps"
            assert history.place == place or not looking_back, "a job moved the user"
            return shown

        workspace.finish = watched_finish

    def check(self):
        study = self._workspace.study
        if study is None:
            return
        replaced = [entry.text for _, entry in study.history.replaced]
        steps = Counter([*self._texts(), *replaced])
        if self._study and self._study() is study:
            assert not self._steps - steps, "a step was lost"
        self._study, self._steps = weakref.ref(study), steps

    def _texts(self):
        return [entry.text for entry in self._workspace.study.history.entries]


def _cells(table, column=0):
    return [table.text(row, column) for row in range(table.row_count())]


def _check_data(workspace):
    shown, data = workspace.data, edited(workspace.state.base, workspace.state.edits)
    assert (shown.names, shown.labels, shown.groups) == (data.names, data.labels, data.groups)
    assert np.array_equal(shown.active, data.active)
    assert np.array_equal(shown.matrix(), data.matrix())


def _check_readout(workspace):
    trained, readout = workspace.state.trained, workspace.readout
    assert (readout is None) == (trained is None)
    if trained:
        assert readout.data is workspace.data and readout.clusters is trained.clusters
        anew = read(workspace.data, trained.model, trained.clusters).assignment.values
        slack = 1e-4 * np.abs(anew).max() + 1e-9
        assert np.allclose(readout.assignment.values, anew, rtol=0, atol=slack)
        if trained.clusters:
            members = readout.winners[readout.winners >= 0]
            assert np.array_equal(np.unique(members), np.arange(len(readout.names)))
            assert trained.by_hand == bool(trained.clusters.edits)
        else:
            anew = trained.model.handicapped(anew)
            won = anew[readout.winners, np.arange(anew.shape[1])]
            assert (won <= anew.min(axis=0) + 2 * slack).all()


def _check_selection(window):
    workspace, card = window.workspace, window.inspector.exemplar_card
    selection, readout = workspace.selection, workspace.readout
    assert all(0 <= index < len(workspace.data) for index in selection.objects)
    if (members := window.inspector.object_card.members).isVisible():
        assert sorted(members.cases.objects[members.highlighter.marked]) == sorted(
            selection.objects
        )
    if selection.prototype is not None:
        assert 0 <= selection.prototype < len(readout.names)
        nearest = selection.exemplars(readout, selection.prototype).objects
        assert card.exemplars.row_count() == len(nearest)
        assert np.array_equal(card.exemplars.cases.objects, nearest)


def _check_lists(window, fresh):
    readout, state, inspector = window.workspace.readout, fresh.state, window.inspector
    assert _cells(inspector.history) == [entry.text for entry in fresh.history.entries]
    assert inspector.history.chosen_row() == fresh.history.place
    assert window.commands.undo.isEnabled() == (fresh.history.place > 0)
    for text, row in zip(_cells(window.model_list.table), range(len(state.models)), strict=True):
        assert text.startswith(state.title_of(row))
    assert window.model_list.table.chosen_row() == state.current
    cells = _cells(inspector.prototypes)
    names = [name.removesuffix(" (pinned)").removesuffix(" (edited)") for name in cells]
    assert sorted(names) == sorted(fresh.readout.names if readout else ())
    if readout:
        grouped = fresh.data.active & (fresh.readout.winners >= 0)
        assert sum(map(int, _cells(inspector.prototypes, 1))) == grouped.sum()
        score = fresh.scores_of(readout).training
        assert window.scores.training.text() == (f"{score.value:.1%}" if score else "")


def _check_map(window, complete):
    workspace, scene = window.workspace, window.workspace.scene
    assert scene or not complete, "there is no map"
    assert window.map_tab.view._in_training is None, "prototypes in training are on show"
    if scene:
        assert scene.data is workspace.data and scene.readout is workspace.readout
        assert scene.cases is workspace.cases and scene.style == workspace.style
        assert scene.plane.is_settled, "the map has not settled"
        assert all(each.holds(scene.data)[scene.visible].all() for each in scene.filters)
        assert (window.map_tab.legend.bar.scale is not None) == scene.colours.gradient
        assert np.allclose(scene.places, workspace.study.coordinates)
        chosen = workspace.study.plane_of(workspace.state).projection
        assert scene.plane.projection is chosen
        assert scene.fitted or not complete, "the arrows have not come"
        switches = window.map_tab.controls.switches
        shown = [switches[key].isChecked() for key in ("pictures", "arrows", "object_names")]
        assert shown == [scene.style.pictures, scene.style.arrows, scene.names_objects]
        assert window.map_tab.controls.kind.value == chosen.kind
    if clusters := window.tuner.clusters:
        assessment, strip = window.tuner.assessment, window.map_tab.tuning
        assert assessment.clusters is clusters if assessment else not complete
        if not strip.levels.slider.isHidden():
            assert strip.levels.slider.value() == clusters.fitted.count, "level"
        elif sphere := clusters.fitted.sphere:
            assert np.isclose(strip.curve.sigma, sphere.sigma), "sigma"
            assert strip.outliers.value() == min(95, round(100 * sphere.outlier_share))


def _check_objects(tab, workspace, fresh, complete):
    rows, data, selected = tab.view.highlighter, fresh.data, workspace.selection.objects
    assert sorted(rows.objects[rows.marked]) == sorted(selected), "other rows are highlighted"
    assert tab.only.isChecked() or sorted(rows.objects) == list(range(len(data)))
    if tab.view is tab.gallery:
        assert sum(count for _, count in tab.gallery.groups) == len(rows.objects)
        return
    shown = {each.title: _cells(tab.table, at) for at, each in enumerate(tab.table.columns)}
    assert shown["Name"] == [data.names[index] for index in rows.objects]
    if data.classes.names:
        own = [text * (not text.endswith(("(accepted)", "(suggested)"))) for text in shown["Class"]]
        assert own == [data.labels[index] for index in rows.objects]
    if readout := workspace.readout:
        names = (*readout.names, "")
        types = ["" if data.in_check[i] else names[readout.winners[i]] for i in rows.objects]
        assert shown["Type"] == types


def _check_heat_map(tab, workspace, fresh, complete):
    heat = tab.view.heat
    assert heat or not complete, "there is no heat map"
    if heat:
        anew = heat_map(workspace.data, workspace.readout, fresh.state.map_cache, tab.order.value)
        assert heat.data is workspace.data and np.array_equal(heat.order, anew.order)


def _check_trees(tab, workspace, fresh, complete):
    scene, data, readout = tab.view.shown, workspace.data, workspace.readout
    if scene is None:
        return
    assert scene.data is data and scene.readout is readout, "another tree is on show"
    if tab.view is tab.dendrogram:
        anew = hierarchy_of(data, readout and readout.clusters, scene.style.linkage, silent)
        assert np.array_equal(scene.order, anew.dendrogram.order)
    else:
        assert np.array_equal(scene.tree.objects, studied_tree(data, scene.style, silent).objects)


def _check_cards(tab, workspace, fresh, complete):
    deck, readout = tab.grid.deck, workspace.readout
    assert (deck and deck.readout) is readout, "other cards are on show"
    if deck:
        for kept, anew in zip(deck.types, types_of(workspace.data, readout), strict=True):
            assert repr(kept.traits) == repr(anew.traits)
            assert kept.suggested_name == anew.suggested_name
        for at, card, _ in tab.grid.in_sight():
            shown = [index for _, index in card.objects]
            cases = workspace.selection.exemplars(readout, at)
            if workspace.trained.sparsity:
                cases = readout.deciding_cases(at)
            assert set(cases.objects) <= set(shown)


def _check_comparison(tab, workspace, fresh, complete):
    for side in tab.sides:
        if side.prototype is not None:
            nearest = workspace.selection.exemplars(workspace.readout, side.prototype)
            assert np.array_equal(side.cases.objects, nearest.objects)


def _check_evidence(tab, workspace, fresh, complete):
    page = tab.page
    if page in (tab.accuracy, tab.curve, tab.groups, tab.paper):
        assert page.evidence is page.kept_in(fresh.state) and page.run.isEnabled()
        if evidence := page.evidence:
            then, now = edited(evidence.base, evidence.edits), fresh.data
            same = np.array_equal(then.active, now.active) and then.groups == now.groups
            same &= np.array_equal(then.matrix(), now.matrix())
            of_a_column = evidence.is_group_test and fresh.state.subject_of(evidence)
            same &= then.labels == now.labels or bool(of_a_column)
            assert same or "Outdated" in page.cautions.text(), "old evidence is not marked"


def _check_cases(tab, workspace, fresh, complete):
    cases = workspace.cases
    browser, table = tab.browser, tab.browser.table
    assert table.isVisible() == (cases is not None)
    if cases:
        file = tab._file
        anew = (
            fresh.classify(file.path, holds=file.holds)
            if file
            else fresh.classify(fresh.kept_cases)
        )
        assert fresh.kept_cases.names == cases.names
        assert cases.readout.model is fresh.state.trained.model and browser.cases is cases
        assert cases.names == anew.names and cases.strictness == fresh.strictness
        filters = browser.flag.value or browser.given.value or browser.search.text()
        assert filters or table.row_count() == len(cases)
        for row, case in enumerate(browser._order):
            assert table.text(row) == cases.names[case]
            assert table.text(row, 1).startswith(cases.verdicts[case])
        assert np.allclose(cases.to_winner, anew.to_winner, rtol=1e-3, atol=1e-2)
        if table.row_count():
            assert table.text(table.chosen_row()) == cases.names[workspace.selection.case]


def _check_teaching(tab, workspace, fresh, complete):
    found, question = workspace.suggested, tab.asking.question
    assert found or not complete, "there are no suggestions"
    if found is None:
        return
    anew = fresh.label_suggestions()
    assert found.names == anew.names and np.array_equal(found.pending, anew.pending)
    assert np.allclose(found.strength, anew.strength, atol=1e-3)
    assert workspace.scene is None or workspace.scene.suggested is found
    if tab.page.isVisible():
        assert found.pending[tab.page.highlighter.objects].all()
    elif question:
        assert fresh.data.classes.codes[question.object] < 0, "a labelled object is asked about"
        assert tab.asking.large._shown == (workspace.data, workspace.painter, question.object)
    else:
        assert fresh.next_question() is None


def _check_suggestions(panel, workspace, fresh, complete):
    if panel.suggestions or complete:
        fresh.remember(workspace.readout)  # Or rounding could break a tie the other way.
        assert _cells(panel.table) == [suggestion.title for suggestion in fresh.worth_a_look()]
