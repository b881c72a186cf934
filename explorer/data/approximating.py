"""Measuring objects against some landmarks only."""

import numpy as np

from explorer.core.dissimilarities import Dissimilarities
from explorer.core.landmarks import Landmarked, with_landmarks
from explorer.core.progress import Progress
from explorer.core.vectors import Vectors
from explorer.data.items import cells, is_table
from explorer.data.measured import Measured


def by_landmarks(measured: Measured, count: int, progress: Progress) -> Landmarked:
    measurer = measured.measurer
    measurer.comparison(progress)
    source: Dissimilarities = measured
    if measurer.recipe.measure == "euclidean" and is_table(measurer.objects):
        source = Vectors(cells(measurer.prepared().objects))
    return with_landmarks(
        source,
        count,
        columns_of=lambda chosen: measured.block(slice(None), chosen, progress).astype(
            np.float32, copy=False
        ),
    )
