"""The Types tab: a card for each prototype or cluster."""

import math
from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip, QWidget

from explorer.charts.plots.cards import GUTTER, Card, Deck, grid_for
from explorer.core.chart import ACCENT, PAPER, Bounds, Chart
from explorer.core.wording import counted
from explorer.gui import theme
from explorer.gui.inspector.case_list import PictureLegend
from explorer.gui.plots.layers import thumbnail
from explorer.gui.widgets import button, column, frame, label, row, tip
from explorer.gui.workspace import Workspace
from explorer.study.readout import Readout

_DESCRIBING = "describe"
_MOST_PICTURES, _MOST_CARDS = 40, 600
_WHEEL_PIXELS = 30
_OUTDATED, _PORTRAIT_SHARE = 0.45, 0.36
_TAKE = "Give it the suggested name. Undo brings the old one back."


class Dealer(QObject):
    """Makes the cards of the model on show in the background, once someone wants them."""

    dealt = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.deck: Deck | None = None
        """The last cards that were made, which stay on show until the next are ready."""
        self._asked: object = None
        workspace.data_changed.connect(self._forget)
        workspace.model_changed.connect(self._forget_without_model)

    @classmethod
    def of(cls, workspace: Workspace) -> "Dealer":
        """Return the one that the tab and the inspector share."""
        return workspace.findChild(cls) or cls(workspace)

    @property
    def current(self) -> Deck | None:
        """The cards, if their prototypes are those on show."""
        return self.deck if self.deck and self.deck.readout is self._workspace.readout else None

    def ask(self) -> None:
        workspace, readout = self._workspace, self._workspace.readout
        selection = workspace.selection.cleared
        if readout is None or workspace.shows_draft or self._asked == (readout, selection):
            return
        self._asked = readout, selection
        types = self.deck.types if self.deck and _same_members(self.deck.readout, readout) else ()
        deciding = bool(workspace.trained and workspace.trained.sparsity)
        workspace.jobs.start(
            _DESCRIBING,
            "Describing the types",
            lambda progress: Deck(readout, selection, progress, types, deciding),
            self._deal,
            quiet=True,
        )

    def accept(self, prototypes: Sequence[int] | None = None) -> None:
        """Give some prototypes, or all, their suggested names in one step."""
        if deck := self.current:
            offered = deck.suggestions
            names = offered if prototypes is None else {at: offered[at] for at in prototypes}
            self._workspace.change_shown(lambda study: study.name_prototypes(names))

    def _deal(self, deck: Deck | None) -> None:
        self.deck = deck
        self.dealt.emit()

    def _forget(self) -> None:
        self._workspace.jobs.cancel(_DESCRIBING)
        self._asked = None
        self._deal(None)

    def _forget_without_model(self) -> None:
        if self._workspace.readout is None:
            self._forget()


def _same_members(one: Readout, other: Readout) -> bool:
    return (
        one.data is other.data
        and one.prototypes_decide == other.prototypes_decide
        and one.labels.tolist() == other.labels.tolist()
        and bool((one.winners == other.winners).all())
    )


def _rectangle(area: Bounds) -> QRectF:
    return QRectF(area.left, -area.top, area.right - area.left, area.top - area.bottom)


def _is_on_offer(card: Card, point: QPointF) -> bool:
    return card.offer is not None and _rectangle(card.offer).contains(point)


def _picture(chart: Chart, widget: QWidget) -> QPixmap:
    b = chart.bounds
    return thumbnail(chart, round(b.right), round(-b.bottom), widget.devicePixelRatioF())


class CardGrid(QAbstractScrollArea):
    """Rows of cards, of which only those in sight are drawn.

    The height of a row is known only then, so the scroll bar counts each row as one `_unit`.
    """

    menu_wanted = Signal(QPoint)

    def __init__(self, workspace: Workspace, dealer: Dealer) -> None:
        super().__init__()
        self._workspace, self._dealer = workspace, dealer
        self.setAccessibleName("Cards of the types")
        self.setFrameShape(QFrame.Shape.NoFrame)
        # Or its coming and going would change the cards' width, and so their height.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(_WHEEL_PIXELS)
        self.viewport().setMouseTracking(True)
        self.deck: Deck | None = None
        self._cards: dict[int, Card] = {}
        self._pictures: dict[object, QPixmap] = {}
        self._across, self._width, self._unit = 1, 0, 1
        self._followed: int | None = None

    def show_deck(self, deck: Deck | None) -> None:
        """Show these cards, and bring a newly selected one into sight."""
        if deck is not self.deck:
            self.deck = deck
            self._lay_out()
        chosen = self._workspace.selection.prototype
        if deck and deck is self._dealer.current and chosen != self._followed:
            self._followed = chosen
            if chosen is not None:
                self._bring_into_sight(chosen)
        self.viewport().update()

    def in_sight(self) -> Iterator[tuple[int, Card, QRectF]]:
        """List the prototypes whose cards can be seen, each with its card and its place."""
        if not self.deck:
            return
        line, part = divmod(self.verticalScrollBar().value(), self._unit)
        top = GUTTER - round(self._height(line) * part / self._unit)
        while top < self.viewport().height() and (prototypes := self._row(line)):
            height = self._height(line)
            for place, at in enumerate(prototypes):
                left = GUTTER + place * (self._width + GUTTER)
                yield at, self._card(at), QRectF(left, top, self._width, height - GUTTER)
            line, top = line + 1, top + height

    def _row(self, line: int) -> list[int]:
        return self.deck.order[line * self._across :][: self._across] if self.deck else []

    def _card(self, at: int) -> Card:
        assert self.deck
        if at not in self._cards:
            if len(self._cards) > _MOST_CARDS:
                self._cards.clear()
            self._cards[at] = self.deck.card(at, self._width, buttons=True)
        return self._cards[at]

    def _height(self, line: int) -> int:
        return math.ceil(max((self._card(at).height for at in self._row(line)), default=0) + GUTTER)

    def _lay_out(self) -> None:
        bar, count = self.verticalScrollBar(), len(self.deck.order) if self.deck else 0
        first = bar.value() / self._unit * self._across
        self._across, width = grid_for(self.viewport().width() - 2 * GUTTER, count)
        self._width = max(int(width), 160)
        self._cards.clear()
        self._pictures.clear()
        self._unit, room = self._height(0), self.viewport().height() - GUTTER
        line, end = math.ceil(count / self._across), 0.0
        while line and not end:
            line -= 1
            if (room := room - self._height(line)) < 0:
                end = line - room / self._height(line)
        bar.setRange(0, math.ceil(end * self._unit))
        bar.setPageStep(self.viewport().height())
        bar.setValue(round(first / self._across * self._unit))

    def _bring_into_sight(self, prototype: int) -> None:
        assert self.deck
        area = next((area for at, _, area in self.in_sight() if at == prototype), None)
        room = self.viewport().height()
        # A card that was clicked stays where it is, or a double click would hit another.
        if not (area and (self.underMouse() or (area.top() >= 0 and area.bottom() <= room))):
            line = self.deck.order.index(prototype) // self._across
            self.verticalScrollBar().setValue(line * self._unit)

    def _under(self, point: QPointF) -> tuple[int | None, int | None, bool]:
        """Return the prototype and the exemplar at a place, and whether its button is there."""
        for at, card, area in self.in_sight() if self.deck is self._dealer.current else ():
            if area.contains(point):
                inside = point - area.topLeft()
                hits = (index for spot, index in card.objects if _rectangle(spot).contains(inside))
                return at, next(hits, None), _is_on_offer(card, inside)
        return None, None, False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        selection, is_current = self._workspace.selection, self.deck is self._dealer.current
        chosen = set(selection.objects)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.colour("panel"))
            painter.setOpacity(1 if is_current else _OUTDATED)
            painter.setPen(QPen(theme.colour(ACCENT), 2))
            for at, card, area in self.in_sight():
                if (key := (at, theme.is_dark())) not in self._pictures:
                    if len(self._pictures) > _MOST_PICTURES:
                        del self._pictures[next(iter(self._pictures))]
                    self._pictures[key] = _picture(card.framed(area.height()), self)
                painter.fillRect(area, theme.colour(PAPER))
                painter.drawPixmap(area.topLeft(), self._pictures[key])
                if is_current and at == selection.prototype:
                    painter.drawRect(area.adjusted(-1, -1, 1, 1))
                for spot, index in card.objects:
                    if index in chosen:
                        place = _rectangle(spot).translated(area.topLeft())
                        painter.fillRect(place, theme.colour(ACCENT, 0.2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at, index, on_offer = self._under(event.position())
        self._workspace.select(at, () if index is None else (index,))
        if at is not None and on_offer and event.button() == Qt.MouseButton.LeftButton:
            self._dealer.accept([at])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        at, index, _ = self._under(event.position())
        if at is not None and index is not None:
            self._open(at, index)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        _, index, on_offer = self._under(event.position())
        shapes = Qt.CursorShape
        pointing = on_offer or index is not None
        self.viewport().setCursor(shapes.PointingHandCursor if pointing else shapes.ArrowCursor)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, deck, selection = Qt.Key, self._dealer.current, self._workspace.selection
        if not (deck and deck is self.deck):
            event.ignore()
            return
        steps: dict[int, int] = {
            keys.Key_Left: -1,
            keys.Key_Right: 1,
            keys.Key_Up: -self._across,
            keys.Key_Down: self._across,
            keys.Key_Home: -len(deck.order),
            keys.Key_End: len(deck.order),
        }
        at = selection.prototype
        if step := steps.get(event.key()):
            place = (-1 if at is None else deck.order.index(at)) + step
            self._workspace.select(at := deck.order[min(max(place, 0), len(deck.order) - 1)])
            self._bring_into_sight(at)
        elif event.key() == keys.Key_Space and at is not None and len(deck.cases[at].objects):
            self._open(at, next(iter(selection.objects), None))
        elif event.key() in (keys.Key_Return, keys.Key_Enter) and at in deck.suggestions:
            self._dealer.accept([at])
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and self.deck):
            return super().viewportEvent(event)
        (at, index, on_offer), deck, lines = self._under(QPointF(event.pos())), self.deck, []
        if on_offer:
            lines = [_TAKE]
        elif index is not None:
            lines = [
                deck.readout.data.names[index],
                deck.caption,
                "Double-click to see it in full.",
            ]
        elif at is not None:
            lines = [deck.readout.names[at], *self._card(at).captions]
        QToolTip.showText(event.globalPos(), tip("\n\n".join(filter(None, lines))), self)
        return True

    def _open(self, prototype: int, index: int | None) -> None:
        assert self.deck
        objects = self.deck.cases[prototype].objects.tolist()
        self._workspace.open_in_full(objects, objects.index(index) if index in objects else 0)


class TypesTab(QFrame):
    """The Types tab: the cards, and a button that takes all their suggested names."""

    def __init__(self, workspace: Workspace, export: Callable[[], object]) -> None:
        super().__init__()
        dealer = Dealer.of(workspace)
        self._workspace, self._dealer = workspace, dealer
        self.grid = CardGrid(workspace, dealer)
        self.summary = label(role="quiet", wrap=True)
        self.accept = button(
            "Use all suggested names",
            lambda: dealer.accept(),
            "Name them after what sets them apart, in one step that Undo takes back.",
        )
        self.export = button("Export…", export, "Save the cards as a figure.")
        top = row(self.summary, self.accept, self.export)
        top.setStretch(0, 1)
        head = frame(column(top, PictureLegend(workspace), margin=6, spacing=2), "paper")
        page = column(head, self.grid, spacing=0)
        page.setStretch(1, 1)
        self.setLayout(page)
        for signal in (workspace.selection_changed, dealer.dealt):
            signal.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow()

    def _follow(self) -> None:
        if not self.isVisible():
            if self._dealer.deck is None:
                # The old cards would keep a closed study in memory.
                self.grid.show_deck(None)
            return
        self._dealer.ask()
        readout, deck = self._workspace.readout, self._dealer.current
        self.grid.show_deck(self._dealer.deck)
        self.accept.setEnabled(bool(deck and deck.suggestions))
        self.export.setEnabled(bool(deck))
        if readout is None:
            text = "Press Train. Each prototype or cluster then gets a card that says what it is."
        elif deck is None:
            text = "Describing the types…"
        else:
            text = f"{counted(len(deck.order), readout.noun)}. Double-click an object to open it."
        self.summary.setText(text)


class PortraitView(QWidget):
    """The part of the selected prototype's card that says what sets it apart."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        dealer = Dealer.of(workspace)
        self._workspace, self._dealer = workspace, dealer
        self.card: Card | None = None
        self._drawn: tuple[Deck, int, int, float] | None = None
        self.setMouseTracking(True)
        self.setFixedHeight(1)
        for signal in (workspace.selection_changed, workspace.model_dragged, dealer.dealt):
            signal.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        at, readout = self._workspace.selection.prototype, self._workspace.readout
        if at is not None and self.isVisible():
            self._dealer.ask()
        deck = self._dealer.deck
        # While it is dragged or edited, a prototype keeps its last portrait, faded.
        if deck and readout and at is not None and deck.readout is not readout:
            at = deck.readout.model.index_of(readout.model.prototypes[at].id)
        # The exemplars below it should begin within sight.
        most = _PORTRAIT_SHARE * self.window().height()
        wanted = (deck, at, self.width(), most) if deck and at is not None else None
        if wanted != self._drawn:
            self._drawn, self.card = wanted, wanted and wanted[0].portrait(*wanted[1:])
            self.setFixedHeight(math.ceil(self.card.height) if self.card else 1)
            self.setToolTip(tip("\n\n".join(filter(None, self.card.captions)) if self.card else ""))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if card := self.card:
            chart = Chart(card.layers, Bounds(0, card.width, -self.height(), 0))
            with QPainter(self) as painter:
                painter.setOpacity(1 if self._dealer.current else _OUTDATED)
                painter.drawPixmap(0, 0, _picture(chart, self))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pointing, shapes = self.card and _is_on_offer(self.card, event.position()), Qt.CursorShape
        self.setCursor(shapes.PointingHandCursor if pointing else shapes.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pressed = event.button() == Qt.MouseButton.LeftButton
        if pressed and self.card and self._drawn and _is_on_offer(self.card, event.position()):
            self._dealer.accept([self._drawn[1]])
