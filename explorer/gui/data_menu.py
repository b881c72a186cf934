"""The Data menu: edits of the data and of the selected objects."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from explorer.core.errors import InputError
from explorer.core.wording import counted, quoted, typed_number
from explorer.data.categories import categories
from explorer.data.choices import ChoiceNeeded
from explorer.data.column_types import DECLARABLE, numbers_in
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.name_parts import offered_parts
from explorer.data.ranges import UNCUT
from explorer.gui.columns import ConditionsDialog
from explorer.gui.dialogs import ChoiceDialog, Role, TextDialog, ask_buttons, ask_question
from explorer.gui.importing.reading import ask_reader
from explorer.gui.widgets import menu_action
from explorer.gui.workspace import Workspace
from explorer.study.data_edits import AS_OPENED, excluded_objects
from explorer.study.study import Study


class DataMenu(QMenu):
    """The Data menu, whose actions the map and the lists also offer on a right click."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__("&Data", window)
        self._window, self._workspace = window, workspace
        change = workspace.change
        self.relabel = menu_action(
            self, "&Relabel the selected…", self._ask_for_label, keys="Ctrl+L"
        )
        self.exclude = menu_action(
            self,
            "E&xclude the selected",
            lambda: change(lambda study: study.exclude(workspace.selection.objects)),
            "Leave them out of training and of every score. The source file is not changed.",
        )
        self.include = menu_action(
            self,
            "&Include them again",
            lambda: change(lambda study: study.include(workspace.selection.objects)),
        )
        self.override = menu_action(
            self,
            "Set the &dissimilarity of this pair…",
            self._ask_for_value,
            "Select two objects, for example by clicking a cell of the matrix.",
        )
        self.addSeparator()
        self.select_excluded = menu_action(self, "Select &all excluded", self._select_excluded)
        self.merge = menu_action(self, "&Merge classes…", self._ask_to_merge)
        self.class_column = menu_action(self, "&Class column…", self._ask_for_class_column)
        self.name_part = menu_action(
            self,
            "Use a &part of the names…",
            self._ask_for_name_part,
            "Take classes or replicates from the names, the FASTA titles or the folders.",
        )
        self.column_types = menu_action(
            self,
            "Column &types…",
            self._ask_for_type,
            "Say whether a column holds categories, numbers, dates or text.",
        )
        self.least_depth = menu_action(
            self, "&Least depth…", self._ask_for_depth, "Exclude the samples with too few reads."
        )
        self.subset = menu_action(self, "Study a &subset…", self._ask_for_subset)
        self.only_selected = menu_action(
            self,
            "Study o&nly the selected",
            self._study_selection,
            "Work on the selected objects, or on the members of the selected cluster or prototype.",
        )
        self.everything = menu_action(
            self, "Study all &objects", lambda: change(lambda study: study.use_subset(None))
        )
        self.redraw = menu_action(
            self,
            "Redra&w the map",
            lambda: change(Study.redraw_map),
            "Make the map anew, without the excluded objects and with the pairs that you have set.",
        )
        self.release = menu_action(
            self,
            "&Give up the check set",
            lambda: change(Study.release_check),
            "Let training see all objects again, as for a final model.",
        )
        workspace.selection_changed.connect(self._enable)
        # Afterwards, since opening a study clears the banner.
        workspace.study_opened.connect(
            self._tell_of_poor_objects, Qt.ConnectionType.QueuedConnection
        )
        self._enable()

    @property
    def _data(self) -> Dataset:
        assert self._workspace.data
        return self._workspace.data

    def _select_excluded(self) -> None:
        self._workspace.select(objects=tuple(excluded_objects(self._data).tolist()))

    def _ask_for_label(self) -> None:
        objects = self._workspace.selection.objects
        TextDialog(
            self._window,
            f"The class of {counted(len(objects), 'object')}: choose one, type a new one, or leave "
            "it empty for none.",
            self._data.classes.names,
            lambda text: self._workspace.change(lambda study: study.relabel(objects, text)),
            self._data.labels[objects[0]] if self._data.labels else "",
        ).open()

    def _ask_for_value(self) -> None:
        (one, other), data = self._workspace.selection.objects, self._data
        now = data.dissimilarities.block(np.array([one]), np.array([other]))[0, 0]

        def override(text: str, study: Study) -> None:
            try:
                value = typed_number(text) if text else None
            except ValueError:
                raise InputError(f"A dissimilarity must be a number, not {quoted(text)}.") from None
            study.override(one, other, value)

        TextDialog(
            self._window,
            f"{quoted(data.names[one])} and {quoted(data.names[other])} are {now:.6g} apart. Type "
            "another value, or nothing for the original one.",
            (),
            lambda text: self._workspace.change(partial(override, text)),
        ).open()

    def _ask_to_merge(self) -> None:
        def ask_for_name(classes: list[str]) -> None:
            TextDialog(
                self._window,
                "The name of the merged class:",
                [" + ".join(classes), *classes],
                lambda name: self._workspace.change(
                    lambda study: study.merge_classes(classes, name)
                ),
                " + ".join(classes),
            ).open()

        choices = _with_sizes(self._data.labels or ())
        question = "Click the classes that should become one."
        ChoiceDialog(self._window, question, choices, ask_for_name, least=2).open()

    def _columns(self) -> dict[str, str]:
        sizes = {title: len(set(cells) - {""}) for title, cells in self._data.metadata.items()}
        # A column that groups the objects comes before one that is constant or names each.
        order = sorted(sizes, key=lambda title: not 1 < sizes[title] <= len(self._data) / 2)
        return {title: f"{title} ({counted(sizes[title], 'value')})" for title in order}

    def _ask_for_class_column(self) -> None:
        def use(column: str, ranges: str | None = None) -> None:
            def switch(study: Study) -> None:
                try:
                    study.use_class_column(column, ranges)
                except ChoiceNeeded as question:
                    ask_reader(self._window, question, partial(use, column))

            self._workspace.change(switch)

        state, columns = self._workspace.state, self._columns()
        assert state
        if state.edits.class_column != AS_OPENED and (
            state.base.labels or state.edits.relabelled.get(AS_OPENED)
        ):
            columns = {AS_OPENED: "Your own labels, with your corrections"} | columns
        ChoiceDialog(self._window, "Which column holds the classes?", columns, use).open()

    def _ask_for_subset(self) -> None:
        workspace = self._workspace
        subset = workspace.state.edits.subset if workspace.state else None
        ConditionsDialog(
            *(self._window, workspace, "Study a subset", subset.conditions if subset else ()),
            lambda chosen: workspace.change(lambda study: study.use_conditions(chosen)),
            within_subset=False,
        ).open()

    def _study_selection(self) -> None:
        selection = self._workspace.selection
        if len(selection.objects) > 1:
            self._workspace.change(lambda study: study.use_objects(selection.objects))
        elif (index := selection.prototype) is not None:
            self._workspace.change_shown(lambda study: study.use_cluster(index))

    def _ask_for_type(self) -> None:
        workspace, data = self._workspace, self._data

        def declare(title: str, reading: str | None) -> None:
            def step(study: Study) -> None:
                try:
                    study.set_column_type(title, reading)
                except ChoiceNeeded as question:
                    ask_question(self._window, question, partial(declare, title))

            workspace.change(step)

        def ask(title: str) -> None:
            choices = DECLARABLE | {None: "Whatever its cells suggest"}
            question = f"What does {quoted(title)} hold?"
            ChoiceDialog(self._window, question, choices, partial(declare, title)).open()

        titles = {title: f"{title}\n{data.column(title).description}" for title in data.metadata}
        ChoiceDialog(self._window, "Which column has the wrong type?", titles, ask).open()

    def _ask_for_name_part(self) -> None:
        def ask_for_use(title: str) -> None:
            def step(method: Callable[[Study, str], None]) -> Callable[[], object]:
                return lambda: self._workspace.change(lambda study: method(study, title))

            as_classes = partial(Study.use_class_column, ranges=UNCUT)
            answers = {
                "Classes": (Role.AcceptRole, step(as_classes)),
                "Replicates": (Role.ActionRole, step(Study.use_group_column)),
                "Only a column": (Role.ActionRole, step(Study.add_name_part)),
                "Cancel": (Role.RejectRole, lambda: None),
            }
            text = f"{examples[title]}\n\nWhat should this part serve as?"
            ask_buttons(self._window, "A part of the names", text, answers)

        if not (examples := offered_parts(self._data.names, self._data.metadata)):
            self._workspace.noted.emit("No part of these names sorts the objects into groups.")
            return
        titles = {title: f"{example}\n{title}" for title, example in examples.items()}
        dialog = ChoiceDialog(self._window, "Which part do you want?", titles, ask_for_use)
        dialog.resize(620, 440)
        dialog.open()

    def _ask_for_depth(self) -> None:
        def exclude(text: str, study: Study) -> None:
            if not (least := numbers_in([text]).get(text, 0)) > 0:
                raise InputError(f"The least depth must be a number above 0, not {quoted(text)}.")
            study.exclude_shallow(least)

        objects = self._data.objects
        depths = kind_of(objects).depths(objects) if objects else None
        if depths is None:
            self._workspace.noted.emit("A least depth needs whole counts, and these are not.")
            return
        least, usual, most = np.percentile(depths[self._data.active], (0, 50, 100))
        TextDialog(
            self._window,
            f"The samples have from {least:,.0f} to {most:,.0f} reads, and half have over "
            f"{usual:,.0f}. Exclude those with fewer than:",
            (),
            lambda text: self._workspace.change(partial(exclude, text)),
        ).open()

    def _tell_of_poor_objects(self) -> None:
        workspace, study = self._workspace, self._workspace.study
        if study and study.keeps_poor:
            answers = {
                "Keep them all": (Role.AcceptRole, lambda: None),
                "Exclude them": (
                    Role.ActionRole,
                    lambda: workspace.change(Study.exclude_poorly_measured),
                ),
            }
            ask_buttons(self._window, "Poorly measured objects", study.opening_note, answers)
        elif study and study.opening_note:
            workspace.noted.emit(f"{study.opening_note} Undo brings them back.")

    def _enable(self) -> None:
        workspace = self._workspace
        data, state, objects = workspace.data, workspace.state, list(workspace.selection.objects)
        if data is None or state is None:
            for action in self.actions():
                action.setEnabled(False)
            return
        edits, active = state.edits, data.active[objects]
        self.relabel.setEnabled(bool(objects))
        self.exclude.setEnabled(bool(active.any()))
        self.include.setEnabled(bool(np.isin(objects, edits.excluded).any()))
        self.override.setEnabled(len(objects) == 2)
        self.select_excluded.setEnabled(len(edits.excluded) > 0)
        self.merge.setEnabled(len(data.classes.names) > 1)
        for action in (self.class_column, self.column_types):
            action.setEnabled(bool(data.metadata))
        self.name_part.setEnabled(True)
        self.least_depth.setEnabled(
            bool(
                data.objects
                and kind_of(data.objects).has_amounts
                and kind_of(data.objects).is_tabular
            )
        )
        self.subset.setEnabled(bool(data.column_titles))
        self.only_selected.setEnabled(len(objects) > 1 or workspace.selection.prototype is not None)
        self.everything.setEnabled(edits.subset is not None)
        self.redraw.setEnabled(not state.map_cache.is_of(data))
        self.release.setEnabled(len(edits.check) > 0)


def ask_to_turn_into_classes(window: QWidget, workspace: Workspace) -> None:
    """Turn the prototypes or clusters into classes, after asking about the user's own labels."""
    assert workspace.study

    def turn(keep_labels: bool) -> None:
        workspace.change(lambda study: study.turn_into_classes(keep_labels))

    if not (own := workspace.study.own_labels()):
        turn(True)
        return
    ask_buttons(
        window,
        "Your own labels",
        f"You have labelled {counted(len(own), 'object')}. Should these keep your labels, or take "
        "the name of their group like the rest? Either way, Data > Class column brings your own "
        "classes back.",
        {
            "Keep my labels": (Role.AcceptRole, partial(turn, True)),
            "Use the groups for all": (Role.ActionRole, partial(turn, False)),
            "Cancel": (Role.RejectRole, lambda: None),
        },
    )


def _with_sizes(cells: tuple[str, ...]) -> dict[str, str]:
    known = categories(cells)
    sizes = zip(known.names, known.sizes.tolist(), strict=True)
    return {name: f"{name} ({counted(size, 'object')})" for name, size in sizes}
