"""The options of `export`."""

import argparse
import re
from collections.abc import Sequence

from explorer.core.wording import typed_number
from explorer.export.formats import FIGURE_FORMATS, TABLE_FORMATS
from explorer.export.style import DEFAULT_PRESET, DEFAULT_STYLE, LEGENDS, MM_PER_INCH, PRESETS
from explorer.study.selection import Selection

_MILLIMETRES = {"": 1, "mm": 1, "cm": 10, "in": MM_PER_INCH}


def add_export_arguments(parser: argparse.ArgumentParser, maps: Sequence[str]) -> None:
    add = parser.add_argument
    add(
        "--figure",
        action="append",
        default=[],
        metavar="KEY",
        help="map, exemplars, deciding-cases, heat-map, confusion, against-k, sigma or cost",
    )
    add(
        "--table",
        action="append",
        default=[],
        metavar="KEY",
        help="objects, prototypes, exemplars, weights, scores, ...",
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
    add("--legend", choices=LEGENDS)
    add("--greyscale", action="store_true", default=None, help="greys, shapes and dashes")
    add("--transparent", action="store_true", default=None, help="no white background")
    add = parser.add_argument_group("what is shown").add_argument
    add("--map", choices=maps, help="the study's by default")
    add("--colour-by", metavar="WHAT", help="class, prediction, prototype, cluster or a column")
    add("--outlines", choices=("hulls", "ellipses"), help="around each colour on the map")
    add("--graph", action="store_true", help="join neighbouring prototypes on the map")
    add("--order", choices=("class", "prototype", "tree", "file"), help="of the heat map")
    add(
        "-k",
        "--exemplars",
        type=int,
        default=Selection.exemplar_count,
        metavar="K",
        help="a prototype; %(default)s by default",
    )


def _length(text: str) -> float:
    """In millimetres."""
    match = re.fullmatch(r"\s*(\d*[.,]?\d+)\s*(mm|cm|in|)\s*", text.lower())
    if not match:
        raise argparse.ArgumentTypeError("write a length such as 85mm, 8.5cm or 3.5in")
    return typed_number(match[1]) * _MILLIMETRES[match[2]]
