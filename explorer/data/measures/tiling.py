"""Cutting a matrix into tasks. The cuts depend on the data alone, so a later run finds the same."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.data.measures.measure import Comparison

BLOCK_SECONDS = 0.02
"""Between two blocks, a task reports and can be cancelled."""
_BLOCK_CELLS = 1 << 16
_TASK_SECONDS, _TASK_CELLS, _TASKS = 2.0, 1 << 18, 200


class Tile(NamedTuple):
    """Rows and columns, as places among the objects sorted by size."""

    top: int
    bottom: int
    left: int
    right: int

    @property
    def cells(self) -> int:
        return (self.bottom - self.top) * (self.right - self.left)


@dataclass(frozen=True, eq=False)
class Side:
    """The rows or the columns, sorted by size."""

    objects: Indices
    places: Indices
    """Where each one is in the matrix."""
    sizes: Floats


def side_of(comparison: Comparison, objects: Indices) -> Side:
    if comparison.sizes is None:
        return Side(objects, np.arange(len(objects)), np.ones(len(objects)))
    sizes = comparison.sizes[objects]
    order = np.argsort(sizes, kind="stable")
    return Side(objects[order], order, sizes[order] + 1.0)


@dataclass(frozen=True, eq=False)
class Tiling:
    comparison: Comparison
    rows: Side
    columns: Side
    among: bool
    """Whether rows and columns are the same, so that one triangle is enough."""

    def seconds(self, tile: Tile) -> float:
        lanes, across = self.comparison.lanes, self.columns.sizes[tile.left : tile.right]
        down = self.rows.sizes[tile.top : tile.bottom]
        # Lanes take as long as the longest of them, and empty ones do too.
        size = across[-1] if lanes > 1 else across.sum() / len(across)
        pair = self.comparison.seconds(float(down.sum()) / len(down), float(size))
        return len(down) * max(len(across), lanes) * pair

    def tasks(self) -> Iterator[tuple[tuple[Tile, ...], float]]:
        """Each task's tiles and its seconds."""
        pairs = len(self.rows.sizes) * len(self.columns.sizes) / (1 + self.among)
        whole = pairs * self.comparison.seconds(self.rows.sizes.mean(), self.columns.sizes.mean())
        enough = min(max(whole / _TASKS, BLOCK_SECONDS), _TASK_SECONDS)
        tiles: list[Tile] = []
        seconds, cells = 0.0, 0
        for panel in self._panels():
            for tile in self._cut(panel, enough, _TASK_CELLS):
                tiles.append(tile)
                seconds, cells = seconds + self.seconds(tile), cells + tile.cells
                if seconds > 0.7 * enough or cells > _TASK_CELLS / 2:
                    yield tuple(tiles), seconds
                    tiles, seconds, cells = [], 0.0, 0
        if tiles:
            yield tuple(tiles), seconds

    def blocks(self, tile: Tile) -> Iterator[Tile]:
        return self._cut(tile, BLOCK_SECONDS, _BLOCK_CELLS)

    def place(self, out: Floats, tile: Tile, values: Floats) -> None:
        down = self.rows.places[tile.top : tile.bottom]
        across = self.columns.places[tile.left : tile.right]
        crossing = min(max(0, tile.right - tile.top), len(down)) if self.among else 0
        if crossing:
            # Of the rows that cross the diagonal, only the cells below it count.
            below = np.arange(tile.top, tile.top + crossing)[:, None]
            i, j = np.nonzero(below > np.arange(tile.left, tile.right))
            out[down[i], across[j]] = out[across[j], down[i]] = values[i, j]
        if self.comparison.sizes is None:
            cells: Any = slice(tile.top + crossing, tile.bottom), slice(tile.left, tile.right)
        else:
            cells = down[crossing:, None], across
        out[cells] = values[crossing:]
        if self.among:
            out.T[cells] = values[crossing:]

    def _panels(self) -> Iterator[Tile]:
        """Some columns with all the rows that they need."""
        comparison, down, across = self.comparison, self.rows.sizes, self.columns.sizes
        left = 0
        while left < len(across) and (top := left + 1 if self.among else 0) < len(down):
            longest = across[min(left + comparison.width, len(across)) - 1]
            pairs = BLOCK_SECONDS / comparison.seconds(down[(top + len(down)) // 2], longest)
            width = max(comparison.lanes, min(comparison.width, int(pairs**0.5)))
            right = min(left + width - width % comparison.lanes, len(across))
            yield Tile(top, len(down), left, right)
            left = right

    def _cut(self, tile: Tile, seconds: float, cells: int) -> Iterator[Tile]:
        top, bottom, left, right = tile
        most = cells / max(right - left, self.comparison.lanes)
        while top < bottom:
            row = self.seconds(Tile(top, top + 1, left, right))
            height = max(1, int(min(seconds / row, most, bottom - top)))
            while height > 1 and self.seconds(Tile(top, top + height, left, right)) > 2 * seconds:
                height //= 2
            yield Tile(top, top + height, left, right)
            top += height
