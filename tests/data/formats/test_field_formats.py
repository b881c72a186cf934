"""Trees, BLAST and PLINK tables, Orange's and aeon's files, and the formats that are refused."""

import gzip
import io
import pickle
import zipfile

import numpy as np
import pytest
from Bio import Phylo

from explorer import InputError, RelationalGLVQ, Study, load
from explorer.data.choices import ChoiceNeeded


@pytest.fixture
def opened(tmp_path):
    def open_file(content, **options):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / "file", **options)

    return open_file


def random_tree(seed):
    random = np.random.default_rng(seed)
    nodes = [f"t{at}" for at in range(15)]
    while len(nodes) > 1:
        random.shuffle(nodes)
        count = random.integers(1, 4)
        children = ",".join(f"{node}:{random.random():.3f}" for node in nodes[:count])
        nodes = [f"({children}){random.integers(100)}", *nodes[count:]]
    return f"{nodes[0]}:0.5;"


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_gives_the_path_lengths_that_biopython_finds(opened, seed):
    data, tree = opened(random_tree(seed)), Phylo.read(io.StringIO(random_tree(seed)), "newick")
    expected = [[tree.distance(a, b) for a in data.names] for b in data.names]
    assert len(data) == 15
    np.testing.assert_allclose(data.matrix(), expected, atol=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "[&R] (('it''s (a); b':1[&rate={1,2}],\n007:2e0)95/100:3,\nE_coli:4):9;\n(x,y);",
        "#NEXUS\nbegin trees;\ntranslate 1 'it''s (a); b',\n2 007, 3 E_coli\n;\n"
        "tree one [&lnP=-3] = [&R] ((1[&r=1]:1,2:2):3,3:[&r=2]4);\ntree two = (1,2,3);\nend;",
    ],
    ids=["Newick", "NEXUS"],
)
def test_names_comments_and_support_values_leave_the_first_tree_as_it_is(opened, text):
    data = opened(text)
    assert data.names == ("it's (a); b", "007", "E_coli")
    assert data.matrix().tolist() == [[0, 3, 8], [3, 0, 9], [8, 9, 0]]
    assert any("2 trees" in note for note in data.notes)


def test_a_deep_tree_without_lengths_counts_its_branches(opened):
    data = opened("(" * 1200 + "t0" + "".join(f",t{at + 1})" for at in range(1200)) + ";")
    assert data.matrix()[0, [1, 2, 1200]].tolist() == [2, 3, 1201]


@pytest.mark.parametrize(
    ("text", "message"),
    [("((a:1,b:2):1,(c:1", "cut off"), ("(a:1,b:x);", '"x" where'), ("(a,b,a);", '"a"')],
)
def test_a_faulty_tree_is_refused(opened, text, message):
    with pytest.raises(InputError, match=message):
        opened(text)


def test_a_header_in_brackets_is_no_tree(opened):
    assert opened("(a, b),x,y\np,1.5,2\nq,2.5,4\nr,3,3\n").names == ("p", "q", "r")


HITS = [("a", "a", 100, 600), ("a", "b", 100, 30), ("a", "b", 90, 500), ("b", "a", 92, 500)]
HITS += [("b", "c", 75, 200), ("d", "d", 100, 600)]


def hits(scale=1, rows=HITS):
    return "".join(
        f"{query}\t{subject}\t{identity / scale}\t300\t3\t0\t1\t300\t300\t1\t1e-50\t{score}\n"
        for query, subject, identity, score in rows
    )


@pytest.mark.parametrize(
    "text",
    [
        hits(),
        hits(100),
        hits().replace("\t", ","),
        "qseqid\tsseqid\tbitscore\tpident\n"
        + "".join(f"{q}\t{s}\t{b}\t{i}\n" for q, s, i, b in HITS),
        "# BLASTN 2.14.0+\n# Fields: query acc.ver, subject acc.ver, bit score, % identity\n"
        + "".join(f"# 1 hits found\n{q}\t{s}\t{b}\t{i}\n" for q, s, i, b in HITS),
    ],
    ids=["outfmt 6", "MMseqs2", "outfmt 10", "titled", "outfmt 7"],
)
def test_the_best_hit_of_a_pair_counts_and_no_hit_is_most_distant(opened, text):
    data = opened(text)
    assert data.names == tuple("abcd")
    np.testing.assert_allclose(data.matrix()[:2], [[0, 9, 100, 100], [9, 0, 25, 100]])


def test_a_search_of_a_database_does_not_make_its_queries_distant(opened):
    with pytest.raises(ChoiceNeeded, match="no value"):
        opened(hits(rows=[("q1", "s1", 99, 500), ("q2", "s1", 99, 500)]))


def test_plink_gives_one_minus_dst_and_tells_families_apart(opened):
    lines = [" FID1 IID1 FID2 IID2 RT EZ PI_HAT DST PPC", " A 1 A 2 OT 0 0.5 0.9 1"]
    lines += [" A 1 B 1 UN NA 0 0.7 0.4", " A 2 B 1 UN NA 0 0.75 0.4"]
    data = opened("\n".join(lines))
    assert data.names == ("A_1", "A_2", "B_1")
    np.testing.assert_allclose(data.matrix()[2], [0.3, 0.25, 0])


@pytest.mark.parametrize(("flag", "expected"), [("symmetric", 2), ("asymmetric", 2.1)])
def test_orange_ignores_the_upper_half_of_symmetric_distances(opened, flag, expected):
    data = opened(f"3 labelled {flag}\na\t0\t1\t2.2\nb\t1\t0\t3\nc\t2\t3\t0\n")
    assert data.matrix()[0, 2] == pytest.approx(expected)


@pytest.mark.parametrize(
    "header",
    [
        "kind\tlegs\tyear\tcost\tjunk\twho\nx y\td\tc\tc\tc\tstring\nclass\t\tu=1\tm\ti\tmeta\n",
        "cD#kind\tD#legs\tyear\tmC#cost\ti#junk\tmS#who\n",
    ],
    ids=["three lines", "one line"],
)
def test_an_orange_table_keeps_its_roles(opened, header):
    rows = (f"{'xy'[at % 2]}\t{at % 3 * 2}\t{2000 + at}\t{at}.5\t{at}\tn{at}\n" for at in range(6))
    data = opened(header + "".join(rows))
    assert data.names == tuple(f"n{at}" for at in range(6)) and data.labels == ("x", "y") * 3
    assert data.compared_columns == ("legs", "year") and list(data.objects.levels) == [0]
    assert "cost" in data.metadata and "junk" not in data.metadata


def test_arff_comments_and_weights_are_no_part_of_the_class(opened):
    head = "@relation r\n@attribute x real % cm\n@attribute class {a,'b % c',9%}\n@data\n"
    data = opened(head + "1,a % first\n2,'b % c'\n3,a,{2}\n4,9%\n")
    assert data.labels == ("a", "b % c", "a", "9%")


@pytest.mark.parametrize(
    ("tags", "rows", "labels"),
    [
        ("@classLabel true Up down", "1,?,3:4,5,6:Up\n7,8:9,0:down", ("Up", "down")),
        ("@classLabel false", "1,2,3:4,5,6\n7,8:9,0", ("", "")),
        (
            "@timeStamps true\n@classLabel true 1 2",
            "(9,1),(11,3):(9,4),(10,5),(11,6):1\n"
            "(2020-01-01 08:00:00,7),(2020-01-01 08:10:00,8):"
            "(2020-01-01 08:10:00,0),(2020-01-01 08:00:00,9):2",
            ("1", "2"),
        ),
    ],
)
def test_a_ts_file_gives_series_of_any_length_with_their_channels(opened, tags, rows, labels):
    data = opened(f"# About\n@problemName Toy\n{tags}\n@data\n{rows}\n")
    assert [item.T.tolist() for item in data.objects.items] == [
        [[1, 2, 3], [4, 5, 6]],
        [[7, 8], [9, 0]],
    ]
    assert tuple(label or "" for label in data.labels or ("", "")) == labels


def test_a_ts_file_that_is_cut_off_is_refused(opened):
    with pytest.raises(InputError, match="Line 5"):
        opened("@problemName Toy\n@classLabel true a b\n@data\n1,2:3,4:a\n1,2:3")


def zipped(name):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(name, "<w/>")
    return stream.getvalue()


REFUSED = {
    "VCF": "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\n1\t5\t.\tA\tC\n",
    "BAM": gzip.compress(b"BAM\x01\0\0\0\0"),
    "SAM": "r1\t0\tchr1\t7\t30\t4M\t*\t0\t0\tACGT\t*\n",
    "FASTQ": "@r1\nACGT\n+\nIIII\n",
    "GFF": "chr1\tsource\tgene\t1\t90\t.\t+\t.\tID=g1\n",
    "GenBank": "LOCUS       AB000001    368 bp    DNA\n",
    ".ped": "F1 I1 0 0 1 -9 A A C T 0 0\nF1 I2 0 0 2 -9 A G C C T T\n",
    ".rds": gzip.compress(b"X\n\0\0\0\x03\0\x04"),
    "SPSS": b"$FL2@(#) SPSS DATA FILE\0",
    "pickle": pickle.dumps([[0, 1], [1, 0]]),
    "Word": zipped("word/document.xml"),
    "HTML": "\ufeff\n<!DOCTYPE html>\n<html>",
    "JSON": '[{"x": 1, "y": 2},\n{"x": 3, "y": 4}]',
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_format_that_is_not_read_is_refused_by_its_name(opened, name):
    with pytest.raises(InputError, match=f"{name}.* format.* open"):
        opened(REFUSED[name])


def test_a_folder_in_such_a_format_is_compared_as_texts_only_on_request(tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(REFUSED["VCF"] + name)
    with pytest.raises(ChoiceNeeded, match="VCF"):
        load(tmp_path)
    assert len(load(tmp_path, content="texts")) == 3


def test_new_sequences_are_classified_by_their_hits(opened, tmp_path):
    (tmp_path / "labels.csv").write_text("name,class\na,x\nb,x\nc,y\nd,z\n")
    study = Study(opened(hits(), labels=tmp_path / "labels.csv"))
    study.train(RelationalGLVQ(1))
    weak = [("q", "a", 70, 90), ("q", "b", 74, 99)]
    (tmp_path / "new").write_text(hits(rows=[("p", "d", 98, 500), ("q", "c", 97, 500), *weak]))
    cases = study.classify(tmp_path / "new")
    assert dict(zip(cases.names, cases.classes, strict=True)) == {"p": "z", "q": "y"}
