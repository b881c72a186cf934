"""The options of every command, and of the window."""

import argparse
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from explorer.core.errors import InputError
from explorer.core.wording import typed_number
from explorer.data.choices import ChoiceNeeded
from explorer.export.style import (
    DEFAULT_PRESET,
    DEFAULT_STYLE,
    FIGURE_FORMATS,
    LEGENDS,
    MM_PER_INCH,
    PRESETS,
    TABLE_FORMATS,
)
from explorer.learning.evaluation.defaults import DEFAULT_FOLDS, DEFAULT_PERMUTATIONS
from explorer.learning.methods import METHODS, TASKS, methods_for
from explorer.learning.methods.method import CLUSTERS, Method, Task
from explorer.learning.methods.settings import (
    SEED,
    ByClass,
    Count,
    Options,
    PerClass,
    Setting,
    Switch,
)

_FLAGS = {each.key: each.flag for m in METHODS.values() for each in m.settings if each.flag}
_ONLY_IN_PYTHON = re.compile(r"(, or 'auto')?, or None(?=\.$)")
_LABELLING = ("labels", "label_column", "ranges", "group_column")
HOW_TO_READ: tuple[str, ...] = (*_LABELLING, "kind", "missing", "content", "transpose", "sheet")
HOW_TO_READ += ("header", "aligned", "columns", "rank", "least_depth", "triangle", "top", "average")
_HOW_TO_MEASURE = ("measure", "prepare", "download")
_MILLIMETRES = {"": 1, "mm": 1, "cm": 10, "in": MM_PER_INCH}
PROGRAM = "prototype-explorer"
# Their own modules load NumPy. A test keeps these equal to them.
MAPS = ("pcoa", "metric", "nonmetric", "tsne", "classifier")
HOLDS = ("objects", "dissimilarities", "similarities")
EXEMPLAR_COUNT = 3
_FILE_HELP = "a matrix, a file or folder of objects, or a saved study"


def flag_of(setting: str) -> str:
    """Return the option that stands for a keyword of Python."""
    return _FLAGS.get(setting, "--" + setting.replace("_", "-"))


def in_flags(refusal: InputError, options: argparse.Namespace) -> str:
    """Reword a refusal so that it names options instead of keywords."""
    message = str(refusal)
    if isinstance(refusal, ChoiceNeeded) and refusal.option == "transpose":
        columns, rows = (refusal.choices[key] for key in ("True", "False"))
        return f"{refusal.question} Add --transpose ({columns}) or --no-transpose ({rows})."
    if isinstance(refusal, ChoiceNeeded) and refusal.option == "download":
        instead = refusal.choices["False"].lower()
        return f"{refusal.question} Add --download or, for a data file, --no-download ({instead})."
    if isinstance(refusal, ChoiceNeeded):
        if refusal.option == "label_column" and "" not in refusal.choices:
            message += ' Give "" for none.'
        return message.replace(f"Set {refusal.option} to", f"Set {flag_of(refusal.option)} to")
    subject = re.match(r"[a-z_]+(?= (is|cannot be|names|for) )", message)
    if subject and subject[0] in options:
        return flag_of(subject[0]) + _ONLY_IN_PYTHON.sub("", message[subject.end() :])
    return message


def _add_input_arguments(parser: argparse.ArgumentParser) -> None:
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
    add("--triangle", metavar="HALF", help="of a matrix whose halves differ: lower, upper, average")
    add("--top", type=float, metavar="N", help="the top of the scale of similarities")
    add("--missing", metavar="HOW", help="for absent pairs: drop, shortest-path or most-distant")
    add(
        "--content",
        metavar="KIND",
        help="matrix, sequences, series, features, counts, alleles, ...",
    )
    add("--transpose", action=argparse.BooleanOptionalAction, help="the objects are the columns")
    add("--header", action=argparse.BooleanOptionalAction, help="the first row holds titles")
    add("--aligned", action=argparse.BooleanOptionalAction, help="the sequences are an alignment")
    add("--sheet", metavar="NAME", help="the sheet of a workbook that holds the data")
    add(
        "--columns",
        action="append",
        metavar="TITLE=ROLE",
        help="name, class, replicate, compare, metadata or ignore, for a column or a range "
        "FIRST:LAST; may be repeated",
    )
    add("--rank", metavar="RANK", help="add taxa up to genus, family, ...; or mothur's cut-off")
    add("--least-depth", type=float, metavar="READS", help="leave out samples with fewer reads")
    add("--average", action="store_const", const=True, help="average the replicates of spectra")
    add = parser.add_argument_group("measuring objects").add_argument
    add("--measure", metavar="NAME", help="edit, dtw, braycurtis, ncd, ...")
    add("--prepare", type=_steps, metavar="STEPS", help='steps before it, with commas; "" for none')
    add(
        "--download",
        action=argparse.BooleanOptionalAction,
        help="fetch the pretrained model for photographs or texts, if it is not here yet",
    )
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a setting of the measure, such as indel=4.5, or for spectra range_from=3000",
    )
    add(
        "--landmarks",
        type=_landmarks,
        default=argparse.SUPPRESS,
        metavar="N",
        help="compare with N objects and approximate the rest; none for all pairs; auto by default",
    )


def load_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords for `explorer.load` that the user has set."""
    given = {key: getattr(options, key) for key in (*HOW_TO_READ, *_HOW_TO_MEASURE)}
    given["columns"] = options.columns and ",".join(options.columns)
    asked = dict(options.set) | {key: value for key, value in given.items() if value is not None}
    return asked | ({"landmarks": options.landmarks} if "landmarks" in options else {})


def _number_or_word(text: str) -> float | str:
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
    return name, _number_or_word(value)


def _add_model_arguments(parser: argparse.ArgumentParser, clusters: bool) -> None:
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
        _add_cluster_arguments(parser)


def _add_cluster_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the settings that only clusterings have."""
    group, shared = parser.add_argument_group("clustering"), _of_prototypes()
    for key, setting in _flagged(methods_for(CLUSTERS)).items():
        if key not in shared:
            group.add_argument(setting.flag, **_argument(setting))


def asks_for_model(options: argparse.Namespace) -> bool:
    """Tell whether any option describes a model to train."""
    named = getattr(options, "task", None) or getattr(options, "method", None)
    return bool(named or _given(options).keys() - {SEED.key})


def estimator_of(options: argparse.Namespace, usual_task: Task) -> Any:
    """Make the estimator of the first method that has all the given settings."""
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
    """Return the methods that --task and --method leave open, those of the usual task first."""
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
    """Return the keywords of `add_argument` for a setting. One that is not given stays None."""
    named = {"dest": setting.key, "help": setting.help.replace("%", "%%")}
    match setting:
        case Switch(takes_word=True):
            return named | {"choices": (setting.default, setting.on)}
        case Switch():
            return named | {"action": "store_const", "const": setting.on}
        case PerClass():
            return named | {"type": _counts, "metavar": "N|auto|gut=3,skin=1"}
        case ByClass():
            return named | {"type": _counts, "metavar": setting.metavar}
        case Count():
            return named | {"type": int, "metavar": setting.metavar}
        case Options(takes_numbers=False):
            return named | {"choices": tuple(setting.choices)}
        case Options():
            words = [choice for choice in setting.choices if isinstance(choice, str)]
            return named | {"type": _number_or_word, "metavar": "|".join([setting.metavar, *words])}
    return named | {"type": _number_or_word, "metavar": setting.metavar}


def _given(options: argparse.Namespace) -> dict[str, Any]:
    values = {key: getattr(options, key, None) for key in _flagged(METHODS.values())}
    return {key: value for key, value in values.items() if value is not None}


def _counts(text: str) -> object:
    if "=" not in text:
        return _number_or_word(text)
    pairs = (part.rpartition("=") for part in text.split(","))
    return {name.strip(): _number_or_word(count.strip()) for name, _, count in pairs}


def _add_evaluation_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("evaluation").add_argument
    add("--accuracy", action="store_true", help="cross-validate, beside the baselines")
    add("--against-k", action="store_true", help="the accuracy with K objects a prototype")
    add("--reliance", action="store_true", help="rank the columns, taxa or peaks that it goes by")
    add("--paper-table", action="store_true", help="Table 1 of Hammer et al., for this data")
    add(
        "--permanova",
        nargs="?",
        const="",
        metavar="COLUMN",
        help="PERMANOVA and PERMDISP of the classes, or of a column",
    )
    for flag, purpose in (
        ("--adjust-for", "PERMANOVA after accounting for this column"),
        ("--categories", "in PERMANOVA, this column's numbers are codes and not amounts"),
    ):
        add(flag, action="append", default=[], metavar="COLUMN", help=f"{purpose}; may be repeated")
    add(
        "--independent-copies",
        action="store_true",
        help="in PERMANOVA, exact copies are independent observations; by default they count once",
    )
    add("--folds", type=int, metavar="N", help=f"{DEFAULT_FOLDS} by default, fewer for large data")
    add("--repeats", type=int, metavar="N", help="by default 1 to 5, more for small data")
    add("--no-baselines", dest="baselines", action="store_false", help="skip k-NN, SVM and forest")
    add(
        "--permutations",
        type=int,
        default=DEFAULT_PERMUTATIONS,
        metavar="N",
        help="%(default)s by default",
    )


def asks_for_evidence(options: argparse.Namespace) -> bool:
    """Tell whether any option asks for an evaluation."""
    asked = (options.accuracy, options.against_k, options.reliance, options.paper_table)
    return any(asked) or asks_for_group_test(options)


def asks_for_group_test(options: argparse.Namespace) -> bool:
    """Tell whether any option asks for PERMANOVA."""
    details = (options.adjust_for, options.categories, options.independent_copies)
    return options.permanova is not None or any(details)


def _add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--figure",
        action="append",
        default=[],
        metavar="KEY",
        help="map, exemplars, deciding-cases, traits, states, heat-map, dendrogram, spanning-tree, "
        "confusion, roc, against-k, reliance, sigma, cost; several in one file become panels; "
        "map:COLUMN and spanning-tree:COLUMN have a colouring of their own",
    )
    add(
        "--table",
        action="append",
        default=[],
        metavar="KEY",
        help="objects, prototypes, types, traits, exemplars, weights, scores, ...",
    )
    add(
        "--format",
        action="append",
        default=[],
        type=str.lower,
        choices=(*FIGURE_FORMATS, *TABLE_FORMATS),
        help="of the files in a folder; pdf and csv by default",
    )
    add = parser.add_argument_group("printing").add_argument
    add("--preset", choices=PRESETS, default=DEFAULT_PRESET, help="%(default)s by default")
    add("--width", type=_length, dest="width_mm", metavar="LENGTH", help="such as 85mm or 3.5in")
    add("--height", type=_length, dest="height_mm", metavar="LENGTH", help="as needed by default")
    add("--dpi", type=float, metavar="N", help=f"{DEFAULT_STYLE.dpi} by default")
    add("--font-size", type=float, metavar="POINTS")
    for title in ("--title", "--x-title", "--y-title"):
        add(title, metavar="TEXT")
    add("--no-caption", dest="caption", action="store_false", default=None)
    add(
        "--per-row",
        type=int,
        metavar="N",
        help="panels side by side; two where they fit by default",
    )
    add("--legend", choices=LEGENDS)
    add("--greyscale", action="store_true", default=None, help="greys, shapes and dashes")
    add("--transparent", action="store_true", default=None, help="no white background")
    add = parser.add_argument_group("what is shown").add_argument
    add("--map", choices=MAPS, help="the study's by default")
    add("--colour-by", metavar="WHAT", help="class, prediction, prototype, cluster or a column")
    add(
        "--filter",
        action="append",
        default=[],
        metavar="COLUMN=VALUES",
        help="show on the map and the spanning tree only country=A,B or date=2019..2020-06; may be "
        "repeated",
    )
    add(
        "--type",
        action="append",
        default=[],
        dest="column_type",
        metavar="COLUMN=TYPE",
        help='correct a column\'s type, as in "date=date, day first"',
    )
    add("--outlines", choices=("hulls", "ellipses"), help="around each colour on the map")
    add("--graph", action="store_true", help="join neighbouring prototypes on the map")
    add(
        "--object-names",
        action=argparse.BooleanOptionalAction,
        help="on the map; up to 40 by default",
    )
    add("--pictures", action="store_true", help="draw the objects themselves on the map")
    add("--arrows", action="store_true", help="draw the columns that fit the map best")
    add("--order", choices=("class", "prototype", "tree", "file"), help="of the heat map")
    add("--linkage", choices=("single", "average", "complete"), help="of the dendrogram")
    add("--strip", action="append", default=[], metavar="WHAT", help="beside it; may be repeated")
    add("--log-scale", action=argparse.BooleanOptionalAction, help="of its axis")
    add("--cluster", metavar="NAME", help="limit the spanning tree to one cluster")
    add(
        "-k",
        "--exemplars",
        type=int,
        default=EXEMPLAR_COUNT,
        metavar="K",
        help="a prototype; %(default)s by default",
    )
    add(
        "--among",
        choices=("members", "all"),
        default="members",
        help="where exemplars come from: a prototype's own members by default, or any class",
    )


def _length(text: str) -> float:
    """Read a length, and return it in millimetres."""
    match = re.fullmatch(r"\s*(\d*[.,]?\d+)\s*(mm|cm|in|)\s*", text.lower())
    if not match:
        raise argparse.ArgumentTypeError("write a length such as 85mm, 8.5cm or 3.5in")
    return typed_number(match[1]) * _MILLIMETRES[match[2]]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Refuse on one line, like every other refusal."""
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
    _add_input_arguments(parser)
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
    """Make the parser for the program without a command, whose help lists the commands."""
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
    _add_cluster_arguments(parser)
    _add_output(parser, "write each object's cluster as CSV", required=False)
    return parser


def _evaluate() -> argparse.ArgumentParser:
    parser = _parser(
        "evaluate",
        "Cross-validate a classifier, or test whether groups differ.",
        "evaluate spectra.csv --label-column species --group-column culture",
        json=True,
    )
    _add_model_arguments(parser, clusters=False)
    _add_evaluation_arguments(parser)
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
    _add_model_arguments(parser, clusters=True)
    _add_evaluation_arguments(parser)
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
    _add_model_arguments(parser, clusters=True)
    _add_evaluation_arguments(parser)
    return parser


def _export() -> argparse.ArgumentParser:
    parser = _parser(
        "export",
        "Write a study's figures and tables as files.",
        "export work.study -o map.pdf --preset one-column --greyscale",
    )
    # As text, since a path would lose the / that asks for a folder.
    _add_output(parser, "a file, or a folder for several", type=str)
    _add_export_arguments(parser)
    return parser


def _classify() -> argparse.ArgumentParser:
    parser = _parser(
        "classify",
        "Classify new cases with a model file, a saved study or labelled data.",
        "classify work.study new.csv -o classes.csv",
        json=True,
    )
    parser.usage = "%(prog)s FILE NEW [options]\n       %(prog)s FILE --needs [options]"
    add = parser.add_argument
    new = add("new", type=Path, metavar="NEW", help="new objects, or their dissimilarities")
    new.required = False  # With nargs="?", it could not follow an option.
    add("--needs", action="store_true", help="name the objects that NEW must be compared with")
    add("--holds", choices=HOLDS, help="what NEW holds, where it could be either")
    add(
        "--strictness",
        type=float,
        metavar="SHARE",
        help="the share of ordinary cases that may be flagged, such as 0.1",
    )
    _add_output(parser, "write the table as .csv or .xlsx", required=False)
    _add_model_arguments(parser, clusters=False)
    return parser


def _share() -> argparse.ArgumentParser:
    parser = _parser(
        "share",
        "Write a study's model alone, or a copy of the study, for someone else.",
        "share work.study -o work.model --numbers",
    )
    _add_output(parser, "a .model file, or a .study without history and excluded objects")
    add = parser.add_argument
    add("--list", action="store_true", help="say what OUT would hold, and write nothing")
    add("--numbers", action="store_true", help="in a model, replace object names by numbers")
    add("--smaller", action="store_true", help="train a model of deciding cases, and take that")
    add("--drop-column", action="append", default=[], metavar="NAME", help="leave it out of a copy")
    return parser


COMMANDS: dict[str, Callable[[], argparse.ArgumentParser]] = {
    "info": _info,
    "train": _train,
    "evaluate": _evaluate,
    "classify": _classify,
    "cluster": _cluster,
    "report": _report,
    "export": _export,
    "share": _share,
    "convert": _convert,
}
