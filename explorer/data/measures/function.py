"""Any Python function of two objects as a measure."""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import Objects, UnfitObject


def function_measure(function: Callable[..., float]) -> Measure:
    """Wrap a symmetric function as a measure. It is called once a pair, by one thread at a time."""

    def compare(objects: Objects, known: Objects, **settings: Any) -> Comparison:
        turn = threading.Lock()

        def distance(a: int, b: int) -> float:
            if objects is known:
                if a == b:
                    return 0
                # One order for each pair, so that any two blocks agree.
                a, b = max(a, b), min(a, b)
            given = function(objects.items[a], objects.items[b], **settings)
            try:
                value = float(given)
            except (TypeError, ValueError):
                value = math.nan
            # `1 - similarity` and the like leave rounding errors below zero.
            if not -1e-9 <= value < math.inf:
                raise UnfitObject(
                    a,
                    f"got the dissimilarity {given!r} from the function, against object {b + 1}. "
                    "Make the function return a finite number of 0 or more.",
                )
            return max(value, 0)

        def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
            across = columns.tolist()
            with turn:
                return np.array(
                    [[distance(a, b) for b in across] for a in rows.tolist() if not stop[0]]
                )

        return Comparison(block, lambda a, b: 1e-4, width=1, parallel=False)

    name = getattr(function, "__name__", "")
    title = f"The function {name}" if name.isidentifier() else "A Python function"
    return Measure(title, "A function of two objects.", compare)
