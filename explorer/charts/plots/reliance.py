"""What the model relies on, as bars with names. The part of rank `r` lies at y = `-r`."""

from dataclasses import replace

import numpy as np

from explorer.charts.sheets.evaluation import protocol
from explorer.charts.sheets.reliance import directions, how_it_was_found
from explorer.core.chart import (
    ACCENT,
    INK,
    MUTED,
    TEXT_PIXELS,
    Bounds,
    Chart,
    Layer,
    Lines,
    Outline,
    Plot,
    Texts,
)
from explorer.core.wording import class_phrase, counted, shortened
from explorer.learning.evaluation.reliance_results import Reliance

MOST_BARS = 20
_NAME_LETTERS, _CLASS_LETTERS = 34, 18
_BAR = np.array([(0, -0.36), (1, -0.36), (1, 0.36), (0, 0.36)])
_NOTE_SCALE = 0.85


def reliance_chart(result: Reliance, label: str | None, width: float, height: float) -> Chart:
    """Draw the leading parts for all objects or for one class, as many as the height allows."""
    row = result.row_of(label)
    shown = result.order(label)[: int(np.clip(height / TEXT_PIXELS[1], 1, MOST_BARS))]
    lost, doubt = 100 * result.margin_lost[row, shown], 100 * result.uncertainty[row, shown]
    reach, down = np.nan_to_num(doubt), -np.arange(len(shown), dtype=float)
    said = directions(result, label)
    notes = tuple(_note(said[at], label) if said[at] else "" for at in shown)
    low, ends = min(0, (lost - reach).min()), np.maximum(lost + reach, 0)
    span = ends.max() - low or 1
    # Each note needs its share of the width, to the right of its bar.
    shares = _NOTE_SCALE * TEXT_PIXELS[0] * (np.array([len(note) for note in notes]) + 2) / width
    right = low + max(1.03 * span, ((ends - low) / (1 - shares.clip(max=0.6))).max())
    whiskers = np.stack([np.column_stack([lost + side * reach, down]) for side in (-1, 1)], axis=1)
    layers: list[Layer] = [
        Outline(_BAR * (value, 1) + (0, y), ACCENT if is_clear else MUTED, 0.75, 0)
        for value, y, is_clear in zip(lost, down, lost > doubt, strict=True)
    ]
    layers += [
        Lines(np.array([[(0, 0.6), (0, down[-1] - 0.6)]]), MUTED),
        Lines(whiskers, INK, 1.2),
        Texts(np.column_stack([ends + 0.015 * span, down]), notes, INK, 0, _NOTE_SCALE),
    ]
    names = (shortened(result.names[at], _NAME_LETTERS) for at in shown)
    whose = "decisions" if label is None else class_phrase(shortened(label, _CLASS_LETTERS))
    cut = f"The first {len(shown)} of {counted(len(result.names), result.noun)}. "
    return Chart(
        tuple(layers),
        Bounds(low - 0.01 * span, right, down[-1] - 0.6, 0.6),
        f"Effect on {whose}: margin lost, points",
        result.noun.capitalize(),
        y_ticks=tuple(zip(down.tolist(), names, strict=True)),
        caption=cut * (len(shown) < len(result.names))
        + "Lines are 95% intervals, and a grey bar could be chance.",
    )


def _note(direction: str, label: str | None) -> str:
    if label is None:
        return f"highest in {class_phrase(shortened(direction, _CLASS_LETTERS))}"
    return f"{direction} in this class"


def reliance_plot(result: Reliance, label: str | None = None) -> Plot:
    """Make the chart a plot that has the height for all its bars."""

    def chart_for(width: float, height: float) -> Chart:
        chart = reliance_chart(result, label, width, height)
        told = f"{chart.caption} {how_it_was_found(result)} {protocol(result.folds)}"
        return replace(chart, caption=told)

    bars = min(len(result.names), MOST_BARS)
    return Plot("", "", chart_for, lambda width: 1.25 * TEXT_PIXELS[1] * max(bars, 5))
