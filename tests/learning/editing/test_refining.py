from dataclasses import replace

import numpy as np
import pytest

from explorer import InputError
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled
from explorer.learning.editing import edits
from explorer.learning.editing.refining import refined
from explorer.learning.editing.weighting import with_prototype


def supervised(kind):
    return kind not in ("gas", "classless")


def accuracy(model, context):
    return (model.predict(context.dissimilarities.values) == context.codes).mean()


def test_refining_keeps_pins_labels_and_constraints(trained, kind, assert_valid):
    model, context, _ = trained(kind)
    heaviest = int(model.coefficients()[2].argmax())
    model = edits.banned(edits.required(model, context, 1, 5), context, 2, heaviest)
    model = with_prototype(model, 0, replace(model.prototypes[0], pinned=True))
    previews = []
    new = refined(
        model, context, supervised(kind), lambda s: s.preview and previews.append(s.preview())
    )
    for shown in (new, *previews):
        assert shown.prototypes[0] is model.prototypes[0]
        assert shown.labels.tolist() == model.labels.tolist()
        assert shown.coefficients()[1, 5] > 0.19
        assert shown.coefficients()[2, heaviest] == 0
    assert_valid(new, context)
    assert new.costs[-1] <= 1.01 * new.costs[0]
    assert previews or context.sparsity


@pytest.mark.parametrize("kind", ["glvq", "rbf", "one case", "three cases"])
def test_refining_mends_prototypes_dropped_in_the_wrong_class(trained, kind):
    model, context, _ = trained(kind)
    spoiled = edits.made_object(edits.made_object(model, context, 0, 1), context, 1, 2)
    assert accuracy(spoiled, context) < 0.8
    assert accuracy(refined(spoiled, context, True), context) > accuracy(model, context) - 0.04


def test_objects_set_aside_lose_their_weight_and_have_no_say(trained, kind):
    model, context, _ = trained(kind)
    usable = np.arange(120) % 4 > 0
    context = replace(context, usable=usable)
    model = refined(model, context, supervised(kind))
    assert not model.coefficients()[:, ~usable].any()
    D = context.dissimilarities.block(slice(None)) * np.where(np.outer(usable, usable), 1, 0.3)
    other = replace(context, dissimilarities=DenseMatrix(D), codes=context.codes * usable)
    if learned := model.learned:
        points = np.where(usable[:, None], learned.points, 0.3 * learned.points)
        learned = replace(learned, points=points)
        other = replace(other, dissimilarities=learned.space)
    one = refined(model, context, supervised(kind))
    two = refined(replace(model, learned=learned), other, supervised(kind))
    assert one.coefficients() == pytest.approx(two.coefficients(), abs=1e-5)


@pytest.mark.parametrize("kind", ["glvq", "three cases"])
@pytest.mark.parametrize("kept", [2, 4, 6])
@pytest.mark.parametrize("emptied", [0, 2])
def test_classes_may_lack_prototypes_or_objects(trained, assert_valid, kind, kept, emptied):
    model, context, _ = trained(kind)
    model = replace(model, prototypes=model.prototypes[:kept])
    context = replace(context, codes=np.where(context.codes == emptied, -1, context.codes))
    assert_valid(refined(model, context, True), context)


def test_refining_can_be_cancelled_and_needs_something_to_move(trained):
    model, context, _ = trained("glvq")

    def cancel(step):
        if step.fraction > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        refined(model, context, True, cancel)
    pinned = replace(model, prototypes=tuple(replace(p, pinned=True) for p in model.prototypes))
    with pytest.raises(InputError, match="pinned"):
        refined(pinned, context, True)
