"""Finding spots for labels so that none covers another, or a labelled point."""

import numpy as np

from explorer.core.arrays import Floats

_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_LONGEST_LABEL = 28


def shortened(text: str, longest: int = _LONGEST_LABEL) -> str:
    """One line, cut in the middle: names often differ only at their ends."""
    text = " ".join(text.split())
    if len(text) <= longest:
        return text
    return text[: longest // 2] + "…" + text[-((longest - 1) // 2) :]


def place_labels(anchors: Floats, sizes: Floats, clearance: float, area: Floats) -> Floats:
    """The centre of each label, or NaN where it has no room. Earlier labels choose first.

    All in pixels: `anchors` and `sizes` are (labels, 2); `area` is its lowest and highest corner.
    """
    count = len(anchors)
    halves = sizes / 2
    gaps = clearance * np.where(np.abs(_DIRECTIONS).sum(axis=1, keepdims=True) == 2, 0.75, 1)
    spots = anchors[:, None] + _DIRECTIONS * (halves[:, None] + gaps)
    free = ((spots - halves[:, None] >= area[0]) & (spots + halves[:, None] <= area[1])).all(axis=2)
    free &= ((anchors >= area[0]) & (anchors <= area[1])).all(axis=1)[:, None]
    centres = np.full((count, 2), np.nan)
    for label in np.flatnonzero(free.any(axis=1)):
        options = spots[label][free[label], None]
        on_label = (np.abs(options - centres) < halves[label] + halves).all(axis=2).any(axis=1)
        outside = np.maximum(np.abs(options - anchors) - halves[label], 0)
        reach = np.hypot(outside[..., 0], outside[..., 1])
        # A label that is nearer to another point than to its own would be read as that one's.
        rivals = (reach < 0.9 * reach[:, [label]]).sum(axis=1)
        clear = np.flatnonzero(~on_label & (rivals == 0))
        # The first label is that of the selection, and is shown even in a crowd.
        if len(clear) or label == 0:
            centres[label] = options[clear[0] if len(clear) else rivals.argmin(), 0]
    return centres
