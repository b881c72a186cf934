"""The inspector's cards of the selected prototype and the selected object."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit, QMenu, QSpinBox, QWidget

from explorer.charts.words.descriptions import (
    LEARNED_SCALE,
    NEGATIVE_DISSIMILARITY,
    class_mix,
    constraints,
    copies_note,
    exemplar_meaning,
    exemplar_warning,
    field_summary,
    object_status,
    verdict,
)
from explorer.core.wording import counted, figure, percent, shortened
from explorer.data.column_types import is_unknown
from explorer.data.dataset import Dataset
from explorer.gui.inspector.case_list import CaseList, Picture, PictureLegend
from explorer.gui.inspector.playing import PlayButton
from explorer.gui.table import Column, Table
from explorer.gui.types_tab import PortraitView
from explorer.gui.widgets import (
    STRETCH,
    button,
    column,
    frame,
    heading,
    label,
    menu_button,
    row,
    tick,
    tip,
)
from explorer.gui.workspace import Workspace
from explorer.study.readout import Cases, nearest_objects
from explorer.study.study import Study

_MOST_EXEMPLARS = 50
_BORDERLINE = 5
MARGIN_EXPLANATION = (
    "The margin is the lead of the nearest prototype over its best rival, as a share of both "
    "dissimilarities: 0% is a tie, and 100% is an object that sits on its prototype."
)
_BORDERLINE_EXPLANATION = f"The objects that this prototype only just wins. {MARGIN_EXPLANATION}"
_DECIDING_EXPLANATION = (
    "The real objects that this prototype is made of, and so the only ones that its decisions "
    "rest on. They were chosen to classify well, and need not be its nearest."
)
_LEARNED_UNIT = "In the learned geometry’s own unit."
_ANY_CLASS = (
    "Show the objects nearest to the prototype, whatever their class and whichever prototype wins "
    "them, as Hammer et al. do. Figures and reports follow this choice."
)
_EDITS = "Pin, split, merge or delete it; ban an exemplar."
_NEIGHBOURS = 5
_METADATA_ROWS = 8


class NameAndNote(QWidget):
    """The fields for a prototype's name and note."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._target: tuple[Study, int | None, int] | None = None
        self.name, self.note = QLineEdit(), QLineEdit(placeholderText="Add a note…")
        self.name.setProperty("role", "title")
        self.note.setProperty("role", "note")
        for field, what in ((self.name, "name"), (self.note, "note")):
            field.setAccessibleName(f"The prototype’s {what}")
            field.setToolTip(tip(f"Click to type its {what}. It is saved, and shown in figures."))
            # Or the next Ctrl+Z would undo letters, and not the step.
            field.returnPressed.connect(field.clearFocus)
            field.editingFinished.connect(self.commit)
        self.setLayout(column(self.name, self.note, spacing=0))
        workspace.selection_changed.connect(self._show_selection)

    def commit(self) -> None:
        """Give what was typed to the prototype that it was typed for, selected now or not."""
        workspace, target = self._workspace, self._target
        name, note = (f.text() if f.isModified() else None for f in (self.name, self.note))
        for field in (self.name, self.note):
            field.setModified(False)
        if target is None or (name, note) == (None, None):
            return
        study, slot, identity = target
        trained = study.state.trained
        index = trained.model.index_of(identity) if trained else None
        if workspace.study is study and study.state.current == slot and index is not None:
            workspace.change(lambda study: study.name_prototype(index, name, note))

    def _show_selection(self) -> None:
        self.commit()
        workspace = self._workspace
        study, readout, index = workspace.study, workspace.readout, workspace.selection.prototype
        self._target = None
        # A draft's prototypes are not the study's, and cannot be named.
        self.setEnabled(not workspace.shows_draft)
        if study and workspace.state and readout and index is not None:
            prototype = readout.model.prototypes[index]
            self._target = (study, workspace.state.current, prototype.id)
            for field, text in ((self.name, readout.names[index]), (self.note, prototype.note)):
                field.setText(text)
                field.setCursorPosition(0)


class ExemplarCard(QWidget):
    """The card of the selected prototype, with its exemplars."""

    def __init__(self, workspace: Workspace, menu: QMenu) -> None:
        super().__init__()
        self._workspace = workspace
        self.naming = NameAndNote(workspace)
        self.edit = menu_button("Edit", menu, _EDITS)
        self._top = frame(row(self.naming, column(self.edit, STRETCH)))
        self.summary = label(
            role="quiet",
            tooltip="Its receptive field: the training objects whose nearest prototype it is.",
            wrap=True,
        )
        self.count = QSpinBox(minimum=1, maximum=_MOST_EXEMPLARS, prefix="K = ")
        self.count.setAccessibleName("Number of exemplars")
        self.count.setValue(workspace.selection.exemplar_count)
        self.count.setToolTip(tip("How many exemplars to show. This never changes the classifier."))
        self.count.valueChanged.connect(workspace.set_exemplar_count)
        self.exemplars = CaseList(workspace, "Exemplars")
        self.any_class = tick("Nearest of any class", _ANY_CLASS)
        self.any_class.toggled.connect(
            lambda on: workspace.set_exemplars_among("all" if on else "members")
        )
        self.warning = label(wrap=True)
        self._heading = heading("Exemplars")
        self.negative = label(NEGATIVE_DISSIMILARITY, "quiet", wrap=True)
        self.unit = label(_LEARNED_UNIT, "quiet", tooltip=LEARNED_SCALE, wrap=True)
        self.borderline = CaseList(workspace, "Borderline members", self._borderline_text)
        self.deciding = CaseList(workspace, "Deciding cases", percent)
        self._deciding = frame(
            column(heading("Deciding cases, by weight", _DECIDING_EXPLANATION), self.deciding)
        )
        self.portrait = PortraitView(workspace)
        for cases in (self.deciding, self.exemplars, self.borderline):
            cases.picked.connect(self._point_at)
            cases.use_menu(menu)
        self._borderline_heading = heading("")
        self._body = frame(
            column(
                PictureLegend(workspace),
                self.portrait,
                self._deciding,
                row(self._heading, STRETCH, self.count),
                *(self.any_class, self.warning, self.exemplars, self.unit, self.negative),
                *(self._borderline_heading, self.borderline),
            )
        )
        self.setLayout(column(self._top, self.summary, self._body, STRETCH, margin=10, spacing=3))
        workspace.selection_changed.connect(self._show_selection)
        workspace.model_dragged.connect(self._show_selection)
        self._show_selection()

    def _borderline_text(self, value: float) -> str:
        readout = self._workspace.readout
        return figure(value) if readout and not readout.prototypes_decide else percent(value, 1)

    def _point_at(self, index: int) -> None:
        self._workspace.select(self._workspace.selection.prototype, (index,))

    def _show_selection(self) -> None:
        readout, selection = self._workspace.readout, self._workspace.selection
        prototype = selection.prototype
        for part in (self._top, self._body):
            part.setVisible(prototype is not None)
        if readout is None or prototype is None:
            self.summary.setText(
                f"Click a {readout.noun}, on the map or in the list, to see its real cases. "
                + (
                    "Drag it to correct it."
                    if readout.can_be_edited
                    else "Edit splits or merges it."
                )
                if readout
                else "Press Train to learn a few prototypes that stand for your objects."
            )
            return
        if readout.clusters:
            self.edit.setToolTip(tip("Split it, merge it with another, or set members aside."))
        else:
            self.edit.setToolTip(tip(_EDITS))
        self._borderline_heading.setText(
            "BORDERLINE MEMBERS, BY MARGIN" if readout.prototypes_decide else "FARTHEST MEMBERS"
        )
        self._borderline_heading.setToolTip(
            tip(_BORDERLINE_EXPLANATION if readout.prototypes_decide else "")
        )
        self.summary.setText(
            f"{field_summary(readout, prototype)} {constraints(readout, prototype)}"
        )
        exemplars = selection.exemplars(readout, prototype)
        meaning = exemplar_meaning(readout, selection.among)
        self._heading.setToolTip(tip(f"{meaning} {copies_note([exemplars])}"))
        self.warning.setText(exemplar_warning(readout, prototype, exemplars))
        self.warning.setVisible(bool(self.warning.text()))
        self.any_class.setChecked(selection.among == "all")
        self.any_class.setVisible(readout.prototypes_decide or selection.among == "all")
        first = exemplars.first
        self.exemplars.show_cases(exemplars, first, ranked=True)
        trained = self._workspace.trained
        self._deciding.setVisible(sparse := bool(trained and trained.sparsity))
        if sparse:
            self.deciding.show_cases(readout.deciding_cases(prototype), first)
        self.unit.setVisible(readout.model.learned is not None and selection.among == "all")
        self.negative.setVisible(bool((exemplars.values < 0).any()))
        self.borderline.show_cases(readout.borderline(prototype, _BORDERLINE), first)
        self._borderline_heading.setVisible(self.borderline.row_count() > 0)


class ObjectCard(QWidget):
    """The card of the selected object."""

    def __init__(self, workspace: Workspace, menu: QMenu) -> None:
        super().__init__()
        self._workspace = workspace
        self.picture = Picture(workspace)
        self.title = label(role="title", wrap=True)
        self.summary = label(role="quiet", wrap=True)
        self.verdict = label(tooltip=MARGIN_EXPLANATION, wrap=True)
        self.to_winner = button(
            "Show its prototype", lambda: self._go_to(rival=False), "Read the nearest prototype."
        )
        self.to_rival = button(
            "Show the rival", lambda: self._go_to(rival=True), "Read the best rival."
        )
        self._why = frame(column(self.verdict, row(self.to_winner, self.to_rival, STRETCH)))
        self.neighbours = CaseList(workspace, "Nearest neighbours")
        self.members = CaseList(workspace, "Selected objects", scrolls=True)
        self._highlighter = self.members.select_by_highlighting()
        self.members.use_menu(menu)
        # No action applies to a neighbour, so none may look selected.
        self.neighbours.setSelectionMode(Table.SelectionMode.NoSelection)
        explanation = "By the true dissimilarities, which the map can only approximate."
        self.metadata = Table("Metadata", headers=False)
        self.metadata.setProperty("role", "bare")
        self.metadata.setSelectionMode(Table.SelectionMode.NoSelection)
        self._metadata = frame(
            column(heading("Metadata", "What your files say about it."), self.metadata, spacing=2)
        )
        nearest = heading("Nearest neighbours", explanation)
        self._single = frame(column(self._why, self._metadata, nearest, self.neighbours, STRETCH))
        self.edit = menu_button("Edit", menu, "Relabel or exclude the selected objects, and more.")
        self.play = PlayButton(workspace)
        title = row(self.title, self.play, self.edit)
        title.setStretch(0, 1)
        self._legend = frame(column(PictureLegend(workspace)))
        top = column(title, self.summary, self.picture, self._legend, spacing=2)
        layout = column(top, self._single, self.members, STRETCH, margin=10)
        layout.setStretch(2, 1000)
        self.setLayout(layout)
        workspace.selection_changed.connect(self._show_selection)
        self._show_selection()

    def _show_selection(self) -> None:
        data, objects = self._workspace.data, self._workspace.selection.objects
        for part in (self.title, self.edit, self._legend):
            part.setVisible(bool(objects))
        # The list stays as it is while the user highlights some of its rows.
        listed = self.members.cases.objects
        narrows = self._highlighter.has_picked(objects) and int(listed.max()) < len(data or ())
        self._single.setVisible(len(objects) == 1 and not narrows)
        self.members.setVisible(len(objects) > 1 or narrows)
        if not narrows:
            listed = np.array(objects, np.intp)
            self._highlighter.forget()
        self.picture.hide()
        self.play.offer()
        if data is None or not objects:
            self.summary.setText("Click an object on the map, or draw a lasso around several.")
        elif len(objects) == 1 and not narrows:
            self._show_one(data, objects[0])
        else:
            some = f"{len(objects):,} of " * (len(objects) < len(listed))
            self.title.setText(some + counted(len(listed), "object"))
            self.title.setToolTip(tip("An action applies to the highlighted rows."))
            self.summary.setText(class_mix(data, np.array(objects)))
            self.members.show_cases(Cases(listed, np.full(len(listed), np.nan)))

    def _show_one(self, data: Dataset, index: int) -> None:
        readout = self._workspace.readout
        self.title.setText(shortened(data.names[index], 60))
        self.title.setToolTip(tip(data.names[index]))
        self.summary.setText(object_status(data, index))
        self._show_picture(index)
        self.play.offer(self._workspace.painter, index, data.names[index])
        self._show_metadata(data, index)
        self.neighbours.show_cases(nearest_objects(data, index, _NEIGHBOURS), index)
        self._why.setVisible(readout is not None)
        if readout:
            negative = (
                readout.prototypes_decide
                and readout.dissimilarity(readout.winners[index], index) < 0
            )
            note = f"\n{NEGATIVE_DISSIMILARITY}" if negative else ""
            self.verdict.setText(verdict(readout, index) + note)
            self.to_winner.setVisible(bool(readout.winners[index] >= 0))
            self.to_rival.setVisible(bool(readout.rivals[index] >= 0))

    def _show_metadata(self, data: Dataset, index: int) -> None:
        titles, cells = list(data.metadata), [each[index] for each in data.metadata.values()]
        columns = [
            Column("", titles.__getitem__, faint=lambda at: True),
            Column("", lambda at: cells[at] or "no value", faint=lambda at: is_unknown(cells[at])),
        ]
        self.metadata.show_rows(len(titles), columns)
        self.metadata.fit_height(min(len(titles), _METADATA_ROWS))
        self._metadata.setVisible(bool(titles))

    def _show_picture(self, index: int) -> None:
        if (painter := self._workspace.painter) and painter.picture(index, None, self.width()):
            self.picture.show_picture(partial(painter.picture, index, None))
            self.picture.show()

    def _go_to(self, rival: bool) -> None:
        readout, objects = self._workspace.readout, self._workspace.selection.objects
        assert readout
        prototypes = readout.rivals if rival else readout.winners
        self._workspace.select(int(prototypes[objects[0]]), objects)
