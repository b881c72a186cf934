"""A study as one HTML file that needs no other, runs no script and prints well."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from importlib.resources import files
from os import PathLike
from pathlib import Path

import jinja2

from explorer.charts.catalogue import Showing, showing_of
from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.core.progress import Progress, Step, silent, within
from explorer.export.report.blocks import Block, Heading, Items, Section, Text, is_brief, meanings
from explorer.export.report.data_sections import (
    data_section,
    edits_section,
    health_section,
    isolated_section,
    objects_in,
    suspects_section,
)
from explorer.export.report.evaluation import evaluation_section
from explorer.export.report.figures import overview
from explorer.export.report.folders import Folders
from explorer.export.report.methods import methods, program
from explorer.export.report.model import clustering_section, model_section
from explorer.export.report.references import cited_in
from explorer.export.report.summary import summary_section
from explorer.study.scorecard import Scorecard
from explorer.study.study import Study

_ENDINGS = (".html", ".htm")
_ASSETS = files("explorer.assets") / "report"


def save_report(
    study: Study,
    path: str | PathLike[str],
    progress: Progress = silent,
    showing: Showing | None = None,
    remarks: Sequence[str] = (),
) -> None:
    """Write a study as one web page. Nothing is trained or evaluated.

    Parameters
    ----------
    study : Study
        The study to report.
    path : str or path
        The HTML file.
    progress : callable, optional
        Called with each step of the work. It may raise `Cancelled`.
    showing : Showing, optional
        Gives the map, its style and the number of exemplars, but not its zoom or selection.
    remarks : sequence of str
        Sentences that end the summary.

    Raises
    ------
    InputError
        If the name is not that of a web page, or the file cannot be written.
    """
    require_html(path := Path(path))
    folders = Folders(study.data)
    # A figure's text is cut to fit and then drawn, so its paths must go before that.
    view = folders.removed_from(_whole_view(study, showing))
    sections = _sections(study, view, remarks, progress)
    title, sections = folders.removed_from((study.data.title, sections))
    progress(Step(0.98, "Writing the report"))
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (_ASSETS / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "meanings": meanings}
    environment.tests["brief"] = is_brief
    page = environment.get_template("page.html").render(
        title=title, sections=sections, program=program(), day=date.today().isoformat()
    )
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))


def require_html(path: Path) -> None:
    """Refuse a file name that is not that of a web page."""
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(f"A report is a web page. End “{path.name}” with .html.")


def _whole_view(study: Study, showing: Showing | None) -> Showing:
    own = showing_of(study)
    if showing is None:
        return own
    return replace(
        own,
        map_kind=showing.map_kind,
        map_axes=showing.map_axes,
        style=showing.style,
        selection=showing.selection.cleared,
        heat_order=showing.heat_order,
        trees=showing.trees,
    )


def _sections(
    study: Study, showing: Showing, remarks: Sequence[str], progress: Progress
) -> list[Section]:
    scores = study.scores_of(readout) if (readout := study.readout) else Scorecard()
    health = health_section(study, within(progress, 0, 0.15))
    figures = overview(showing, within(progress, 0.15, 0.55))
    suggestions = study.worth_a_look(within(progress, 0.55, 0.65))
    suspects, isolated = ([s for s in suggestions if s.kind == kind] for kind in ("label", "stray"))
    paragraphs = methods(study, figures.maps, figures.has_tree, figures.basis)
    described: list[Block] = [Text(paragraph, "methods") for paragraph in paragraphs]
    if references := cited_in(" ".join(paragraphs)):
        described += [Heading("References"), Items(references, "references")]
    sections = (
        summary_section(study, showing, objects_in(suspects), objects_in(isolated), remarks),
        model_section(showing, scores, within(progress, 0.65, 0.85)),
        figures.section,
        evaluation_section(showing, within(progress, 0.85, 0.9)),
        data_section(study),
        edits_section(study),
        Section("Methods", described),
        # The diagnostics come last. The summary warns of what they find.
        suspects_section(study, suspects),
        isolated_section(study, isolated),
        clustering_section(showing, within(progress, 0.9, 0.98)),
        health,
    )
    return [section for section in sections if section]
