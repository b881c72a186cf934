"""The Data panel, at the top left: the data's size, its classes, and notes from reading it."""

from collections.abc import Callable
from itertools import compress

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from explorer.core.wording import counted, shortened
from explorer.data.corrections import has_roles
from explorer.data.measures import MEASURES
from explorer.data.recipes.notes import describe
from explorer.gui.importing.opener import Opener
from explorer.gui.menus import READ_AGAIN
from explorer.gui.widgets import Fold, button, column, heading, label, row, tip
from explorer.gui.workspace import Workspace
from explorer.study.data_edits import active_part


class DataPanel(QWidget):
    """The Data panel, which describes the open data."""

    def __init__(self, workspace: Workspace, opener: Opener, teach: Callable[[], object]) -> None:
        super().__init__()
        self._workspace = workspace
        self.title = label(role="title", wrap=True)
        self.summary = label(wrap=True)
        self.notes = label(role="quiet", wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._fold = Fold("", self.notes)
        self._fold.toggle.setToolTip(tip("Each repair or guess that was made in reading."))
        self.add_labels = button(
            "Add labels…",
            opener.ask_for_labels,
            "Open a sample sheet: the objects’ names, with their classes or other metadata.",
        )
        self.teach = button(
            "Teach: label them here",
            teach,
            "Answer for a few objects, one key each, and get a suggested class for all the others.",
        )
        self.recipe = label(role="quiet", wrap=True)
        self.measure = button(
            "Measure…", opener.ask_for_measure, "Change how the objects are prepared and compared."
        )
        self.roles = button(
            "Columns…",
            opener.ask_for_roles,
            "Change which columns are compared, and which hold the classes or the replicates.",
        )
        self.reread = button("Read again…", opener.read_again, READ_AGAIN)
        self.setLayout(
            column(
                heading("Data"),
                self.title,
                self.summary,
                self.recipe,
                self._fold,
                row(self.measure, self.roles),
                row(self.add_labels, self.reread),
                self.teach,
                spacing=3,
            )
        )
        workspace.data_changed.connect(self._show_data)
        workspace.source_changed.connect(self._show_data)

    def _show_data(self) -> None:
        data = self._workspace.data
        assert data
        part = active_part(data)
        classes, state = part.classes, self._workspace.state
        facts = [f"{len(part):,} of " * (part is not data) + counted(len(data), "object")]
        if state and state.edits.subset:
            facts[0] += f" ({shortened(state.edits.subset.text, 60)})"
        facts.append(counted(len(classes.names), "class") if classes.names else "no classes")
        accepted = sum(map(bool, compress(data.accepted, data.active))) if data.accepted else 0
        if accepted:
            facts.append(counted(accepted, "accepted suggestion"))
        unlabelled = int((classes.codes < 0).sum()) - accepted
        self.teach.setVisible(unlabelled > 0)
        if classes.names and unlabelled:
            facts.append(f"{unlabelled:,} unlabelled")
        if state and state.edits.overrides:
            facts.append(f"{counted(len(state.edits.overrides), 'pair')} set by hand")
        if part.replicate_codes is not None:
            facts.append(counted(len(set(part.replicate_codes.tolist())), "replicate group"))
        self.title.setText(shortened(data.title, 60))
        self.title.setToolTip(tip(data.title))
        self.summary.setText(", ".join(facts))
        self.notes.setText("\n\n".join(data.notes))
        self._fold.set_title(counted(len(data.notes), "note"))
        self._fold.setVisible(bool(data.notes))
        measure = MEASURES.get(str(data.recipe.measure)) if data.recipe else None
        self.recipe.setToolTip(tip(measure.explanation if measure else ""))
        rough = " Approximated from landmarks." * data.dissimilarities.is_approximate
        self.recipe.setText(describe(data.recipe) + rough if data.recipe else "")
        for widget in (self.recipe, self.measure):
            widget.setVisible(data.recipe is not None)
        self.roles.setVisible(has_roles(data))
        # Objects have two buttons already, and the File menu offers this too.
        self.reread.setVisible(data.recipe is None and self._workspace.source is not None)
        self.add_labels.setVisible(not classes.names or unlabelled > 0)
