"""The arguments that describe a model, shared by the commands that train one."""

import argparse
from typing import Any

import explorer
from explorer.cli.options.flags import flag_of
from explorer.cli.options.inputs import number_or_word
from explorer.core.errors import InputError

_TASKS = {
    "classify": "RelationalGLVQ",
    "typical": "RelationalNeuralGas",
    "clusters": "SupportVectorClustering",
}
_SHARED = (
    "n_exemplars",
    "median",
    "training",
    "metric",
    "random_state",
    "patch_size",
    "n_landmarks",
)
_SETTINGS = {
    "classify": ("prototypes_per_class", "exemplar_rule", "geometry", "cost", *_SHARED),
    "typical": ("n_prototypes", *_SHARED),
    "clusters": ("n_clusters", "sigma", "outlier_share", "C", "random_state"),
}


def add_model_arguments(parser: argparse.ArgumentParser, clusters: bool) -> None:
    add = parser.add_argument_group("the model").add_argument
    tasks = list(_TASKS)[: 3 if clusters else 2]
    add("--task", choices=tasks, help="by default, the one that the other options belong to")
    add(
        "--per-class",
        dest="prototypes_per_class",
        type=_counts,
        metavar="N",
        help="prototypes a class: auto, a number, or a list such as gut=3,skin=1",
    )
    add("--prototypes", dest="n_prototypes", type=int, metavar="N", help="typical cases to find")
    add("--exemplars", dest="n_exemplars", type=int, metavar="K", help="deciding cases a prototype")
    add("--exemplar-rule", choices=("optimised", "nearest"), help="how those are chosen")
    add("--median", action="store_const", const=True, help="prototypes are real cases")
    add("--geometry", choices=("auto", "given", "squared", "rbf"), help="rbf is kernel GLVQ")
    add("--cost", choices=("glvq", "soft"), help="soft is robust soft LVQ")
    add("--training", choices=("batch", "paper"), help="paper: stochastic steps, random start")
    add("--vectors", dest="metric", action="store_const", const="euclidean", help="on the features")
    add("--patch-size", type=int, metavar="N", help="one pass, N objects at a time")
    add("--train-landmarks", dest="n_landmarks", type=int, metavar="N", help="train on N columns")
    add("--seed", dest="random_state", type=int, metavar="N", help="0 by default")
    if clusters:
        add_cluster_arguments(parser)


def add_cluster_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("clustering").add_argument
    add("--clusters", dest="n_clusters", type=int, metavar="K", help="how many, if you know")
    add("--sigma", type=number_or_word, help="a number, auto, or (with labels) criterion or grid")
    add("--outlier-share", type=float, metavar="SHARE", help="the soft margin, between 0 and 1")
    add("-C", type=float, help="the soft margin as in the paper: 1 / (objects * share)")


def asks_for_model(options: argparse.Namespace) -> bool:
    return bool(getattr(options, "task", None) or _given(options).keys() - {"random_state"})


def estimator_of(options: argparse.Namespace, usual_task: str) -> Any:
    given = _given(options)
    fitting = (task for task in (usual_task, *_TASKS) if given.keys() <= set(_SETTINGS[task]))
    task = getattr(options, "task", None) or next(fitting, usual_task)
    if foreign := [key for key in given if key not in _SETTINGS[task]]:
        flag = flag_of(foreign[0])
        raise InputError(f"{flag} is no setting of the task “{task}”. Leave it out, or set --task.")
    fixed = {"metric": "precomputed"} if task == "clusters" else {}
    return getattr(explorer, _TASKS[task])(**given, **fixed)


def _given(options: argparse.Namespace) -> dict[str, Any]:
    values = {key: getattr(options, key, None) for keys in _SETTINGS.values() for key in keys}
    return {key: value for key, value in values.items() if value is not None}


def _counts(text: str) -> object:
    if "=" not in text:
        return number_or_word(text)
    pairs = (part.rpartition("=") for part in text.split(","))
    return {name.strip(): number_or_word(count.strip()) for name, _, count in pairs}
