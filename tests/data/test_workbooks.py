"""The cells of .xlsx, .xls and .ods files."""

import io
import zipfile
from datetime import date, datetime

import numpy as np
import openpyxl
import pytest
import xlwt

from explorer import InputError, load
from explorer.data.source import opened
from explorer.data.tables.rows import cell_rows
from explorer.data.tables.workbook import sheets_of
from tests.data.specimens import NAMES, TABLE, D, workbook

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
    with opened(tmp_path / "book.xlsx") as source, sheets_of(source) as (sheet, empty):
        assert not list(empty.rows())
        assert list(sheet.unmerged_rows()) == [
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
