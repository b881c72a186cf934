"""The ways to train GLVQ, by the settings that name them."""

from functools import partial

from explorer.core.errors import InputError
from explorer.learning.glvq import Trainer, train_glvq
from explorer.learning.soft_cost import SoftCost
from explorer.learning.solvers import STEPS


def trainer_for(cost: str, training: str) -> tuple[Trainer, int]:
    """And its number of steps."""
    if training != "paper":
        return partial(train_glvq, cost=SoftCost) if cost == "soft" else train_glvq, STEPS
    if cost == "soft":
        raise InputError(
            "The paper’s training has its own cost, so it cannot use the soft one. Leave out "
            "one of the two settings."
        )
    from explorer.learning.stochastic import EPOCHS, train_stochastically  # It imports numba.

    return train_stochastically, EPOCHS
