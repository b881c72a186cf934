"""Edits of prototypes. Each gives a new model that shares the prototypes it did not change."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.learning.editing.weighting import (
    Context,
    allowed,
    dense,
    entries,
    even,
    kin,
    required_objects,
    reweighted,
    with_prototype,
)
from explorer.learning.maps.spectrum import double_centred
from explorer.learning.model import NO_CLASS, Model, Prototype

_SPLIT_SAMPLE = 300
_SPLIT_STEPS = 10


def made_object(model: Model, context: Context, index: int, obj: int) -> Model:
    """Turn a prototype into one object."""
    prototype = model.prototypes[index]
    _check_usable(context, obj)
    if obj in prototype.banned:
        raise InputError("That object is banned from this prototype. Release it first.")
    if (required_objects(prototype, context) != obj).any():
        raise InputError(
            "This prototype must keep its required exemplars, so it cannot become one other "
            "object. Release them first."
        )
    return _with_weights(model, context, index, prototype, even(np.array([obj]), model.n_objects))


def created(model: Model, context: Context, objects: ArrayLike, label: int = NO_CLASS) -> Model:
    """Append a prototype: the even mixture of the usable ones among the objects."""
    members = np.unique(np.asarray(objects, np.intp))
    if not len(members):
        raise InputError("A prototype is made of objects, and none is selected. Select some.")
    members = members[context.usable[members]]
    if not len(members):
        raise InputError(
            "These objects are all excluded or in the check set, so no prototype may be made of "
            "them. Select others."
        )
    if not (0 <= label < len(model.classes) if len(model.classes) else label == NO_CLASS):
        raise InputError("A new prototype needs one of the model’s classes. Choose its class.")
    blank = Prototype(_fresh_id(model), members[:0], np.empty(0), 0.0, int(label))
    weights = even(members, model.n_objects)
    return _with_weights(model, context, len(model.prototypes), blank, weights)


def deleted(model: Model, context: Context, index: int) -> Model:
    """Remove a prototype, unless it is the last."""
    if len(model.prototypes) == 1:
        raise InputError("This is the last prototype, and a model needs one. Add another first.")
    return with_prototype(model, index)


def split(model: Model, context: Context, index: int, field: ArrayLike) -> Model:
    """Split a prototype by the halves of its receptive field, of its own class where possible.

    Both keep the bans. A required object stays with the half that it lies in.
    """
    prototype, n = model.prototypes[index], model.n_objects
    members = np.unique(np.asarray(field, np.intp))
    own = members[kin(prototype, context)[members]]
    members = own if len(own) > 1 else members[allowed(prototype, context)[members]]
    needed = required_objects(prototype, context)
    members = np.union1d(members, needed)
    side = _halves(model, context, members)
    if side.all() or not side.any():
        raise InputError(
            "This prototype wins fewer than two different training objects, so there is nothing "
            "to split. Move it, or add a prototype from a selection."
        )
    # The name stays with the required objects, or else with the larger half.
    if side[np.isin(members, needed) if len(needed) else slice(None)].mean() > 0.5:
        side = ~side
    leaving = prototype.required & frozenset(members[side].tolist())
    first = replace(prototype, required=prototype.required - leaving)
    second = replace(prototype, id=_fresh_id(model), name="", note="", required=leaving)
    return with_prototype(
        model,
        index,
        reweighted(model, context, first, even(members[~side], n)),
        reweighted(model, context, second, even(members[side], n)),
    )


def merged(
    model: Model,
    context: Context,
    first: int,
    second: int,
    shares: tuple[float, float] = (0.5, 0.5),
) -> Model:
    """Merge the second prototype into the first, whose constraints hold where they conflict."""
    if first == second:
        raise InputError("A prototype cannot be merged with itself. Choose another one.")
    if not (np.isfinite(shares).all() and min(shares) >= 0 and sum(shares) > 0):
        raise InputError("The shares of two merged prototypes must be positive numbers.")
    one, other, n = model.prototypes[first], model.prototypes[second], model.n_objects
    both = replace(
        one,
        name=one.name or other.name,
        note="\n".join(dict.fromkeys(note for note in (one.note, other.note) if note)),
        required=one.required | (other.required - one.banned),
        banned=one.banned | (other.banned - one.required),
    )
    weights = shares[0] * dense(one, n) + shares[1] * dense(other, n)
    return with_prototype(_with_weights(model, context, first, both, weights), second)


def required(model: Model, context: Context, index: int, obj: int) -> Model:
    """Give an object a real share of a prototype's weight, which it keeps through later edits."""
    _check_usable(context, obj)
    prototype = _requiring(model.prototypes[index], obj)
    return _with_weights(model, context, index, prototype, dense(prototype, model.n_objects))


def banned(model: Model, context: Context, index: int, obj: int) -> Model:
    """Take an object out of a prototype for good. If it had all weight, neighbours take over."""
    prototype = _banning(model.prototypes[index], obj)
    return _with_weights(model, context, index, prototype, dense(prototype, model.n_objects))


def released(model: Model, context: Context, index: int, obj: int) -> Model:
    """Lift a requirement or a ban. The weights stay until the next edit or refinement."""
    old = model.prototypes[index]
    if obj not in old.required | old.banned:
        raise InputError(
            "That object is neither required in this prototype nor banned from it, so there is "
            "nothing to release."
        )
    free = replace(old, required=old.required - {obj}, banned=old.banned - {obj})
    return with_prototype(model, index, free)


def replaced(model: Model, context: Context, index: int, old: int, new: int) -> Model:
    """Ban one object and require another, which takes over its weight."""
    if old == new:
        raise InputError("An exemplar cannot replace itself. Choose another object.")
    _check_usable(context, new)
    prototype = _requiring(_banning(model.prototypes[index], old), new)
    weights = dense(prototype, model.n_objects)
    weights[new] += weights[old]
    return _with_weights(model, context, index, prototype, weights)


def _with_weights(
    model: Model, context: Context, index: int, prototype: Prototype, weights: Floats
) -> Model:
    return with_prototype(model, index, reweighted(model, context, prototype, weights))


def _requiring(old: Prototype, obj: int) -> Prototype:
    return replace(old, required=old.required | {int(obj)}, banned=old.banned - {obj})


def _banning(old: Prototype, obj: int) -> Prototype:
    return replace(old, required=old.required - {obj}, banned=old.banned | {int(obj)})


def _fresh_id(model: Model) -> int:
    return max(prototype.id for prototype in model.prototypes) + 1


def _check_usable(context: Context, obj: int) -> None:
    if not context.usable[obj]:
        raise InputError(
            "That object is excluded or in the check set, so no prototype may be made of it. "
            "Choose another one."
        )


def _halves(model: Model, context: Context, members: Indices) -> Mask:
    """Halve the members by relational 2-means on a sample, started along its main axis."""
    if len(members) < 2:
        return np.zeros(len(members), bool)
    places = np.linspace(0, len(members) - 1, min(len(members), _SPLIT_SAMPLE)).astype(np.intp)
    sample = members[places]
    among = entries(model, context, sample, sample).astype(np.float64)
    if not among.any():
        return entries(model, context, sample[:1], members)[0] > 0
    side = np.linalg.eigh(-double_centred(among))[1][:, 0] > 0
    settled = None
    for _ in range(_SPLIT_STEPS):
        weights = np.array([~side, side]) / [[(~side).sum()], [side.sum()]]
        sums = weights @ among
        spreads = np.vecdot(weights, sums)[:, None] / 2
        nearer = np.less(*(sums - spreads)[::-1])
        if nearer.all() or not nearer.any():
            break
        settled, side = (weights, spreads), nearer
    if settled is None:
        return side[entries(model, context, sample, members).argmin(axis=0)]
    field = context.dissimilarities.subset(members)
    first, second = field.weighted_sums(settled[0], places, model.geometry) - settled[1]
    sides = second < first
    sides[places] = side
    return sides
