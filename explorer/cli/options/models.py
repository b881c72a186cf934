"""The arguments that describe a model, built from the methods' settings."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any

from explorer.cli.options.inputs import number_or_word
from explorer.core.errors import InputError
from explorer.learning.methods import METHODS, TASKS, methods_for
from explorer.learning.methods.method import CLUSTERS, Method, Task
from explorer.learning.methods.settings import SEED, Count, Options, PerClass, Setting, Switch


def add_model_arguments(parser: argparse.ArgumentParser, clusters: bool) -> None:
    """Add the choice of task and method, and all their settings."""
    tasks = [task for task in TASKS if clusters or task is not CLUSTERS]
    methods = [method for method in METHODS.values() if method.task in tasks]
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--task",
        choices=[task.key for task in tasks],
        help="By default, the one that the other options belong to.",
    )
    group.add_argument(
        "--method",
        choices=[method.key for method in methods],
        metavar="METHOD",
        help=" ".join(f"{method.key}: {method.help}" for method in methods),
    )
    for setting in _of_prototypes().values():
        group.add_argument(setting.flag, **_argument(setting))
    if clusters:
        add_cluster_arguments(parser)


def add_cluster_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the settings that only clusterings have."""
    group, shared = parser.add_argument_group("clustering"), _of_prototypes()
    for key, setting in _flagged(methods_for(CLUSTERS)).items():
        if key not in shared:
            group.add_argument(setting.flag, **_argument(setting))


def asks_for_model(options: argparse.Namespace) -> bool:
    named = getattr(options, "task", None) or getattr(options, "method", None)
    return bool(named or _given(options).keys() - {SEED.key})


def estimator_of(options: argparse.Namespace, usual_task: Task) -> Any:
    """The estimator of the first method that has all the given settings."""
    given, candidates = _given(options), _candidates(options, usual_task)
    fitting = (method for method in candidates if given.keys() <= _flagged([method]).keys())
    method = next(fitting, candidates[0])
    if foreign := [key for key in given if key not in _flagged([method])]:
        flag = _flagged(METHODS.values())[foreign[0]].flag
        if foreign[0] in _flagged(methods_for(method.task)):
            owner, remedy = f"method “{method.key}”", "--method"
        else:
            owner, remedy = f"task “{method.task.key}”", "--task"
        raise InputError(f"{flag} is no setting of the {owner}. Leave it out, or set {remedy}.")
    return method.make(given)


def _candidates(options: argparse.Namespace, usual_task: Task) -> Sequence[Method]:
    """The methods that --task and --method leave open, those of the usual task first."""
    task, key = getattr(options, "task", None), getattr(options, "method", None)
    left = [m for m in METHODS.values() if task in (None, m.task.key) and key in (None, m.key)]
    if not left:
        raise InputError(f"The method “{key}” does not do the task “{task}”. Leave out --task.")
    return sorted(left, key=lambda method: method.task is not usual_task)


def _flagged(methods: Iterable[Method]) -> dict[str, Setting]:
    return {each.key: each for method in methods for each in method.settings if each.flag}


def _of_prototypes() -> dict[str, Setting]:
    return _flagged(method for method in METHODS.values() if method.task is not CLUSTERS)


def _argument(setting: Setting) -> dict[str, Any]:
    """The keywords of `add_argument`. A setting that is not given stays None."""
    named = {"dest": setting.key, "help": setting.help.replace("%", "%%")}
    match setting:
        case Switch():
            return named | {"action": "store_const", "const": setting.on}
        case PerClass():
            return named | {"type": _counts, "metavar": "N|auto|gut=3,skin=1"}
        case Count():
            return named | {"type": int, "metavar": setting.metavar}
        case Options(takes_numbers=False):
            return named | {"choices": tuple(setting.choices)}
        case Options():
            words = [choice for choice in setting.choices if isinstance(choice, str)]
            return named | {"type": number_or_word, "metavar": "|".join([setting.metavar, *words])}
    return named | {"type": number_or_word, "metavar": setting.metavar}


def _given(options: argparse.Namespace) -> dict[str, Any]:
    values = {key: getattr(options, key, None) for key in _flagged(METHODS.values())}
    return {key: value for key, value in values.items() if value is not None}


def _counts(text: str) -> object:
    if "=" not in text:
        return number_or_word(text)
    pairs = (part.rpartition("=") for part in text.split(","))
    return {name.strip(): number_or_word(count.strip()) for name, _, count in pairs}
