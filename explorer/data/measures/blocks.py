"""The one driver: any comparison in blocks, on all cores or on a cluster, and resumable."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.parallel import run_tasks, waited_for
from explorer.core.progress import Cancelled, Progress, Step, silent, within
from explorer.data.measures import measure_of
from explorer.data.measures.journal import Journal, job_key
from explorer.data.measures.measure import Comparison
from explorer.data.objects import Objects
from explorer.data.recipe import RANGE, Recipe

BLOCK_SECONDS = 0.02
"""Between two blocks, a task reports and can be cancelled."""
_BLOCK_CELLS = 1 << 16
_TASK_SECONDS, _TASK_CELLS, _TASKS = 2.0, 1 << 18, 200
LONG_SECONDS = 6.0
"""On one core. A shorter job is not worth resuming."""
_MOST_DOUBLES = 2_000_000
_CALL_SECONDS = 4e-5
_TEXT, _RESUMING = "Comparing the objects", "Resuming an interrupted comparison"
_FEWER = "Compare fewer objects at a time, or open them with explorer.load, which uses landmarks."
PREPARING = "Preparing the objects"
_Result = TypeVar("_Result")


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


def _side_of(comparison: Comparison, objects: Indices) -> Side:
    if comparison.sizes is None:
        return Side(objects, np.arange(len(objects)), np.ones(len(objects)))
    sizes = comparison.sizes[objects]
    order = np.argsort(sizes, kind="stable")
    return Side(objects[order], order, sizes[order] + 1.0)


@dataclass(frozen=True, eq=False)
class _Tiling:
    """The division of a matrix into tiles, and of the tiles into tasks."""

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


_Task = tuple[int, tuple[Tile, ...]]


def entry_type(n_rows: int, n_columns: int) -> np.dtype[Any]:
    """Choose a matrix's type: double precision while that costs little."""
    return np.dtype(np.float64 if n_rows * n_columns <= _MOST_DOUBLES else np.float32)


def new_matrix(n_rows: int, n_columns: int, dtype: np.dtype[Any] | None = None) -> Floats:
    """Allocate a matrix of zeros, or refuse one that cannot fit."""
    dtype = entry_type(n_rows, n_columns) if dtype is None else dtype
    require_room(n_rows * n_columns * dtype.itemsize, _FEWER)
    return np.zeros((n_rows, n_columns), dtype)


def awaited(work: Callable[[], _Result], progress: Progress) -> _Result:
    return waited_for(work, lambda: progress(Step(0, PREPARING)))


def small_block(comparison: Comparison, rows: Indices, columns: Indices) -> Floats | None:
    """Compare rows with columns in this thread; None if that would take more than a moment."""
    lanes = comparison.lanes
    width = max(comparison.width, 1 if lanes > 1 else 64)

    def seconds(down: int, across: int) -> float:
        pairs = down * -(-across // lanes) * lanes
        return pairs * comparison.typical_seconds + -(-across // width) * _CALL_SECONDS

    straight, turned = seconds(len(rows), len(columns)), seconds(len(columns), len(rows))
    if min(straight, turned) > 2 * BLOCK_SECONDS:
        return None
    down, across = (columns, rows) if turned < straight else (rows, columns)
    stop, lefts = np.zeros(1, bool), range(0, len(across), width)
    values = np.hstack([comparison.block(down, across[at : at + width], stop) for at in lefts])
    return np.ascontiguousarray(values.T if turned < straight else values)


def fill(out: Floats, comparison: Comparison, among: bool, progress: Progress) -> None:
    """Compute a `new_matrix`.

    With `among`, the objects are both its rows and its columns, and one triangle is computed.
    Otherwise the first objects are its rows and the rest are its columns.
    """
    rows = np.arange(len(out))
    columns = None if among else len(out) + np.arange(out.shape[1])
    fill_between(out, comparison, rows, columns, progress)


def fill_between(
    out: Floats,
    comparison: Comparison,
    rows: Indices,
    columns: Indices | None,
    progress: Progress,
    in_passing: bool = False,
) -> None:
    """Fill in chosen rows against chosen columns, or without `columns` among the rows.

    Work `in_passing` goes to a cluster only if it is long.
    """
    if columns is not None and comparison.lanes > 1 and len(rows) > len(columns):
        out, rows, columns = out.T, columns, rows  # Fewer lanes stay empty.
    down = _side_of(comparison, rows)
    across = down if columns is None else _side_of(comparison, columns)
    tiling = _Tiling(comparison, down, across, columns is None)
    job = _Job(tiling, out.dtype)
    planned = []
    for number, task in enumerate(tiling.tasks()):
        planned.append(task)
        if number % 256 == 255:
            progress(Step(0, PREPARING))
    tiles = {number: task[0] for number, task in enumerate(planned)}
    total = sum(seconds for _, seconds in planned)
    key = None
    if total >= LONG_SECONDS:
        cuts = (down.objects, down.places, across.objects, across.places, out.dtype.str, tiles)
        key = awaited(lambda: job_key(comparison, cuts), progress)
    n_bytes = sum(tile.cells for task in tiles.values() for tile in task) * out.itemsize

    def place(task: tuple[Tile, ...], values: Floats) -> None:
        for tile, part in zip(task, _parts(task, values), strict=True):
            tiling.place(out, tile, part)

    def keep(task: _Task, values: Floats) -> None:
        journal.add(task[0], values)
        place(task[1], values)

    def report(step: Step) -> None:
        try:
            within(progress, resumed, 1)(Step(step.fraction, _TEXT))
        except BaseException:
            job.stop[0] = True
            raise

    resumed = 0.0
    with Journal(key, n_bytes) as journal:
        for number, values in journal.earlier(out.dtype):
            if number in tiles:
                place(tiles.pop(number), values)
                resumed = min(resumed + planned[number][1] / total, 1)
                progress(Step(resumed, _RESUMING))
        try:
            run_tasks(
                _compute,
                job,
                list(tiles.items()),
                report,
                most_at_once=None if comparison.parallel else 1,
                seconds=[planned[number][1] for number in tiles],
                keep=keep,
                linear_algebra=False,
                here=in_passing and total < LONG_SECONDS,
            )
        finally:
            job.stop[0] = True


@dataclass(frozen=True, eq=False)
class _Job:
    tiling: _Tiling
    dtype: np.dtype[Any]
    stop: Mask = field(default_factory=lambda: np.zeros(1, bool))
    """Lets a kernel give up in the middle of a huge pair."""


def _parts(tiles: tuple[Tile, ...], values: Floats) -> list[Floats]:
    parts = np.split(values, np.cumsum([tile.cells for tile in tiles])[:-1])
    return [part.reshape(t.bottom - t.top, -1) for t, part in zip(tiles, parts, strict=True)]


def _compute(job: _Job, task: _Task, progress: Progress) -> Floats:
    """The task's tiles, end to end."""
    tiling, done = job.tiling, 0
    values = np.empty(sum(tile.cells for tile in task[1]), job.dtype)
    for block in (block for tile in task[1] for block in tiling.blocks(tile)):
        rows = tiling.rows.objects[block.top : block.bottom]
        columns = tiling.columns.objects[block.left : block.right]
        entries = tiling.comparison.block(rows, columns, job.stop)
        if job.stop[0]:
            raise Cancelled
        if not entries.max() <= np.finfo(job.dtype).max:
            raise InputError("The values are too large to compare. Give them in a larger unit.")
        values[done : done + block.cells].reshape(entries.shape)[:] = entries
        done += block.cells
        progress(Step(done / len(values), _TEXT))
    return values


def comparison_of(
    objects: Objects, known: Objects, recipe: Recipe, progress: Progress = silent
) -> Comparison:
    """Make the recipe's measure ready for any block of the prepared objects."""
    measure = measure_of(recipe.measure)
    settings = {setting.key: setting.default for setting in measure.settings} | {**recipe.settings}
    for setting in RANGE:
        settings.pop(setting.key, None)
    comparison = awaited(partial(measure.compare, objects, known, **settings), progress)
    origin = objects, known, Recipe(recipe.measure, settings)
    return replace(comparison, origin=partial(comparison_of, *origin))
