"""A user who does anything that the window offers, in any order, and often without waiting."""

import random
import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QMenu,
    QSlider,
    QSpinBox,
    QTabWidget,
)

from explorer import Study
from explorer.data.examples import EXAMPLES
from explorer.gui.plots.chart_view import ChartView
from tests.gui.driver import LEFT, PLAIN
from tests.gui.stress.hands import Hands
from tests.samples import blobs

_CTRL, _SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
_KEYS = ("Left", "Right", "Up", "Down", "Plus", "Minus", "Space", "Escape", "Delete", "End", "Tab")
_TEACH_KEYS = (*"1123NNSCPPL", "Return", "Return", "Space", "Backspace", "Right", "Down")
_PATIENCE_SECONDS = 2


class Monkey(Hands):
    def __init__(self, user, seed, materials, bad_files, folder):
        super().__init__(user, random.Random(seed), materials, bad_files, folder)
        self.complete = True
        """Nothing has been cancelled or refused since the study was opened."""
        self.workspace.study_opened.connect(lambda: setattr(self, "complete", True))
        for signal in (self.jobs.failed, self.window.status.cancel.clicked):
            signal.connect(lambda *_: setattr(self, "complete", False))
        self.window.evaluation.design.folds.setValue(2)
        self.window.evaluation.design.repeats.setValue(1)

    def act(self):
        if popup := QApplication.activePopupWidget():
            self._use_popup(popup)
        elif dialog := QApplication.activeModalWidget():
            self.answer(dialog)
        elif self.workspace.study is None:
            self.random.choice([self._open, self._open, self._use_menu])()
        else:
            weights = {
                self._open: 2,
                self._train: 5 if self.workspace.readout else 30,
                self._select: 10,
                self._edit: 14,
                self._edit_clusters: 20 * bool(self.window.tuner.clusters),
                self._use_menu: 7,
                self._undo: 8,
                self._look_back: 3 + 25 * self.jobs.is_running(),
                self._switch_model: 3,
                self._drag: 4,
                self._tune: 8 * self.window.map_tab.tuning.isVisible(),
                self._evaluate: 4,
                self._bring_cases: 3,
                self._cancel: 8 * self.window.status.cancel.isVisible(),
                self._turn_tab: 8,
                self._use_widget: 18,
                self._click_chart: 4,
                self._use_cards: 5,
                self._press_key: 4,
                self._ask_for_menu: 1,
                self._use_columns: 3,
                self._show_more: 4,
                self._browse: 5,
                self._use_trees: 5,
                self._teach: 4 + 25 * self.window.teach_tab.isVisible(),
            }
            self.random.choices(list(weights), list(weights.values()))[0]()

    def go_on(self):
        """Wait for the jobs, or not. Whether the window is now at rest."""
        hurried = self.random.random() < (0.7 if self.jobs._timer.signalsBlocked() else 0.3)
        # Small data is done at once, so results are held back as if it were large.
        self.jobs._timer.blockSignals(hurried and self.random.random() < 0.85)
        if hurried:
            self.log[-1] += " …"
        else:
            self._wait()
        for _ in range(2):
            QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return not self.jobs.is_running()

    def start_afresh(self):
        self.log.append("start afresh")
        self.jobs._timer.blockSignals(False)
        self.jobs.cancel()
        while dialog := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            dialog.close()
        self.user.show(blobs())
        self.window.saver.autosave()
        self.user.settle()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def quit_in_mid_job(self):
        for begin in self.random.sample([self._train, self._evaluate, self._open], 2):
            begin()
        self.log.append("quit")
        self.window.close_without_saving()
        self.user.settle()

    def _wait(self):
        start, dialog = time.monotonic(), self.window.export_dialog
        if QApplication.activeModalWidget():
            # Some results wait for the answer.
            patience = _PATIENCE_SECONDS if dialog.isVisible() else 0.05
            self.user.wait_until(
                lambda: (
                    not (self.jobs.is_running() or dialog.is_busy)
                    or time.monotonic() > start + patience
                )
            )
            return

        def rests():
            if time.monotonic() > start + _PATIENCE_SECONDS:
                self.window.status.cancel.click()
            return not self.jobs.is_running() or QApplication.activeModalWidget()

        self.user.wait_until(rests)

    def _open(self):
        kind = self.random.choices(["data", "saved", "bad"], [7, 2, 1])[0]
        if kind == "bad":
            self.drop(self.random.choice(self.bad_files))
        elif kind == "saved" and self.workspace.study:
            # Not in the folder itself, which may have been opened as data.
            self.workspace.study.save(path := self.folder.parent / f"{len(self.log)}.study")
            self.drop(path)
        else:
            self.material = self.random.choice(self.materials)
            self.window.show_map()
            self.drop(*self.material.opened)

    def _train(self):
        self.window.inspector.show_model_page()
        panel = self.window.model_panel
        panel.settings.advanced.toggle.setChecked(True)
        task = self.random.choice([*panel.tasks, next(iter(panel.tasks))])
        panel.tasks[task].click()
        settings = self.usable(panel.settings, QComboBox, QSpinBox, QAbstractButton)
        settings = [widget for widget in settings if widget is not panel.settings.each_class]
        self.log.append(f"choose {task}")
        for widget in self.random.sample(settings, min(len(settings), self.random.randint(0, 2))):
            self.use(widget)
        self.log.append(f"train {panel.settings.values()}")
        panel.train.click()

    def _select(self):
        count, readout = len(self.workspace.data), self.workspace.readout
        size = self.random.choice([0, 1, 1, 1, 1, 2, 2, 3, 8, count // 2, count - 1, count])
        objects = tuple(sorted(self.random.sample(range(count), min(size, count))))
        chosen = readout and self.random.random() < 0.75
        prototype = self.random.randrange(len(readout.names)) if chosen else None
        self.log.append(f"select prototype {prototype} and {len(objects)} objects {objects[:3]}")
        self.workspace.select(prototype, objects)

    def _edit(self):
        if self.random.random() < 0.5:
            self._select()
        self._use_menu(self.random.choice([self.window.prototype_menu, self.window.data_menu]))

    def _edit_clusters(self):
        self._select()
        self._use_menu(self.window.prototype_menu)

    def _show_more(self):
        tab = self.window.map_tab
        self.window.tabs.setCurrentWidget(tab)
        self._trigger(self.random.choice(list(tab.controls.switches.values())))
        if scene := self.workspace.scene:
            place = tab.view.to_widget(self.random.choice(scene.places))
            self.user.move(place.toPoint(), tab.view)

    def _use_columns(self):
        tab, menu = self.window.map_tab, self.window.data_menu
        self.window.tabs.setCurrentWidget(tab)
        widgets = (tab.controls.colour, tab.controls.filter, tab.study_these, tab.unfilter)
        usable = [widget for widget in widgets if widget.isVisible() and widget.isEnabled()]
        if usable and self.random.random() < 0.7:
            self.use(self.random.choice(usable))
        else:
            actions = (menu.column_types, menu.name_part, menu.subset, menu.only_selected)
            self._trigger(
                self.random.choice([action for action in actions if action.isEnabled()] or [None])
            )

    def _browse(self):
        tab = self.window.objects_tab
        self.window.tabs.setCurrentWidget(tab)
        QApplication.processEvents()
        if self.random.random() < 0.4:
            self.use_any(tab)
        header = tab.table.horizontalHeader()
        view = self.random.choice([tab.view, tab.view, header if header.isVisible() else tab.view])
        held, key = self.random.choice([PLAIN, _CTRL, _SHIFT]), self.random.choice(_KEYS)
        self.log.append(f"click {type(view).__name__} of objects with {held.name}, then key {key}")
        QTest.mouseClick(view.viewport(), LEFT, held, self._point_in(view.viewport()))
        QTest.keyClick(tab.view, Qt.Key[f"Key_{key}"])

    def _use_trees(self):
        tab = self.window.tree_tab
        self.window.tabs.setCurrentWidget(tab)
        QApplication.processEvents()
        if tab.view.isVisible() and self.random.random() < 0.5:
            self.log.append(f"key {(key := self.random.choice(['Left', 'Right']))} in the tree")
            QTest.keyClick(tab.view, Qt.Key[f"Key_{key}"])
        else:
            self.use_any(tab)

    def _teach(self):
        tab, data = self.window.teach_tab, self.workspace.data
        if data.labels and all(data.labels) and self.random.random() < 0.5:
            self.log.append("take most labels away")
            few = replace(data := blobs(), labels=data.labels[:2] + ("",) * (len(data) - 2))
            self.window.saver.count_as_saved()
            self.window.saver.open(Study(few), None, lambda: None)
        self.window.teach()
        keys = self.random.choices(_TEACH_KEYS, k=self.random.randint(1, 4))
        self.log.append(f"teach with {keys}")
        for key in keys:
            if QApplication.activeModalWidget():
                break
            # As if the user had looked, without the wait.
            tab.was_seen = self.random.random() < 0.9
            QTest.keyClick(tab, Qt.Key[f"Key_{key}"], self.random.choice([PLAIN] * 5 + [_SHIFT]))
            if tab.field.isVisible():
                self.use(tab.field)

    def _use_menu(self, menu=None):
        self._trigger(self.random.choice([*self._offered(menu or self.window.menuBar())] or [None]))

    def _use_popup(self, popup):
        actions = list(self._offered(popup)) if isinstance(popup, QMenu) else []
        popup.close()
        self._trigger(self.random.choice([*actions, None]))

    def _offered(self, menu):
        helping = self.window.help_menu
        slow = [example.title for key, example in EXAMPLES.items() if key != "iris"]
        for action in menu.actions():
            if action.menu():
                yield from self._offered(action.menu())
            elif action in (helping.to_menu, helping.to_desktop):
                continue
            elif action.isEnabled() and action.text() not in ("", "&Quit", *slow):
                yield action

    def _trigger(self, action):
        self.log.append(f"menu {action and action.text()}")
        if action:
            action.trigger()

    def _undo(self):
        commands = self.window.commands
        self._trigger(self.random.choice([commands.undo, commands.undo, commands.redo]))

    def _look_back(self):
        inspector = self.window.inspector
        inspector.lists.setCurrentWidget(inspector.history.parent())
        QApplication.processEvents()
        branching = inspector.history.bring_back.isVisible() and self.random.random() < 0.2
        self.use(inspector.history.bring_back if branching else inspector.history)

    def _switch_model(self):
        self.use(self.window.model_list.table)

    def _drag(self):
        self.window.show_map()
        QApplication.processEvents()
        scene, commands = self.workspace.scene, self.window.commands
        self.log.append("drag")
        if scene is None or QApplication.activeModalWidget():
            return
        starts = scene.readout.model.positions(scene.places) if scene.readout else scene.places
        start, end = self.random.choice(list(starts)), self.random.choice(list(scene.places))
        keys = self.random.choice([PLAIN, PLAIN, PLAIN, _CTRL, _SHIFT])
        pressed = [commands.undo, commands.deselect, commands.refine, commands.train]
        pressed = self.random.choice([None] * 8 + [*pressed, self.window.prototype_menu.delete])
        self.log[-1] += f" with {keys.name}, pressing {pressed and pressed.text()}"
        self.user.drag(
            [start, np.mean([start, end], axis=0), end],
            after_each_move=lambda: pressed and self.random.random() < 0.5 and pressed.trigger(),
            modifiers=keys,
        )

    def _tune(self):
        strip = self.window.map_tab.tuning
        if not strip.curve.isVisible() or self.random.random() < 0.2:
            self.log.append("another level, or the other control")
            if strip.levels.slider.isVisible() and self.random.random() < 0.7:
                strip.levels.slider.setValue(1 + int(12 * self.random.random()))
            else:
                self.use(strip.switch)
            return
        self.log.append("drag sigma")
        bounds = strip.curve.data_viewport().bounds
        places = [np.array([self.random.uniform(bounds.left, bounds.right), 0.5]) for _ in range(3)]
        self.user.drag(places, strip.curve, QApplication.processEvents)

    def _evaluate(self):
        tab = self.window.evaluation
        self.window.tabs.setCurrentWidget(tab)
        self.log.append("evaluate")
        if pages := [page for page, button in tab.buttons.items() if button.isVisible()]:
            tab.buttons[page := self.random.choice(pages)].click()
            if page is not tab.clusters:
                self.use(page.run)

    def _bring_cases(self):
        commands = self.window.commands
        self._trigger(self.random.choice([commands.classify, commands.classify, commands.more]))

    def _cancel(self):
        self.use(self.window.status.cancel)

    def _turn_tab(self):
        tabs = self.random.choice([self.window.tabs, *self.usable(self.window, QTabWidget)])
        tabs.setCurrentIndex(self.random.randrange(tabs.count()))
        self.log.append(f"tab {tabs.tabText(tabs.currentIndex())}")

    def _use_widget(self):
        window = self.window
        area = self.random.choice([window, window.tabs, window.tabs, window.inspector])
        self.use_any(area)

    def _click_chart(self):
        view = self.random.choice(self.usable(self.window, ChartView) or [None])
        self.log.append(f"click {view and view.accessibleName()}")
        if view:
            self.user.move(point := self._point_in(view.viewport()), view)
            QTest.mouseClick(view.viewport(), LEFT, self.random.choice([PLAIN, _CTRL]), point)

    def _use_cards(self):
        self.window.tabs.setCurrentWidget(self.window.types_tab)
        QApplication.processEvents()
        grid = self.window.types_tab.grid
        self.log.append("use the cards")
        bar, points = grid.verticalScrollBar(), [self._point_in(grid.viewport())]
        bar.setValue(self.random.choice([0, self.random.randint(0, bar.maximum())]))
        for _, card, area in grid.in_sight():
            spots = filter(None, [card.offer, *(spot for spot, _ in card.objects[:1])])
            points += [QPoint(area.x() + s.left + 3, area.y() - s.top + 3) for s in spots]
        if self.random.random() < 0.25:
            QTest.keyClick(grid, Qt.Key[f"Key_{self.random.choice([*_KEYS, 'Return'])}"])
        else:
            click = self.random.choice([QTest.mouseClick] * 4 + [QTest.mouseDClick])
            click(grid.viewport(), LEFT, PLAIN, self.random.choice(points))

    def _press_key(self):
        widget = self.random.choice(self.usable(self.window, QAbstractScrollArea, QSlider))
        key, held = self.random.choice(_KEYS), self.random.choice([PLAIN, PLAIN, _SHIFT])
        if self.random.random() < 0.1:
            key, held = "C", _CTRL
        self.log.append(f"key {key} with {held.name} in {widget.accessibleName()}")
        widget.setFocus()
        QTest.keyClick(widget, Qt.Key[f"Key_{key}"], held)

    def _ask_for_menu(self):
        view = self.random.choice(self.usable(self.window, QAbstractScrollArea))
        self.log.append(f"right-click {view.accessibleName()}")
        point = self._point_in(view.viewport())
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, view.mapToGlobal(point))
        QApplication.sendEvent(view.viewport(), event)

    def _point_in(self, widget):
        return QPoint(*(self.random.randint(0, side) for side in widget.size().toTuple()))
