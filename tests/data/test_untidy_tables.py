"""Every untidy way to save a table, crossed with every use of one."""

import csv
import gzip
import io
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import InputError, load
from explorer.data import source
from explorer.data.new_cases.reading import read_new_cases
from explorer.data.tables import body, layout
from tests.data.specimens import workbook

NAMES = ["alder", "E. coli 2", "001", "Tromsø", 'a,b;"c"', "3.10", "fir", "oak"]
NEW = ["new 1", "007", "Šibenik"]
SITES = ["gut", "left palm"] * 4
POINTS = np.random.default_rng(0).normal(5, 2, (11, 3)).round(3)
D = cdist(POINTS, POINTS).round(4)
TITLES = ["length", "width", "mass"]


def framed(titles, names, values):
    return [["id", *titles], *([name, *row] for name, row in zip(names, values, strict=True))]


TABLES = {
    "matrix": framed(NAMES, NAMES, D[:8, :8].tolist()),
    "pairs": [["from", "to", "distance"]]
    + [[NAMES[i], NAMES[j], float(D[i, j])] for i, j in combinations(range(8), 2)],
    "objects": framed(TITLES, NAMES, POINTS[:8].tolist()),
    "metadata": framed(["site", "pH"], NAMES[::-1], [[site, 6.5] for site in SITES[::-1]]),
    "new objects": framed(TITLES, NEW, POINTS[8:].tolist()),
    "new values": framed(NAMES, NEW, D[8:, :8].tolist()),
}


def text(rows, separator=",", decimal=".", encoding="utf-8", end="\n", quoting=csv.QUOTE_MINIMAL):
    cells = ([c if isinstance(c, str) else str(c).replace(".", decimal) for c in r] for r in rows)
    writer = csv.writer(
        out := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting
    )
    writer.writerows(cells)
    return out.getvalue().encode(encoding)


def padded(rows):
    return [row + [""] * (max(map(len, rows)) - len(row)) for row in rows]


def with_units(rows):
    units = ["" if isinstance(cell, str) else "mm" for cell in rows[1]]
    return [rows[0], units, *rows[1:]]


DRESSES = {
    "plain": lambda rows: rows,
    "title": lambda rows: [["Field notes"], *rows],
    "titles": lambda rows: [["Table 1"], ["Year", "2020"], [], *rows],
    "padded title": lambda rows: padded([["Field notes, 2020"], [], *rows]),
    "comments": lambda rows: [["# made on 3 May", "by hand"], *rows[:3], ["# sic"], *rows[3:]],
    "units": with_units,
    "blank rows": lambda rows: [line for row in rows for line in (row, [""] * len(row))],
    "blank columns": lambda rows: [["", *row[:2], "", *row[2:], ""] for row in rows],
    "footer": lambda rows: [*rows, [], ["Source: field notes"], ["Printed", "2020"]],
    "totals": lambda rows: [*rows, ["Total", *("" if c == str(c) else 9.5 for c in rows[1][1:])]],
    "code fence": lambda rows: [["```"], *rows, ["```"]],
    "no corner": lambda rows: [rows[0][1:], *rows[1:]],
    "empty corner": lambda rows: [["", *rows[0][1:]], *rows[1:]],
    "repeated header": lambda rows: [*rows[:3], rows[0], *rows[3:]],
}
FORMS = {
    "commas": text,
    "semicolons": lambda rows: text(rows, ";", ",", "cp1252", "\r\n"),
    "tabs": lambda rows: text(rows, "\t", ".", "utf-16", "\r\n"),
    "tabs and decimal commas": lambda rows: text(rows, "\t", ",", "utf-8-sig", "\r"),
    "bars": lambda rows: text(rows, "|"),
    "blanks": lambda rows: text(rows, " ", quoting=csv.QUOTE_ALL),
    "all in quotes": lambda rows: text(rows, ",", ",", quoting=csv.QUOTE_ALL),
    "gzip": lambda rows: gzip.compress(text(rows)),
    "workbook": lambda rows: workbook(Sheet=rows),
    "workbook with a cover": lambda rows: workbook(About=[["Study 12"]], Data=rows),
}


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    for use in ("matrix", "objects"):
        (folder / use).write_bytes(text(TABLES[use]))
    return folder / "matrix", load(folder / "matrix"), load(folder / "objects")


def check(use, path, known):
    matrix_file, matrix, objects = known
    if use.startswith("new"):
        new = read_new_cases(path, objects if use == "new objects" else matrix, np.arange(8), None)
        assert new.names == tuple(NEW)
        values = new.objects.items if use == "new objects" else new.rows
        return np.testing.assert_array_equal(values, [row[1:] for row in TABLES[use][1:]])
    data = load(matrix_file, path, "site") if use == "metadata" else load(path)
    assert data.names == tuple(NAMES)
    if use == "metadata":
        assert (data.labels, list(data.metadata)) == (tuple(SITES), ["site", "pH"])
    elif use == "objects":
        assert data.objects.features == tuple(TITLES)
        np.testing.assert_array_equal(data.objects.items, POINTS[:8])
    else:
        np.testing.assert_array_equal(data.matrix(), D[:8, :8])


@pytest.mark.parametrize("use", TABLES)
@pytest.mark.parametrize("dress", DRESSES)
def test_an_untidy_table_gives_what_a_tidy_one_does(tmp_path, monkeypatch, known, use, dress):
    wrong = []
    for at, (form, save) in enumerate(FORMS.items()):
        # Large files take another way through the reader.
        monkeypatch.setattr(body, "SMALL_BYTES", 10**6 * ((at + len(dress)) % 2))
        (tmp_path / form).write_bytes(save(DRESSES[dress](TABLES[use])))
        try:
            check(use, tmp_path / form, known)
        except (InputError, AssertionError) as error:
            wrong.append(f"{form}: {str(error)[:150]}")
    assert not wrong, "\n".join(wrong)


def test_a_large_table_keeps_its_names_and_words_as_typed(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_BLOCK_CHARACTERS", 300)
    for name in ("SMALL_BYTES", "LARGE_CELLS"):
        monkeypatch.setattr(layout, name, 0)
    monkeypatch.setattr(body, "SMALL_BYTES", 0)
    values = np.random.default_rng(0).integers(0, 99, (150, 40)).astype(object)
    values[:, 25] = ["dry", "wet", "wet,\nthen dry"] * 50
    rows = framed(
        [f"x{at}" for at in range(40)], [f"{at:03}" for at in range(150)], values.tolist()
    )
    (tmp_path / "table").write_bytes(text(rows))
    with source.opened(tmp_path / "table") as file:
        table = layout.read_table(file, lambda _: None)
    expected = [[str(cell).replace("\n", " ") for cell in row] for row in rows[1:]]
    assert [list(cells) for cells in zip(*map(table.text, range(41)), strict=True)] == expected
    assert table.part([1, 2], [0, 26, 30]).cell(0, 1) == table.cell(1, 26) == "wet"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_too_many_rows_are_refused_by_the_limit(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(source.limits.TABLE_ROWS, "most", 1000)
    (tmp_path / "table").write_bytes(pack(b"a,1,2\n" * 1500))
    with pytest.raises(InputError, match="more than 1,000 rows"):
        load(tmp_path / "table")


@pytest.mark.parametrize("height", [4, 8, 40])
def test_a_frame_that_pandas_numbered_on_both_sides_is_no_matrix(tmp_path, height):
    values = np.random.default_rng(0).normal(size=(height, 8)).round(3)
    rows = DRESSES["empty corner"](framed(range(8), range(height), values.tolist()))
    (tmp_path / "table").write_bytes(text(rows))
    data = load(tmp_path / "table")
    assert data.objects is not None and data.names == tuple(map(str, range(height)))


@pytest.mark.parametrize(("ours", "theirs"), [("{}.fasta", "{}"), ("{}", "reads/{}.fastq.gz")])
def test_labels_match_file_names_with_or_without_their_ending(tmp_path, ours, theirs):
    names = [f"GCA_5.{at}" for at in range(8)]
    own = list(map(ours.format, names))
    (tmp_path / "matrix").write_bytes(text(framed(own, own, D[:8, :8].tolist())))
    rows = zip(map(theirs.format, names), SITES, strict=True)
    (tmp_path / "labels").write_bytes(text([("id", "site"), *list(rows)[::-1]]))
    data = load(tmp_path / "matrix", tmp_path / "labels")
    assert data.labels == tuple(SITES) and "endings" in data.notes[0]
