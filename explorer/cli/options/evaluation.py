"""The arguments that ask for evidence."""

import argparse

from explorer.learning.evaluation.defaults import DEFAULT_FOLDS, DEFAULT_PERMUTATIONS


def add_evaluation_arguments(parser: argparse.ArgumentParser, scaled: bool = False) -> None:
    """If `scaled`, the command itself chooses the number of folds unless it is given."""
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
    usual = f"{DEFAULT_FOLDS} by default" + ", fewer for large data" * scaled
    add("--folds", type=int, default=None if scaled else DEFAULT_FOLDS, metavar="N", help=usual)
    add("--repeats", type=int, metavar="N", help="by default 1 to 5, more for small data")
    add("--no-baselines", dest="baselines", action="store_false", help="skip k-NN and the SVM")
    add(
        "--permutations",
        type=int,
        default=DEFAULT_PERMUTATIONS,
        metavar="N",
        help="%(default)s by default",
    )


def asks_for_evidence(options: argparse.Namespace) -> bool:
    asked = (options.accuracy, options.against_k, options.paper_table)
    return any(asked) or asks_for_group_test(options)


def asks_for_group_test(options: argparse.Namespace) -> bool:
    details = (options.adjust_for, options.categories, options.independent_copies)
    return options.permanova is not None or any(details)
