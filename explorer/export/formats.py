"""The formats of figures and tables, apart from their writers: naming them loads nothing."""

from pathlib import Path

from explorer.core.errors import InputError

FIGURE_FORMATS = {
    "svg": "SVG drawing",
    "pdf": "PDF document",
    "png": "PNG picture",
    "tiff": "TIFF picture",
}
TABLE_FORMATS = {"xlsx": "Excel workbook", "csv": "CSV table"}


def ending_of(path: Path) -> str:
    ending = path.suffix.lower().lstrip(".")
    return "tiff" if ending == "tif" else ending


def figure_format(path: Path) -> str:
    if (ending := ending_of(path)) not in FIGURE_FORMATS:
        endings = ", ".join(f".{ending}" for ending in FIGURE_FORMATS)
        raise InputError(f"“{path.name}” names no figure format. End it with one of: {endings}.")
    return ending


def table_format(path: Path) -> str:
    if (ending := ending_of(path)) not in TABLE_FORMATS:
        raise InputError(f"“{path.name}” names no table format. End it with .csv or .xlsx.")
    return ending
