"""The chance that a verdict is right, from how often such verdicts were on held-out objects."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.learning.new_cases.columns import Verdicts

# The prior's standard deviations, in log odds.
_TIE_SPREAD, _SLOPE_SPREAD, _CLASS_SPREAD = 1.0, 10.0, 0.5
_NEWTON_STEPS = 50


@dataclass(frozen=True, eq=False)
class Confidence:
    """`sigmoid(tie + slope * strength + offset of the class)`, and never above `ceiling`."""

    typical_lead: float
    tie: float
    slope: float
    offsets: Floats
    ceiling: float

    def of(self, verdicts: Verdicts) -> Floats:
        from scipy.special import expit

        odds = self.tie + self.slope * _strength(verdicts.leads, self.typical_lead)
        return np.minimum(expit(odds + self.offsets[verdicts.labels]), self.ceiling)


def fit_confidence(verdicts: Verdicts, right: Mask, n_classes: int, n_units: int) -> Confidence:
    """Platt scaling of the lead. `n_units` counts the objects, replicates as one.

    By Laplace's rule, n verdicts that were all right vouch for no more than (n + 1) / (n + 2).
    """
    typical = max(float(np.median(verdicts.leads)), 1e-6)
    strengths = _strength(verdicts.leads, typical)
    ceiling = (n_units + 1) / (n_units + 2)
    targets, weight = np.where(right, ceiling, 1 - ceiling), n_units / len(right)
    tie, slope, offsets = _fitted(strengths, verdicts.labels, targets, weight, n_classes, True)
    # A tie is right half of the time at best, also where no held-out object came close to one.
    if tie > 0:
        tie, slope, offsets = _fitted(strengths, verdicts.labels, targets, weight, n_classes, False)
    if slope < 0:
        flat = np.zeros(len(right))
        tie, slope, offsets = _fitted(flat, verdicts.labels, targets, weight, n_classes, True)
    return Confidence(typical, tie, slope, offsets, ceiling)


def _strength(leads: Floats, typical: float) -> Floats:
    """Leads are skewed: on a straight scale, a few large ones would flatten the whole curve."""
    return np.log1p(leads / typical)


def _fitted(
    strengths: Floats, labels: Indices, targets: Floats, weight: float, n_classes: int, tie: bool
) -> tuple[float, float, Floats]:
    """Logistic regression with a Gaussian prior, by damped Newton steps."""
    from scipy.special import expit

    design = np.column_stack(
        [np.full(len(labels), float(tie)), strengths, labels[:, None] == np.arange(n_classes)]
    )
    precisions = np.r_[_TIE_SPREAD, _SLOPE_SPREAD, np.full(n_classes, _CLASS_SPREAD)] ** -2.0
    terms = np.zeros(len(precisions))
    for _ in range(_NEWTON_STEPS):
        chances = expit(design @ terms)
        gradient = weight * (chances - targets) @ design + precisions * terms
        curvature = weight * (design.T * (chances * (1 - chances))) @ design + np.diag(precisions)
        step = np.linalg.solve(curvature, gradient)
        terms -= step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-6:
            break
    return float(terms[0]), float(terms[1]), terms[2:]
