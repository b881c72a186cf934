"""`export`: a study's figures and tables, as one file or as a folder of them."""

import argparse
import re
from dataclasses import fields, replace
from pathlib import Path

from explorer.charts.catalogue import ALIASES, Showing, plot_of, plot_titles, showing_of
from explorer.charts.encoding import column_of, key_named
from explorer.charts.map_scene import MapStyle
from explorer.charts.pictures import painter_for
from explorer.charts.plots.cards import MOST_CASES
from explorer.charts.plots.trees import TreeStyle
from explorer.charts.sheets.catalogue import sheet_of, sheet_titles
from explorer.cli import share
from explorer.cli.files import check_output, study_of
from explorer.cli.terminal import progress_line
from explorer.core.errors import InputError
from explorer.core.files import refuse_input, unwritable
from explorer.core.progress import Progress, within
from explorer.core.wording import listed
from explorer.data.dataset import Dataset
from explorer.data.subsets import Condition, condition, described, meeting
from explorer.export.newick import NEWICK_FORMATS, save_newick
from explorer.export.spreadsheets import save_sheets
from explorer.export.style import (
    FIGURE_FORMATS,
    TABLE_FORMATS,
    FigureStyle,
    ending_of,
    preset_style,
)
from explorer.study.archive.layout import MODEL_SUFFIX
from explorer.study.comparison import Selection
from explorer.study.study import Study

_NO_NAME = re.compile(r"\W")

Plan = dict[Path, list[str]]
"""The keys of what each file holds."""


def run(options: argparse.Namespace) -> None:
    output = Path(options.output)
    if output.suffix.lower() == MODEL_SUFFIX:
        plain = {"list": False, "numbers": False, "smaller": False, "drop_column": []}
        return share.run(argparse.Namespace(**vars(options), **plain))
    folder = output.is_dir() or not output.suffix or options.output.endswith(("/", "\\"))
    check_output(options, output, folder)
    if folder and output.is_dir():
        # Which other files there will be is known only once the study is open.
        for path in _folder_plan(options, output, ["map"], ["objects"]):
            check_output(options, path)
    elif not folder:
        _check_file(options, output)
    given = ((field.name, getattr(options, field.name)) for field in fields(FigureStyle))
    style = replace(preset_style(options.preset), **{k: v for k, v in given if v is not None})
    if not 1 <= options.exemplars <= MOST_CASES:
        raise InputError(f"Give --exemplars from 1 to {MOST_CASES}, not {options.exemplars}.")
    with progress_line() as progress:
        study = study_of(options, within(progress, 0, 0.3))
        showing = _showing(study, options, within(progress, 0.3, 0.3))
        figures, tables = list(plot_titles(showing)), list(sheet_titles(showing))
        asked = [key.partition(":") for key in options.figure]
        _check_keys("figure", [ALIASES.get(key, key) for key, _, _ in asked], figures)
        for wanted in filter(None, (wanted for _, _, wanted in asked)):
            colours = key_named(wanted, showing.data, showing.readout)
            _require_order(showing.data, column_of(colours, showing.data))
        _check_keys("table", options.table, tables)
        if folder:
            plan = _folder_plan(options, output, figures, tables)
            inputs = study.files.inputs(study.snapshot())
            _make(output)
            for path in plan:
                refuse_input(path, inputs)
                check_output(options, path)
        else:
            plan = _file_plan(options, output, tables)
        writing, written = within(progress, 0.3, 1), list[Path]()
        for done, (path, keys) in enumerate(plan.items()):
            part = within(writing, done / len(plan), (done + 1) / len(plan))
            written += _write(path, keys, showing, style, part)
    print("\n".join(f"Wrote {path}" for path in written))


def _check_file(options: argparse.Namespace, output: Path) -> None:
    ending, endings = ending_of(output), (*FIGURE_FORMATS, *TABLE_FORMATS, *NEWICK_FORMATS)
    if ending not in endings:
        raise InputError(
            f"“{output.name}” names no format. End it with .{', .'.join(endings)}, or with / for "
            "a folder."
        )
    if set(options.format) - {ending}:
        raise InputError(f"“{output.name}” names its format already. Leave out --format.")
    if ending in NEWICK_FORMATS and (options.table or set(options.figure) - {"dendrogram"}):
        raise InputError(f"“{output.name}” can hold only the dendrogram. Give a folder instead.")
    is_figure = ending not in TABLE_FORMATS
    own, other = (options.figure, options.table) if is_figure else (options.table, options.figure)
    if other or (len(set(own)) > 1 and ending == "csv"):
        holds = "only figures" if is_figure else "one table" if ending == "csv" else "only tables"
        raise InputError(f"“{output.name}” can hold {holds}. Give a folder as the output.")


def _check_keys(noun: str, keys: list[str], offered: list[str]) -> None:
    for key in keys:
        if key not in offered:
            raise InputError(f"This study has no {noun} “{key}”. It has: {', '.join(offered)}.")


def _showing(study: Study, options: argparse.Namespace, progress: Progress) -> Showing:
    for text in options.column_type:
        study.set_column_type(*_column_and_value(text, study.data, "ST=category"))
    if options.map not in (None, study.map_choice[0]):
        study.show_map(options.map, progress=progress)
    showing = showing_of(study)
    colours = key_named(options.colour_by, showing.data, showing.readout)
    strips = tuple(key_named(text, showing.data, showing.readout) or "" for text in options.strip)
    for key in (colours, *strips):
        _require_order(showing.data, column_of(key, showing.data))
    if options.pictures and painter_for(showing.data) is None:
        raise InputError("These objects have no pictures. Leave out --pictures.")
    filters = tuple(_filter(text, showing.data) for text in options.filter)
    return replace(
        showing,
        style=MapStyle(
            colours,
            outlines=options.outlines,
            graph=options.graph or None,
            filters=filters,
            object_names=options.object_names,
            pictures=options.pictures,
            arrows=options.arrows,
        ),
        selection=Selection(exemplar_count=options.exemplars, among=options.among),
        heat_order=options.order,
        trees=TreeStyle(
            options.linkage,
            strips or None,
            options.log_scale,
            colours,
            *_part(showing, options.cluster, filters),
        ),
    )


def _part(
    showing: Showing, cluster: str | None, filters: tuple[Condition, ...]
) -> tuple[tuple[int, ...], str]:
    """Return the objects of the spanning tree and what they are, or nothing for all objects."""
    kept, words = meeting(showing.data, filters), [described(filters)] * bool(filters)
    if cluster is not None:
        readout = showing.readout
        if not (readout and readout.clusters):
            raise InputError("This study has no clusters. Find some first, or leave out --cluster.")
        if cluster not in readout.names:
            raise InputError(f"There is no cluster “{cluster}”. There are {listed(readout.names)}.")
        kept &= readout.winners == readout.names.index(cluster)
        words.insert(0, f"cluster {cluster}")
    return (tuple(kept.nonzero()[0].tolist()), "; ".join(words)) if words else ((), "")


def _column_and_value(text: str, data: Dataset, example: str) -> tuple[str, str]:
    """Split COLUMN=VALUE, where either side may hold an equals sign of its own."""
    splits = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text) if sign == "="]
    if not splits:
        raise InputError(f"“{text}” lacks an equals sign. Write it as in {example}.")
    return next((pair for pair in splits if data.has_column(pair[0])), splits[0])


def _filter(text: str, data: Dataset) -> Condition:
    title, wanted = _column_and_value(text, data, "country=A,B or date=2019..2020")
    if wanted in data.cells_of(title):
        return condition(data, title, wanted)
    low, is_range, high = wanted.partition("..")
    if not is_range:
        return condition(data, title, [value.strip() for value in wanted.split(",")])
    _require_order(data, title)
    return condition(data, title, low=low, high=high)


def _require_order(data: Dataset, title: str) -> None:
    if title and (question := data.column(title).question):
        ways = "; ".join(
            f'--type "{title}={key}" ({text})' for key, text in question.choices.items()
        )
        raise InputError(f"{question.question} Add one of: {ways}.")


def _file_plan(options: argparse.Namespace, output: Path, tables: list[str]) -> Plan:
    usual = {"csv": ["objects"], "xlsx": tables}
    keys = options.figure or options.table or usual.get(ending_of(output), ["map"])
    return {output: list(dict.fromkeys(keys))}


def _folder_plan(
    options: argparse.Namespace, folder: Path, figures: list[str], tables: list[str]
) -> Plan:
    """Plan a file for each of these figures and tables, unless the options name some."""
    if options.figure or options.table:
        figures, tables = options.figure, list(dict.fromkeys(options.table))
    plan: Plan = {}
    for ending in [ending for ending in options.format if ending in FIGURE_FORMATS] or ["pdf"]:
        plan |= {folder / f"{_NO_NAME.sub('-', key)}.{ending}": [key] for key in figures}
    if "csv" in options.format or "xlsx" not in options.format:
        plan |= {folder / f"{key}.csv": [key] for key in tables}
    if "xlsx" in options.format and tables:
        plan[folder / "tables.xlsx"] = tables
    return plan


def _make(folder: Path) -> None:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise unwritable(folder, error) from error


def _write(
    path: Path, keys: list[str], showing: Showing, style: FigureStyle, progress: Progress
) -> list[Path]:
    if ending_of(path) in NEWICK_FORMATS:
        save_newick(showing, path, progress)
        return [path]
    if ending_of(path) in TABLE_FORMATS:
        sheets = [sheet_of(key, showing, within(progress, 0, 0.5)) for key in keys]
        save_sheets(sheets, path, within(progress, 0.5, 1))
        return [path]
    from explorer.export.figures import save_figure

    plots = [
        plot_of(key, showing, within(progress, at / len(keys) / 2, (at + 1) / len(keys) / 2))
        for at, key in enumerate(keys)
    ]
    return save_figure(plots, path, style, within(progress, 0.5, 1))
