"""Pairing the peaks of two lists in one pass along the mass axis."""

from explorer.core.arrays import Floats, Indices
from explorer.core.compiling import compiled


@compiled()
def shared_heights(
    masses: Floats,
    reaches: Floats,
    heights: Floats,
    starts: Indices,
    rows: Indices,
    columns: Indices,
    out: Floats,
) -> None:
    """The most height that two lists can share, where peaks within reach of each other may share.

    A peak reaches the heavier ones up to its `reaches`. Serving the lightest peaks first is
    optimal, and no height is used twice.
    """
    for row in range(len(rows)):
        for column in range(len(columns)):
            i, i_end = starts[rows[row]], starts[rows[row] + 1]
            j, j_end = starts[columns[column]], starts[columns[column] + 1]
            shared = i_used = j_used = 0.0
            while i < i_end and j < j_end:
                if reaches[i] < masses[j]:
                    i, i_used = i + 1, 0.0
                elif reaches[j] < masses[i]:
                    j, j_used = j + 1, 0.0
                else:
                    i_left, j_left = heights[i] - i_used, heights[j] - j_used
                    shared += min(i_left, j_left)
                    i, i_used = (i + 1, 0.0) if i_left <= j_left else (i, i_used + j_left)
                    j, j_used = (j + 1, 0.0) if j_left <= i_left else (j, j_used + i_left)
            out[row, column] = shared
