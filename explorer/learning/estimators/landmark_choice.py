"""What `n_landmarks` means: the dissimilarities that a learner is given to train on."""

from dataclasses import replace

from explorer.core.errors import InputError
from explorer.core.matrix.landmarks import affordable, landmarked, true_entries, with_landmarks
from explorer.core.matrix.overrides import Overlay
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Progress, Step, silent
from explorer.learning.estimators.inputs import require_count
from explorer.learning.model import Model

MOST_IN_PAIRS = 20_000
_ALL_PAIRS_SECONDS = 60.0
_AUTOMATIC_COUNT = 500
_MOST_CELLS = 1_000_000_000
_MOST_LANDMARKS = 5_000


def to_train_on(
    dissimilarities: Dissimilarities,
    n_landmarks: int | str | None,
    seed: int,
    progress: Progress = silent,
) -> Dissimilarities:
    """Data that has the wanted landmarks already keeps them, also as a part of larger data."""
    require_count("n_landmarks", n_landmarks, "auto", None)
    n, known = len(dissimilarities), landmarked(dissimilarities)
    if known is not None and n_landmarks in ("auto", len(known.basis.landmarks)):
        return known
    source = true_entries(dissimilarities)
    if n_landmarks == "auto":
        n_landmarks = _AUTOMATIC_COUNT if _too_dear(source) else None
    if n_landmarks is None or (count := int(n_landmarks)) >= n:
        if known is not None and n > MOST_IN_PAIRS:
            raise InputError(
                f"Training without landmarks compares all pairs of objects, which is possible for "
                f"{MOST_IN_PAIRS:,} of them, and there are {n:,}. Give n_landmarks='auto'."
            )
        return source
    if count > (most := min(_MOST_LANDMARKS, _MOST_CELLS // n)):
        raise InputError(
            f"n_landmarks is {count:,}, and {n:,} objects can have at most {most:,}. Give fewer, "
            "or None for all pairs; a few hundred usually suffice."
        )
    return with_landmarks(
        source, count, seed, heartbeat=lambda: progress(Step(0, "Comparing with the landmarks"))
    )


def for_data(
    model: Model, trained_on: Dissimilarities, given: Dissimilarities, progress: Progress
) -> Model:
    """The model with the spreads that it has in the `given` data, if it was trained on other."""
    if trained_on is given:
        return model

    def heartbeat() -> None:
        progress(Step(1, "Applying the model"))

    if known := landmarked(given):
        known.places(model.geometry, heartbeat)
        spreads = [prototype.spread for prototype in model.for_new(known).prototypes]
    else:
        # The rows are `D @ a` less the old spread.
        rows = zip(model.prototypes, model.to_objects(given, heartbeat), strict=True)
        spreads = [(float(p.weights @ row[p.support]) + p.spread) / 2 for p, row in rows]
    pairs = zip(model.prototypes, spreads, strict=True)
    return replace(model, prototypes=tuple(replace(p, spread=spread) for p, spread in pairs))


def _too_dear(source: Dissimilarities) -> bool:
    while isinstance(source, Overlay):
        source = source.base
    if isinstance(source, DenseMatrix | Vectors) or not hasattr(source, "pair_seconds"):
        return False
    return len(source) > MOST_IN_PAIRS or len(source) ** 2 > affordable(source, _ALL_PAIRS_SECONDS)
