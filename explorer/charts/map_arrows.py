"""Columns as arrows on the map, fitted as vectors are to an ordination in ecology (envfit)."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats, row_blocks
from explorer.core.chart import INK, Layer, Lines, Outline
from explorer.core.progress import Progress, Step, silent
from explorer.data.dataset import Dataset
from explorer.data.parts import has_parts, parts_of
from explorer.learning.maps.projection import ALL_MAPS
from explorer.study.map_cache import Plane

_MOST, _LEAST_FIT, _CHANCE = 6, 0.1, 0.05
_FEWEST_OBJECTS = 5
# The longest arrow as a share of the map; then, as shares of that arrow, the least distance
# between two tips, and a head's length and half width.
_LONGEST, _APART, _HEAD = 0.36, 0.16, (0.07, 0.025)
_WITHOUT_DIRECTIONS = ("tsne", "classifier")


@dataclass(frozen=True, eq=False)
class Arrow:
    """The direction in which a column rises."""

    name: str
    fit: float
    """R²: the share of the column's variance that the place on the map explains."""
    start: Floats
    tip: Floats
    alike: tuple[str, ...] = ()
    """The columns that fit less well, and whose arrows would lie on this one."""


_fitted: WeakKeyDictionary[Dataset, WeakKeyDictionary[Plane, tuple[Arrow, ...]]]
_fitted = WeakKeyDictionary()


def fit_vectors(places: Floats, columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Regress each column, (objects, columns), on the places of the objects that have a value.

    Returns the unit directions (columns, 2), each R², and the chance of such an R² for a column
    of normal noise.
    """
    places = places - places.mean(axis=0)
    places = places / (np.abs(places).max() or 1)
    known = np.isfinite(columns)
    counts = np.maximum(known.sum(axis=0), 1)
    values = np.where(known, columns, 0).astype(np.float64)
    values /= np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    values = (values - values.sum(axis=0) / counts) * known
    sums = known.T @ places
    scatter = (known.T @ (places[:, :, None] * places[:, None]).reshape(-1, 4)).reshape(-1, 2, 2)
    scatter -= sums[:, :, None] * sums[:, None] / counts[:, None, None]
    moments, total = values.T @ places, np.square(values).sum(axis=0)
    slopes = (np.linalg.pinv(scatter, 1e-10, hermitian=True) @ moments[..., None])[..., 0]
    usable = (counts >= _FEWEST_OBJECTS) & (total > 1e-24 * counts)
    fits = ((slopes * moments).sum(axis=1) / np.where(usable, total, np.inf)).clip(0, 1)
    lengths = np.hypot(*slopes.T)
    directions = slopes / np.where(lengths > 0, lengths, 1)[:, None]
    return directions, fits, (1 - fits) ** (np.maximum(counts - 3, 0) / 2)


def has_directions(plane: Plane) -> bool:
    """Tell whether a direction means the same all over a map."""
    return plane.projection.kind not in _WITHOUT_DIRECTIONS


def known_arrows(data: Dataset, plane: Plane) -> tuple[Arrow, ...] | None:
    """Return the arrows if they have been fitted already, or if there can be none."""
    if not (has_directions(plane) and plane.is_settled):
        return ()
    return _fitted[data].get(plane) if data in _fitted else None


def arrows_on(data: Dataset, plane: Plane, progress: Progress = silent) -> tuple[Arrow, ...]:
    """Fit all columns of numbers, once, and return the arrows of the best, best first."""
    if (arrows := known_arrows(data, plane)) is None:
        arrows = _best(data, plane, progress)
        _fitted.setdefault(data, WeakKeyDictionary())[plane] = arrows
    return arrows


def _best(data: Dataset, plane: Plane, progress: Progress) -> tuple[Arrow, ...]:
    # The check set must not guide an edit.
    among = data.trainable
    places = plane.coordinates[among]
    names, found = list[str](), []
    if has_parts(data):
        parts = parts_of(data, progress)
        ordered = np.flatnonzero(parts.is_amount)
        names += [parts.names[at] for at in ordered]
        for block in row_blocks(len(ordered), len(data)):
            found.append(fit_vectors(places, parts.amounts[:, ordered[block]][among]))
    for done, title in enumerate(data.metadata):
        progress(Step(done / len(data.metadata), "Fitting the arrows"))
        taken = title in names or title in data.found_columns
        if not taken and (column := data.column(title)).type == "number":
            names.append(title)
            found.append(fit_vectors(places, column.values[among, None]))
    if not names:
        return ()
    directions, fits, chances = map(np.concatenate, zip(*found, strict=True))
    # Of a thousand columns, some fit a dozen objects well by luck.
    good = np.flatnonzero((fits >= _LEAST_FIT) & (chances * len(names) < _CHANCE))
    start, longest = places.mean(axis=0), _LONGEST * np.ptp(places, axis=0).max()
    arrows: list[Arrow] = []
    for at in good[np.argsort(-fits[good], kind="stable")].tolist():
        tip = start + longest * np.sqrt(fits[at] / fits[good].max()) * directions[at]
        near = [i for i, a in enumerate(arrows) if np.hypot(*(a.tip - tip)) < _APART * longest]
        if near:
            arrows[near[0]] = replace(arrows[near[0]], alike=(*arrows[near[0]].alike, names[at]))
        elif len(arrows) == _MOST:
            break
        else:
            arrows.append(Arrow(names[at], float(fits[at]), start, tip))
    return tuple(arrows)


def arrow_layers(arrows: tuple[Arrow, ...]) -> list[Layer]:
    """Draw the shafts and the heads."""
    if not arrows:
        return []
    shafts, heads = [], list[Layer]()
    longest = np.hypot(*(arrows[0].tip - arrows[0].start))
    for arrow in arrows:
        along = (arrow.tip - arrow.start) / np.hypot(*(arrow.tip - arrow.start)) * longest
        base, side = arrow.tip - _HEAD[0] * along, _HEAD[1] * along[::-1] * (1, -1)
        shafts.append((arrow.start, base))
        heads.append(Outline(np.array([arrow.tip, base + side, base - side]), INK, 1, 0))
    return [Lines(np.array(shafts), INK, 1.4, 0.85), *heads]


def arrows_caption(arrows: tuple[Arrow, ...], plane: Plane) -> str:
    """Say what the arrows mean, or why there are none."""
    if not has_directions(plane):
        title = ALL_MAPS[plane.projection.kind].title
        return f"No arrows: directions mean little on this kind of map ({title})."
    if not arrows:
        return "No arrows: no column of numbers clearly rises across this map."
    fits = " to ".join(dict.fromkeys(f"{arrow.fit:.2f}" for arrow in (arrows[-1], arrows[0])))
    alike = "; of several alike, only the best" * any(arrow.alike for arrow in arrows)
    return f"Arrows show where the best-fitting columns rise (R² {fits}{alike})."
