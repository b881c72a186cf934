"""Edit distance, with unit costs or with a table of substitution costs."""

import math
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, aligned, spaced
from explorer.core.errors import InputError
from explorer.core.wording import listed, quoted
from explorer.data.measures.measure import Comparison, Measure, interleaved, starts_of
from explorer.data.objects import Objects, UnfitObject, lengths
from explorer.data.recipe import Setting
from explorer.data.residues import bare
from explorer.data.source import opened

BLOSUMS = ("BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80", "BLOSUM90")
_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_MOST_SYMBOLS = 1000
_NARROWEST_BAND, _SHORTEST_BANDED, _NEAR_SHARE, _SAMPLE = 64, 1000, 0.05, 6
_LAYOUT = "Give a square table with the symbols in its first row and in its first column."
Costs = Mapping[tuple[Any, Any], float]


@dataclass(frozen=True, eq=False)
class CostTable:
    symbols: tuple[Any, ...]
    costs: Floats
    """Symmetric, with a zero diagonal."""


def resolved_costs(given: Any) -> str | Costs:
    """Resolve costs to a BLOSUM's name or a checked mapping, which depend on no file."""
    if isinstance(given, str) and given.upper() in BLOSUMS:
        return given.upper()
    if isinstance(given, str | PathLike):
        if str(given).upper().startswith("BLOSUM") and not Path(given).exists():
            raise InputError(f"There is no {quoted(str(given))}. Use one of {listed(BLOSUMS)}.")
        given = _read(Path(given))
    if not isinstance(given, Mapping) or any(
        not isinstance(pair, tuple) or len(pair) != 2 for pair in given
    ):
        raise InputError(
            "The substitution costs must be the name of a BLOSUM matrix, the path of a table, or "
            'a mapping such as {("A", "G"): 0.5}.'
        )
    costs = {pair: _cost(pair, value) for pair, value in given.items()}
    cost_table(costs)
    return costs


def cost_table(costs: str | Costs) -> CostTable:
    """The table of `resolved_costs`. A pair need be given in one direction only."""
    if isinstance(costs, str):
        return _blosum(costs)
    symbols = tuple(dict.fromkeys(symbol for pair in costs for symbol in pair))
    places = {symbol: place for place, symbol in enumerate(symbols)}
    table = np.where(np.eye(len(symbols)), 0, np.nan)
    for (a, b), cost in costs.items():
        if not math.isclose(back := costs.get((b, a), cost), cost):
            raise InputError(
                f'Substituting "{a}" by "{b}" costs {cost:g}, but the reverse costs {back:g}. '
                "Give both directions the same cost."
            )
        table[places[a], places[b]] = table[places[b], places[a]] = cost
    for first, second in np.argwhere(np.isnan(table))[:1]:
        raise InputError(
            f'The substitution table has no cost for "{symbols[first]}" and "{symbols[second]}". '
            "Give a cost for every pair of symbols."
        )
    return CostTable(symbols, table)


def levels_on_a_line(table: CostTable) -> dict[str, float] | None:
    """Each symbol's place, if every cost is the difference of two places. The median is at 0."""
    if len(table.symbols) < 3 or not table.costs.any():
        return None
    places = table.costs[table.costs.max(axis=1).argmax()]
    if not np.allclose(np.abs(places[:, None] - places), table.costs, 1e-3, 1e-3 * places.max()):
        return None
    places = places - np.sort(places)[len(places) // 2]
    return dict(zip(map(str, table.symbols), places.tolist(), strict=True))


def _cost(pair: tuple[Any, Any], value: Any) -> float:
    try:
        cost = float(value)
    except (TypeError, ValueError):
        cost = math.nan
    subject = f'The substitution cost of "{pair[0]}" and "{pair[1]}" is {quoted(str(value))}'
    if not math.isfinite(cost):
        raise InputError(f"{subject}. Replace it with a number.")
    if cost < 0 or (cost and pair[0] == pair[1]):
        raise InputError(
            f"{subject}, which looks like a score. Give costs: 0 for a symbol with itself and 0 "
            "or more elsewhere. For proteins, a BLOSUM matrix can be chosen by name."
        )
    return cost


def _read(path: Path) -> dict[tuple[str, str], str]:
    from explorer.data.tables.rows import cell_rows

    rows: list[list[str]] = []
    with opened(path) as source:
        for _, texts in cell_rows(source):
            while not texts[-1]:
                texts.pop()
            rows.append(texts)
            if max(len(rows), len(texts)) > _MOST_SYMBOLS + 1:
                raise InputError(f"{path.name} has more than {_MOST_SYMBOLS:,} symbols. {_LAYOUT}")
    # Titles may stand above the header, whose corner may be empty, named or absent.
    for top, row in enumerate(rows):
        body = rows[top + 1 :]
        header = row[-len(body) :]
        if len(body) > 1 and sorted(header) == sorted({line[0] for line in body}):
            break
    else:
        raise InputError(f"{path.name} is not a table of substitution costs. {_LAYOUT}")
    if long := [line[0] for line in body if len(line) > len(header) + 1]:
        raise InputError(f"The row {quoted(long[0])} of {path.name} is too long. {_LAYOUT}")
    return {
        (line[0], symbol): text.replace(",", ".")
        for line in body
        for symbol, text in zip(header, line[1:], strict=False)
        if text
    }


def _blosum(name: str) -> CostTable:
    """`(s_aa + s_bb) / 2 - s_ab`, the score that a substitution loses, scaled to a mean of 1."""
    from Bio.Align import substitution_matrices

    matrix = substitution_matrices.load(name)
    letters, scores = matrix.alphabet, np.array(matrix, np.float64)
    own = scores.diagonal()
    lost = np.maximum((own[:, None] + own) / 2 - scores, 0)
    standard = [letters.index(letter) for letter in _AMINO_ACIDS]
    mean = lost[np.ix_(standard, standard)].sum() / (len(standard) * (len(standard) - 1))
    # Either case is the same residue, and the rare residues count as their nearest relatives.
    same = {"U": "C", "O": "K", "J": "L"} | {letter: letter for letter in letters}
    same |= {letter.lower(): residue for letter, residue in same.items()}
    places = [letters.index(residue) for residue in same.values()]
    return CostTable(tuple(same), lost[np.ix_(places, places)] / mean)


def _compare(objects: Objects, known: Objects, indel: float, substitution: Any) -> Comparison:
    objects = bare(objects)
    sizes = lengths(objects)
    alphabet, symbols = _encoded(objects.items)
    if substitution is not None:
        costs = _costs_among(alphabet, cost_table(substitution), symbols, starts_of(sizes))
        return weighted_edits(symbols, sizes, indel, costs)
    if indel != 1:
        return weighted_edits(symbols, sizes, indel, np.empty((0, len(alphabet))))
    return _unit_costs(symbols, sizes)


def weighted_edits(symbols: Indices, sizes: Indices, indel: float, costs: Floats) -> Comparison:
    """Compare by weighted edits. Without rows of `costs`, every substitution costs 1."""
    from explorer.data.measures.alignment_kernels import LANE_BYTES, edit_block

    starts = starts_of(sizes)
    scale = _whole_scale(np.append(costs, [indel, 1]), 2 * int(sizes.max()))
    if scale:
        costs, indel = np.rint(scale * costs), round(scale * indel)
    dtype = np.float32 if scale else np.float64
    costs, gap, unit = costs.astype(dtype), dtype(indel), dtype(scale or 1)
    lanes = LANE_BYTES // costs.itemsize

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        panel = interleaved(symbols, starts, columns, lanes)
        profile = aligned(len(costs), len(panel), dtype)
        costs.take(panel, axis=1, out=profile, mode="clip")
        work = aligned(2, len(panel) + lanes, dtype)
        out = np.empty((len(rows), len(columns)))
        edit_block(
            symbols, starts, rows, panel, profile, sizes[columns], gap, unit, work, out, stop
        )
        return out / unit

    return Comparison(block, lambda a, b: 1e-10 * a * b, sizes, lanes, lanes)


def _unit_costs(symbols: Indices, sizes: Indices) -> Comparison:
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cdist, cpdist

    items = [array("I", part.tobytes()) for part in np.split(symbols, np.cumsum(sizes)[:-1])]

    # A band that widens as needed is far quicker for near copies, and twice as slow for others.
    size, share, hint = float(sizes.mean()), 1.0, None
    if size >= _SHORTEST_BANDED and len(items) > 1:
        reach = int(min(_NEAR_SHARE * size, 2000))
        pairs = combinations(spaced(items, _SAMPLE), 2)
        edits = np.array([Levenshtein.distance(*pair, score_cutoff=reach) for pair in pairs])
        if np.mean(edits <= reach) > 0.5:
            hint = _NARROWEST_BAND
            share = float(np.where(edits > reach, 2, (4 * edits + 1000) / size).mean())

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        across, down = [items[i] for i in columns], [items[i] for i in rows]
        if hint is None:
            return cdist(across, down, scorer=Levenshtein.distance, dtype=np.float64).T
        # `cdist` ignores the hint.
        firsts, seconds = zip(*product(down, across), strict=True)
        found = cpdist(firsts, seconds, scorer=Levenshtein.distance, score_hint=hint)
        return found.astype(np.float64).reshape(len(rows), len(columns))

    return Comparison(block, lambda a, b: 2e-8 + 2e-11 * share * a * b, sizes)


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


def _whole_scale(costs: Floats, most_edits: int) -> int | None:
    """A factor that makes the costs whole, so that single precision, twice as fast, is exact."""
    for scale in (16, 100, 1000):
        scaled = np.rint(scale * costs)
        if (scaled / scale == costs).all() and scaled.max() * most_edits < 2**24:
            return scale
    return None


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
