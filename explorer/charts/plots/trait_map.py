"""The heat map of the distinctive columns, one in each row, by type."""

from collections.abc import Sequence

import numpy as np

from explorer.charts.sheets.types import EFFECT, trait_grid
from explorer.core.arrays import Floats
from explorer.core.chart import (
    INK,
    LIGHT_ROLES,
    PAPER,
    TEXT_PIXELS,
    Bounds,
    Chart,
    ColourScale,
    Image,
    Layer,
    Lines,
    Plot,
    Texts,
    fixed_plot,
)
from explorer.core.wording import counted, shortened
from explorer.data.kinds.traits import Portrait, Trait
from explorer.study.types import Type

_MOST_TYPES, _MOST_ROWS, _MOST_METADATA = 40, 24, 6
_SMALLEST_TEXT = 0.6
# From blue through white to orange, pale enough for black figures throughout.
_STOPS = np.array([(72, 146, 208), (250, 250, 250), (230, 120, 50)])
_PALETTE = np.column_stack(
    [np.interp(range(256), (0, 127.5, 255), part) for part in _STOPS.T]
).astype(np.uint8)
_SCALE = ColourScale(
    "Effect", _PALETTE, ("−1", "1"), ((0, "−1, lower"), (0.5, "0"), (1, "1, higher"))
)


def _rows(portraits: Sequence[Portrait], most: int) -> list[tuple[list[Trait | None], Floats]]:
    """Each column's traits and effects, beside the other columns that peak in the same type."""
    rows = [
        (row, np.nan_to_num([trait.effect if trait else 0 for trait in row]))
        for row in trait_grid(portraits, most)
    ]
    return sorted(rows, key=lambda row: int(row[1].argmax()))


def trait_map_plot(types: Sequence[Type], noun: str) -> Plot:
    """Colour each type's effect in each distinctive column, and write its typical value there."""
    largest = sorted(types, key=lambda each: -each.size)[:_MOST_TYPES]
    shown = [each for each in types if each in largest and each.size]
    own = _rows([each.portrait for each in shown], max(_MOST_ROWS, len(shown)))
    grid = own + _rows([each.background for each in shown], _MOST_METADATA if own else _MOST_ROWS)
    if not grid:
        words = Texts(np.zeros((1, 2)), (f"No column clearly sets any {noun} apart.",))
        blank = Chart((words,), Bounds(-1, 1, -1, 1), x_ticks=(), y_ticks=())
        return Plot("", "", fixed_plot(blank).chart_for, lambda width: 60, framed=False)
    across, down = len(shown), len(grid)
    bounds = Bounds(0, across, -down, 0)
    greys = np.rint(127.5 * (1 + np.array([effects for _, effects in grid]))).astype(np.uint8)
    edges = [[(at, 0), (at, -down)] for at in range(1, across)]
    edges += [[(0, -at), (across, -at)] for at in range(1, down)]
    texts = tuple((trait.typical or "?") if trait else "" for row, _ in grid for trait in row)
    places = np.array([(x + 0.5, -y - 0.5) for y in range(down) for x in range(across)])
    titles = [shortened(next(filter(None, row)).column, 36) for row, _ in grid]
    cut = f" The {across} largest of {counted(len(types), noun)}." * (len(types) > _MOST_TYPES)

    def chart_for(width: float, height: float) -> Chart:
        layers: list[Layer] = [
            Image(greys, bounds, _PALETTE),
            Lines(np.array(edges, float).reshape(-1, 2, 2), PAPER),
        ]
        room = 0.95 * width / across / TEXT_PIXELS[0]
        scale = min(0.85, room / max(map(len, texts)), height / down / TEXT_PIXELS[1])
        told = ""
        if scale >= _SMALLEST_TEXT:
            layers.append(Texts(places, texts, LIGHT_ROLES[INK], scale=scale))
            unknown = "; “?” is unknown" * ("?" in texts)
            told = f"Figures are the members’ medians or mean shares{unknown}. "
        if 0 < len(own) < down:
            layers.append(Lines(np.array([[(0.0, -len(own)), (across, -len(own))]]), INK, 1.5))
            told += "Rows below the line are metadata. "
        return Chart(
            tuple(layers),
            bounds,
            f"{noun.capitalize()} (members)",
            "Column",
            x_ticks=tuple(
                (at + 0.5, f"{shortened(each.name, 36)} ({each.size:,})")
                for at, each in enumerate(shown)
            ),
            y_ticks=tuple((-at - 0.5, title) for at, title in enumerate(titles)),
            caption=f"{told}{EFFECT}{cut}",
        )

    height = 1.25 * TEXT_PIXELS[1] * max(down, 6)
    return Plot("", "", chart_for, lambda width: height, framed=False, scale=_SCALE)
