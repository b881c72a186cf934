"""What `n_landmarks` means: the dissimilarities that a learner is given to train on."""

from dataclasses import replace

from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent
from explorer.learning.estimators.inputs import require_count
from explorer.learning.model import Model

_ALL_PAIRS_SECONDS = 60.0
_AUTOMATIC_COUNT = 500
_MOST_CELLS = 1_000_000_000


def to_train_on(
    dissimilarities: Dissimilarities,
    n_landmarks: int | str | None,
    seed: int,
    progress: Progress = silent,
) -> Dissimilarities:
    """Data that has the wanted landmarks already keeps them, also as a part of larger data."""
    require_count("n_landmarks", n_landmarks, "auto", None)
    n = len(dissimilarities)
    if dissimilarities.is_approximate and n_landmarks in ("auto", len(dissimilarities.landmarks)):
        return dissimilarities.for_training()
    source = dissimilarities.exact()
    if n_landmarks == "auto":
        n_landmarks = _AUTOMATIC_COUNT if _too_dear(source) else None
    if n_landmarks is None or (count := int(n_landmarks)) >= n:
        if dissimilarities.is_approximate and n > limits.TRAINING_PAIRS.most:
            raise InputError(
                f"Training without landmarks compares all pairs of objects, which is possible for "
                f"{limits.TRAINING_PAIRS.most:,} of them, and there are {n:,}. "
                "Give n_landmarks='auto'."
            )
        return source
    if count > (most := min(limits.LANDMARKS.most, _MOST_CELLS // n)):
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

    spreads = model.mixing(given, heartbeat).spreads(model.prototypes).tolist()
    pairs = zip(model.prototypes, spreads, strict=True)
    return replace(model, prototypes=tuple(replace(p, spread=spread) for p, spread in pairs))


def _too_dear(source: Dissimilarities) -> bool:
    n = len(source)
    too_many = n > limits.TRAINING_PAIRS.most or n * n > source.affordable(_ALL_PAIRS_SECONDS)
    return source.is_measured and too_many
