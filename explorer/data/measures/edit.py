"""Edit distance, with unit costs or with a table of substitution costs."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, aligned
from explorer.core.wording import listed
from explorer.data.measures.costs import BLOSUMS, CostTable, cost_table, resolved_costs
from explorer.data.measures.lanes import interleaved, starts_of
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import Objects
from explorer.data.objects.items import UnfitObject, lengths
from explorer.data.recipes.recipe import Setting


def _compare(objects: Objects, known: Objects, indel: float, substitution: Any) -> Comparison:
    sizes = lengths(objects)
    alphabet, symbols = _encoded(objects.items)
    if substitution is not None:
        costs = _costs_among(alphabet, cost_table(substitution), symbols, starts_of(sizes))
        return _weighted(symbols, sizes, indel, costs)
    if indel != 1:
        return _weighted(symbols, sizes, indel, np.empty((0, len(alphabet))))
    return _unit_costs(symbols, sizes)


def _weighted(symbols: Indices, sizes: Indices, indel: float, costs: Floats) -> Comparison:
    """Without rows of `costs`, every substitution costs 1."""
    from explorer.data.measures.alignment_kernels import EDIT_LANES, edit_block

    starts = starts_of(sizes)
    dtype = _exact_type(np.append(costs, [indel, 1]), 2 * int(sizes.max()))
    costs, gap = costs.astype(dtype), dtype(indel)

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        panel = interleaved(symbols, starts, columns, EDIT_LANES)
        profile = aligned(len(costs), len(panel), dtype)
        costs.take(panel, axis=1, out=profile, mode="clip")
        work = aligned(3, len(panel) + EDIT_LANES, dtype)
        out = np.empty((len(rows), len(columns)))
        edit_block(symbols, starts, rows, panel, profile, sizes[columns], gap, work, out, stop)
        return out

    return Comparison(block, lambda a, b: 1e-10 * a * b, sizes, EDIT_LANES, EDIT_LANES)


def _unit_costs(symbols: Indices, sizes: Indices) -> Comparison:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist

    items = [array("I", part.tobytes()) for part in np.split(symbols, np.cumsum(sizes)[:-1])]

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        across, down = [items[i] for i in columns], [items[i] for i in rows]
        return cdist(across, down, scorer=Levenshtein.distance, dtype=np.float64).T

    return Comparison(block, lambda a, b: 2e-8 + 2e-11 * a * b, sizes)


def _encoded(items: Sequence[Any] | Any) -> tuple[list[Any], Indices]:
    """The symbols that occur, and all sequences end to end as indices into them."""
    if all(isinstance(item, str) for item in items):
        points = np.frombuffer("".join(items).encode("utf-32-le", "surrogatepass"), np.uint32)
        present = np.bincount(points) > 0
        alphabet = [chr(point) for point in np.flatnonzero(present)]
        return alphabet, (np.cumsum(present, dtype=np.int32) - 1)[points]
    codes: dict[Any, int] = {}
    symbols = [codes.setdefault(symbol, len(codes)) for item in items for symbol in item]
    return list(codes), np.array(symbols, np.int32)


def _costs_among(
    alphabet: list[Any], table: CostTable, symbols: Indices, starts: Indices
) -> Floats:
    places = {symbol: place for place, symbol in enumerate(table.symbols)}
    if absent := [code for code, symbol in enumerate(alphabet) if symbol not in places]:
        at = int(np.isin(symbols, absent).argmax())
        index = int(np.searchsorted(starts, at, "right")) - 1
        names = [str(alphabet[code]) for code in absent]
        raise UnfitObject(
            index,
            f'has the symbol "{alphabet[symbols[at]]}" at position {at - starts[index] + 1}, but '
            f"the substitution table has no costs for {listed(names)}. Add them to the table, or "
            "correct the sequences. Upper and lower case are different symbols.",
        )
    chosen = np.array([places[symbol] for symbol in alphabet], np.intp)
    return table.costs[np.ix_(chosen, chosen)]


def _exact_type(costs: Floats, most_edits: int) -> type[np.floating]:
    """Single precision is twice as fast, and exact for sums of sixteenths that are not too long."""
    sixteenths = 16 * costs
    exact = (sixteenths == np.rint(sixteenths)).all() and sixteenths.max() * most_edits < 2**24
    return np.float32 if exact else np.float64


def _resolve(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    if settings.get("substitution") is None:
        return settings
    return {**settings, "substitution": resolved_costs(settings["substitution"])}


EDIT = Measure(
    "Edit distance",
    "The cheapest way to turn one sequence into the other by inserting, deleting and "
    "substituting letters. The sequences need not be aligned.",
    _compare,
    (
        Setting(
            "indel",
            "Insertion or deletion",
            "The cost of inserting or deleting one letter.",
            "number",
            1.0,
        ),
        Setting(
            "substitution",
            "Substitution costs",
            "The cost of replacing one letter by another: a BLOSUM matrix for proteins, or a table "
            "of your own with the letters in its first row and first column.",
            "table",
            unset="1 for every substitution",
            choices={name: name for name in BLOSUMS},
        ),
    ),
    _resolve,
)
