"""The Prototype menu: edits of the selected prototype or cluster."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from explorer.charts.words.descriptions import class_loss, object_class, unit_note
from explorer.core.wording import figure, quoted
from explorer.data.names import folded_words
from explorer.gui.cluster_editor import ClusterEditor
from explorer.gui.data_menu import ask_to_turn_into_classes
from explorer.gui.dialogs import ChoiceDialog, Role, TextDialog, ask_buttons
from explorer.gui.widgets import menu_action, tip
from explorer.gui.workspace import Workspace
from explorer.study.comparison import between
from explorer.study.readout import Readout
from explorer.study.study import Study

_SUBSTITUTES = 25
_WORDS = {
    "prototype": (
        (
            "&Add prototype",
            "Make a prototype of the selected objects, with their commonest class (Ctrl+N).",
        ),
        ("&Split in two", "One prototype for each half of its objects."),
    ),
    "cluster": (
        ("&Add cluster", "Move the selected objects to a new cluster (Ctrl+N)."),
        ("&Split…", "Cluster its members alone, and put the parts in its place."),
    ),
}


class PrototypeMenu(QMenu):
    """The Prototype menu, whose actions the map and the lists also offer on a right click."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__("&Prototype", window)
        self._window, self._workspace = window, workspace
        self._clusters = ClusterEditor(window, workspace)
        self.add = menu_action(self, "", self._add, keys="Ctrl+N")
        self.move_to = menu_action(
            self,
            "Mo&ve to a cluster…",
            self._clusters.ask_to_move,
            "Put the selected objects into another cluster. New cases like them will follow.",
        )
        self.set_aside = menu_action(
            self,
            "S&et aside",
            self._clusters.set_aside,
            "Leave the selected objects, or all of the selected cluster, in no cluster. They stay "
            "in the study.",
        )
        self.addSeparator()
        self.rename = self.addAction("Re&name", "F2")
        self.pin = menu_action(
            self, "&Pin", self._toggle_pin, "Refine leaves a pinned prototype as it is.", "Ctrl+P"
        )
        self.pin.setCheckable(True)
        self.split = menu_action(self, "", self._split)
        self.merge = menu_action(self, "&Merge with…", self._ask_to_merge)
        self.relabel = menu_action(self, "Change its &class…", self._ask_for_class)
        self.delete = menu_action(self, "&Delete", self._delete, "", "Del")
        self.addSeparator()
        self.become = self._on_pair(
            "Make it this &object", Study.drop_prototype, "It becomes exactly the selected object."
        )
        self.require = self._on_pair(
            "&Require this exemplar",
            Study.require_exemplar,
            "The selected object keeps a share in the prototype, also when it is moved or refined.",
        )
        self.ban = self._on_pair(
            "&Ban this exemplar", Study.ban_exemplar, "The selected object has no part in it."
        )
        self.replace = menu_action(self, "Replace this e&xemplar…", self._ask_for_substitute)
        self.release = menu_action(self, "&Lift a ban or requirement…", self._ask_to_release)
        self.addSeparator()
        self.to_classes = menu_action(
            self,
            "&Turn all into classes",
            lambda: ask_to_turn_into_classes(window, workspace),
            "Give each object the name of its prototype or cluster as its class, to train on. "
            "Those with the same name become one class.",
        )
        workspace.selection_changed.connect(self._enable)
        self._enable()

    @property
    def _chosen(self) -> tuple[Readout, int]:
        readout, index = self._workspace.readout, self._workspace.selection.prototype
        assert readout and index is not None
        return readout, index

    @property
    def _has_clusters(self) -> bool:
        return bool(self._workspace.readout and self._workspace.readout.clusters)

    def _on_pair(
        self, text: str, edit: Callable[[Study, int, int], object], tooltip: str
    ) -> QAction:
        def run() -> None:
            index, exemplar = self._chosen[1], self._workspace.selection.objects[0]
            self._workspace.edit_prototypes(lambda study: edit(study, index, exemplar))

        return menu_action(self, text, run, tooltip)

    def _toggle_pin(self) -> None:
        readout, index = self._chosen
        pinned = readout.model.prototypes[index].pinned
        self._workspace.change_shown(lambda study: study.pin_prototype(index, not pinned))

    def _add(self) -> None:
        workspace, objects = self._workspace, self._workspace.selection.objects

        def select() -> None:
            assert workspace.readout
            workspace.select(prototype=len(workspace.readout.names) - 1)

        if self._has_clusters:
            self._clusters.make_new()
        else:
            workspace.edit_prototypes(lambda study: study.add_prototype(objects), select)

    def _split(self) -> None:
        if self._has_clusters:
            self._clusters.ask_to_split()
        else:
            index = self._chosen[1]
            self._workspace.edit_prototypes(lambda study: study.split_prototype(index))

    def _choose(
        self, question: str, choices: dict[int, str], edit: Callable[[Study, int], object]
    ) -> None:
        def chosen(value: int) -> None:
            self._workspace.edit_prototypes(lambda study: edit(study, value))

        ChoiceDialog(self._window, question, choices, chosen).open()

    def _take_from_class(self, index: int, verb: str, edit: Callable[[Study], object]) -> None:
        """Make an edit after which the prototype's class has one fewer, but ask before the last."""
        workspace = self._workspace
        if not (workspace.readout and (loss := class_loss(workspace.readout, index))):
            workspace.edit_prototypes(edit)
            return
        answers = {
            "Cancel": (Role.RejectRole, lambda: None),
            f"{verb} anyway": (Role.DestructiveRole, lambda: workspace.edit_prototypes(edit)),
        }
        ask_buttons(self._window, "A class would lose its only prototype", loss, answers)

    def _delete(self) -> None:
        index = self._chosen[1]
        self._take_from_class(index, "Delete", lambda study: study.delete_prototype(index))

    def _ask_to_merge(self) -> None:
        if self._has_clusters:
            self._clusters.ask_to_merge()
            return
        readout, index = self._chosen
        apart = {at: between(readout, index, at) for at in range(len(readout.names)) if at != index}
        labels = readout.model.labels
        order = sorted(apart, key=lambda at: (labels[at] != labels[index], apart[at]))

        def merge(other: int) -> None:
            self._take_from_class(
                other, "Merge", lambda study: study.merge_prototypes(index, other)
            )

        question = f"Which prototype should {quoted(readout.names[index])} take in?"
        question = f"{question} {unit_note(readout.model)}".strip()
        choices = {at: f"{readout.names[at]}, {figure(apart[at])} away" for at in order}
        ChoiceDialog(self._window, question, choices, merge).open()

    def _ask_for_class(self) -> None:
        readout, index = self._chosen

        def relabel(text: str) -> None:
            def edit(study: Study) -> None:
                study.relabel_prototype(index, text)

            # No class, or the one that it has, takes it from nowhere.
            if folded_words(text) in ("", folded_words(readout.class_resting_on(index) or "")):
                self._workspace.edit_prototypes(edit)
            else:
                self._take_from_class(index, "Change it", edit)

        TextDialog(
            self._window,
            f"The class of {quoted(readout.names[index])}: choose one, or type a new one.",
            readout.data.classes.names,
            relabel,
        ).open()

    def _ask_for_substitute(self) -> None:
        (readout, index), selection = self._chosen, self._workspace.selection
        old, data = selection.objects[0], readout.data
        cases, trained = selection.exemplars(readout, index), self._workspace.trained
        shown = (readout.deciding_cases(index) if trained and trained.sparsity else cases).objects
        nearest = readout.exemplars(index, len(shown) + _SUBSTITUTES, selection.among)
        choices = {
            at: f"{data.names[at]}, {object_class(data, at, readout)}, at {figure(value)}"
            for at, value in zip(nearest.objects.tolist(), nearest.values.tolist(), strict=True)
            if at != old and at not in shown
        }
        self._choose(
            f"Which object should take the place of {quoted(data.names[old])}?",
            choices,
            lambda study, new: study.replace_exemplar(index, old, new),
        )

    def _ask_to_release(self) -> None:
        readout, index = self._chosen
        prototype, names = readout.model.prototypes[index], readout.data.names
        choices = {at: f"{names[at]} (required)" for at in sorted(prototype.required)}
        choices |= {at: f"{names[at]} (banned)" for at in sorted(prototype.banned)}
        self._choose(
            "Which object should be treated like any other again?",
            choices,
            lambda study, other: study.release_exemplar(index, other),
        )

    def _enable(self) -> None:
        noun = "cluster" if self._has_clusters else "prototype"
        self.setTitle(f"&{noun.title()}")
        for action, (text, tooltip) in zip((self.add, self.split), _WORDS[noun], strict=True):
            action.setText(text)
            action.setToolTip(tip(tooltip))
        for action in (self.move_to, self.set_aside):
            action.setVisible(self._has_clusters)
        exemplars = (self.become, self.require, self.ban, self.replace, self.release)
        for action in (self.pin, self.relabel, self.delete, *exemplars):
            action.setVisible(not self._has_clusters)
        self._enable_for_prototypes()
        if self._has_clusters:
            self._enable_for_clusters()

    def _enable_for_clusters(self) -> None:
        workspace = self._workspace
        readout, index = workspace.readout, workspace.selection.prototype
        assert readout
        has_objects = bool(workspace.selection.objects)
        several = index is not None and len(readout.names) > 1
        for action, applies in (
            (self.add, has_objects),
            (self.move_to, has_objects),
            (self.set_aside, has_objects or several),
            (self.split, index is not None and readout.field_sizes[index] > 1),
            (self.merge, several),
        ):
            action.setEnabled(bool(applies) and not workspace.shows_draft)

    def _enable_for_prototypes(self) -> None:
        workspace = self._workspace
        readout, selection = workspace.readout, workspace.selection
        editable = readout is not None and readout.can_be_edited
        chosen = None
        if readout and editable and selection.prototype is not None:
            chosen = readout.model.prototypes[selection.prototype]
        for action in (self.pin, self.split):
            action.setEnabled(chosen is not None)
        for action in (self.merge, self.delete):
            action.setEnabled(bool(chosen and readout and len(readout.names) > 1))
        for action in (self.become, self.require, self.ban, self.replace):
            action.setEnabled(chosen is not None and len(selection.objects) == 1)
        self.rename.setEnabled(selection.prototype is not None)
        self.pin.setChecked(bool(chosen and chosen.pinned))
        self.relabel.setEnabled(bool(chosen and chosen.label >= 0))
        self.release.setEnabled(bool(chosen and (chosen.required or chosen.banned)))
        self.add.setEnabled(editable and bool(selection.objects))
        self.to_classes.setEnabled(readout is not None)
