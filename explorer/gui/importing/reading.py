"""The settings by which a file is read. Only those that apply to it are shown."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from explorer.core.errors import InputError
from explorer.core.wording import shortened
from explorer.data.choices import ChoiceNeeded
from explorer.data.importing import ImportOptions
from explorer.data.matrices.repairs import VALUE_KINDS
from explorer.data.notes import find_fact
from explorer.data.ranges import UNCUT
from explorer.data.recipe import Setting
from explorer.data.replicates import can_be_averaged
from explorer.data.understanding import CONTENT_TITLES, Details, Understanding
from explorer.gui.dialogs import ChoiceDialog, TextDialog, ask_files, ask_question
from explorer.gui.importing.measure import NumberField
from explorer.gui.widgets import Choice, button, form, label

OWN = "own"
OWN_CUTS = {OWN: "Cut at values that I type…"}
NO_CLASSES = {"": "None: I want to find groups"}
_LAYOUTS = {False: "The file’s rows", True: "The file’s columns (shown as rows)"}
_HEADERS = {None: "As recognised", "True": "Holds titles", "False": "Holds values"}
_ALIGNED = {"True": "An alignment", "False": "Not aligned"}
_AVERAGING = {None: "Keep each spectrum", True: "Average them"}
_PLAIN_TABLES = ("table", "Excel workbook")
_TRIANGLES = {
    "average": "The average of the two",
    "lower": "Below the diagonal",
    "upper": "Above the diagonal",
}
_REMEDIES = {
    "drop": "Leave out objects until none is missing",
    "shortest-path": "Fill in by the shortest path",
    "most-distant": "Count them as most distant",
}
_CHOICES = {
    "sheet": ("Sheet", "The sheet of the workbook that holds the data."),
    "header": ("First row", "Whether the file’s first row holds titles or values."),
    "content": ("Holds", "What the file holds; it decides the measure."),
    "aligned": ("Sequences", "In an alignment, each column is the same site in all sequences."),
    "transpose": ("Objects", "Whether each row of the file is a sample, or each column."),
    "triangle": ("Triangle", "The two halves of this matrix differ."),
    "missing": ("Missing pairs", "What is done about pairs that have no value."),
    "kind": ("Values", "Check it by the closest and the farthest pair."),
    "rank": ("Rank", "Adds up the counts of the taxa that share a genus, a family or so on."),
    "label_column": (
        "Class from names",
        "Takes the classes from a part of each name, FASTA title or folder path.",
    ),
    "group_column": (
        "Replicates from names",
        "Objects that share this part come from one specimen, patient or site. They are kept "
        "together in every test, or scores would be too high.",
    ),
    "average": (
        "Replicates",
        "An average has less noise, and stands for its specimen as one object. New cases are "
        "then averaged in the same way.",
    ),
    "ranges": ("Ranges", "A measurement, such as age or pH, makes classes once it is cut."),
}
_TOP = Setting(
    "top",
    "Top of the scale",
    "The similarity of two identical objects, such as 9 for ratings from 1 to 9. A distance is "
    "this minus the similarity.",
    "number",
    unset="Automatic",
)
_DEPTH = Setting(
    "least_depth", "Least depth", "Leaves out the samples with fewer reads.", "number", unset="None"
)
_ORDER = (
    *("sheet", "header", "content", "aligned", "transpose", "triangle", "missing", "kind"),
    *("top", "pairs", "rank", "least_depth", "labels", "label_column", "group_column"),
    *("average", "ranges"),
)


def ask_reader(parent: QWidget, question: ChoiceNeeded, answer: Callable[[str], object]) -> None:
    """Put any question of a reader to the user."""

    def chosen(value: str) -> None:
        if value == OWN:
            ask_for_cuts(parent, answer)
        else:
            answer(value)

    if question.option == "ranges":
        ChoiceDialog(parent, question.question, question.choices | OWN_CUTS, chosen).open()
    elif question.option == "label_column":
        columns = {key: f"{key}\n{text}" for key, text in question.choices.items() if key}
        ChoiceDialog(parent, question.question, NO_CLASSES | columns, answer).open()
    else:
        ask_question(parent, question, answer)


def ask_for_cuts(parent: QWidget, answer: Callable[[str], object]) -> None:
    def typed(text: str) -> None:
        cuts = (word.strip(",;").replace(",", ".") for word in text.replace(";", " ").split())
        answer(f"at={','.join(cuts)}")

    question = "Type the value at which each next range starts, with spaces between: 18.5 25 30"
    TextDialog(parent, question, (), typed).open()


class ReadingForm(QWidget):
    changed = Signal(str, object)
    """An option of `ImportOptions`, and the value that the user wants."""
    mistyped = Signal(str)

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder
        self._shown: dict[str, Any] = {}
        self.choices = {
            option: Choice({}, explanation, partial(self._pick, option))
            for option, (_, explanation) in _CHOICES.items()
        }
        self.numbers = {setting.key: NumberField(setting, None) for setting in (_TOP, _DEPTH)}
        for field in self.numbers.values():
            field.editingFinished.connect(self.commit)
        self.pairs = label(role="quiet", wrap=True)
        self.labels = button(
            "", self._ask_for_labels, "A table of the objects’ names, classes and other metadata."
        )
        self.labels.setAutoDefault(False)
        self._rows: dict[str, QWidget] = {**self.choices, **self.numbers}
        self._rows |= {"pairs": self.pairs, "labels": self.labels}
        titles = {option: title for option, (title, _) in _CHOICES.items()}
        titles |= {"top": _TOP.title, "least_depth": _DEPTH.title, "labels": "Sample sheet"}
        self._form = form({titles.get(key, ""): self._rows[key] for key in _ORDER})
        self.setLayout(self._form)
        for widget in self._rows.values():
            self._form.setRowVisible(widget, widget is self.labels)

    def show_reading(self, understood: Understanding, options: ImportOptions) -> None:
        # An open question has its own place, and must not look answered here.
        asked = understood.question.option if understood.question else ""
        differ = options.triangle or find_fact(understood.notes, "averaged")
        ranks: dict[Any, str] = {rank: rank.capitalize() for rank in understood.ranks}
        objects = understood.objects
        if not understood.rank or (options.rank and objects and objects.lineages):
            ranks = {None: "As in the file"} | ranks
        header = None if options.header is None else str(options.header)
        has_header = header or (objects and understood.format in _PLAIN_TABLES)
        aligned = bool(objects and objects.aligned)
        may_average = options.average or (understood.group_column and can_be_averaged(objects))
        offers: dict[str, tuple[Mapping[Any, str], Any]] = {
            "sheet": ({title: title for title in understood.sheets}, understood.sheet),
            "header": (_HEADERS if has_header else {}, header),
            "content": ({k: CONTENT_TITLES[k] for k in understood.contents}, understood.content),
            "aligned": (_ALIGNED if aligned or options.aligned is not None else {}, str(aligned)),
            "transpose": ({} if understood.transposed is None else _LAYOUTS, understood.transposed),
            "triangle": (_TRIANGLES if differ else {}, options.triangle or "average"),
            "missing": (_REMEDIES if options.missing and not objects else {}, options.missing),
            "kind": (VALUE_KINDS if understood.kind else {}, understood.kind),
            "rank": (ranks, understood.rank or None),
            "average": (_AVERAGING if may_average else {}, options.average or None),
            "ranges": _ranges(understood, options),
        }
        for option, (titles, value) in offers.items():
            self._offer(option, {} if option == asked else titles, value)
        self.choices["ranges"].explain(understood.cuttings if asked != "ranges" else {})
        for option, value in (("top", understood.top), ("least_depth", options.least_depth)):
            self.numbers[option].show_value(value)
            self._shown[option] = self.numbers[option].value
        self._form.setRowVisible(self.numbers["top"], understood.top is not None)
        name = shortened(Path(options.labels).name) if options.labels else "Choose…"
        self.labels.setText(name.replace("&", "&&"))

    def show_details(self, understood: Understanding, details: Details) -> None:
        """Add what took longer to find out."""
        ends = zip(("Closest", "Farthest"), details.pairs or (), strict=False)
        self.pairs.setText(
            "\n".join(
                f"{end}: {shortened(pair.first)} and {shortened(pair.second)} ({pair.value:.4g})"
                for end, pair in ends
            )
        )
        self._form.setRowVisible(self.pairs, details.pairs is not None)
        if details.depths:
            reads = "None (samples have {:,.0f} to {:,.0f} reads)".format(*details.depths)
            self.numbers["least_depth"].setPlaceholderText(reads)
        self._form.setRowVisible(self.numbers["least_depth"], details.depths is not None)
        for option in ("label_column", "group_column"):
            title = getattr(understood, option)
            used = {title: title} if title in understood.parts_in_use else {}
            self._offer(option, {"": "No"} | used | {**details.parts}, title if used else "")
            self.choices[option].explain({part: part for part in details.parts})

    def commit(self) -> bool:
        """Pass on a number that was typed. Gives whether there was none."""
        for option, field in self.numbers.items():
            try:
                value = field.value
            except InputError as error:
                self.mistyped.emit(str(error))
                return False
            if value != self._shown[option]:
                self._shown[option] = value
                self.changed.emit(option, value)
                return False
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter after a number shows its effect, and does not open the file."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        event.setAccepted(is_enter and self.focusWidget() in self.numbers.values())

    def _offer(self, option: str, titles: Mapping[Any, str], value: Any) -> None:
        self._shown[option] = value
        self.choices[option].offer(titles)
        self.choices[option].show_value(value)
        self._form.setRowVisible(self.choices[option], len(titles) > 1)

    def _pick(self, option: str, value: Any) -> None:
        if (option, value) == ("ranges", OWN):
            self.choices[option].show_value(self._shown[option])  # The user may type nothing.
            ask_for_cuts(self, partial(self._pick, option))
        elif value != self._shown[option]:
            self._shown[option] = value
            self.changed.emit(option, value)

    def _ask_for_labels(self) -> None:
        title = "Open a table of names and classes"
        ask_files(self, title, self._folder, lambda paths: self.changed.emit("labels", paths[0]))


def _ranges(understood: Understanding, options: ImportOptions) -> tuple[dict[str, str], str]:
    chosen = UNCUT if options.ranges is None else str(options.ranges)
    titles = {key: text.partition(":")[0] for key, text in understood.cuttings.items()}
    if titles:
        titles.setdefault(chosen, understood.classes_title)
        titles |= OWN_CUTS
    return titles, chosen
