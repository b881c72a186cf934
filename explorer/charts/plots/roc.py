"""The ROC curve of two classes, with the model's own point on it."""

import numpy as np

from explorer.charts.sheets.evaluation import protocol
from explorer.core.chart import (
    ACCENT,
    INK,
    MUTED,
    Bounds,
    Chart,
    LegendEntry,
    LegendSection,
    Lines,
    Mark,
    uniform_points,
)
from explorer.core.wording import shortened
from explorer.learning.evaluation.results import CrossValidation, Outcome

_TICKS = tuple((float(at), str(at)) for at in range(0, 101, 20))


def roc_chart(result: CrossValidation, outcome: Outcome, positive: str | None = None) -> Chart:
    """Draw recall against false alarms, from held-out scores."""
    roc, own = result.roc(outcome, positive), Mark(INK, size=10)
    curve = 100 * np.column_stack([roc.false_alarms, roc.recall])
    entries = (
        LegendEntry(f"Area {roc.area:.3f}", Mark(ACCENT, "dash", 12)),
        LegendEntry("The model’s decisions", own),
        LegendEntry("Chance", Mark(MUTED, "dash", 12)),
    )
    return Chart(
        (
            Lines(np.array([[(0.0, 0.0), (100.0, 100.0)]]), MUTED, 1, dashes=(4, 4)),
            Lines(curve[None], ACCENT, 2),
            uniform_points(100 * np.array([roc.operating_point]), own),
        ),
        Bounds(-3, 103, -3, 103),
        "False alarms, %",
        f"Recall of “{shortened(roc.positive, 18)}”, %",
        x_ticks=_TICKS,
        y_ticks=_TICKS,
        legend=(LegendSection("", entries),),
        caption=f"{protocol(result.folds)} The scores of all folds are pooled.",
    )
