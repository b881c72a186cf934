"""Classified cases as a table with filters, above the chosen case. It needs no study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QSplitter, QWidget

from explorer.charts.pictures import painter_for, with_cases
from explorer.charts.sheets.sheet import Sheet
from explorer.charts.words.new_cases import (
    brief_case_sheet,
    case_notes,
    case_summary,
    dissimilarity_text,
    explanation,
    hits_caveat,
    known_class,
    tie_sentence,
)
from explorer.core.chart import Chart, Letters
from explorer.core.progress import Progress, silent
from explorer.core.wording import counted, shortened
from explorer.data.dataset import Dataset
from explorer.data.kinds.kind import Painter
from explorer.gui.inspector.case_list import CaseList, Picture, PictureLegend
from explorer.gui.inspector.playing import PlayButton
from explorer.gui.jobs import Jobs
from explorer.gui.objects.in_full import FullView
from explorer.gui.objects.thumbnails import Thumbnails
from explorer.gui.table import Column, Table
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    Fold,
    column,
    frame,
    heading,
    label,
    row,
    scrolling,
    tip,
    titled,
)
from explorer.gui.workspace import ShownObjects
from explorer.learning.novelty import STRICTNESS
from explorer.study.new_cases import NewCases
from explorer.study.readout import Cases

_NEAREST = "The known objects most like this case, each with its dissimilarity to the case."
_BEHIND = (
    "The objects that stand for the prototype which decided, each with its dissimilarity to the "
    "case. They need not be the case’s nearest."
)
_STRICTNESS = (
    "How readily a case reads “no match”. A stricter setting catches more cases of unknown "
    "classes, but also flags up to the stated share of ordinary ones."
)
_FLAGS = {"no_match": "No match", "uncertain": "Uncertain", "wrong": "Not the true class"}
_SQUARE, _WIDE = QSize(36, 36), QSize(96, 26)
_PHOTOGRAPH, _STRIP = 88, 48
_MEASURED_ROWS, _PADDING, _NARROWEST = 50, 14, 90


@dataclass(frozen=True, eq=False)
class Listing:
    """Classified cases with all that takes long to work out for showing them."""

    cases: NewCases
    sheet: Sheet
    both: Dataset
    """The known objects, followed by the cases."""
    painter: Painter | None


def listing(cases: NewCases, progress: Progress = silent) -> Listing:
    """Prepare cases for a `CaseBrowser`. Call it in a job."""
    cases.find_hits(progress)
    both = with_cases(cases)
    return Listing(cases, brief_case_sheet(cases), both, painter_for(both))


class CaseTable(Table):
    """A row for each case. The columns share the width by what they hold."""

    opened = Signal()

    def __init__(self) -> None:
        super().__init__("New cases")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setHorizontalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.activated.connect(self.opened)

    def size_columns(self, columns: Sequence[Column]) -> None:
        if not columns:
            return
        rows, measure = range(min(self.row_count(), _MEASURED_ROWS)), self.fontMetrics()
        titles = np.array([measure.horizontalAdvance(f"   {c.title}") for c in columns]) + _PADDING
        texts = [
            max((measure.horizontalAdvance(f"   {c.text(at)}") for at in rows), default=0)
            for c in columns
        ]
        wanted = np.maximum(np.array(texts) + _PADDING, titles)
        picture = self.iconSize().width() + 6 if columns[0].icon else 0
        room = self.viewport().width() - picture
        # The longest names give way first, and the verdict last.
        limits = np.arange(_NARROWEST, max(wanted.max(), _NARROWEST) + 1)[:, None]
        tried = np.minimum(wanted, np.maximum(limits * (1 + (np.arange(len(wanted)) == 1)), titles))
        widths = tried[max(np.sum(tried.sum(axis=1) <= room) - 1, 0)]
        widths += max(room - widths.sum(), 0) // len(widths)
        widths[0] += picture
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for place, width in enumerate(widths.tolist()):
            self.setColumnWidth(place, width)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.size_columns(self.copied_columns())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Space:
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            self.opened.emit()


class _Known(CaseList):
    """Known objects, each with its class or cluster."""

    about: NewCases | None = None

    def detail(self, row: int, brief: bool = False) -> str:
        return known_class(self.about, int(self.cases.objects[row])) if self.about else ""


@dataclass
class _Uncaptioned:
    """A painter's pictures without their letters, for which a table's row has no room."""

    painter: Painter
    explanation: str = ""
    square: bool = False

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        chart = self.painter.picture(index, reference, width)
        layers = chart.layers if chart else ()
        kept = tuple(each for each in layers if not isinstance(each, Letters))
        return replace(chart, layers=kept) if chart and kept else None


class CaseDetail(QWidget):
    """One case: why it got its verdict, and the known objects that are set against it."""

    inspected = Signal(int)
    """A known object was double-clicked."""

    def __init__(self, shown: ShownObjects) -> None:
        super().__init__()
        self._shown = shown
        self.title, self.why = label(role="title", wrap=True), label(wrap=True)
        self.picture = Picture(shown)

        def worded(value: float) -> str:
            return dissimilarity_text(shown.data, value)

        self.nearest = _Known(shown, "Nearest known objects", worded)
        self.exemplars = _Known(shown, "Objects that stand for its prototype", worded)
        for cases in (self.nearest, self.exemplars):
            cases.inspected.connect(self.inspected)
            shown.data_changed.connect(partial(setattr, cases, "about", None))
        self.caveat, self.ties = label(role="quiet", wrap=True), label(role="quiet", wrap=True)
        self._behind = frame(column(heading("Behind its prototype", _BEHIND), self.exemplars))
        self.play = PlayButton(shown)
        title = row(self.title, self.play)
        title.setStretch(0, 1)
        text = column(
            *(title, self.why, self.picture, PictureLegend(shown)),
            heading("Nearest known objects", _NEAREST),
            *(self.caveat, self.nearest, self.ties, self._behind, STRETCH),
            spacing=4,
        )
        text.setContentsMargins(0, 6, 6, 0)
        self.sides = row()
        self.sides.addWidget(scrolling(frame(text, "paper")), 3)
        self.setLayout(self.sides)

    def show_case(self, cases: NewCases, case: int) -> None:
        self.nearest.about = self.exemplars.about = cases
        self.title.setText(shortened(cases.names[case], 50))
        self.why.setText(explanation(cases, case))
        painter, number = self._shown.painter, len(cases.readout.data) + case
        if painter and not painter.picture(number, None, self.width()):
            painter = None
        hits, reference = cases.hits(case), number if painter else None
        self.nearest.show_cases(Cases(hits.objects, hits.dissimilarities), reference, ranked=True)
        for remark, text in (
            (self.caveat, hits_caveat(cases, [hits])),
            (self.ties, tie_sentence(cases, hits)),
        ):
            remark.setText(text)
            remark.setVisible(bool(text))
        # A cluster's prototype decides nothing.
        self._behind.setVisible(cases.readout.prototypes_decide)
        self.exemplars.show_cases(cases.exemplars(case), reference)
        self.picture.setVisible(painter is not None)
        if painter:
            self.picture.setFixedHeight(_PHOTOGRAPH if painter.square else _STRIP)
            self.picture.show_picture(partial(painter.picture, number, None))
        self.play.offer(painter, number, cases.names[case])


class CaseBrowser(QWidget):
    """The verdicts on some new cases. `tools` has room for its owner's buttons."""

    chosen = Signal(int)
    """Another case is on show."""
    strictness_chosen = Signal(float)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._listing: Listing | None = None
        self._order, self.case = np.arange(0), 0
        self._full_view: FullView | None = None
        self._small = Thumbnails()
        self.shown = ShownObjects(self, jobs)
        self.shown.opened_in_full.connect(self._show_in_full)
        self.summary, self.notes = label(wrap=True), label(role="quiet", wrap=True)
        self._fold = Fold("", self.notes)
        self.search = QLineEdit(placeholderText="Search the cases", clearButtonEnabled=True)
        self.search.setMinimumWidth(170)
        self.search.setProperty("role", "search")
        self.search.setAccessibleName("Search the cases")
        self.search.setToolTip(tip("List only the rows that hold this text."))
        self.search.textChanged.connect(self._show_table)
        self.flag = Choice({}, "List only the cases with one flag.", self._refilter, 14)
        self.given = Choice({}, "List only the cases with one verdict.", self._refilter, 12)
        self.flag.setAccessibleName("Flag")
        self.given.setAccessibleName("Verdict")
        self.strictness = Choice({}, _STRICTNESS, self.strictness_chosen.emit, 13)
        self._strictness = frame(row(*titled("Strictness", self.strictness)))
        self._count = label(role="quiet")
        self.table, self.detail = CaseTable(), CaseDetail(self.shown)
        self.table.row_chosen.connect(lambda at: self._choose(int(self._order[at])))
        self.table.opened.connect(self._open_chosen)
        self._none = label("No case passes these filters.", "quiet")
        results = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        for part in (self.table, self.detail):
            results.addWidget(part)
        results.setSizes([4200, 5800])
        self.tools = row(self._fold)
        self.tools.setStretch(0, 1)
        filters = row(self.search, self.flag, self.given, self._count, STRETCH, self._strictness)
        layout = column(self.summary, self.tools, filters, self._none, results)
        layout.setStretchFactor(results, 1)
        self.setLayout(layout)
        self.hide()

    @property
    def cases(self) -> NewCases | None:
        return self._listing.cases if self._listing else None

    def show_listing(self, listed: Listing | None) -> None:
        """Show these cases, or none. The filters and the chosen case stay if the cases do."""
        before, self._listing, shown = self.cases, listed, self.shown
        shown.data, shown.painter = (listed.both, listed.painter) if listed else (None, None)
        shown.thumbnails = Thumbnails(shown.painter)
        self._small = Thumbnails(shown.painter and _Uncaptioned(shown.painter))
        shown.data_changed.emit()
        shown.model_changed.emit()
        self.setVisible(listed is not None)
        if listed is None:
            self.table.show_rows(0, ())
            return
        cases, flag, given = listed.cases, self.flag.value, self.given.value
        if before is None or before.names != cases.names:
            self.case, flag, given = 0, "", ""
            self.search.blockSignals(True)
            self.search.clear()
            self.search.blockSignals(False)
        notes = case_notes(cases)
        self.summary.setText(f"{cases.title}: {case_summary(cases)}")
        self.notes.setText("\n".join(notes))
        self._fold.set_title(counted(len(notes), "note"))
        counts = {key: int(getattr(cases, key).sum()) for key in _FLAGS}
        offered = [key for key in _FLAGS if key != "wrong" or cases.agreement]
        self.flag.offer({"": "All cases"} | {k: f"{_FLAGS[k]} ({counts[k]:,})" for k in offered})
        names = sorted(set(np.array(cases.verdicts, object)[~cases.no_match]), key=str.casefold)
        self.given.offer({"": f"Any {listed.sheet.columns[1].title}"} | {n: n for n in names})
        titles = {share: f"{name} ({100 * share:g}%)" for name, share in STRICTNESS.items()}
        titles.setdefault(cases.strictness, f"{100 * cases.strictness:g}%")
        self.strictness.offer(dict(sorted(titles.items())))
        self.strictness.show_value(cases.strictness)
        # A threshold decides by itself, and a tiny study flags nothing.
        self._strictness.setVisible(cases.false_alarms is not None)
        self.flag.show_value(flag)
        self.given.show_value(given)
        self._show_table()

    def _refilter(self, value: str) -> None:
        self._show_table()

    def _show_table(self) -> None:
        if self._listing is None:
            return
        cases, sheet = self._listing.cases, self._listing.sheet
        kept = np.ones(len(cases), bool)
        if self.flag.value:
            kept &= getattr(cases, self.flag.value)
        if self.given.value:
            kept &= np.array(cases.verdicts, object) == self.given.value
        if sought := self.search.text().strip().casefold():
            texts = [cells.values for cells in sheet.columns if cells.show is None]
            kept &= [sought in "\n".join(cells).casefold() for cells in zip(*texts, strict=True)]
        self._order = order = np.flatnonzero(kept)

        def listed(text: Callable[[int], str]) -> Callable[[int], str]:
            return lambda at: text(int(order[at]))

        columns = [
            Column(each.title, listed(each.text), each.explanation, width=each.show and 1)
            for each in sheet.columns
        ]
        columns[0] = replace(columns[0], explanation="Space opens the chosen case in full.")
        height, painter = self.fontMetrics().height() + 6, self.shown.painter
        if painter and self._small.of(len(cases.readout.data), _WIDE.width(), _WIDE.height(), 1):
            self.table.setIconSize(size := _SQUARE if painter.square else _WIDE)
            height = max(height, size.height() + 4)
            columns[0] = replace(columns[0], icon=self._thumbnail)
        self.table.verticalHeader().setDefaultSectionSize(height)
        self.table.show_rows(len(order), columns)
        self._count.setText(f"{len(order):,} of {len(cases):,}" * (len(order) < len(cases)))
        self._none.setVisible(not len(order))
        self.detail.setVisible(bool(len(order)))
        if len(order):
            self._choose(self.case if kept[self.case] else int(order[0]))

    def _thumbnail(self, at: int) -> QIcon | None:
        assert self.cases
        size, number = self.table.iconSize(), len(self.cases.readout.data) + int(self._order[at])
        ratio = self.devicePixelRatioF()
        if not (picture := self._small.of(number, size.width(), size.height(), ratio)):
            return None
        icon = QIcon(picture)
        # Qt would tint it.
        icon.addPixmap(picture, QIcon.Mode.Selected)
        return icon

    def _choose(self, case: int) -> None:
        assert self.cases
        self.case = case
        self.table.choose_row(int(np.searchsorted(self._order, case)))
        self.detail.show_case(self.cases, case)
        self.chosen.emit(case)

    def _open_chosen(self) -> None:
        if self.cases:
            place = int(np.searchsorted(self._order, self.case))
            self.shown.open_in_full(len(self.cases.readout.data) + self._order, place)

    def _show_in_full(self, objects: np.ndarray, place: int) -> None:
        if self._full_view is None:
            self._full_view = FullView(self.window(), self.shown, self._about)
            self._full_view.stepped.connect(self._follow_step)
        self._full_view.show_objects(objects, place)

    def _follow_step(self, index: int) -> None:
        if self.cases and (case := index - len(self.cases.readout.data)) >= 0:
            self._choose(case)

    def _about(self, index: int) -> str:
        assert self.cases
        known = self.cases.readout.data
        if index >= len(known):
            return explanation(self.cases, index - len(known))
        return ", ".join(filter(None, ["A known object", known_class(self.cases, index)])) + "."
