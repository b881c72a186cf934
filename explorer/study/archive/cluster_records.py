"""The records of a clustering: its results, and all that placing new objects needs."""

from typing import Any, get_args

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.learning.clusters.clustering import (
    Basis,
    Candidate,
    Clustering,
    Criterion,
    Search,
    Sphere,
)
from explorer.learning.clusters.found import Found
from explorer.learning.clusters.hand_edits import Action, ClusterEdit, HandEdits
from explorer.learning.clusters.space import Clipping, Space
from explorer.learning.linkage import Linkage, Tree
from explorer.study.archive import fitting
from explorer.study.archive.data_records import DISSIMILARITIES, PLANE
from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    FLAG,
    INDICES,
    MASK,
    NUMBER,
    POSITIVE,
    TEXT,
    array,
    checked,
    choice,
    finite_array,
    group,
    optional,
    record,
    several,
    since,
)
from explorer.study.archive.layout import require
from explorer.study.clusters import Clusters, distances_on
from explorer.study.map_cache import Plane

_MISFIT = "a clustering does not fit the data"


def space_fits(space: Space, n: int) -> bool:
    size, clipping, negative = len(space.objects), space.clipping, space.negative_coordinates
    return (
        len(space.counts) == size > 0
        and len(space.places) == n
        and fitting.within(space.objects, n)
        and fitting.within(space.places + 1, size + 1)
        and np.array_equal(space.places[space.objects], np.arange(size))
        and bool((space.counts > 0).all())
        and all(
            places is None or (len(places) == length and fitting.within(places, size))
            for places, length in ((space.nearest, n), (space.basins, size))
        )
        and (
            clipping is None
            or (
                negative is not None
                and len(clipping.row_means) == len(clipping.axes) <= size
                and negative.shape == (size, clipping.axes.shape[1])
            )
        )
    )


def _found_parts(found: Found) -> dict[str, Any]:
    return {"space": found.clusterer and found.clusterer.space}


def _found(clustered: Dissimilarities, space: Space | None, **results: Any) -> Found:
    if space is None:
        return Found(None, **results)
    # It loads numba, which a study without clusters need not wait for.
    from explorer.learning.clusters.clusterer import Clusterer

    require(space_fits(space, len(clustered)), _MISFIT)
    return Found(Clusterer.from_space(clustered, space), **results)


def _run(
    clustered: Dissimilarities | None,
    among: Indices,
    nearest: Indices,
    plane: Plane | None,
    found: dict[str, Any] | None,
) -> tuple[Any, ...]:
    if clustered is None:
        require(plane, _MISFIT)
        assert plane
        require(fitting.within(among, len(plane.coordinates)), _MISFIT)
        clustered = distances_on(plane).subset(among)
    return clustered, among, nearest, plane, found and _found(clustered, **found)


def _clusters(run: tuple[Any, ...], fitted: Clustering, **settings: Any) -> Clusters:
    clusters = Clusters(fitted, *run, **settings)
    require(fitting.clusters(clusters), _MISFIT)
    if clusters.found and fitted.sphere:
        require(clusters.found.clusterer, _MISFIT)
        assert clusters.found.clusterer
        places = clusters.found.clusterer.space.places
        require((places[fitted.sphere.support] >= 0).all(), _MISFIT)
    return clusters


SPHERE = group(
    Sphere,
    sigma=POSITIVE,
    outlier_share=FINITE,
    support=INDICES,
    beta=finite_array(),
    level=NUMBER,
)
_CLUSTERING = record(
    "clustering",
    checked(
        group(
            Clustering,
            sphere=optional(SPHERE),
            labels=INDICES,
            outliers=MASK,
            on_boundary=MASK,
            sigma_source=choice("auto", "criterion", "grid", "hand"),
            basis=since(3, choice(*get_args(Basis))),
            threshold=since(3, optional(FINITE)),
        ),
        fitting.clustering,
        _MISFIT,
    ),
)
_TREE = checked(
    group(Tree, leaves=INDICES, merges=array("i", 2), heights=finite_array()), fitting.tree, _MISFIT
)
_CANDIDATE = group(
    Candidate, sigma=POSITIVE, outlier_share=FINITE, n_clusters=COUNT, support=NUMBER
)
_SEARCH = group(
    Search,
    tried=several(_CANDIDATE),
    recommended=_CANDIDATE,
    alternatives=several(_CANDIDATE),
    found_groups=FLAG,
)
_CRITERION = checked(
    group(Criterion, sigmas=array("f"), within=array("f"), between=array("f"), best_sigma=NUMBER),
    lambda criterion: len(criterion.sigmas) == len(criterion.within) == len(criterion.between) > 0,
    _MISFIT,
)
SPACE = group(
    Space,
    objects=INDICES,
    counts=INDICES,
    places=array("i"),
    scale=POSITIVE,
    clipping=optional(
        group(Clipping, negative_share=FINITE, row_means=finite_array(), axes=finite_array(2))
    ),
    negative_coordinates=optional(finite_array(2)),
    nearest=since(2, optional(INDICES)),
    basins=since(2, optional(INDICES)),
)
_FOUND = group(
    dict,
    _found_parts,
    space=optional(SPACE),
    notes=several(TEXT),
    clustering=_CLUSTERING,
    levels=since(3, optional(record("levels", _TREE))),
    search=optional(_SEARCH),
    criterion=optional(_CRITERION),
    criterion_from_labels=FLAG,
    linkage=since(3, optional(choice(*get_args(Linkage)))),
)
# What tuning leaves as it is.
_RUN = record(
    "cluster run",
    group(
        _run,
        lambda clusters: {"clustered": None} if clusters.plane else {},
        clustered=optional(DISSIMILARITIES),
        among=INDICES,
        nearest=INDICES,
        plane=optional(PLANE),
        found=optional(_FOUND),
    ),
    lambda c: tuple(map(id, (c.clustered, c.among, c.nearest, c.plane, c.found))),
)
_EDIT = record(
    "cluster edit",
    checked(
        group(
            ClusterEdit,
            action=choice(*get_args(Action)),
            clusters=several(COUNT),
            objects=optional(INDICES),
            parts=optional(COUNT),
        ),
        fitting.cluster_edit,
        _MISFIT,
    ),
)
_HAND_EDITS = group(HandEdits, labels=array("i"), steps=several(_EDIT), repeatable=FLAG)
CLUSTERS = record(
    "clusters",
    group(
        _clusters,
        lambda clusters: {"run": clusters},
        run=_RUN,
        fitted=_CLUSTERING,
        wanted=optional(COUNT),
        complete_graph=FLAG,
        edits=since(3, optional(_HAND_EDITS)),
        unit=since(3, TEXT),
    ),
)
