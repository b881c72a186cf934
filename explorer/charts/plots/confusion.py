"""The confusion matrix. Cell (true, predicted) covers x from `predicted`, y down from `-true`."""

from dataclasses import replace

import numpy as np

from explorer.charts.sheets.evaluation import confusion_note, protocol
from explorer.core.arrays import Floats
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
from explorer.core.wording import shortened
from explorer.learning.evaluation.results import CrossValidation, Outcome

_WRONG = "#d55e00"
_NAME_LETTERS = 18
_SQUARE = np.array([(0, 0), (1, 0), (1, -1), (0, -1)])
_SMALLEST_TEXT = 0.65


def confusion_chart(
    result: CrossValidation, outcome: Outcome, width: float, height: float, upright: bool = False
) -> Chart:
    """Draw the matrix for axes of this many pixels. Narrow columns take the rows' numbers.

    With `upright`, the renderer can turn the names, and a column needs only the room of a line.
    """
    counts, k = result.confusion(outcome), len(result.classes)
    across, down = width / k, height / k
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    rows, columns = np.nonzero(counts)
    edges = np.array([[(at, 0), (at, -k)] for at in range(k + 1)])
    layers: list[Layer] = [Lines(np.concatenate([edges, -edges[..., ::-1]]), MUTED, 0.6, 0.3)]
    layers += [
        Outline(
            np.add(_SQUARE, (column, -row)),
            ACCENT if row == column else _WRONG,
            0.1 + 0.45 * np.sqrt(shares[row, column]),
            0,
        )
        for row, column in zip(rows, columns, strict=True)
    ]
    largest, omitted = 0.85 if upright and across < 3 * TEXT_PIXELS[0] else 1, ""
    # Mistakes are small numbers, and keep their figures where those of the diagonal do not fit.
    for cells in (rows == columns, rows != columns):
        texts = tuple(map(str, counts[rows[cells], columns[cells]]))
        digits = max(map(len, texts), default=1)
        scale = min(largest, 0.95 * across / (TEXT_PIXELS[0] * digits), down / TEXT_PIXELS[1])
        if scale >= _SMALLEST_TEXT:
            middles = np.column_stack([columns + 0.5, -rows - 0.5])[cells]
            layers.append(Texts(middles, texts, scale=scale))
        elif texts:
            omitted = " Some cells are too small for their counts."
    names = tops = [shortened(name, _NAME_LETTERS) for name in result.classes]
    longest = max(map(len, names))
    turned = upright and across >= _SMALLEST_TEXT * TEXT_PIXELS[1]
    if not turned and longest > 2 and TEXT_PIXELS[0] * (longest + 0.5) > across:
        tops = [str(number + 1) for number in range(k)]
        names = [f"{name} ({number})" for name, number in zip(names, tops, strict=True)]
    every_column = (
        1
        if turned
        else int(np.ceil(TEXT_PIXELS[0] * (max(map(len, tops)) + 0.3 + upright) / across))
    )
    every_row = int(np.ceil(0.8 * TEXT_PIXELS[1] / down))
    note = confusion_note(result)
    return Chart(
        tuple(layers),
        Bounds(0, k, -k, 0),
        "Predicted class",
        "True class",
        x_ticks=tuple((at + 0.5, tops[at]) for at in range(0, k, every_column)),
        y_ticks=tuple((-at - 0.5, names[at]) for at in range(0, k, every_row)),
        caption=f"Shades follow each cell’s share of its row.{omitted} {note}".strip(),
    )


def confusion_plot(result: CrossValidation, outcome: Outcome) -> Plot:
    """Make the matrix a plot that is square, unless the rows need more height for their names."""
    k, line = len(result.classes), TEXT_PIXELS[1]

    def chart_for(width: float, height: float) -> Chart:
        chart = confusion_chart(result, outcome, width, height, upright=True)
        return replace(
            chart, caption=f"Model: {outcome.name}. {protocol(result.folds)} {chart.caption}"
        )

    def height_for(width: float) -> float:
        return max(min(width, 5 * line * k), 0.85 * line * k, 0.45 * width)

    return Plot("", "", chart_for, height_for, framed=False)


def cell_at(result: CrossValidation, place: Floats) -> tuple[int, int] | None:
    """Return the true and the predicted class of the cell at a place."""
    true, predicted, k = -place[1], place[0], len(result.classes)
    return (int(true), int(predicted)) if 0 <= true < k and 0 <= predicted < k else None


def cell_frame(true: int, predicted: int) -> Outline:
    """Draw a frame around one cell."""
    return Outline(np.add(_SQUARE, (predicted, -true)), INK, 0, 2)
