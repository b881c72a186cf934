"""One matrix in every dress that delimited text has."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from explorer import InputError, load
from explorer.core.progress import silent
from explorer.data.contents import Contents
from explorer.data.matrices import repairs
from explorer.data.matrices.repairs import repaired
from explorer.data.tables import body, layout, square

WORDS = ["alder", "E. coli 2", "001", "NA", "1e5", "3.10", 'a,b;"c"', "=1+1", "#7", "Tromsø"]
NAMES = {
    "words": WORDS,
    "numbers": ["101", "7", "23", "4", "15", "230", "42", "8", "9", "55"],
    "from zero": [str(number) for number in range(10)],
}
SHAPES = {
    "square": lambda row, column: True,
    "no diagonal": lambda row, column: row != column,
    "lower": lambda row, column: column <= row,
    "strictly lower": lambda row, column: column < row,
    "upper": lambda row, column: column >= row,
    "strictly upper": lambda row, column: column > row,
}
DIALECTS = [(",", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", "."), ("|", "."), (",", ",")]


def distances(n):
    return squareform(pdist(np.random.default_rng(n).normal(size=(n, 3)))).round(5)


def table(matrix, names, shape="square", header="", row_names=True, ragged=False):
    """Rows of cells. `header` is the corner cell, "absent" for no corner, or None."""
    rows = []
    for row, values in enumerate(matrix):
        cells = [value if SHAPES[shape](row, at) else "" for at, value in enumerate(values)]
        if ragged:
            cells = [cell for cell in cells if cell != ""]
        rows.append([names[row]] * row_names + cells)
    corner = [header] if row_names and header != "absent" else []
    return rows if header is None else [corner + list(names), *rows]


def as_text(rows, separator=",", decimal="."):
    def written(cell):
        text = cell if isinstance(cell, str) else str(cell).replace(".", decimal)
        needs_quotes = separator in text or '"' in text or (separator == " " and not text)
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    return "".join(separator.join(map(written, row)) + "\n" for row in rows)


@pytest.fixture
def opened(tmp_path):
    def open_text(text, encoding="utf-8", **options):
        path = tmp_path / "matrix.txt"
        path.write_bytes(text.encode(encoding))
        return load(path, **options)

    return open_text


@pytest.mark.parametrize("n", [4, 10])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("ids", NAMES)
def test_every_layout_gives_the_same_matrix(opened, n, shape, ids):
    matrix, names, wrong = distances(n), tuple(NAMES[ids][:n]), []
    layouts = product(["", "id", "absent", None], [True, False], [False, True])
    for at, (header, row_names, ragged) in enumerate(layouts):
        if (ragged and shape in ("square", "no diagonal")) or (not row_names and header):
            continue
        numbers_only = ids != "words" and header in (None, "absent" if row_names else "")
        if numbers_only and shape != "square" and (row_names or header is not None):
            continue  # A triangle with unmarked numeric names is a triangle of one more object.
        dialect = DIALECTS[(at + n) % len(DIALECTS)]
        text = as_text(table(matrix, names, shape, header, row_names, ragged), *dialect)
        expected = names if row_names or header is not None else tuple(map(str, range(1, n + 1)))
        try:
            data = opened(text)
            if data.names != expected or not np.array_equal(data.matrix(), matrix):
                wrong.append(f"misread\n{text}")
        except InputError as error:
            wrong.append(f"{error}\n{text}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("ids", NAMES)
@pytest.mark.parametrize("shape", ["square", "strictly lower", "upper"])
@pytest.mark.parametrize(
    "dress",
    [
        lambda rows: [["Distances between sites"], [], *rows],
        lambda rows: [["Table 1", "", "", ""], ["Year", "2020"], [""] * 11, *rows],
        lambda rows: [["# made on 3 May", "version 2"], *rows[:3], ["# a remark"], *rows[3:]],
        lambda rows: [["", "", *row, "", ""] for row in rows],
        lambda rows: [[*row[:3], "", *row[3:]] for row in rows],
        lambda rows: [line for row in rows for line in (row, [""] * len(row))],
        lambda rows: [*rows, [], ["Source: field notes", "unpublished"], ["Printed", "2020"]],
        lambda rows: [*rows, ["Total", *[9.5] * 10]],
    ],
)
def test_titles_comments_and_empty_cells_around_a_matrix_change_nothing(opened, ids, shape, dress):
    data = opened(as_text(dress(table(distances(10), NAMES[ids], shape))))
    assert data.names == tuple(NAMES[ids])
    np.testing.assert_array_equal(data.matrix(), distances(10))


def test_names_in_any_script_stay_as_typed(opened):
    names = ("東京", "Москва", "القاهرة", "<b>x</b>", "$a$", "../x", "🦠", "1_2")
    assert opened(as_text(table(distances(8), names))).names == names


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\nb,1,,\nc,2,3,\n",
        "  a b\nb 1\nc 2 3\n",
        ",b,c\na,1,2\nb,,3\n",
        ",a,b\na,,\nb,1,\nc,2,3\n",
        ",a,b,c\na,0,0,0\nb,1,0,0\nc,2,3,0\n",
        ",a,b,c\na,-,1,2\nb,1,-,3\nc,2,3,-\n",
        "id,0,1,2\na,0,1,2\nb,1,0,3\nc,2,3,0\n",
        "a\nb\t1\nc\t2\t3\n",
        ',"id",c,a,b\n1,a,2,0,1\n2,b,3,1,0\n3,c,0,2,3\n',
        '"sample\nname",a,b,c,Total\na,0,1,2,3\nb,1,0,3,4\nc,2,3,0,5\n',
        "# a b c\n0 1 2\n1 0 3\n2 3 0\n",
        "sep=;\n;a;b;c\na;0;1;2\nb;1;0;3\nc;2;3;0\n",
        ",c,a,b\na,2,0,1\nb,3,1,0\nc,0,2,3\n",
        '"","a","b","c"\n"1",0,1,2\n"2",1,0,3\n"3",2,3,0\n',
        '"a" "b" "c"\n"1" 0 1 2\n"2" 1 0 3\n"3" 2 3 0\n',
        ",V1,V2,V3\na,0,1,2\nb,1,0,3\nc,2,3,0\n",
        ",0,1,2\na,0,1,2\nb,1,0,3\nc,2,3,0\n",
        "#OTU ID\ta\tb\tc\na\t0\t1\t2\nb\t1\t0\t3\nc\t2\t3\t0",
        ' , "a" , "b" , "c"\n a , 0 , 1 , 2\n b , 1 , 0 , 3\n c , 2 , 3 , 0\n',
    ],
)
def test_abridged_and_hand_typed_tables_open(opened, text):
    data = opened(text)
    assert data.names == ("a", "b", "c")
    assert data.matrix().tolist() == [[0, 1, 2], [1, 0, 3], [2, 3, 0]]


def test_columns_of_text_beside_the_matrix_can_serve_as_classes(opened):
    names, sites = [f"s{number}" for number in range(12)], ["site", *["gut", "skin"] * 6]
    rows = table(distances(12), names)
    rows = [[row[0], site, *row[1:], "checked"] for row, site in zip(rows, sites, strict=True)]
    data = opened(as_text(rows, ";", ","), label_column="site")
    np.testing.assert_array_equal(data.matrix(), distances(12))
    assert data.labels == tuple(sites[1:])


def test_whole_distances_without_names_are_not_taken_for_ids(opened):
    line = np.abs(np.subtract.outer(range(5), range(5)))
    np.testing.assert_array_equal(opened(as_text(line.tolist())).matrix(), line)


@pytest.mark.parametrize("big", ["1,234.5", "1.234,5", "1 234,5", "1'234.5"])
def test_separators_between_thousands_are_read(opened, big):
    assert opened(f";a;b\na;0;{big}\nb;{big};0\n").matrix()[0, 1] == 1234.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (";a;b;c\na;0;850;1,234\nb;850;0;3\nc;1,234;3;0\n", 'line 2, "1,234" could be'),
        (",a,b,c\na,0,1,2\nb,1,0,3\n", 'not square.* 2 rows and 3 columns.*"c" is absent'),
        ("0,1,2,4\n1,0,3,5\n2,3,0,6\n", "not square"),
        ("x,y\n" + "1.5,2\n3,4.5\n" * 9, "not square"),
        ("x,y\n" + "1.5,2\n3,4.5\n" * 3000, "not square"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2", "Line 4 has 1 value instead of 3.*cut off"),
        (",a,b,c\na,0,1,2\nb,1,3\nc,2,3,0\n", "Line 3 has 2 values instead of 3"),
        ("a,0\nb,1,0\nc,2,0\nd,4,5,6,0\ne,7,8,9,1,0\n", "Line 3 has 2 values instead of 3"),
        (",a,b,c\na,0,1,2\nb,1,0,3,9\nc,2,3,0\n", "Line 3 has 5 cells, but the header only 4"),
        (",a,b,c\na,0,l,2\nb,1,0,3\nc,2,3,0\n", 'Line 2 has "l" where a number'),
        (",a,b,c\na,0,1,2\nb,1,0,#REF!\nc,2,3,0\n", 'Line 3 has "#REF!"'),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3x,0\n", 'Line 4 has "3x"'),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n" * 2, '"a" appears twice, in line 2 and line 6'),
        (",a,b,a\na,0,1,2\nb,1,0,3\na,2,3,0\n", '"a" appears twice, in line 2 and line 4'),
        (",x,y,z\na,5,1,2\nb,7,3,3\nc,2,9,4\n", "not a matrix of dissimilarities"),
        (",b,a,z\na,1,0,2\nb,0,1,3\nc,3,2,0\n", "different objects"),
        ("id,class\na,gut\nb,skin\n", "no table of numbers"),
        (",a\na,0\n", "only one object"),
        (" \n\n", "empty"),
        ("\x00\x01\x02\x03\x04" * 9, "binary"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "table").write_text(text)
    with pytest.raises(InputError, match=message):
        repaired(Contents(tmp_path / "table").matrix(silent), "", None, None, silent)


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25, 1e-60])
@pytest.mark.parametrize(("separator", "decimal"), DIALECTS)
def test_a_large_file_agrees_with_pandas(tmp_path, monkeypatch, scale, separator, decimal):
    monkeypatch.setattr(layout, "LARGE_CELLS", 0)
    monkeypatch.setattr(body, "SMALL_BYTES", 0)
    monkeypatch.setattr(square, "LARGE_CELLS", 0)
    matrix = squareform(pdist(np.random.default_rng(0).normal(size=(30, 2))) ** 4) * scale
    names = [f'site "{number}"' for number in range(30)]
    frame = pd.DataFrame(matrix, names, names).mask(np.eye(30, dtype=bool))
    frame.to_csv(tmp_path / "big", sep=separator, decimal=decimal, na_rep="NA", index_label="id")
    data = load(tmp_path / "big")
    assert data.names == tuple(names)
    assert data.matrix().dtype == (np.float64 if scale == 1e-60 else np.float32)
    np.testing.assert_allclose(data.matrix(), matrix, rtol=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("style", ["{}", "{:.6f}", "{:.14f}"])
def test_long_rows_are_read_exactly(opened, monkeypatch, shape, dialect, style):
    monkeypatch.setattr(body, "SMALL_BYTES", 0)
    matrix = squareform(pdist(np.random.default_rng(0).normal(size=(30, 2))))
    cells = np.vectorize(style.format)(matrix)
    typed = np.char.replace(cells, ".", dialect[1]).tolist()
    rows = table(typed, [f"s{number}" for number in range(30)], shape)
    np.testing.assert_array_equal(opened(as_text(rows, *dialect)).matrix(), cells.astype(float))


@pytest.mark.parametrize("small_bytes", [0, 1e9])
@pytest.mark.parametrize("cell", ["1x", "1e", "1.2.3", "NAx", "1e999", "1_2"])
def test_a_faulty_cell_in_a_large_file_is_refused(opened, monkeypatch, cell, small_bytes):
    monkeypatch.setattr(layout, "LARGE_CELLS", 0)
    monkeypatch.setattr(body, "SMALL_BYTES", small_bytes)
    rows = table(distances(20), [f"s{number}" for number in range(20)])
    rows[15][3] = cell
    with pytest.raises(InputError, match=r"[Ll]ine 16"):
        opened(as_text(rows))


@pytest.mark.parametrize("upper", [False, True])
def test_a_bare_triangle_gets_its_diagonal_without_a_second_copy(tmp_path, monkeypatch, upper):
    monkeypatch.setattr(repairs, "new_square", lambda *_: pytest.fail("It was copied."))
    whole = squareform(np.random.default_rng(0).integers(1, 999, 435) / 8)
    rows = (whole[at, at + 1 :] if upper else whole[at + 1, : at + 1] for at in range(29))
    (tmp_path / "D.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    np.testing.assert_array_equal(load(tmp_path / "D.csv").matrix(), whole)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_names_that_are_mostly_symbols_do_not_make_a_file_binary(opened, encoding):
    names = ("±1", "5µg", "20°C", "“a”")
    rows = [f"{name},{','.join(str(abs(i - j)) for j in range(4))}" for i, name in enumerate(names)]
    assert opened("\n".join([",".join(["", *names]), *rows]), encoding).names == names
