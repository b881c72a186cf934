"""The sigma curve. Its horizontal axis is log10(sigma)."""

from collections.abc import Mapping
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
    Lines,
    Mark,
    Outline,
    Plot,
    Texts,
    uniform_points,
)
from explorer.core.wording import counted, figure
from explorer.learning.clusters.clustering import Candidate
from explorer.learning.clusters.found import Found

_WITHIN, _BETWEEN, _SUPPORT = "#e69f00", "#cc79a7", "#009e73"
RECOMMENDED = Mark(_SUPPORT, "wedge", 11)
PAPERS = Mark(INK, "wedge", 11)
_COUNTS_AT, _MARKERS_AT, _TOP = 1.35, 1.08, 1.47
_TICK = (1.19, 1.24)
_CAPTION = "The top row counts the clusters at each sigma. Shading: how far other settings agree."
PLAIN_FLOOR = 0.6
"""Where the plain chart begins: it is the upper part of the full one."""


def _sigma_range(found: Found) -> tuple[float, float]:
    assert found.search
    sigmas = [candidate.sigma for candidate in (*found.search.tried, found.search.recommended)]
    if found.criterion:
        sigmas.append(1.5 * found.criterion.best_sigma)
    return float(np.log10(min(sigmas))) - 0.05, float(np.log10(max(sigmas))) + 0.05


def plain_sigma_chart(found: Found, outlier_share: float) -> Chart:
    """Draw only what a choice needs: where the settings agree, and the recommended one."""
    assert found.search
    left, right = _sigma_range(found)
    at, inset = np.log10(found.search.recommended.sigma), 0.04 * (right - left)
    return Chart(
        (
            *_support_layers(found.search.tried, outlier_share, PLAIN_FLOOR),
            uniform_points(np.array([(at, _MARKERS_AT)]), RECOMMENDED),
        ),
        Bounds(left, right, PLAIN_FLOOR - 0.12, _TOP),
        "",
        x_ticks=((left + inset, "Fine"), (right - inset, "Coarse")),
        y_ticks=(((PLAIN_FLOOR + 1) / 2, "agreement"), (_COUNTS_AT, "clusters")),
    )


def sigma_chart(found: Found, outlier_share: float) -> Chart:
    """Draw J with its parts, and the settings' agreement at the nearest tried outlier share."""
    assert found.search
    left, right = _sigma_range(found)
    layers = _support_layers(found.search.tried, outlier_share)
    entries = [LegendEntry("agreement", Mark(_SUPPORT, "square", 9, 0.4))]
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
        "Score, from 0 to 1",
        x_ticks=_log_ticks(left, right),
        y_ticks=((0, "0"), (1, "1"), (_COUNTS_AT, "clusters")),
        legend=(LegendSection("", tuple(entries[::-1])),),
    )


def sigma_plot(
    found: Found, sigma: float, outlier_share: float, clusters: int, counts: Mapping[float, int]
) -> Plot:
    """Make the curve a plot, with the sigma in use and a key to its markers."""
    line, handle = _upright(sigma, _TICK[1]), Mark(ACCENT, size=9, edge=PAPER, edge_width=1)
    markers = (
        LegendEntry(f"in use: {figure(sigma)}, {counted(clusters, 'cluster')}", handle),
        LegendEntry("recommended", RECOMMENDED),
        *[LegendEntry("least J", PAPERS)] * bool(found.criterion),
    )

    def chart_for(width: float, height: float) -> Chart:
        chart = sigma_chart(found, outlier_share)
        b, at = chart.bounds, float(np.log10(sigma))
        left, right = min(b.left, at - 0.05), max(b.right, at + 0.05)
        row = count_layers(counts, sigma, clusters, (right - left) / width)
        in_use = Lines(line, ACCENT, 1.4), uniform_points(line[0, :1], handle)
        return replace(
            chart,
            layers=(*chart.layers, *row, *in_use),
            bounds=replace(b, left=left, right=right),
            caption=_CAPTION,
            x_ticks=_log_ticks(left, right),
            legend=(LegendSection("", chart.legend[0].entries + markers),),
        )

    return Plot("", "", chart_for, lambda width: 0.6 * width)


def handle_layers(sigma: float, floor: float = 0) -> tuple[Layer, ...]:
    """Draw the handle that marks the sigma in use."""
    line = _upright(sigma, _TICK[1], floor)
    return Lines(line, ACCENT, 2), uniform_points(line[0, :1], Mark(ACCENT, size=13, edge=PAPER))


def count_layers(
    counts: Mapping[float, int], sigma: float, in_use: int | None, pixel: float
) -> tuple[Layer, ...]:
    """Write the number of clusters above the handle, and above the other sigmas that leave room."""
    room = pixel * LETTER_PIXELS * (len(str(max([*counts.values(), in_use or 0]))) + 1.5)
    taken, texts = [np.log10(sigma)], []
    for other, count in counts.items():
        if np.abs(np.log10(other) - taken).min() >= room:
            taken.append(np.log10(other))
            texts.append(str(count))
    places = np.column_stack([taken, np.full(len(taken), _COUNTS_AT)])
    ticks = np.array([[(at, height) for height in _TICK] for at in taken[1:]]).reshape(-1, 2, 2)
    own = Texts(places[:1], (str(in_use or "…"),), ACCENT, bold=True)
    return Lines(ticks, MUTED), Texts(places[1:], tuple(texts), scale=0.85), own


def _upright(sigma: float, height: float, floor: float = 0) -> Floats:
    return np.array([[(np.log10(sigma), floor), (np.log10(sigma), height)]])


def _support_layers(
    tried: tuple[Candidate, ...], outlier_share: float, floor: float = 0
) -> list[Layer]:
    if not tried:
        return []
    share = min((c.outlier_share for c in tried), key=lambda s: abs(s - outlier_share))
    row = sorted((c for c in tried if c.outlier_share == share), key=lambda c: c.sigma)
    along = np.log10([candidate.sigma for candidate in row])
    heights = (floor + (1 - floor) * candidate.support for candidate in row)
    area = [(along[0], floor), *zip(along, heights, strict=True), (along[-1], floor)]
    return [Outline(np.array(area), _SUPPORT, 0.3, 0)]


def _log_ticks(left: float, right: float) -> tuple[tuple[float, str], ...]:
    powers = range(int(np.floor(left)), int(np.ceil(right)) + 1)
    steps = (1, 2, 5) if right - left < 3 else (1,)
    values = (step * 10.0**power for power in powers for step in steps)
    return tuple((float(np.log10(v)), figure(v)) for v in values if left <= np.log10(v) <= right)
