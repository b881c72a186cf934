"""Each matrix format on a small input, and what is told apart from a matrix."""

import io
import zipfile
from itertools import combinations, product

import numpy as np
import pytest
from scipy.sparse import csc_matrix
from scipy.spatial.distance import pdist, squareform

from explorer import InputError, load
from explorer.core.progress import silent
from explorer.data import source as archives
from explorer.data.choices import ChoiceNeeded
from explorer.data.contents import Contents
from explorer.data.formats import counted_rows
from explorer.data.matrices.repairs import repaired
from explorer.data.matrices.written import NotAMatrix
from explorer.data.source import opened
from explorer.data.tables.rows import cell_rows, decimal_mark
from tests.data import specimens
from tests.data.specimens import NAMES, ORDERED, PAIRS, SPECIMENS, TABLE, TEXTS, D, text, workbook

RANDOM = np.random.default_rng(0)
LARGER = squareform(pdist(RANDOM.normal(size=(130, 3))))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def written(path):
    return Contents(path).matrix(silent)


def as_matrix(path):
    """Without the fallback to a table of objects."""
    return repaired(written(path), "", None, None, silent)


@pytest.mark.parametrize("name", SPECIMENS)
def test_each_format_is_recognised_by_its_content(saved, name):
    data = load(saved(SPECIMENS[name]))
    assert data.names == NAMES
    np.testing.assert_array_equal(data.matrix(), D)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", TEXTS)
def test_each_text_format_opens_as_windows_saves_it(saved, name, encoding):
    data = load(saved((TEXTS[name] + "\n").replace("\n", "\r\n").encode(encoding)))
    assert data.names == NAMES
    np.testing.assert_array_equal(data.matrix(), D)


@pytest.mark.parametrize("shape", counted_rows.SHAPES)
@pytest.mark.parametrize(
    ("names", "row"),
    [
        (["Homo sap", "Pan", "abcdefghij", "E. coli 1"], "{:10}{}"),
        (["Site 1", "Plot 2", "Farm 3", "Lake 4"], "{:10}{}"),
        (["Escherichia coli K 12", "b", "Bacillus subtilis", "d"], "{}\t{}"),
        (["Escherichia coli K 12", "b", "Bacillus subtilis", "d"], "{:24}{}"),
        (["Escherichia coli", "b", "Bacillus subtilis", "d"], "{} {}"),
        (["0", "1", "2", "3"], "{} {}"),
        (["101", "007", "NA", "1e5"], "{:10}{}"),
    ],
)
def test_phylip_names_may_be_strict_relaxed_or_numbers(saved, names, row, shape):
    values = [" ".join(f"{D[i, j]:.3f}" for j in shape.columns(i, 4)) for i in range(4)]
    data = load(saved("4\n" + "\n".join(map(row.format, names, values))))
    assert list(data.names) == names
    np.testing.assert_array_equal(data.matrix(), D)


@pytest.mark.parametrize("large", [False, True])
def test_long_phylip_rows_are_read(saved, monkeypatch, large):
    monkeypatch.setattr(counted_rows, "LARGE_CELLS", 0 if large else 10**9)
    data = load(saved("130\n" + text([f"s{at}", *row[:at]] for at, row in enumerate(LARGER))))
    np.testing.assert_allclose(data.matrix(), LARGER, rtol=1e-7 if large else 0)


@pytest.mark.parametrize("separator", [" ", ",", "\t"])
@pytest.mark.parametrize("name", ["{}", "s{}", '"s, {}"'])
@pytest.mark.parametrize("order", ["upper", "all", "shuffled"])
def test_a_long_list_of_pairs_gives_its_matrix(saved, separator, name, order):
    pairs = list(product(range(130), repeat=2) if order == "all" else combinations(range(130), 2))
    if order == "shuffled":
        pairs = np.random.default_rng(0).permutation(pairs).tolist()
    rows = ((name.format(i), name.format(j), LARGER[i, j]) for i, j in pairs)
    data = as_matrix(saved(text(rows, separator)))
    at = [int(found.strip("s, ")) for found in data.names]
    np.testing.assert_array_equal(data.matrix(), LARGER[np.ix_(at, at)])


@pytest.mark.parametrize("separator", ["\n", ",", " "])
def test_a_condensed_vector_opens_from_text(saved, separator):
    path = saved(separator.join(map(str, squareform(LARGER))))
    np.testing.assert_array_equal(load(path).matrix(), LARGER)
    assert written(path).guessed


@pytest.mark.parametrize(
    "content",
    [
        text(PAIRS[:-1]),
        "1 2 1.5\n1 3 2\n1 4 4\n2 3 3\n2 4 5\n3 4 -1\n",
        "0 1 2 3\n1 0 1.5 2.5\n2 1.5 0 -1\n3 2.5 -1 0\n",
        TEXTS["MEGA"].replace("6.25", "?"),
        TEXTS["NEXUS"].replace("6.25", "x").replace("matrix", "format missing=x; matrix"),
    ],
)
def test_an_absent_pair_is_never_read_as_zero(saved, content):
    with pytest.raises(ChoiceNeeded, match="no value for 1 pair"):
        load(saved(content))


@pytest.mark.parametrize(
    "content",
    [
        TEXTS["FastANI matrix"].replace("93.75", "NA"),
        TEXTS["FastANI matrix"].replace("93.75", "0.00"),
        "4\na\t100\nb\t98.5\t100\nc\t98\t97\t100\nd\t96\t95\t0.00\t100\n",
        text((a, b, 99.999 if a == b else 100 - v, 8, 9) for a, b, v in ORDERED if v < 6),
    ],
)
def test_pairs_that_fastani_and_skani_leave_out_are_beyond_their_reach(saved, content):
    data = load(saved(content))
    np.testing.assert_array_equal(data.matrix(), np.where(D > 5, 20, D))
    assert "largest dissimilarity" in data.notes[-1]


def test_zeros_in_a_triangle_of_whole_numbers_stay_distances(saved):
    assert load(saved("3\na\nb\t0\nc\t85\t85\n")).matrix()[0].tolist() == [0, 0, 85]


@pytest.mark.parametrize("shape", counted_rows.SHAPES)
def test_names_that_end_in_a_number_stay_whole_between_tabs(saved, shape):
    names = [f"Site {at}" for at in range(4)]
    cells = ([D[i, j] if j in shape.columns(i, 4) else "" for j in range(4)] for i in range(4))
    rows = [["", *names], *([name, *row] for name, row in zip(names, cells, strict=True))]
    data = load(saved(text(rows)))
    assert list(data.names) == names
    np.testing.assert_array_equal(data.matrix(), D)


def test_groups_in_a_mega_file_are_the_classes(saved):
    assert load(saved(TEXTS["MEGA upper"])).labels == ("x", "x", "y", "y")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXTS["Orange 2"].replace("\t3", ""), "Line 4 has 1 value instead of 2"),
        (TEXTS["PHYLIP"].replace("3.0", "3.O", 1), 'Line 3 has "3.O" where a number'),
        (TEXTS["PHYLIP"].rsplit("d", 1)[0], "announces 4 objects, but ends after 3 rows"),
        (TEXTS["PHYLIP"].replace("  4.0", "", 1), "Line 2 has 3 values instead of 4"),
        (TEXTS["PHYLIP"] * 2, "Line 6 starts another matrix"),
        (TEXTS["NEXUS"].split(";\nend")[0], "cut off"),
        ("#NEXUS\nbegin data; matrix a ACGT; end;", "without a DISTANCES block"),
        ("#mega\n!Format DataType=DNA;\n#a\nACGT\n", "without distances"),
        (text([*PAIRS, ("a", "b", 9)]), 'Line 7 gives 9 for "a" and "b"'),
        (text([*PAIRS, ("d", "a", "far")]), 'Line 7 has "far"'),
        (text([("a", "b", "near"), *PAIRS[1:]]), 'Line 1 has "near"'),
        (text([*PAIRS, ("d", "a")]), "Line 7 has 2 cells instead of 3"),
        (text((a, b, 0.1, 0, "1/9") for a, b in product("ab", "xy")), "with each other"),
        (text(TABLE[:3]), "cut off"),
        (text(LARGER[:50]), "not square"),
        (text(LARGER).replace("\t0.0\t", "\tzero\t", 1), '"zero"'),
        (workbook(Sheet=[*TABLE[:4], ["d", "=E2", 5, 6.25, 0]]), "formula in cell B5"),
        (workbook(cut=TABLE[:4], whole=TABLE), 'Sheet "cut"'),
        (specimens.matlab_5(D=csc_matrix(D)), "sparse"),
        (specimens.qza({"one": "1", "two": "2"}), 'holds "one", "two"'),
        (SPECIMENS["gzip"][:-9], "cut off or damaged"),
    ],
    ids=lambda value: value if len(value) < 45 else "",
)
def test_a_damaged_matrix_is_refused_and_not_taken_for_objects(saved, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        as_matrix(saved(content))
    assert not isinstance(refusal.value, NotAMatrix)


def series(ids, times):
    return text([("id", "time", "value"), *((i, t, RANDOM.random()) for i in ids for t in times)])


OBJECT_TABLES = {
    "series": series("abcd", range(9)),
    "numbered series": series(range(1, 7), range(1, 7)),
    "long numbered series": series(range(50), range(100)),
    "one long series after another": series(range(2), range(4000)),
    "points": text(RANDOM.random((40, 3))),
    "grid points": text((x, y, int(x > 4)) for x, y in product(range(9), repeat=2)),
    "ratings": text(RANDOM.integers(1, 6, (60, 4))),
    "labelled features": text((f"s{at}", "xy"[at % 2], *RANDOM.random(2)) for at in range(30)),
    "counts by site and species": text((a, b, 3) for a, b in product("abc", "wxyz")),
    "square features": text(RANDOM.random((12, 12))),
    "square counts": text(RANDOM.poisson(0.7, (30, 30))),
    "square with names": text([["", *"wxyz"], *([name, *RANDOM.random(4)] for name in "abcd")]),
    "square with classes": text(["xy"[at % 2], *RANDOM.random(8)] for at in range(8)),
    "series of unequal length": text(RANDOM.random(length) for length in (30, 22, 41, 35, 28)),
    "words": "id,sequence\na,ACGT\nb,AGGT\n",
}


@pytest.mark.parametrize("name", OBJECT_TABLES)
def test_a_table_of_objects_is_no_matrix(saved, name):
    with pytest.raises(NotAMatrix):
        as_matrix(saved(OBJECT_TABLES[name]))


def test_only_a_guess_asks_for_confirmation(saved):
    clean = ["PHYLIP", "pairs", "Mash dist", "workbook", "QIIME 2", "MATLAB 5", "pairs from R"]
    assert not any(written(saved(SPECIMENS[name])).guessed for name in clean)
    assert all(written(saved(SPECIMENS[name])).guessed for name in ["dRep", "titled similarities"])


def test_one_workbook_can_hold_the_matrix_and_its_labels(saved):
    labels = [("id", "site"), ("d", "gut"), ("c", "gut"), ("b", "skin"), ("a", "skin")]
    path = saved(workbook(about=[["Field notes"]], sites=labels, distances=TABLE))
    data = load(path, path)
    np.testing.assert_array_equal(data.matrix(), D)
    assert data.labels == ("skin", "skin", "gut", "gut")
    assert '"distances" was read' in data.notes[0]


def test_a_formula_gives_its_saved_value(saved):
    content, computed = workbook(Sheet=[*TABLE[:4], ["d", "=E2", 5, 6.25, 0]]), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(computed, "w") as after:
        for name in before.namelist():
            xml = before.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            after.writestr(name, xml.replace(b"<v></v>", b"<v>4</v>"))
    assert written(saved(computed.getvalue())).values[3, 0] == 4


def test_matlab_keeps_rows_and_columns_apart(saved):
    skewed = D + np.triu(D)
    for content in (specimens.matlab_5(D=skewed), specimens.matlab_7_3(skewed, NAMES)):
        np.testing.assert_array_equal(written(saved(content)).values, skewed)


def test_an_archive_keeps_its_name_and_leaves_nothing_behind(saved, monkeypatch):
    path = saved(specimens.qza({"../../matrix.tsv": text(TABLE)}), "bray.qza")
    with opened(path) as source:
        assert (source.name, source.title, source.path.name) == ("bray.qza", "bray", "content")
    assert not source.path.parent.exists()
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="unpacks to more than"):
        load(path)


@pytest.mark.parametrize(
    ("content", "mark"),
    [
        ('id,site,pH\n\nS 1,"left palm",7.5\n', "."),
        ("id;site;pH\n;;\nS 1; left palm ;7,5\n", ","),
        (workbook(Sheet=[("id", "site", "pH"), (), ("S 1", "left palm", 7.5)]), "."),
    ],
    ids=["comma", "semicolon", "workbook"],
)
def test_any_table_gives_its_cells(saved, content, mark):
    with opened(saved(content)) as source:
        rows = [(1, ["id", "site", "pH"]), (3, ["S 1", "left palm", f"7{mark}5"])]
        assert (list(cell_rows(source)), decimal_mark(source)) == (rows, mark)
