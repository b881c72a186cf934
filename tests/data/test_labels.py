import numpy as np
import pytest
from openpyxl import Workbook

from explorer import InputError, load
from explorer.data.choices import ChoiceNeeded
from explorer.data.labels import with_labels

D = np.abs(np.subtract.outer(range(4), range(4)))
SITES = ("gut", "left palm", "gut", "left palm")
WIDE = (
    "id,site,host,pH,code\nd,left palm,y,6.1,p\nc,gut,y,7,q\nb,left palm,x,5.2,r\na,gut,x,7.3,s\n"
)


@pytest.fixture
def labelled(tmp_path):
    def open_with(text, names="abcd", encoding="utf-8", **options):
        np.savez(tmp_path / "matrix.npz", D=D, **({"ids": list(names)} if names else {}))
        (tmp_path / "labels.txt").write_bytes(text.encode(encoding))
        return load(tmp_path / "matrix.npz", tmp_path / "labels.txt", **options)

    return open_with


@pytest.mark.parametrize(
    "text",
    [
        "tree,site\nd,left palm\nb,left palm\nc,gut\na,gut\n",
        "d;left palm\nb;left palm\nc;gut\na;gut",
        "z,gut\nd,left palm\nb,left palm\nc,gut\na,gut\n",
        "site|id\nleft palm|d\nleft palm|b\ngut|c\ngut|a\n",
        "#SampleID\tsite\n#q2:types\tcategorical\nd\tleft palm\nb\tleft palm\nc\tgut\na\tgut\n",
        '"site"\n"d" "left palm"\n"b" "left palm"\n"c" "gut"\n"a" "gut"\n',
        ",id,site\n0,d,left palm\n1,b,left palm\n2,c,gut\n3,a,gut\n",
        "Study, 2020\n\n,tree,,site,\n, d ,, left palm,\n\n,b,,left palm,\n,c,,gut,\n,a,,gut,\n",
        'id,site,remark\nd,left palm,"two\nlines"\nb,left palm,\nc,gut,\na,gut,\n',
        "id,site\nd,left palm\nb,left palm\nc,gut\na,gut\na,gut\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_labels_are_joined_by_name(labelled, text, encoding):
    assert labelled(text, encoding=encoding).labels == SITES


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_names_in_another_letter_case_are_joined_with_a_note(labelled, separator):
    data = labelled("id,site\nD,left palm\nB,left palm\nC,gut\nA,gut\n".replace(",", separator))
    assert data.labels == SITES
    assert "4 names" in data.notes[0] and '"D" to "d"' in data.notes[0]


def test_letter_case_is_kept_where_it_tells_names_apart(labelled):
    text = "id,site\nAB,x\nCd,y\ncD,x\nE,y\n"
    assert labelled(text, names=["ab", "Ab", "cd", "e"]).labels == ("", "", "", "y")
    assert labelled("id,site\nA,x\na,y\nb,x\nB,y\n", names="aAbB").labels == tuple("yxxy")


def test_a_merged_cell_belongs_to_all_its_rows(tmp_path):
    sheet = (book := Workbook()).active
    for row in [["id", "site", "v"], ["a", "gut", 1], ["b", None, 2], ["c", "skin", 4]]:
        sheet.append(row)
    sheet.append(["d", None, 8])
    sheet.append(["e", None, 9])
    sheet.merge_cells("B2:B3")
    sheet.merge_cells("B4:B5")
    book.save(tmp_path / "table.xlsx")
    np.savez(tmp_path / "matrix.npz", D=1 - np.eye(5), ids=list("abcde"))
    expected = ("gut", "gut", "skin", "skin", "")
    assert load(tmp_path / "matrix.npz", tmp_path / "table.xlsx").labels == expected
    assert load(tmp_path / "table.xlsx").labels == expected


def test_unmatched_names_are_listed_and_their_objects_have_no_class(labelled):
    data = labelled("id,site\nzz,gut\nb,skin\nc,gut\nd,NA\n")
    assert data.labels == ("", "skin", "gut", "")
    assert data.classes.codes.tolist() == [-1, 1, 0, -1]
    assert 'no row for 1 object: "a"' in data.notes[0]
    assert '"zz"' in data.notes[1]


def test_numeric_names_stay_text_and_are_not_confused_with_row_numbers(labelled):
    assert labelled("id,c\n1,x\n01,y\n1.0,y\n001,x\n", ["001", "01", "1", "1.0"]).labels == (
        tuple("xyxy")
    )
    text = '"","mouse","c"\n"1",4,"y"\n"2",2,"x"\n"3",1,"x"\n"4",3,"y"\n'
    assert labelled(text, "1234", label_column="c").labels == tuple("xxyy")


def test_names_that_r_mangled_in_the_matrix_are_found(labelled):
    data = labelled("id,c\n2,y\n1,x\na-b,x\nq,y\n", ["X1", "X2", "a.b", "q"])
    assert data.labels == tuple("xyxy")


def test_spellings_that_differ_in_case_are_one_class(labelled):
    data = labelled("id,c\na,Tumour\nb,tumour \nc,Tumour\nd,None\n")
    assert data.labels == ("Tumour", "Tumour", "Tumour", "None")
    assert data.metadata["c"][1] == "tumour"
    assert '"tumour" as "Tumour"' in data.notes[0]


def test_the_user_picks_among_columns_that_could_be_the_class(labelled):
    with pytest.raises(ChoiceNeeded, match=r'label_column.*"site".*"host"') as refusal:
        labelled(WIDE)
    assert refusal.value.option == "label_column"
    assert refusal.value.choices == {"site": "2 classes: gut, left palm", "host": "2 classes: x, y"}
    assert labelled(WIDE, label_column="site").labels == SITES


def test_the_group_column_is_no_candidate_and_all_columns_are_kept(labelled):
    data = labelled(WIDE, group_column="host")
    assert (data.labels, data.groups) == (SITES, tuple("xxyy"))
    assert list(data.metadata) == ["site", "host", "pH", "code"]
    assert data.metadata["pH"] == ("7.3", "5.2", "7", "6.1")
    assert labelled(WIDE, label_column="").labels is None


def test_new_labels_replace_the_old_with_their_notes(labelled, tmp_path):
    first = labelled("id,c\na,x\nb,x\n")
    assert "only one class" in first.notes[-1]
    (tmp_path / "wide.csv").write_text(WIDE)
    second = with_labels(first, tmp_path / "wide.csv", "site")
    assert (second.labels, second.notes) == (SITES, ())
    assert first.labels == ("x", "x", "", "")


def test_a_sheet_of_later_objects_leaves_the_earlier_ones_their_values(labelled, tmp_path):
    first = labelled("id,c,town\na,x,Ely\nb,y,Rye\nc,y,Rye\n", label_column="c")
    (tmp_path / "later.csv").write_text("id,c,town\nc,x,\nd,y,Ayr\n")
    second = with_labels(first, tmp_path / "later.csv", "c")
    assert second.labels == ("x", "y", "x", "y")
    assert second.metadata["town"] == ("Ely", "Rye", "", "Ayr")
    assert "keep the values" in " ".join(second.notes)


def test_a_scale_from_0_to_1_marks_no_replicates(labelled):
    data = labelled("id,c,pid_rep\na,x,0.5\nb,x,1\nc,y,0.5\nd,y,1\n", label_column="c")
    assert data.groups is None and "replicates" not in " ".join(data.notes)


@pytest.mark.parametrize(
    "text",
    [
        "gut\nleft palm\ngut\nleft palm\n",
        "site\ngut\nleft palm\ngut\nleft palm\n",
        "id,site\nw,gut\nx,left palm\ny,gut\nz,left palm\n",
        "id,site\n4,left palm\n1,gut\n3,gut\n2,left palm\n",
        ",site\n0,gut\n1,left palm\n2,gut\n3,left palm\n",
    ],
)
def test_a_matrix_without_names_takes_labels_by_position_or_number(labelled, text):
    assert labelled(text, names=None).labels == SITES


@pytest.mark.parametrize(
    ("text", "names", "message"),
    [
        ("id,c\nw,x\nx,x\ny,y\nz,y\n", "abcd", 'match nothing.*"w".*"a"'),
        ("x\nx\ny\ny\n", "abcd", "match nothing"),
        ("id,c\na,x\nb,x\na,y\n", "abcd", '"a" appears twice.*lines 2 and 4'),
        ("id,c\na,x\nb,x, y\nc,y\n", "abcd", "Line 3 has 3 cells"),
        ('id,c\na,x\nb,"x\nc,y\n', "abcd", "Line 3.*quote"),
        ("a\nb\nc\nd\n", "abcd", "only names"),
        ("class\nx\nx\ny\n", None, "4 objects.*3 rows"),
        ("site\nx\nx\ny\n", None, "3 rows for 4 objects"),
        ("x\nx\ny\ny\nx\n", None, "4 objects.*5 rows"),
    ],
)
def test_unusable_labels_are_refused_with_their_place(labelled, text, names, message):
    with pytest.raises(InputError, match=message):
        labelled(text, names)
