"""The sigma curve. Its horizontal axis is log10(sigma)."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.chart import (
    ACCENT,
    INK,
    LETTER_PIXELS,
    MUTED,
    PAPER,
    Bounds,
    Chart,
    Layer,
    LegendEntry,
    LegendSection,
    Letters,
    Lines,
    Mark,
    Outline,
    Plot,
    uniform_points,
)
from explorer.core.wording import counted, figure
from explorer.learning.clusters.clustering import Candidate
from explorer.learning.clusters.found import Found

_WITHIN, _BETWEEN, _SUPPORT = "#e69f00", "#cc79a7", "#009e73"
RECOMMENDED = Mark(_SUPPORT, "wedge", 11)
PAPERS = Mark(INK, "wedge", 11)
_COUNTS_AT, _MARKERS_AT, _TOP = 1.33, 1.1, 1.45
_COUNTS_ACROSS = 24
_CAPTION = "The top row counts the clusters found at each sigma. The shaded area is their support."


def _sigma_range(found: Found) -> tuple[float, float]:
    assert found.search
    sigmas = [candidate.sigma for candidate in (*found.search.tried, found.search.recommended)]
    if found.criterion:
        sigmas.append(1.5 * found.criterion.best_sigma)
    return float(np.log10(min(sigmas))) - 0.05, float(np.log10(max(sigmas))) + 0.05


def sigma_chart(found: Found, outlier_share: float, across: float = _COUNTS_ACROSS) -> Chart:
    """Draw J with its parts, and the search's results at the nearest tried outlier share."""
    assert found.search
    left, right = _sigma_range(found)
    layers = _search_layers(found.search.tried, outlier_share, (right - left) / across)
    entries = [LegendEntry("support", Mark(_SUPPORT, "square", 9, 0.4))]
    markers = [(found.search.recommended.sigma, RECOMMENDED)]
    if criterion := found.criterion:
        along = np.log10(criterion.sigmas)
        for values, colour, width, name in (
            (criterion.within, _WITHIN, 1.2, "w, within"),
            (criterion.between, _BETWEEN, 1.2, "b, between"),
            (criterion.values, INK, 2, "J = 1 − w + b"),
        ):
            layers.append(Lines(np.column_stack([along, values])[None], colour, width))
            entries.append(LegendEntry(name, Mark(colour, "dash", 12)))
        markers.append((criterion.best_sigma, PAPERS))
    for sigma, mark in markers:
        layers += [
            Lines(_upright(sigma, _MARKERS_AT), MUTED),
            uniform_points(np.array([(np.log10(sigma), _MARKERS_AT)]), mark),
        ]
    return Chart(
        tuple(layers),
        Bounds(left, right, -0.1, _TOP),
        "Sigma: how far each object’s influence reaches",
        x_ticks=_log_ticks(left, right),
        y_ticks=((0, "0"), (1, "1"), (_COUNTS_AT, "clusters")),
        legend=(LegendSection("", tuple(entries[::-1])),),
    )


def sigma_plot(found: Found, sigma: float, outlier_share: float, clusters: int) -> Plot:
    """Make the curve a plot, with the sigma in use and a key to its markers."""
    assert found.search
    digits = max((len(str(c.n_clusters)) for c in found.search.tried), default=1)
    line, handle = _upright(sigma, 1), Mark(ACCENT, size=9, edge=PAPER, edge_width=1)
    markers = (
        LegendEntry(f"in use: {figure(sigma)}, {counted(clusters, 'cluster')}", handle),
        LegendEntry("recommended", RECOMMENDED),
        *[LegendEntry("least J", PAPERS)] * bool(found.criterion),
    )

    def chart_for(width: float, height: float) -> Chart:
        across = min(_COUNTS_ACROSS, width / (LETTER_PIXELS * (digits + 1.5)))
        chart = sigma_chart(found, outlier_share, across)
        b, at = chart.bounds, float(np.log10(sigma))
        left, right = min(b.left, at - 0.05), max(b.right, at + 0.05)
        return replace(
            chart,
            layers=(*chart.layers, Lines(line, ACCENT, 1.4), uniform_points(line[0, :1], handle)),
            bounds=replace(b, left=left, right=right),
            caption=_CAPTION,
            x_ticks=_log_ticks(left, right),
            legend=(LegendSection("", chart.legend[0].entries + markers),),
        )

    return Plot("", "", chart_for, lambda width: 0.6 * width)


def handle_layers(sigma: float) -> tuple[Layer, ...]:
    """Draw the handle that marks the sigma in use."""
    line = _upright(sigma, 1.2)
    return Lines(line, ACCENT, 2), uniform_points(line[0, :1], Mark(ACCENT, size=13, edge=PAPER))


def _upright(sigma: float, height: float) -> Floats:
    return np.array([[(np.log10(sigma), 0), (np.log10(sigma), height)]])


def _search_layers(tried: tuple[Candidate, ...], outlier_share: float, gap: float) -> list[Layer]:
    if not tried:
        return []
    share = min((c.outlier_share for c in tried), key=lambda s: abs(s - outlier_share))
    row = sorted((c for c in tried if c.outlier_share == share), key=lambda c: c.sigma)
    along = np.log10([candidate.sigma for candidate in row])
    area = [(along[0], 0), *zip(along, (c.support for c in row), strict=True), (along[-1], 0)]
    shown: list[int] = []
    for place in range(len(row)):
        if not shown or along[place] - along[shown[-1]] >= gap:
            shown.append(place)
    places = np.column_stack([along[shown], np.full(len(shown), _COUNTS_AT)])
    counts = tuple(str(row[place].n_clusters) for place in shown)
    return [Outline(np.array(area), _SUPPORT, 0.3, 0), Letters(places, counts)]


def _log_ticks(left: float, right: float) -> tuple[tuple[float, str], ...]:
    powers = range(int(np.floor(left)), int(np.ceil(right)) + 1)
    steps = (1, 2, 5) if right - left < 3 else (1,)
    values = (step * 10.0**power for power in powers for step in steps)
    return tuple((float(np.log10(v)), figure(v)) for v in values if left <= np.log10(v) <= right)
