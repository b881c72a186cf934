import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from explorer import InputError
from explorer.learning.editing import edits
from explorer.learning.editing.dragging import Drag
from explorer.learning.editing.refining import refined
from explorer.learning.editing.weighting import with_prototype


def changed(model, index, **fields):
    return with_prototype(model, index, replace(model.prototypes[index], **fields))


def random_edit(model, context, points, rng):
    """The edited model, and the places of the prototypes that the edit may change."""
    count, n = len(model.prototypes), model.n_objects
    i, j = rng.integers(count, size=2).tolist()
    one, other = int(rng.choice(model.prototypes[i].support)), int(rng.integers(n))
    field = np.flatnonzero(model.to_objects(context.dissimilarities).argmin(axis=0) == i)
    free = [k for k, p in enumerate(model.prototypes) if not p.pinned]
    some, target = rng.choice(n, rng.integers(1, 30)), 4 * rng.normal(size=2)
    options = [
        lambda: (edits.made_object(model, context, i, other), [i]),
        lambda: (edits.created(model, context, some, model.labels[j]), []),
        lambda: (edits.deleted(model, context, i), [i]),
        lambda: (edits.split(model, context, i, field), [i]),
        lambda: (edits.merged(model, context, i, j, (0.3, 0.7)), [i, j]),
        lambda: (edits.required(model, context, i, other), [i]),
        lambda: (edits.banned(model, context, i, one), [i]),
        lambda: (edits.released(model, context, i, one), [i]),
        lambda: (edits.replaced(model, context, i, one, other), [i]),
        lambda: (Drag(model, context, i, points[:, :2]).to(target)[0], [i]),
        lambda: (changed(model, i, pinned=not model.prototypes[i].pinned), [i]),
        lambda: (refined(model, context, bool(len(model.classes) and j % 3)), free),
    ]
    return options[rng.integers(len(options))]()


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_edits_keeps_the_model_valid(trained, kind, assert_valid, seed):
    model, context, points = trained(kind)
    rng, done = np.random.default_rng(seed), 0
    context = replace(context, usable=rng.random(len(points)) > 0.15)
    for _ in range(80):
        try:
            new, touched = random_edit(model, context, points, rng)
        except InputError:
            continue
        assert_valid(new, context)
        assert all(p in new.prototypes for k, p in enumerate(model.prototypes) if k not in touched)
        seen = {id(p.weights) for p in model.prototypes}
        assert all(context.usable[p.support].all() or id(p.weights) in seen for p in new.prototypes)
        model, done = new, done + 1
    assert done > 30


def test_a_prototype_dropped_on_an_object_has_that_objects_row(trained, kind):
    model, context, _ = trained(kind)
    new = edits.made_object(changed(model, 1, name="A", note="B", pinned=True), context, 1, 7)
    row = model.geometry.apply(context.dissimilarities.block(np.array([7]))[0])
    assert new.to_objects(context.dissimilarities)[1] == pytest.approx(row)
    p = new.prototypes[1]
    assert (p.id, p.name, p.note, p.pinned) == (model.prototypes[1].id, "A", "B", True)


def test_a_new_prototype_mixes_the_usable_objects_evenly(trained):
    model, context, _ = trained("glvq")
    context = replace(context, usable=np.arange(120) != 5)
    new = edits.created(model, context, [9, 5, 2, 9], 2).prototypes[-1]
    assert (new.support.tolist(), new.weights.tolist(), new.label) == ([2, 9], [0.5, 0.5], 2)


def test_splitting_parts_two_modes_and_merging_joins_them_again(trained):
    model, context, points = trained("classless", apart=12.0)
    field = np.flatnonzero(np.arange(120) % 3 < 2)
    halves = edits.split(changed(model, 0, note="first"), context, 0, field)
    assert sorted(set(p.support % 3) for p in halves.prototypes[:2]) in ([{0}, {1}], [{1}, {0}])
    whole = edits.merged(changed(halves, 1, note="second"), context, 1, 0)
    assert whole.positions(points)[0] == pytest.approx(points[field].mean(axis=0))
    assert whole.prototypes[0].id == halves.prototypes[1].id
    assert whole.prototypes[0].note == "second\nfirst"


def test_banning_a_prototypes_only_object_hands_it_to_the_nearest_of_its_class(trained):
    model, context, _ = trained("one case")
    [only], label = model.prototypes[0].support, model.labels[0]
    nearest = [i for i in context.dissimilarities.values[only].argsort() if i % 3 == label][1]
    assert edits.banned(model, context, 0, only).prototypes[0].support.tolist() == [nearest]


def test_replacing_a_deciding_case_leaves_the_others(trained):
    model, context, _ = trained("three cases")
    old, *others = model.prototypes[0].support.tolist()
    new = edits.replaced(model, context, 0, old, 1).prototypes[0]
    assert (set(new.support), new.banned, new.required) == ({1, *others}, {old}, {1})


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda m, c: edits.deleted(replace(m, prototypes=m.prototypes[:1]), c, 0), "last"),
        (lambda m, c: edits.merged(m, c, 1, 1), "itself"),
        (lambda m, c: edits.split(m, c, 0, [3]), "nothing to split"),
        (lambda m, c: edits.created(m, c, [], 0), "none is selected"),
        (lambda m, c: edits.created(m, c, [0], 0), "check set"),
        (lambda m, c: edits.created(m, c, [1], -1), "class"),
        (lambda m, c: edits.required(m, c, 0, 0), "check set"),
        (lambda m, c: edits.required(edits.required(m, c, 0, 1), c, 0, 2), "Release one"),
        (lambda m, c: edits.made_object(edits.banned(m, c, 0, 1), c, 0, 1), "banned"),
    ],
)
def test_impossible_edits_are_refused_in_words(trained, edit, words):
    model, context, _ = trained("one case")
    with pytest.raises(InputError, match=words):
        edit(model, replace(context, usable=np.arange(120) > 0))


def test_a_large_edited_prototype_takes_eight_bytes_an_object(trained):
    model, context, _ = trained("classless", 900)
    new = edits.created(model, context, np.arange(900)).prototypes[-1]
    assert new.support.nbytes + new.weights.nbytes <= 8 * 900


def test_importing_the_edits_loads_no_heavy_library():
    names = "dragging", "refining", "suspect_labels", "suggestions"
    modules = ", ".join(f"explorer.learning.editing.{name}" for name in names)
    code = f"import sys, {modules}; assert not {{'numba', 'scipy', 'sklearn'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
