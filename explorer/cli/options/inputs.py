"""The arguments that say what to open, shared by the window and every command."""

import argparse
from pathlib import Path
from typing import Any

from explorer.cli.options.flags import flag_of

_LABELLING = ("labels", "label_column", "ranges", "group_column")
HOW_TO_READ = (*_LABELLING, "kind", "missing", "content", "transpose")
_HOW_TO_MEASURE = ("measure", "prepare")


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--labels", type=Path, metavar="FILE", help="a table of names and classes")
    add("--label-column", metavar="NAME", help='the column of classes; "" for none')
    add(
        "--ranges",
        metavar="HOW",
        help="cut a measurement into classes: a number of ranges, at=4.5,6 for own cuts, or none",
    )
    add("--group-column", metavar="NAME", help='the column that marks replicates; "" for none')
    add("--kind", metavar="KIND", help="what a matrix holds: distance or similarity")
    add("--missing", metavar="HOW", help="for absent pairs: drop, shortest-path or most-distant")
    add(
        "--content",
        metavar="KIND",
        help="matrix, sequences, series, features, counts, alleles, ...",
    )
    add("--transpose", action=argparse.BooleanOptionalAction, help="the objects are the columns")
    add = parser.add_argument_group("measuring objects").add_argument
    add("--measure", metavar="NAME", help="edit, dtw, braycurtis, ncd, ...")
    add("--prepare", type=_steps, metavar="STEPS", help='steps before it, with commas; "" for none')
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting of the measure, such as indel=4.5 or substitution=costs.csv",
    )
    add(
        "--landmarks",
        type=_landmarks,
        default=argparse.SUPPRESS,
        metavar="N",
        help="compare with N objects and approximate the rest; none for all pairs; auto by default",
    )


def load_options(options: argparse.Namespace) -> dict[str, Any]:
    """The keywords for `explorer.load` that the user has set."""
    given = {key: getattr(options, key) for key in (*HOW_TO_READ, *_HOW_TO_MEASURE)}
    asked = dict(options.set) | {key: value for key, value in given.items() if value is not None}
    return asked | ({"landmarks": options.landmarks} if "landmarks" in options else {})


def number_or_word(text: str) -> float | str:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


def _landmarks(text: str) -> int | str | None:
    word = text.strip().lower()
    if word in ("auto", "none"):
        return None if word == "none" else word
    if not (digits := word.replace(",", "")).isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, none or auto")
    return int(digits)


def _steps(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def _setting(text: str) -> tuple[str, float | str]:
    name, equals, value = text.partition("=")
    if not equals or name in ("path", "progress"):
        raise argparse.ArgumentTypeError("write a measure's setting as NAME=VALUE")
    if name in (*HOW_TO_READ, *_HOW_TO_MEASURE, "landmarks"):
        raise argparse.ArgumentTypeError(f"{name} is no setting of a measure; use {flag_of(name)}")
    return name, number_or_word(value)
