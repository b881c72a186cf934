"""A small study that holds every kind of thing, and random edits of any study."""

from dataclasses import replace

import numpy as np

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.recipe import Recipe
from explorer.data.recipes.measuring import measured

MOTIFS = {"gut": "AAGGAAGGAAGG", "palm": "CCTTCCTTCACT", "tongue": "GTGTACACGTGT"}
COSTS = {(a, b): 0.5 if a + b in ("AG", "CT") else 1.0 for a in "ACGT" for b in "ACGT" if a < b}
ODD_SETTINGS = {"limits": [0.5, float("inf")], "pair": (1, None), "sizes": np.array([2, 3])}


def sequences(per_class=8):
    rng, items = np.random.default_rng(0), []
    for motif in np.repeat(list(MOTIFS.values()), per_class):
        letters = list(motif)
        for place in rng.choice(len(letters), 3, replace=False):
            letters[place] = rng.choice(["A", "C", "G", "T", ""])
        items.append("".join(letters))
    n = len(items)
    data = Dataset(
        "Swabs",
        tuple(f"s{index:02}" for index in range(n)),
        DenseMatrix(np.zeros((n, n))),
        labels=tuple(np.repeat(list(MOTIFS), per_class).tolist()),
        groups=tuple(f"g{index // 2}" for index in range(n)),
        metadata={"site": tuple("Tromsø" if index % 4 else "Graz" for index in range(n))},
        notes=("One name was repaired.",),
        objects=Objects("sequences", items),
    )
    return measured(data, Recipe("edit", {"indel": 1.5, "substitution": COSTS}))


def objects_of_every_kind(n):
    rng = np.random.default_rng(1)
    table = np.column_stack([np.arange(n) / 4, np.arange(n) % 2])
    table[1] = np.nan
    return {
        "sequences": Objects("sequences", [None, "", *("aß😀" * i for i in range(2, n))]),
        "series": Objects(
            "series", [None, *(np.full((1 + i % 3, 2), i / 2) for i in range(1, n))], ("x", "y")
        ),
        "features": Objects("features", table, ("size", "colour"), levels={1: ("red", "blue")}),
        "counts": Objects("counts", np.asfortranarray(rng.poisson(3, (n, 3)), np.float32)),
        "spectra": Objects("spectra", np.eye(n, 3), positions=np.array([400.0, 450.5, 500])),
        "peaks": Objects("spectra", [np.full((i % 3, 2), float(i)) for i in range(n)]),
        "texts": Objects("texts", [b"\xff\x00", None, "\udc80\n\0", *map(str, range(3, n))]),
        "images": Objects(
            "images",
            [None, *(np.full((2, 1, 3)[: 2 + i % 2], i, np.uint8) for i in range(1, n))],
        ),
        "stacked images": Objects("images", rng.integers(0, 256, (n, 2, 2), np.uint8)),
    }


def whole_study():
    data = sequences()
    study = explorer.Study(data)
    for name, objects in objects_of_every_kind(len(data)).items():
        study.use_data(replace(data, objects=objects, recipe=None), f"Attach {name}")
    far_from_euclidean = DenseMatrix(data.matrix() ** 3)
    study.use_data(replace(data, dissimilarities=far_from_euclidean, kind="similarity"), "Cube")
    study.set_aside_check()
    study.exclude([0])
    clusters = study.learn(explorer.SupportVectorClustering(n_clusters=3))
    study.add_model(replace(clusters, trained=replace(clusters.trained, settings=ODD_SETTINGS)))
    study.use_data(study.data, "Go on from the edited data")
    study.use_data(data, "Attach the sequences again")
    study.release_check()
    study.include([0])
    study.redraw_map()
    study.show_map("pcoa")
    study.train(explorer.RelationalNeuralGas(np.int64(3), np.random.RandomState(5)))
    study.train(explorer.SupportVectorClustering(n_clusters=3, random_state=None))
    study.name_prototype(0, "Core", "Mostly one site")
    study.tune(sigma=2.1)
    study.turn_into_classes()
    study.use_class_column("classes as opened")
    study.use_subset("site", "Tromsø")
    study.train(explorer.SupportVectorClustering(n_clusters=2), on_map=True)
    study.use_subset(None)
    study.set_aside_check(0.25)
    study.override("s00", "s01", 0.25)
    study.exclude(["s23"])
    study.redraw_map()
    study.show_map("metric")
    study.train(explorer.RelationalGLVQ(2, geometry="learned"))
    study.train(explorer.RelationalGLVQ(2, geometry="rbf"))
    usable = np.flatnonzero(study.data.trainable).tolist()
    study.move_prototype(0, study.coordinates[usable[0]])
    study.require_exemplar(1, usable[1])
    study.ban_exemplar(1, usable[2])
    study.pin_prototype(1)
    study.name_prototype(1, "Typical gut", "Seen in “both” cohorts")
    study.relabel([usable[3]], "palm")
    assert study.scores.check
    study.delete_prototype(5)
    study.undo()
    return study


def random_edits(study, rng):
    """Every edit by name, each with arguments drawn when it is called."""

    def one():
        return int(rng.integers(len(study.data)))

    def some():
        return [one() for _ in range(rng.integers(1, 5))]

    def prototype():
        return int(rng.integers(len(study.state.trained.model.prototypes)))

    def label():
        return str(rng.choice([*study.data.classes.names, "new"]))

    def column():
        return str(rng.choice([c for c in study.state.base.metadata if c != "depth"]))

    def point():
        return study.coordinates[one()] * rng.uniform(0, 1.5)

    def constrained():
        prototypes = enumerate(study.state.trained.model.prototypes)
        known = [(index, at) for index, p in prototypes for at in sorted(p.banned | p.required)]
        return known[rng.integers(len(known))] if known else (prototype(), one())

    def pair():
        return (*rng.choice(len(study.data), 2, replace=False).tolist(), rng.choice([None, 0.5, 9]))

    def subset():
        values = study.state.base.metadata[name := column()]
        return (None,) if study.state.edits.subset else (name, [values[at] for at in some()])

    def fix():
        for suggestion in study.worth_a_look()[:1]:
            suggestion.fix(study)

    def keep():
        for suggestion in study.worth_a_look()[:1]:
            study.keep_as_is(suggestion)

    def learner():
        count = int(rng.integers(1, 4))
        return [
            explorer.RelationalGLVQ(count, geometry="squared"),
            explorer.RelationalGLVQ(count, n_exemplars=3, geometry="given"),
            explorer.RelationalNeuralGas(count + 2),
            explorer.RelationalGLVQ(count, geometry="learned"),
            explorer.RelationalGLVQ(count, n_exemplars=2, geometry="learned"),
        ][rng.integers(5)]

    def tune():
        study.train(explorer.SupportVectorClustering(n_clusters=3), on_map=rng.random() < 0.5)
        study.tune(study.model.sigma_ * rng.uniform(0.8, 1.2))

    return {
        "move": lambda: study.move_prototype(prototype(), point()),
        "drop": lambda: study.drop_prototype(prototype(), one()),
        "add": lambda: study.add_prototype(some()),
        "delete": lambda: study.delete_prototype(prototype()),
        "split": lambda: study.split_prototype(prototype()),
        "merge": lambda: study.merge_prototypes(prototype(), prototype()),
        "give a class": lambda: study.relabel_prototype(prototype(), label()),
        "require": lambda: study.require_exemplar(prototype(), one()),
        "ban": lambda: study.ban_exemplar(prototype(), one()),
        "release": lambda: study.release_exemplar(*constrained()),
        "replace": lambda: study.replace_exemplar(prototype(), one(), one()),
        "name": lambda: study.name_prototype(prototype(), f"name {one()}", f"note {one()}"),
        "pin": lambda: study.pin_prototype(prototype(), rng.random() < 0.7),
        "relabel": lambda: study.relabel(some(), label()),
        "exclude": lambda: study.exclude(some()),
        "include": lambda: study.include([one(), *study.state.edits.excluded[:2]]),
        "override": lambda: study.override(*pair()),
        "refine": study.refine,
        "merge classes": lambda: study.merge_classes([label(), label()], label()),
        "class column": lambda: study.use_class_column(column()),
        "subset": lambda: study.use_subset(*subset()),
        "redraw": study.redraw_map,
        "set aside": lambda: study.set_aside_check(seed=one()),
        "give up the check": study.release_check,
        "into classes": study.turn_into_classes,
        "train": lambda: study.train(learner()),
        "switch": lambda: study.use_model(int(rng.integers(len(study.state.models)))),
        "fix": fix,
        "keep": keep,
        "cluster and tune": tune,
    }
