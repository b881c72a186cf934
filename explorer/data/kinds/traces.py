"""A spectrum or a series on its true axes, in as much detail as the part in view needs."""

from collections.abc import Sequence

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.chart import Bounds, Chart, Layer, Lines, Texts

Span = tuple[float, float]
_LABEL_PIXELS = 70
_LEAST_LABELLED = 0.15
"""How far a labelled peak rises above its surroundings, as a share of the highest in view."""


def spectrum_chart(
    trace: Floats, is_even: bool, colour: str, axis: str, span: Span | None, width: int
) -> Chart:
    """Draw (position, value) pairs as a line, or as sticks, with the highest peaks labelled."""
    trace = trace[np.argsort(trace[:, 0], kind="stable")]
    low, high = span or _padded(trace[0, 0], trace[-1, 0], 0.02)
    seen = _outline(trace, (low, high), width)
    inside = seen[(seen[:, 0] >= low) & (seen[:, 0] <= high)]
    scaled = inside if len(inside) else seen
    floor, top = min(0, scaled[:, 1].min()), scaled[:, 1].max()
    paths = seen[None] if is_even else np.stack([seen * (1, 0), seen], axis=1)
    reach = (high - low) * _LABEL_PIXELS / max(width, 1)
    tall = inside[inside[:, 1] > floor + _LEAST_LABELLED * (top - floor)]
    peaks: list[tuple[float, float]] = []
    for x, y in tall[np.argsort(-tall[:, 1], kind="stable")].tolist():
        is_clear = low + reach / 2 < x < high - reach / 2
        if is_clear and all(abs(x - other) > reach for other, _ in peaks):
            start, end = np.searchsorted(seen[:, 0], (x - reach, x + reach))
            around = seen[start:end, 1]
            rise = y - (np.median(around) if is_even else 0)
            peaks += [(x, y)] * bool(y >= around.max() and rise > _LEAST_LABELLED * (top - floor))
    places = np.add(np.reshape(peaks, (-1, 2)), (0, 0.03 * (top - floor)))
    labels = Texts(places, tuple(f"{x:.6g}" for x, _ in peaks))
    bounds = Bounds(low, high, floor, _padded(floor, top, 0.08)[1])
    return Chart((Lines(paths, colour), labels), bounds, axis or "Position", "Intensity")


def series_chart(
    series: Floats, names: Sequence[str], colours: list[str], span: Span | None, width: int
) -> Chart:
    """Draw each channel of (steps, channels) as a line, all on one scale."""
    steps = np.arange(1, len(series) + 1)
    low, high = span or _padded(1, len(series), 0.01)
    traces = (np.column_stack([steps, values])[np.isfinite(values)] for values in series.T)
    drawn = [
        (_outline(trace, (low, high), width), colour)
        for trace, colour in zip(traces, colours, strict=True)
        if len(trace)
    ]
    values = np.concatenate([line[:, 1] for line, _ in drawn] or [np.zeros(1)])
    layers: list[Layer] = [Lines(line[None], colour) for line, colour in drawn]
    bounds = Bounds(low, high, *_padded(values.min(), values.max(), 0.08))
    room = (high - low) / len(colours)
    for at, name in enumerate(names if len(names) > 1 else ()):
        place = np.array([(low + (at + 0.5) * room, 0.03 * bounds.bottom + 0.97 * bounds.top)])
        layers.append(Texts(place, (name,), colours[at], bold=True, room=room))
    return Chart(tuple(layers), bounds, "Step", "Value")


def _padded(low: float, high: float, share: float) -> Span:
    room = share * float(high - low) or 1
    return float(low) - room, float(high) + room


def _outline(trace: Floats, span: Span, width: int) -> Floats:
    """The points in view and one beyond each end; of many, each pixel's lowest and highest."""
    start, end = np.searchsorted(trace[:, 0], span)
    seen = trace[max(start - 1, 0) : end + 1]
    if (step := len(seen) // max(width, 1)) < 3:
        return seen
    runs = np.pad(seen[:, 1], (0, -len(seen) % step), "edge").reshape(-1, step)
    ends = np.array([runs.argmin(axis=1), runs.argmax(axis=1)]) + step * np.arange(len(runs))
    return seen[np.unique(ends)]
