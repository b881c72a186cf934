"""The cells of .xlsx, .xls and .ods files."""

import io
import re
import zipfile
from datetime import date, datetime

import numpy as np
import openpyxl
import pytest
import xlwt

from explorer import InputError, load
from explorer.data.choices import ChoiceNeeded
from explorer.data.importing import Importer, ImportOptions
from explorer.data.source import opened
from explorer.data.tables.rows import cell_rows
from explorer.data.tables.workbook import sheets_of
from tests.data.specimens import NAMES, TABLE, D, text, workbook

ODF = "urn:oasis:names:tc:opendocument:xmlns"


def xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("Sheet")
    for line, row in enumerate(rows):
        for at, value in enumerate(row):
            sheet.write(line, at, value)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def ods(rows):
    def cell(value):
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        content = f' office:value-type="{kind}"><text:p>{value}</text:p>' if value != "" else ">"
        return f"<table:table-cell{content}</table:table-cell>"

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Sheet">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return buffer.getvalue()


def xlsx(rows):
    return workbook(Sheet=rows)


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_a_matrix_and_its_classes_open_whatever_the_file_is_called(tmp_path, save):
    (tmp_path / "matrix.csv").write_bytes(save(TABLE))
    (tmp_path / "classes").write_bytes(save([("id", "site"), *zip(NAMES, "xxyy", strict=True)]))
    data = load(tmp_path / "matrix.csv", tmp_path / "classes")
    assert (data.names, data.labels) == (NAMES, tuple("xxyy"))
    np.testing.assert_array_equal(data.matrix(), D)


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_cells_keep_their_line_and_column(tmp_path, save):
    (tmp_path / "book").write_bytes(save([[""], [""], ["", "", "007", 7], [""], ["", "", "", 0.1]]))
    with opened(tmp_path / "book") as source:
        assert list(cell_rows(source)) == [(3, ["", "", "007", "7"]), (5, ["", "", "", "0.1"])]


def test_dates_errors_merged_cells_and_hidden_sheets_are_read_as_shown(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("hidden").sheet_state = "hidden"
    book.create_sheet("empty")
    book.active.append([None, "gut", date(2020, 3, 1), "#DIV/0!"])
    book.active.append([None, None, datetime(2020, 3, 1, 8, 30), True])
    book.active.merge_cells("B1:B2")
    book.save(tmp_path / "book.xlsx")
    with opened(tmp_path / "book.xlsx") as source, sheets_of(source) as (sheet,):
        assert list(sheet.rows()) == [
            (1, ["", "gut", "2020-03-01", "#DIV/0!"]),
            (2, ["", "gut", "2020-03-01 08:30:00", "True"]),
        ]
    assert not sheet.path.parent.exists()


def test_a_stray_cell_in_the_last_corner_is_named_as_the_cause(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(TABLE)))
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="stray cell"):
        load(tmp_path / "book.xlsx")


@pytest.mark.parametrize("save", [xls, ods])
def test_a_cut_off_workbook_is_whole_or_refused(tmp_path, save):
    content, refused = save(TABLE), 0
    for length in range(8, len(content), len(content) // 20):
        (tmp_path / "book").write_bytes(content[:length])
        try:
            np.testing.assert_array_equal(load(tmp_path / "book").matrix(), D)
        except InputError:
            refused += 1
    assert refused


COUNTS = [["id", "Poa", "Carex", "Vicia"], *([f"S{at}", at, 9 - at, at % 4] for at in range(6))]
SAMPLES = [["id", "diet"], *([f"S{at}", "hay" if at < 3 else "grain"] for at in range(5, -1, -1))]


def read(path, content, **options):
    path.write_bytes(content)
    return Importer(path).understand(ImportOptions(**options))


@pytest.mark.parametrize("swapped", [False, True])
def test_a_sheet_that_names_the_objects_is_their_sample_sheet(tmp_path, swapped):
    counts = list(zip(*COUNTS, strict=True)) if swapped else COUNTS
    content = workbook(samples=SAMPLES, counts=counts, again=COUNTS)
    with pytest.raises(ChoiceNeeded, match="Several sheets hold data") as several:
        read(tmp_path / "book", content)
    assert list(several.value.choices) == ["counts", "again"]
    found = read(tmp_path / "book", content, sheet="counts")
    assert (found.sheet, found.sheets) == ("counts", ("samples", "counts", "again"))
    assert found.finish().labels == ("hay",) * 3 + ("grain",) * 3


def test_the_user_chooses_the_sheet(tmp_path):
    content = workbook(distances=TABLE, counts=COUNTS)
    assert read(tmp_path / "book", content).content == "matrix"
    assert read(tmp_path / "book", content, sheet="Counts").size == 6
    with pytest.raises(ChoiceNeeded, match=r'no sheet "x".*"distances".*"counts"'):
        read(tmp_path / "book", content, sheet="x")


TWO_ROWS = [["id", "leaf", "", "stem", ""], ["", "length", "width", "length", "width"]]
TWO_ROWS += [[f"S{at}", 1.5 + at, 2.25, 7.5 - at, at / 8] for at in range(6)]


def merged_xlsx():
    book = openpyxl.load_workbook(io.BytesIO(xlsx([["Plants of 2020"], *TWO_ROWS])))
    for cells in ("A1:E1", "A2:A3", "B2:C2", "D2:E2"):
        book.active.merge_cells(cells)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("save", [merged_xlsx, lambda: text(TWO_ROWS, ",").encode()])
def test_a_heading_that_spans_columns_is_part_of_their_titles(tmp_path, save):
    found = read(tmp_path / "book", save())
    assert found.objects.features == ("leaf length", "leaf width", "stem length", "stem width")
    assert found.size == 6


def rewritten(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as before:
        members = {name: before.read(name) for name in before.namelist()}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as after:
        for name, member in members.items():
            after.writestr(name, re.sub(old, new, member))
    return buffer.getvalue()


def test_merged_cells_of_an_ods_file_belong_to_all_their_rows(tmp_path):
    content = ods([["id", "site"], ["a", "gut"], ["b", ""]])
    spanning = rb' table:number-rows-spanned="2"><text:p>gut'
    (tmp_path / "book").write_bytes(rewritten(content, b"><text:p>gut", spanning))
    with opened(tmp_path / "book") as source:
        assert list(cell_rows(source))[-1] == (3, ["b", "gut"])


@pytest.mark.parametrize("stored", [b"<v/>", b"<v>0</v>"])
def test_a_formula_that_was_never_computed_is_refused_on_its_own_sheet(tmp_path, stored):
    content = workbook(counts=COUNTS, sums=[*COUNTS, ["S9", 1, "=B2+B3", 2]])
    content = rewritten(content, rb"<v ?/>|<v></v>", stored)
    assert read(tmp_path / "book", content, sheet="counts").size == 6
    with pytest.raises(InputError, match=r'Sheet "sums".*formula in cell C8'):
        read(tmp_path / "book", content, sheet="sums")


def test_a_failed_formula_is_named_with_its_cell(tmp_path):
    failed = [[*COUNTS[0], "ratio"], *([*row, "#DIV/0!"] for row in COUNTS[1:])]
    with pytest.raises(InputError, match='"#DIV/0!" in cell E2'):
        read(tmp_path / "book", xlsx(failed))
    samples = [*SAMPLES[:-1], ["S0", "#REF!"]]
    data = read(tmp_path / "book", workbook(counts=COUNTS, samples=samples)).finish()
    assert data.labels[0] == "" and '"#REF!" in cell B7' in " ".join(data.notes)
