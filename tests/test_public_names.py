"""Every name that a released manual has shown stays where it was, in a real module."""

from importlib import import_module

import pytest

NAMES = {
    "charts.catalogue": "plot_of plot_titles showing_of",
    "charts.map_chart": "map_chart",
    "charts.map_scene": "MapScene MapStyle",
    "charts.sheets.catalogue": "sheet_of",
    "core.checks": "as_dissimilarities",
    "data.attaching": "with_objects",
    "data.choices": "ChoiceNeeded",
    "data.importing": "Importer ImportOptions",
    "data.labels": "with_labels",
    "data.writers": "write_matrix",
    "export.figures": "export_figure figure_bytes save_figure",
    "export.report.page": "save_report",
    "export.script": "python_lines",
    "export.spreadsheets": "save_sheets",
    "export.style": "FigureStyle",
    "learning.evaluation.folds": "make_folds",
    "learning.evaluation.group_test": "compare_groups",
    "learning.evaluation.validation": "cross_validate",
}


@pytest.mark.parametrize("path", NAMES)
def test_the_manuals_names_are_defined_where_it_showed_them(path):
    module = import_module(f"explorer.{path}")
    assert {getattr(module, name).__module__ for name in NAMES[path].split()} == {module.__name__}
