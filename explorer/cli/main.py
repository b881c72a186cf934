"""The `prototype-explorer` command. A command's module is imported only to run it."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from explorer.cli.export_arguments import add_export_arguments
from explorer.cli.inputs import add_input_arguments
from explorer.cli.models import add_cluster_arguments, add_model_arguments
from explorer.cli.scheduler import on_cluster
from explorer.core.errors import InputError
from explorer.data.choices import ChoiceNeeded

PROGRAM = "prototype-explorer"
REFUSED, INTERRUPTED = 2, 130
_FILE_HELP = "a matrix, a file or folder of objects, or a saved study"


def _parser(command: str, description: str, example: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"{PROGRAM} {command}".strip(),
        usage=f"%(prog)s {'FILE' if command else '[FILE]'} [options]",
        description=description,
        epilog=f"example:\n  {PROGRAM} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if command:
        parser.add_argument("file", type=Path, metavar="FILE", help=_FILE_HELP)
        parser.add_argument(
            "--scheduler", metavar="ADDRESS", help="measure and cross-validate on a Dask cluster"
        )
        parser.add_argument(
            "--matrix", type=Path, metavar="FILE", help="where a study's linked matrix has moved to"
        )
    add_input_arguments(parser)
    return parser


def _window() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<10}{make().description}" for name, make in _COMMANDS.items())
    parser = _parser(
        "",
        "Open the window, to learn, map and read prototypes of objects.\n\n"
        f"commands that need no display (each has its own --help):\n{commands}",
        "distances.csv --labels samples.tsv",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help=_FILE_HELP)
    source.add_argument("--example", metavar="NAME", help="a built-in example, such as digits")
    return parser


def _info() -> argparse.ArgumentParser:
    parser = _parser("info", "Say what a file holds, and check its matrix.", "info spectra.csv")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    return parser


def _convert() -> argparse.ArgumentParser:
    parser = _parser(
        "convert",
        "Write the dissimilarities as CSV, PHYLIP, lsmat or npz.",
        "convert strings.csv -o matrix.npz --set indel=4.5 --set substitution=costs.csv",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    parser.add_argument("--format", help="csv, phylip, lsmat or npz; by default as OUT ends")
    return parser


def _cluster() -> argparse.ArgumentParser:
    parser = _parser(
        "cluster", "Find clusters of any shape.", "cluster distances.csv -o clusters.csv"
    )
    add_cluster_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="OUT", help="write each object's cluster as CSV")
    add("--json", action="store_true", help="print JSON instead of text")
    return parser


def _evaluate() -> argparse.ArgumentParser:
    parser = _parser(
        "evaluate",
        "Cross-validate a classifier, or test whether groups differ.",
        "evaluate spectra.csv --label-column species --group-column culture",
    )
    add_model_arguments(parser, clusters=False)
    _add_evaluation_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    return parser


def _train() -> argparse.ArgumentParser:
    parser = _parser(
        "train",
        "Train a model and save it as a study, to open in the window.",
        "train strings.csv --per-class 3 --exemplars 3 --accuracy -o strings.study",
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the study to write")
    add("--overwrite", action="store_true", help="replace OUT if it exists")
    add("--add", type=Path, metavar="NEW", help="add objects to a study, and extend its model")
    add("--holds", choices=("objects", "dissimilarities", "similarities"), help="what NEW holds")
    add("--link", action="store_true", help="refer to a large .npy matrix instead of copying it")
    add("--map", choices=("pcoa", "metric", "nonmetric", "tsne"), help="pcoa by default")
    add_model_arguments(parser, clusters=True)
    _add_evaluation_arguments(parser)
    return parser


def _report() -> argparse.ArgumentParser:
    parser = _parser(
        "report",
        "Write a study, or a data file with defaults, as one web page.",
        "report distances.csv --labels samples.tsv -o report.html",
    )
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the HTML file to write")
    add("--map", choices=("pcoa", "metric", "nonmetric", "tsne"), help="the study's, or pcoa")
    add_model_arguments(parser, clusters=True)
    _add_evaluation_arguments(parser, folds=None)
    return parser


def _export() -> argparse.ArgumentParser:
    parser = _parser(
        "export",
        "Write a study's figures and tables as files.",
        "export work.study -o map.pdf --preset one-column --greyscale",
    )
    add_export_arguments(parser)
    return parser


def _add_evaluation_arguments(parser: argparse.ArgumentParser, folds: int | None = 10) -> None:
    add = parser.add_argument_group("evaluation").add_argument
    add("--accuracy", action="store_true", help="cross-validate, beside the baselines")
    add("--against-k", action="store_true", help="the accuracy with K objects a prototype")
    add("--paper-table", action="store_true", help="Table 1 of Hammer et al., for this data")
    add(
        "--permanova",
        nargs="?",
        const="",
        metavar="COLUMN",
        help="PERMANOVA and PERMDISP of the classes, or of a column",
    )
    usual = "10 by default" + ", fewer for large data" * (folds is None)
    add("--folds", type=int, default=folds, metavar="N", help=usual)
    add("--repeats", type=int, metavar="N", help="by default 1 to 5, more for small data")
    add("--no-baselines", dest="baselines", action="store_false", help="skip k-NN and the SVM")
    add("--permutations", type=int, default=999, metavar="N", help="999 by default")


def _classify() -> argparse.ArgumentParser:
    parser = _parser(
        "classify",
        "Classify new cases with a saved study, or with labelled data.",
        "classify work.study new.csv -o classes.csv",
    )
    parser.usage = "%(prog)s FILE NEW [options]\n       %(prog)s FILE --needs [options]"
    add = parser.add_argument
    new = add("new", type=Path, metavar="NEW", help="new objects, or their dissimilarities")
    new.required = False  # With nargs="?", it could not follow an option.
    add("--needs", action="store_true", help="name the objects that NEW must be compared with")
    add(
        "--holds",
        choices=("objects", "dissimilarities", "similarities"),
        help="what NEW holds, where it could be either",
    )
    add("-o", "--output", type=Path, metavar="OUT", help="write the table as .csv or .xlsx")
    add("--json", action="store_true", help="print JSON instead of text")
    add_model_arguments(parser, clusters=False)
    return parser


_COMMANDS: dict[str, Callable[[], argparse.ArgumentParser]] = {
    "info": _info,
    "train": _train,
    "evaluate": _evaluate,
    "classify": _classify,
    "cluster": _cluster,
    "report": _report,
    "export": _export,
    "convert": _convert,
}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    command = words.pop(0) if words and words[0] in _COMMANDS else "window"
    options = _COMMANDS.get(command, _window)().parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None and command != "window":
        # A server's scheduler stops a job this way.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with on_cluster(getattr(options, "scheduler", None)):
            import_module(f"explorer.cli.{command}").run(options)
    except InputError as error:
        message = str(error)
        if isinstance(error, ChoiceNeeded):
            flag = "--" + error.option.replace("_", "-")
            message = message.replace(f"Set {error.option} to", f"Set {flag} to")
        print(message, file=sys.stderr)
        return REFUSED
    except MemoryError:
        print("There is not enough free memory for that. Close other programs.", file=sys.stderr)
        return REFUSED
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it closes the stream.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        print("Stopped. No file was left half written.", file=sys.stderr)
        return INTERRUPTED
    return 0
