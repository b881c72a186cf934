"""Optimal matching: the edit distance of state sequences, with the costs usual in that field."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.wording import listed
from explorer.data.kinds.states import UNKNOWN, state_codes
from explorer.data.measures.edit import cost_table, resolved_costs, weighted_edits
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import Objects, learnt
from explorer.data.recipe import Setting

_RATES = "rates"
_CONSTANT = 2.0


def _compare(objects: Objects, known: Objects, indel: float, substitution: Any) -> Comparison:
    names, codes = state_codes(objects)
    # Unknown steps at the end only pad a shorter sequence.
    is_within = np.logical_or.accumulate(codes[:, ::-1] != UNKNOWN, axis=1)[:, ::-1]
    sizes, unknown = is_within.sum(axis=1), len(names) + 1
    symbols = np.where(codes == UNKNOWN, unknown, codes)[is_within]
    if substitution is None and 2 * indel <= _CONSTANT:
        return _without_substitutions(symbols, sizes, indel, unknown)
    among = _costs(names, known, substitution)
    # An unseen state and an unknown one match nothing, not even their like.
    costs = np.pad(among, (0, 2), constant_values=among.max() or _CONSTANT)
    return weighted_edits(symbols, sizes, indel, costs)


def _without_substitutions(
    symbols: Indices, sizes: Indices, indel: float, unknown: int
) -> Comparison:
    """Where no substitution is cheaper than a deletion and an insertion, bits do the counting."""
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import cdist

    down = ["".join(map(chr, part.tolist())) for part in np.split(symbols, np.cumsum(sizes)[:-1])]
    across = [text.replace(chr(unknown), chr(unknown + 1)) for text in down]

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        these, those = [across[i] for i in columns], [down[i] for i in rows]
        return indel * cdist(these, those, scorer=Indel.distance, dtype=np.float64).T

    return Comparison(block, lambda a, b: 2e-8 + 2e-11 * a * b, sizes)


def _costs(names: list[str], known: Objects, substitution: Any) -> Floats:
    if substitution is None:
        return _CONSTANT * (1 - np.eye(len(names)))
    if substitution == _RATES:
        count = len(names)
        rates = learnt(known, "rates", lambda: _by_transition_rates(state_codes(known)[1], count))
        return rates.reshape(count, count)
    table = cost_table(substitution)
    places = {str(symbol): place for place, symbol in enumerate(table.symbols)}
    if absent := [name for name in names if name not in places]:
        raise InputError(
            f"The substitution table has no costs for {listed(absent)}. Add them to the table, "
            "spelt as in the data."
        )
    chosen = [places[name] for name in names]
    return table.costs[np.ix_(chosen, chosen)]


def _by_transition_rates(codes: Indices, count: int) -> Floats:
    """`2 - p(a | b) - p(b | a)`, where p is the chance of a state given the step before."""
    before, after = codes[:, :-1], codes[:, 1:]
    seen = (before != UNKNOWN) & (after != UNKNOWN)
    moves = np.bincount(before[seen] * count + after[seen], minlength=count**2).reshape(count, -1)
    rates = moves / np.maximum(moves.sum(axis=1, keepdims=True), 1)
    return (_CONSTANT - rates - rates.T) * (1 - np.eye(count))


def _resolve(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    if settings.get("substitution") in (None, _RATES):
        return settings
    return {**settings, "substitution": resolved_costs(settings["substitution"])}


OPTIMAL_MATCHING = Measure(
    "Optimal matching",
    "The cheapest way to turn one sequence of states into the other by inserting, deleting and "
    "substituting steps. The same spells at slightly different times differ little.",
    _compare,
    (
        Setting(
            "indel",
            "Insertion or deletion",
            "The cost of inserting or deleting one step. A higher one makes timing matter more.",
            "number",
            1.0,
        ),
        Setting(
            "substitution",
            "Substitution costs",
            "The cost of replacing one state by another. By transition rates, states that often "
            "follow each other cost less. A table of your own has the states in its first row and "
            "first column.",
            "table",
            unset="2 for every substitution",
            choices={_RATES: "From the transition rates"},
        ),
    ),
    _resolve,
    unknown_rule="An unknown step matches no other, and those at the end shorten the sequence",
)
