"""The parser of each command, and of the window."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from explorer.cli.options.evaluation import add_evaluation_arguments
from explorer.cli.options.export import add_export_arguments
from explorer.cli.options.inputs import add_input_arguments
from explorer.cli.options.models import add_cluster_arguments, add_model_arguments

PROGRAM = "prototype-explorer"
# Their own modules load NumPy. A test keeps these equal to them.
MAPS = ("pcoa", "metric", "nonmetric", "tsne")
HOLDS = ("objects", "dissimilarities", "similarities")
_FILE_HELP = "a matrix, a file or folder of objects, or a saved study"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """On one line, like every other refusal."""
        self.exit(2, f"{message[0].upper()}{message[1:]}. See “{self.prog} --help”.\n")


def _parser(
    command: str, description: str, example: str, json: bool = False
) -> argparse.ArgumentParser:
    parser = _Parser(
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
    if json:
        parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    add_input_arguments(parser)
    return parser


def _add_output(
    parser: argparse.ArgumentParser,
    help: str,
    required: bool = True,
    type: Callable[[str], object] = Path,
) -> None:
    add = parser.add_argument
    add("-o", "--output", type=type, required=required, metavar="OUT", help=help)
    add("--overwrite", action="store_true", help="replace what exists, unless it is an input")


def window_parser() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<10}{make().description}" for name, make in COMMANDS.items())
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
    return _parser(
        "info", "Say what a file holds, and check its matrix.", "info spectra.csv", json=True
    )


def _convert() -> argparse.ArgumentParser:
    parser = _parser(
        "convert",
        "Write the dissimilarities as CSV, PHYLIP, lsmat or npz.",
        "convert strings.csv -o matrix.npz --set indel=4.5 --set substitution=costs.csv",
    )
    _add_output(parser, "the matrix to write")
    parser.add_argument("--format", help="csv, phylip, lsmat or npz; by default as OUT ends")
    return parser


def _cluster() -> argparse.ArgumentParser:
    parser = _parser(
        "cluster", "Find clusters of any shape.", "cluster distances.csv -o clusters.csv", json=True
    )
    add_cluster_arguments(parser)
    _add_output(parser, "write each object's cluster as CSV", required=False)
    return parser


def _evaluate() -> argparse.ArgumentParser:
    parser = _parser(
        "evaluate",
        "Cross-validate a classifier, or test whether groups differ.",
        "evaluate spectra.csv --label-column species --group-column culture",
        json=True,
    )
    add_model_arguments(parser, clusters=False)
    add_evaluation_arguments(parser)
    return parser


def _train() -> argparse.ArgumentParser:
    parser = _parser(
        "train",
        "Train a model and save it as a study, to open in the window.",
        "train strings.csv --per-class 3 --exemplars 3 --accuracy -o strings.study",
    )
    _add_output(parser, "the study to write")
    add = parser.add_argument
    add("--add", type=Path, metavar="NEW", help="add objects to a study, and extend its model")
    add("--holds", choices=HOLDS, help="what NEW holds")
    add("--link", action="store_true", help="refer to a large .npy matrix instead of copying it")
    add("--map", choices=MAPS, help="pcoa by default")
    add_model_arguments(parser, clusters=True)
    add_evaluation_arguments(parser)
    return parser


def _report() -> argparse.ArgumentParser:
    parser = _parser(
        "report",
        "Write a study, or a data file with defaults, as one web page.",
        "report distances.csv --labels samples.tsv -o report.html",
    )
    _add_output(parser, "the HTML file to write")
    add = parser.add_argument
    add("--map", choices=MAPS, help="the study's, or pcoa")
    add_model_arguments(parser, clusters=True)
    add_evaluation_arguments(parser, scaled=True)
    return parser


def _export() -> argparse.ArgumentParser:
    parser = _parser(
        "export",
        "Write a study's figures and tables as files.",
        "export work.study -o map.pdf --preset one-column --greyscale",
    )
    # As text, since a path would lose the / that asks for a folder.
    _add_output(parser, "a file, or a folder for several", type=str)
    add_export_arguments(parser, MAPS)
    return parser


def _classify() -> argparse.ArgumentParser:
    parser = _parser(
        "classify",
        "Classify new cases with a saved study, or with labelled data.",
        "classify work.study new.csv -o classes.csv",
        json=True,
    )
    parser.usage = "%(prog)s FILE NEW [options]\n       %(prog)s FILE --needs [options]"
    add = parser.add_argument
    new = add("new", type=Path, metavar="NEW", help="new objects, or their dissimilarities")
    new.required = False  # With nargs="?", it could not follow an option.
    add("--needs", action="store_true", help="name the objects that NEW must be compared with")
    add("--holds", choices=HOLDS, help="what NEW holds, where it could be either")
    _add_output(parser, "write the table as .csv or .xlsx", required=False)
    add_model_arguments(parser, clusters=False)
    return parser


COMMANDS: dict[str, Callable[[], argparse.ArgumentParser]] = {
    "info": _info,
    "train": _train,
    "evaluate": _evaluate,
    "classify": _classify,
    "cluster": _cluster,
    "report": _report,
    "export": _export,
    "convert": _convert,
}
