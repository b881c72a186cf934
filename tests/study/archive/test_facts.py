"""What reading did to the data is kept as facts. The studies in `format-2-notes` are from 0.2.0."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.data.attaching import with_objects
from explorer.data.notes import Fact, Note, fact_of
from explorer.export.report.methods import methods
from explorer.export.script import python_lines
from explorer.study.archive.data_records import with_facts

HERE = Path(__file__).parent


@pytest.fixture(params=["as saved", "reworded and saved again"])
def earlier(request, tmp_path):
    def opened(name):
        study = explorer.Study.open(HERE / "format-2-notes" / f"{name}.study")
        if request.param != "as saved":
            notes = tuple(Note("Other words.", fact_of(note)) for note in study.data.notes)
            explorer.Study(replace(study.state.base, notes=notes)).save(tmp_path / "again.study")
            study = explorer.Study.open(tmp_path / "again.study")
        study.train(explorer.RelationalNeuralGas(n_prototypes=2, random_state=0))
        return study

    return opened


def test_new_similarities_are_converted_like_the_known(earlier, tmp_path):
    study = earlier("similarities")
    (new := tmp_path / "new.csv").write_text("id,a,b,c,d,e,f\nn,97,98,99,93,92,91\n")
    cases = study.classify(new)
    assert cases.rows[0].tolist() == np.array([3, 2, 1, 7, 8, 9])[cases.columns].tolist()
    assert study.state.base.found_columns == {"prototypes 1": ""}
    assert all(word in methods(study)[0] for word in ("averaging", "100 − s", "1 pair without"))


def test_new_images_keep_the_known_span(earlier):
    cases = earlier("images").classify([np.full((8, 8), 800, np.uint16)])
    assert (cases.objects.items[0] == 51).all()


def test_an_empty_count_stays_zero(earlier, tmp_path):
    (new := tmp_path / "new.csv").write_text("site,oak,ash,elm\nn,4,,1\nm,,5,1\n")
    assert earlier("counts").classify(new).objects.items.tolist() == [[4, 0, 1], [0, 5, 1]]


def test_the_title_of_the_strings_is_no_new_case(earlier, tmp_path):
    (new := tmp_path / "new.csv").write_text("spelling\ncolors\nflavors\n")
    assert list(earlier("strings").classify(new).objects.items) == ["colors", "flavors"]


def matrix(corner="0", **cells):
    rows = {"a": [corner, 1, 4, 5], "b": [1, corner, 3, 4], "c": [4, 3, corner, 1]}
    rows["d"] = [5, 4, 1, corner]
    for (row, column), value in cells.items():
        rows[row]["abcd".index(column)] = value
    return ",a,b,c,d\n" + "".join(f"{k},{','.join(map(str, row))}\n" for k, row in rows.items())


GAP = matrix(ad="NA", da="NA")
REPAIRS = [
    (
        matrix(ab=1.5),
        {},
        "averaging the two directions of each pair, which differed by at most 0.5",
    ),
    (matrix(ab=1.0001), {}, "averaging the two directions"),
    (matrix(ab="NA"), {}, "For 1 pair with a value in only one direction"),
    (matrix("10"), {}, "d = 10 − s"),
    (matrix("10", aa=12), {}, "sqrt(s_ii + s_jj − 2 s_ij)"),
    (matrix("2"), {"kind": "distance"}, "The diagonal of the matrix was set to zero"),
    (matrix(ab=-1e-9, ba=-1e-9), {}, "below zero"),
    (GAP, {"missing": "drop"}, "1 further object, left out to be rid of 1 pair"),
    (GAP, {"missing": "shortest-path"}, "imputed as the shortest path"),
    (GAP, {"missing": "most-distant"}, "imputed as the largest one, 4."),
    ("1,2,NA,4,5\n2,3,4,5,6\n7,5,3,2,1\n", {"content": "series"}, "Gaps in 1 of the series"),
    ("id,oak,ash\na,5,\nb,,1\nc,2,\nd,3,4\n", {"content": "counts"}, "read as zero"),
    (
        "site,species,count\na,x,1\na,y,2\nb,x,3\nb,z,1\nc,y,2\nc,z,5\n",
        {"content": "counts"},
        "taken as zero",
    ),
    (">a\nACGT-ACGTT\n>b\nacgtaacgta\n>c\nTTGTAACGT\n", {}, "Alignment gaps were removed from 1"),
    (">a\nACGT-ACGTT\n>b\nacgtaacgta\n>c\nTTGTAACGTA\n", {}, "were not counted as differences"),
    ("id,p,q\na,1.5,2\nb,NA,3.5\nc,4.5,1\nd,0.5,7\ne,2.5,3\n", {}, "1 unknown value"),
]


@pytest.mark.parametrize(("text", "options", "stated"), REPAIRS, ids=range(len(REPAIRS)))
def test_each_repair_is_in_the_methods_and_in_the_script(tmp_path, text, options, stated):
    (path := tmp_path / "data.txt").write_text(text)
    study, scope = explorer.Study(explorer.load(path, **options)), {}
    study.train(explorer.RelationalNeuralGas(n_prototypes=2, random_state=0))
    study.save(tmp_path / "saved.study")
    assert stated in methods(explorer.Study.open(tmp_path / "saved.study"))[0]
    exec(python_lines(study, path, options), scope)
    np.testing.assert_array_equal(scope["data"].matrix(), study.data.matrix())


def test_a_clean_matrix_has_no_repair_to_state(tmp_path):
    (path := tmp_path / "data.csv").write_text(matrix())
    said = methods(explorer.Study(explorer.load(path)))[0]
    assert said == "The data were a matrix of pairwise dissimilarities, for 4 objects."


def test_attaching_again_replaces_only_its_own_notes(tmp_path):
    (path := tmp_path / "data.csv").write_text(matrix())
    (fasta := tmp_path / "s.fasta").write_text("".join(f">{n}\nACGTTGCA\n" for n in "abcd"))
    data = replace(explorer.load(path), notes=("Attached objects: my own remark",))
    assert len(with_objects(with_objects(data, fasta), fasta).notes) == 2


@pytest.mark.parametrize(
    ("sentence", "fact"),
    [
        (
            'To be rid of 1,200 pairs without a value, left out 3 objects: "a", "b", "c".',
            Fact("drop", 1200, (3,)),
        ),
        (
            "Gave the largest dissimilarity, 1.5e+06, to 2 pairs without a value.",
            Fact("most-distant", 2, (1.5e6,)),
        ),
        (
            "Added objects: Pixel values from -1 to 1 were read as black to white.",
            Fact("shades", values=(-1, 1), origin="added"),
        ),
        (
            'Labels: The column "mouse" may mark replicates. If so, scores will be too high.',
            Fact("unused replicates", name="mouse", origin="labels"),
        ),
        ('"s1" is all zero.', Fact(origin="measure")),
        ("The dissimilarities are exact: all 6 pairs were compared.", Fact("exactness")),
    ],
)
def test_earlier_sentences_give_their_facts(sentence, fact):
    data = explorer.Study.open(HERE / "format-2-notes" / "counts.study").data
    assert fact_of(with_facts(replace(data, notes=(sentence,))).notes[0]) == fact
