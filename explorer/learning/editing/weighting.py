"""From any weights to a valid prototype: its constraints, its sparsity and its spread."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import replicate_sets
from explorer.learning.assignment import smallest
from explorer.learning.model import Model, Prototype
from explorer.learning.neural_gas import Pull

_REQUIRED_SHARE, _ALL_REQUIRED_SHARE = 0.2, 0.6
# The weights that are dropped add up to less than this.
_NEGLIGIBLE = 1e-4
# Longer weight vectors are stored in single precision.
_LONG = 256
_STAND_INS = 5


@dataclass(frozen=True, eq=False)
class Context:
    """The data and the rules by which a model is edited."""

    dissimilarities: Dissimilarities
    codes: Indices
    """Each object's index into the model's classes; -1 if it has no label."""
    usable: Mask
    """The objects that may gain weight or be trained on."""
    groups: Indices | None = None
    """Replicates share a number."""
    sparsity: int | None = None
    """The most objects in a prototype, for a model of deciding cases."""
    soft: bool = False
    """Whether full prototypes are trained by the cost of robust soft LVQ."""
    neighbourhood: Callable[[Model], tuple[Pull, float]] | None = None
    """How typical cases share the objects, and within what range; by default as in neural gas."""
    with_suggested: Indices | None = None
    """The codes that training goes by, if it also takes suggestions that came from `codes`."""

    @property
    def replicate_sets(self) -> Indices:
        """A number for each object that only its replicates share."""
        return replicate_sets(self.groups, len(self.codes))


def allowed(prototype: Prototype, context: Context) -> Mask:
    """Mark the objects that may have weight in the prototype."""
    mask = context.usable.copy()
    mask[list(prototype.banned)] = False
    return mask


def kin(prototype: Prototype, context: Context) -> Mask:
    """Mark the allowed objects of the prototype's class; all allowed ones if there are none."""
    mask = allowed(prototype, context)
    own = mask & (context.codes == prototype.label)
    return own if prototype.label >= 0 and own.any() else mask


def required_objects(prototype: Prototype, context: Context) -> Indices:
    """List the prototype's required objects, without those that are not usable now."""
    return np.array(sorted(i for i in prototype.required if context.usable[i]), np.intp)


def least_share(count: int) -> float:
    """Return the least weight of each of so many required objects."""
    return min(_REQUIRED_SHARE, _ALL_REQUIRED_SHARE / max(count, 1))


def dense(prototype: Prototype, n_objects: int) -> Floats:
    """Return the prototype's weights on all objects."""
    weights = np.zeros(n_objects)
    weights[prototype.support] = prototype.weights
    return weights


def even(objects: Indices, n_objects: int) -> Floats:
    """Return equal weights on some of all objects; one named twice counts twice."""
    return np.bincount(objects, minlength=n_objects) / max(len(objects), 1)


def with_least_shares(weights: Floats, required: Indices) -> Floats:
    """Normalise the weights, and raise those at `required` to their least share."""
    weights = weights / weights.sum()
    least, raised = least_share(len(required)), np.zeros(len(weights), bool)
    # Raising some lowers the others, which may then fall short in turn.
    while len(short := required[(weights[required] < least) & ~raised[required]]):
        raised[short] = True
        weights *= (1 - least * raised.sum()) / weights[~raised].sum()
        weights[raised] = least
    return weights


def significant(weights: Floats) -> Indices:
    """Find the places of the weights that are worth keeping."""
    ascending = np.sort(weights[weights > 0])
    if not len(ascending):
        return np.empty(0, np.intp)
    total = np.cumsum(ascending, dtype=np.float64)
    return np.flatnonzero(weights >= ascending[np.searchsorted(total, _NEGLIGIBLE * total[-1])])


def row_of(model: Model, context: Context, prototype: Prototype) -> Floats:
    """Compute one prototype's dissimilarities to all objects."""
    return model.mixing(context.dissimilarities).to_objects([prototype])[0]


def entries(model: Model, context: Context, rows: Indices, columns: Indices) -> Floats:
    """Read a block of dissimilarities in the model's geometry."""
    return context.dissimilarities.mixing(model.geometry).block(rows, columns)


def stored(prototype: Prototype, support: Indices, weights: Floats) -> Prototype:
    """Give a prototype these weights, held compactly. Its spread is still to be set."""
    same = np.array_equal(support, prototype.support)
    return replace(
        prototype,
        support=prototype.support if same else support.astype(np.int32),
        weights=weights.astype(np.float32 if len(weights) > _LONG else np.float64),
    )


def reweighted(model: Model, context: Context, prototype: Prototype, wanted: Floats) -> Prototype:
    """Bring a prototype as near to the `wanted` weights, one an object, as constraints allow."""
    required = required_objects(prototype, context)
    if context.sparsity and len(required) > context.sparsity:
        raise InputError(
            f"A prototype of this model has room for {context.sparsity} of the deciding cases, and "
            f"this would require {len(required)}. Release one first, or train with more cases."
        )
    weights = wanted * allowed(prototype, context)
    if not weights.any():
        weights = _stand_ins(model, context, prototype)
    support = significant(weights)
    support = np.union1d(support, required) if len(required) else support
    weights, places = weights[support], np.searchsorted(support, required)
    if context.sparsity and len(support) > context.sparsity:
        sums = sums_within(model, context, support, with_least_shares(weights, places))
        cases = herd(model, context, support, sums, context.sparsity, places)
        support, counts = np.unique(support[cases], return_counts=True)
        weights, places = counts / len(cases), np.searchsorted(support, required)
    weights = with_least_shares(weights, places)
    new = stored(prototype, support, weights)
    exact = model.has_few_objects and len(support) <= limits.EXACT_PROTOTYPE.most
    [spread] = context.dissimilarities.mixing(model.geometry, exact=exact).spreads([new])
    return replace(new, spread=float(spread))


def herd(
    model: Model, context: Context, pool: Indices, target: Floats, count: int, first: Indices
) -> Indices:
    """Pick places in the pool, `first` and others, whose even mixture is nearest to a prototype.

    `target` holds that prototype's dissimilarities to the pool. A place may come twice.
    """
    places, to_chosen = first.tolist(), entries(model, context, pool[first], pool).sum(axis=0)
    while len(places) < count:
        places.append((target - to_chosen / (len(places) + 1)).argmin())
        to_chosen += entries(model, context, pool[places[-1:]], pool)[0]
    return np.array(places, np.intp)


def with_prototype(model: Model, index: int, *prototypes: Prototype) -> Model:
    """Replace one of the model's prototypes with these, or with none."""
    old = model.prototypes
    return replace(model, prototypes=(*old[:index], *prototypes, *old[index + 1 :]))


def sums_within(model: Model, context: Context, support: Indices, weights: Floats) -> Floats:
    """Compute `D @ a` at the mixture's own objects."""
    among = context.dissimilarities.subset(support)
    return among.weighted_sums(weights[None], np.arange(len(support)), model.geometry)[0]


def _stand_ins(model: Model, context: Context, prototype: Prototype) -> Floats:
    """Weights on the nearest objects, for a prototype that has lost all of its own."""
    pool = np.flatnonzero(kin(prototype, context))
    if not len(pool):
        raise InputError(
            "Every object is banned from this prototype, excluded or in the check set, so nothing "
            "is left to make it of. Release a banned object first."
        )
    nearest = smallest(row_of(model, context, prototype)[pool], context.sparsity or _STAND_INS)
    return even(pool[nearest], model.n_objects)
