import subprocess
import sys
from xml.etree import ElementTree

import openpyxl
import pytest
from PIL import Image

from explorer.charts.catalogue import plot_titles, showing_of
from explorer.charts.sheets.catalogue import sheet_titles
from explorer.cli.main import main
from tests.export.figure_samples import classified
from tests.samples import blobs, write_csv


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classified(2, "long").save("a.study")
    return lambda *words: main(["export", "a.study", *words])


def test_a_folder_gets_every_figure_and_table(export, tmp_path):
    showing = showing_of(classified(2, "long"))
    assert export("-o", "all", "--format", "svg") == 0
    names = [f"{key}.svg" for key in plot_titles(showing)]
    names += [f"{key}.csv" for key in sheet_titles(showing)]
    assert sorted(path.name for path in (tmp_path / "all").iterdir()) == sorted(names)
    assert export("-o", "v1.2/", "--figure=cost", "--table=objects", "--format=xlsx") == 0
    assert {path.name for path in (tmp_path / "v1.2").iterdir()} == {"cost.pdf", "tables.xlsx"}


def test_several_figures_in_one_file_are_panels_and_exemplars_can_be_of_any_class(export):
    assert export("-o", "a.svg", "--figure=cost", "--figure=exemplars", "--among=all") == 0
    text = " ".join(each.text or "" for each in ElementTree.parse("a.svg").findall(".//{*}text"))
    assert "(A) Cost curve" in text and "(B) " in text and "of any class" in text


def test_a_file_gets_the_figure_or_the_tables_as_asked(export):
    assert (
        export("-o", "a.png", "--width=3.5in", "--height=7,62cm", "--dpi=100", "--greyscale") == 0
    )
    with Image.open("a.png") as image:
        assert (image.size, image.mode) == ((350, 300), "L")
    options = ["--title=Mine", "--map=metric", "--colour-by=Predicted class", "--outlines=hulls"]
    assert export("-o", "a.svg", *options) == 0
    texts = {element.text for element in ElementTree.parse("a.svg").findall(".//{*}text")}
    assert {"Mine", "MDS 1", "Predicted class"} <= texts
    assert export("-o", "a.xlsx", "--table=exemplars", "--table=objects", "-k", "5") == 0
    assert [sheet.max_row for sheet in openpyxl.load_workbook("a.xlsx")] == [11, 41]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o a.doc", ".svg"),
        ("-o a.study", "is an input"),
        ("-o no/a.svg", "no folder"),
        ("-o a.svg --figure map --table objects", "only figures"),
        ("-o a.csv --figure map", "one table"),
        ("-o a.svg --format pdf", "--format"),
        ("-o out --figure map --figure sigma", "It has: map"),
        ("-o out --table nothing", "It has: objects"),
        ("-o out --colour-by nothing", "“Class”"),
        ("-o out -k 0", "--exemplars"),
        ("-o a.png --width 3.5", "from 30"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(export, tmp_path, capsys, words, cause):
    assert export(*words.split()) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["a.study"]


def test_an_input_in_the_output_folder_is_not_overwritten(tmp_path, capsys):
    matrix = write_csv(blobs(), tmp_path)[0].rename(tmp_path / "objects.csv")
    before = matrix.read_bytes()
    assert main(["export", str(matrix), "-o", str(tmp_path)]) == 2
    assert "is an input" in capsys.readouterr().err and matrix.read_bytes() == before


def test_help_needs_no_heavy_library():
    script = (
        "import sys\nfrom explorer.cli.main import main\n"
        "try: main(['export', '--help'])\n"
        "finally: print({'numpy', 'matplotlib', 'PySide6'} & set(sys.modules))"
    )
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "example:" in said and said.endswith("set()\n")
