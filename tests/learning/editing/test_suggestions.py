from dataclasses import replace

import numpy as np
import pytest

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.editing import edits
from explorer.learning.editing.suggestions import Idle, error_groups, idle_prototypes
from explorer.learning.editing.suspect_labels import suspect_labels, without_replicates
from explorer.learning.editing.weighting import Context, with_prototype


def mislabelled(context, objects):
    codes = context.codes.copy()
    codes[objects] = (codes[objects] + 1) % 3
    return replace(context, codes=codes)


def idle(model, context):
    return idle_prototypes(model, model.to_objects(context.dissimilarities), context)


def test_taking_out_replicates_equals_mixing_the_rest_anew():
    rng = np.random.default_rng(0)
    D = np.triu(rng.random((12, 12)), 1)
    D, weights, sets = D + D.T, rng.dirichlet(np.ones(12), 3), rng.integers(7, size=12)
    values = weights @ D - np.vecdot(weights, weights @ D)[:, None] / 2
    found = without_replicates(values, weights, sets, lambda i: D[np.ix_(i, i)])
    for p, i in np.ndindex(3, 12):
        a = weights[p] * (sets != sets[i])
        a /= a.sum()
        assert found[p, i] == pytest.approx(a @ D[i] - a @ D @ a / 2)


@pytest.mark.parametrize("kind", ["glvq", "one case", "gas", None])
def test_swapped_labels_are_listed_and_clean_ones_are_not(trained, kind):
    model, context, _ = trained(kind or "glvq", apart=7.0)
    model = model if kind else None
    assert suspect_labels(model, context) == []
    noisy = mislabelled(context, [4, 50, 99])
    suspect_list = suspect_labels(model, noisy)
    assert {(d.object, d.suggested_label) for d in suspect_list} == {(4, 1), (50, 2), (99, 0)}
    for doubt in suspect_list:
        around = context.dissimilarities.values[doubt.object].argsort()[1 : doubt.among + 1]
        assert doubt.agreeing == (noisy.codes[around] == doubt.suggested_label).sum()


def test_neither_its_own_prototype_nor_its_replicates_vouch_for_a_label(trained):
    model, context, _ = trained("glvq", apart=7.0)
    together = context.dissimilarities.values[0].argsort()[:6]
    groups = np.arange(120)
    groups[together] = 0
    noisy = replace(mislabelled(context, together), groups=groups)
    model = edits.created(model, noisy, together, 1)
    assert {d.object for d in suspect_labels(model, noisy)} == set(together)


def test_objects_set_aside_play_no_part(trained):
    model, context, _ = trained("glvq")
    usable = np.arange(120) % 4 > 0
    context = replace(mislabelled(context, [4, 50, 99]), usable=usable)
    D = context.dissimilarities.values * np.where(np.outer(usable, usable), 1, 0.1)
    other = replace(mislabelled(context, ~usable), dissimilarities=DenseMatrix(D))
    suspect_list = suspect_labels(model, context)
    assert suspect_list == suspect_labels(model, other)
    assert {50, 99} <= {d.object for d in suspect_list} <= set(np.flatnonzero(usable))


def test_labels_without_any_pattern_raise_no_doubts(trained):
    context = trained("glvq")[1]
    codes = np.random.default_rng(0).permutation(context.codes)
    assert suspect_labels(None, replace(context, codes=codes)) == []


def test_one_of_two_twins_is_idle_and_never_a_pinned_one(trained, kind):
    model, context, _ = trained(kind)
    assert idle(model, context) == []
    last, twin = len(model.prototypes), replace(model.prototypes[0], id=99)
    assert idle(with_prototype(model, last, twin), context) == [Idle(last, 0)]
    assert idle(with_prototype(model, last, replace(twin, pinned=True)), context) == [Idle(0, last)]


def test_a_prototype_that_wins_nothing_is_idle_unless_it_is_its_classs_only_one(trained):
    model, context, _ = trained("glvq", apart=7.0)
    assert idle(edits.created(model, context, np.arange(120), 0), context) == [Idle(6, None)]
    model = replace(model, classes=np.arange(4))
    assert idle(edits.created(model, context, np.arange(120), 3), context) == []


@pytest.mark.parametrize("kind", ["glvq", "three cases"])
def test_a_pocket_gains_what_it_promises(trained, kind):
    model, context, _ = trained(kind, apart=5.0)
    context = replace(context, usable=np.arange(120) % 5 > 0)
    model = replace(model, prototypes=model.prototypes[:4])
    found_groups = error_groups(model, model.to_objects(context.dissimilarities), context)
    assert found_groups[0].label == 2
    assert found_groups[0].fixed > 25
    for error_group in found_groups:
        mended = edits.created(model, context, error_group.objects, error_group.label)
        before, after = (
            (m.predict(context.dissimilarities.values) == context.codes)[context.usable]
            for m in (model, mended)
        )
        assert (error_group.fixed, error_group.broken) == (
            (after & ~before).sum(),
            (before & ~after).sum(),
        )
        assert context.usable[error_group.objects].all()


def test_swapped_chromosomes_head_the_list(reference):
    with np.load(reference / "data" / "suite" / "chromosomes.npz") as stored:
        D, codes = stored["D"], np.unique(stored["y"], return_inverse=True)[1]
    rng = np.random.default_rng(7)
    swapped = rng.choice(len(D), 132, replace=False)
    codes[swapped] = (codes[swapped] + rng.integers(1, 22, 132)) % 22
    model = explorer.RelationalGLVQ().fit(D, codes).model_
    suspect_list = suspect_labels(model, Context(DenseMatrix(D), codes, np.ones(len(D), bool)))
    assert np.isin(swapped, [doubt.object for doubt in suspect_list[:132]]).mean() >= 0.85
