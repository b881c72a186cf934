"""One object at its full size: a chart with true axes, its whole text, or all its values."""

from collections.abc import Sequence

import numpy as np

from explorer.core.wording import counted
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.objects import cell_of, is_table
from explorer.data.residues import CONTIG_BREAK

_MOST_LETTERS, _MOST_BYTES = 100_000, 4096
# Qt takes seconds to wrap a paragraph as long as a genome.
_LONGEST_PARAGRAPH = 10_000


def whole_text(data: Dataset, index: int) -> str:
    """Return an object's text or sequence, saying so if it is cut; "" if it has none."""
    shown = data.attached or data.objects
    if shown is None or not kind_of(shown).is_text or (item := shown.items[index]) is None:
        return ""
    if isinstance(item, bytes):
        text, rest, unit = item[:_MOST_BYTES].hex(" "), len(item) - _MOST_BYTES, "more byte"
    else:
        text = item[:_MOST_LETTERS].replace(CONTIG_BREAK, "\n\n")
        rest, unit = len(item) - _MOST_LETTERS, "more letter"
    lines = (
        line[start : start + _LONGEST_PARAGRAPH]
        for line in text.splitlines()
        for start in range(0, len(line) or 1, _LONGEST_PARAGRAPH)
    )
    return "\n".join(lines) + (f"\n\n… and {counted(rest, unit)}." if rest > 0 else "")


def all_values(data: Dataset, index: int) -> Sequence[tuple[str, str]]:
    """Return the titles and cells of an object's row. Amounts come largest first."""
    values: list[tuple[str, str]] = []
    for table in (data.objects, data.attached):
        if table is None or not is_table(table) or (kind := kind_of(table)).has_axis:
            continue
        row = table.items[index]
        order = np.argsort(-row, kind="stable") if kind.has_amounts else np.arange(len(row))
        values += [(kind.column_title(table, at), cell_of(table, index, at)) for at in order]
    return values
