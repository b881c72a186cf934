"""The types as tables: against the columns that tell them apart, and trait by trait."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.core.wording import figure, percent
from explorer.data.kinds.traits import Portrait, Trait
from explorer.study.types import Type

EFFECT = (
    "The effect is Cliff’s delta against all other objects: 1 if every member lies above all of "
    "them, −1 if below, 0 for no difference. For a category it is the difference of the shares."
)
_NO_TEST = "There are no p-values, since types that were found in these data differ in them."
_MOST_COLUMNS = 200
_LONGEST_CELL = 32_767
"""A workbook would cut a longer text."""


def effect_text(effect: float) -> str:
    return f"{round(effect, 2) + 0.0:.2f}".replace("-", "−")


def trait_grid(
    portraits: Sequence[Portrait], most: int, with_usual: bool = False
) -> list[list[Trait | None]]:
    """For each of the most telling columns, every type's figures there, where they are known.

    Every type's first trait comes before any type's second, and the usual columns come last.
    """
    ranks = zip_longest(*(portrait.traits for portrait in portraits))
    traits = [trait for rank in ranks for trait in rank if trait]
    if with_usual and portraits and (lookup := portraits[0].lookup):
        traits += map(lookup, portraits[0].usual_keys)
    chosen = {trait.column: trait.key for trait in traits}

    def figures(portrait: Portrait, column: str, key: int) -> Trait | None:
        own = next((trait for trait in portrait.traits if trait.column == column), None)
        return own or (portrait.lookup(key) if portrait.lookup and key >= 0 else None)

    return [
        [figures(portrait, *pair) for portrait in portraits] for pair in list(chosen.items())[:most]
    ]


def type_sheet(types: Sequence[Type]) -> Sheet:
    """Tabulate each type's typical value and effect in each column, the distinctive ones first."""
    columns = [
        Cells("Type", [each.name for each in types]),
        Cells("Suggested name", [each.suggested_name for each in types]),
        Cells("Members", [each.size for each in types], whole),
    ]
    for portraits in ([each.portrait for each in types], [each.background for each in types]):
        for traits in trait_grid(portraits, _MOST_COLUMNS, with_usual=True):
            title = next(filter(None, traits)).column
            if any(trait and trait.typical and np.isnan(trait.value) for trait in traits):
                columns.append(Cells(title, [trait and trait.typical for trait in traits]))
            else:
                columns.append(Cells(title, [trait and trait.value for trait in traits], figure))
            effects = [trait and trait.effect for trait in traits]
            columns.append(Cells(f"{title}, effect", effects, effect_text))
    consensus = [each.portrait.consensus for each in types]
    if 0 < max(map(len, consensus), default=0) <= _LONGEST_CELL:
        columns.append(Cells("Consensus", consensus))
    note = f"Values are the members’ medians, or (mean) shares from 0 to 1. {EFFECT} {_NO_TEST}"
    return Sheet("Types", tuple(columns), note)


def trait_sheet(types: Sequence[Type]) -> Sheet:
    """List what sets each type apart, beside everyone else's values."""
    rows = [
        (each.name, source, trait)
        for each in types
        for source, traits in (("objects", each.traits), ("metadata", each.metadata_traits))
        for trait in traits
    ]
    traits = tuple(row[2] for row in rows)
    columns = (
        Cells("Type", [row[0] for row in rows]),
        Cells("Trait", [trait.phrase for trait in traits]),
        Cells("Column", [trait.column for trait in traits]),
        Cells("From", [row[1] for row in rows]),
        Cells("Typical", [trait.typical for trait in traits]),
        Cells("Middle half", [trait.spread for trait in traits]),
        Cells("Others", [trait.others for trait in traits]),
        Cells("Others’ middle half", [trait.others_spread for trait in traits]),
        Cells("Effect", [trait.effect for trait in traits], effect_text, EFFECT),
        Cells("Unknown", [trait.unknown for trait in traits], percent),
    )
    return Sheet("What sets each type apart", columns, f"{EFFECT} {_NO_TEST}")
