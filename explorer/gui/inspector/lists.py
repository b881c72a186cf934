"""The inspector's three lists: Prototypes, Worth a look, and History."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QWidget

from explorer.charts.encoding import CLASS, PROTOTYPE, encode
from explorer.charts.map_chart import prototype_mark
from explorer.charts.words.cluster_evidence import SEPARATION_MEANING, in_a_word
from explorer.charts.words.descriptions import purity_text
from explorer.charts.words.scores import CHECK_SCORE, TRAINING_FIT, score_text
from explorer.core.wording import counted, listed
from explorer.gui.dialogs import ChoiceDialog
from explorer.gui.plots.layers import mark_icon
from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, button, column, frame, label, row
from explorer.gui.workspace import Workspace
from explorer.study.cluster_evidence import known_evidence
from explorer.study.history import Branch
from explorer.study.scorecard import Score
from explorer.study.state import State
from explorer.study.suggestions import Suggestion, not_dismissed

_LOOKING = "look"
_MOST_NAMED = 3


class PrototypeTable(Table):
    """The Prototypes list, with one row for each prototype of the current model."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Prototypes")
        self._workspace = workspace
        self._order: list[int] = []
        self.setIconSize(QSize(18, 18))
        workspace.model_changed.connect(self._show_model)
        workspace.model_dragged.connect(self._show_model)
        workspace.clusters_judged.connect(self._show_model)
        workspace.clusters_judged.connect(self._follow_selection)
        workspace.selection_changed.connect(self._follow_selection)
        self.row_chosen.connect(lambda row: workspace.select(prototype=self._order[row]))

    def _follow_selection(self) -> None:
        chosen = self._workspace.selection.prototype
        self.choose_row(None if chosen is None else self._order.index(chosen))

    def _show_model(self) -> None:
        readout = self._workspace.readout
        if readout is None:
            self.show_rows(0, ())
            return
        order = self._order = readout.by_class
        labels = readout.labels[order]
        sizes = readout.field_sizes[order]

        class_styles = encode(
            CLASS if len(readout.model.classes) else PROTOTYPE, readout.data, readout, False
        )

        evidence = known_evidence(readout.clusters) if len(order) > 1 else None
        edited = (readout.clusters.origins[order] < 0).tolist() if readout.clusters else []

        def name(row: int) -> str:
            return (
                readout.names[order[row]]
                + " (pinned)" * readout.model.prototypes[order[row]].pinned
                + " (edited)" * bool(edited and edited[row])
            )

        def icon(row: int) -> QIcon:
            code = int(labels[row]) if class_styles.key == CLASS else order[row]
            mark = prototype_mark(class_styles.colour(code), class_styles.shape(code))
            return mark_icon(replace(mark, size=11, edge_width=1.1), 18)

        columns = [
            Column("Name", name, "Double-click to give it a name of your own.", icon),
            Column(
                "Objects",
                lambda row: f"{sizes[row]:,}",
                "How many objects belong to it: the size of its receptive field.",
                width=6,
            ),
        ]
        if len(readout.model.classes):
            texts = [purity_text(readout, index) for index in order]
            purity = Column(
                "Purity",
                texts.__getitem__,
                "How many of those objects have the prototype’s class. Only labelled training "
                "objects count; if there are others, the counts are given.",
                width=max(5, *map(len, texts)),
            )
            columns.append(purity)
        if evidence:
            verdicts = [in_a_word(evidence, index) for index in order]
            meaning = (
                f"{SEPARATION_MEANING} Unstable: it dissolves when some objects are left out. "
                "Evaluation has the figures."
            )
            columns.append(Column("How real", verdicts.__getitem__, meaning, width=7))
        self.show_rows(len(labels), columns)


class WorthALook(QWidget):
    """The "Worth a look" list of objects and prototypes that deserve a check."""

    teaching_wanted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._state: State | None = None
        self._found: list[Suggestion] = []
        self.suggestions: list[Suggestion] = []
        self.table = Table("Worth a look", headers=False)
        self.table.row_chosen.connect(self._point_at)
        self.reason = label(role="quiet", wrap=True)
        self.fix = button("", self._fix, "One step, which Undo takes back.")
        self.exclude = button("Exclude", self._exclude, "Leave out what cannot be settled.")
        self.keep = button("Keep", self._keep, "It is right as it is: note it as checked.")
        self._actions = frame(row(self.fix, self.exclude, self.keep, STRETCH, spacing=4))
        self.teach = button(
            "Teach", self.teaching_wanted.emit, "Label the objects that would help most."
        )
        parts = self.table, self.reason, self._actions, self.teach
        self.setLayout(column(*parts, margin=8, spacing=4))
        workspace.model_changed.connect(self._look)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._look()

    def _look(self) -> None:
        workspace = self._workspace
        study, state, seen = workspace.study, workspace.state, self._state
        if study is None or state is None:
            return
        if seen and (seen.base, seen.edits, seen.trained) == (
            state.base,
            state.edits,
            state.trained,
        ):
            self._state = state
            if seen.dismissed != state.dismissed:
                self._show(state, self._found)
            return
        workspace.jobs.cancel(_LOOKING)
        self._show(None, [])
        if self.isVisible() and state is study.state:
            # With those that were kept, so that Keep and its undo need no new search.
            work = partial(study.worth_a_look, dismissed=True)
            workspace.jobs.start(_LOOKING, "Looking", work, partial(self._show, state))

    def _show(self, state: State | None, found: list[Suggestion]) -> None:
        self._found, found = found, not_dismissed(found, state.dismissed if state else ())
        self._state, self.suggestions = state, found
        self.table.show_rows(
            len(found), [Column("", lambda r: found[r].title, tooltip=lambda r: found[r].reason)]
        )
        self.table.choose_row(None)
        self._actions.hide()
        data = self._workspace.data
        few = bool(state and data and (data.training_codes[data.trainable] >= 0).mean() < 0.5)
        nothing = "Most objects have no class yet." if few else "Nothing stands out."
        self.reason.setText("Click one to see why." if found else nothing * bool(state))
        self.teach.setVisible(few)

    def _point_at(self, place: int) -> None:
        suggestion = self.suggestions[place]
        self.reason.setText(suggestion.reason)
        self.fix.setText(suggestion.remedy)
        self.exclude.setVisible(suggestion.kind == "label")
        self._actions.show()
        self._workspace.select(suggestion.prototype, suggestion.objects)

    def _fix(self) -> None:
        if (place := self.table.chosen_row()) is not None:
            self._workspace.edit_prototypes(self.suggestions[place].fix)

    def _exclude(self) -> None:
        if (place := self.table.chosen_row()) is not None:
            self._workspace.change_shown(
                lambda study: study.exclude(self.suggestions[place].objects)
            )

    def _keep(self) -> None:
        if (place := self.table.chosen_row()) is not None:
            chosen = self.suggestions[place]
            self._workspace.change(lambda study: study.keep_as_is(chosen), touches_model=False)


class HistoryList(Table):
    """The History list of the study's steps, any of which can be returned to."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("History")
        self._workspace = workspace
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.bring_back = button(
            "Bring back replaced steps…",
            self._ask_for_branch,
            "Steps that you undid before taking another one. The present steps are kept too.",
        )
        self.row_chosen.connect(lambda row: workspace.change(lambda s: s.history.go_to(row)))
        workspace.model_changed.connect(self._show_history)

    def _ask_for_branch(self) -> None:
        study = self._workspace.study
        assert study

        def bring_back(branch: Branch) -> None:
            self._workspace.change(lambda study: study.history.bring_back(branch))

        titles = {
            branch: f"{counted(len(branch.texts), 'step')}: {listed(branch.texts, _MOST_NAMED)}"
            for branch in study.history.branches
        }
        question = "Which steps should come back? The latest are on top."
        ChoiceDialog(self.window(), question, titles, bring_back).open()

    def _show_history(self) -> None:
        study = self._workspace.study
        assert study
        history, entries = study.history, study.history.entries

        def shown(kind: str, row: int) -> Score | None:
            hidden = kind == "check" and entries[row].state.hides_check
            return None if hidden else getattr(entries[row].scores, kind, None)

        def score(kind: str, row: int) -> str:
            found = shown(kind, row)
            return score_text(found) + "*" * bool(found and found.original is not None)

        def explained(kind: str, meaning: str, row: int) -> str:
            scores, found = entries[row].scores, shown(kind, row)
            if scores is None or found is None:
                return ""
            if found.original is not None:
                changed = scores.relabelled + scores.excluded
                meaning += f"\n\n* {changed:,} relabelled or excluded; on the originals it is "
                meaning += f"{100 * found.original:.1f}%."
            watched = kind == "check" and scores.check_watched
            return meaning + "\n\nWatched while editing, so no longer independent." * watched

        def scores(title: str, kind: str, meaning: str) -> Column:
            return Column(
                title,
                lambda row: score(kind, row),
                meaning,
                width=7,
                tooltip=lambda row: explained(kind, meaning, row),
            )

        texts = [entry.text for entry in entries]
        columns = [
            Column("Step", texts.__getitem__, faint=lambda row: row > history.place),
            scores("Training", "training", TRAINING_FIT),
        ]
        if any(len(entry.state.edits.check) for entry in entries):
            columns.append(scores("Check", "check", CHECK_SCORE))
        self.show_rows(len(entries), columns)
        self.choose_row(history.place)
        self.bring_back.setVisible(history.has_branches)
