"""Under the map of clusters within a threshold: the slider of that threshold."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from explorer.core.wording import amount
from explorer.gui.widgets import label, row, tip
from explorer.learning.clusters.thresholds import round_thresholds
from explorer.study.clusters import Clusters


class ThresholdSlider(QWidget):
    """A slider with a step for each threshold at which the clusters change."""

    moved = Signal(float, bool)
    """A threshold, and whether the drag has ended."""

    def __init__(self) -> None:
        super().__init__()
        self._steps, self._unit = np.zeros(1), ""
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Threshold")
        self.slider.setToolTip(
            tip(
                "Drag, or use the arrow keys, to group what lies nearer or farther apart. Each "
                "step is a threshold at which the clusters change."
            )
        )
        self.slider.valueChanged.connect(self._on_slider)
        self.slider.sliderReleased.connect(self._on_slider)
        self.text = label()
        self.text.setMinimumWidth(self.fontMetrics().horizontalAdvance("Within 1,000 alleles "))
        self.setLayout(row(self.text, self.slider, margin=4))

    def show_clusters(self, clusters: Clusters) -> None:
        assert clusters.found and clusters.found.levels and clusters.threshold is not None
        if self.slider.isSliderDown():
            return
        self._steps = np.union1d(round_thresholds(clusters.found.levels), clusters.threshold)
        self._unit = clusters.unit
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(len(self._steps) - 1)
            self.slider.setValue(int(np.searchsorted(self._steps, clusters.threshold)))
        self._show_value()

    def _show_value(self) -> float:
        threshold = float(self._steps[self.slider.value()])
        self.text.setText(f"Within {amount(threshold, self._unit)}")
        return threshold

    def _on_slider(self) -> None:
        self.moved.emit(self._show_value(), not self.slider.isSliderDown())
