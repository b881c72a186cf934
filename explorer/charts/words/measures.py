"""What training found out about the measures, in a sentence."""

from explorer.core.wording import percent
from explorer.data.measures import measure_of
from explorer.learning.geometry import OWN
from explorer.study.trained import TrainedModel

FINDING_EXPLANATION = (
    "Unless you chose the measure yourself, training tries several and blends those that best "
    "tell held-back objects’ classes. Only this model uses the blend: the matrix, the clusters "
    "and the test of groups keep the study’s own measure."
)
# A measure leads if it has half of the blend, and this many times the share of the own.
_CLEAR_LEAD = 2
_MOST_NAMED = 3


def finding(trained: TrainedModel) -> str:
    """Say which measure tells the classes apart, or that none does; "" if there is no news."""
    model, recipe = trained.model, trained.base.recipe
    if not model.learned.shares if model.learned else model.looked_random:
        return (
            "In training, these classes could not be told apart clearly better than by chance. "
            "Evaluate the model before you trust it."
        )
    if not (model.alternatives and recipe):
        return ""
    own = measure_of(recipe.measure).title
    if recipe.measure == "euclidean":
        # Some alternatives are Euclidean too.
        own = "the study’s own Euclidean distance"
    elif recipe.measure == "dtw":
        own = "unlimited time warping"
    shares = model.learned.shares if model.learned else {OWN: 1.0}
    best, *others = shares
    if best == OWN and not others:
        return f"No other measure that was tried tells these classes apart better than {own}."
    if best != OWN and shares[best] >= max(0.499, _CLEAR_LEAD * shares.get(OWN, 0)):
        return f"{best[0].upper()}{best[1:]} tells these classes apart better than {own}."
    *first, last = (f"{name or own} ({percent(shares[name])})" for name in [*shares][:_MOST_NAMED])
    mostly = "mostly " * (len(shares) > _MOST_NAMED)
    return f"A blend tells these classes apart best: {mostly}{', '.join(first)} and {last}."
