"""Alignments, reads and genomes, from their files to new cases."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement

import explorer
from explorer import InputError, RelationalGLVQ, Study, load, pairwise
from explorer.charts.pictures import painter_for
from explorer.charts.words.new_cases import brief_case_sheet
from explorer.data.choices import ChoiceNeeded
from explorer.data.objects import Objects
from explorer.data.recipes.measuring import recipe_for
from explorer.data.recipes.replaying import to_training
from explorer.study.archive.data_records import with_facts
from tests.data.measures.test_dna import dna, mutated

ROWS = {"Homo_sapie": "ACGTACGT-AAC", "Pan": "ACGTACGTTAAC", "Gorilla": "ACCTNCGTTAUC"}
ALIGNMENTS = {
    "FASTA": "".join(f">{name}\n{row}\n" for name, row in ROWS.items()),
    "strict": " 3 12\nHomo_sapieACGTACGT-A AC\nPan       ACGTACGTTA AC\nGorilla   ACCTNCGTTA UC\n",
    "interleaved": "3 12 I\nHomo_sapie ACGTAC\nPan ACGTAC\nGorilla ACCTNC\n\n"
    "GT-AAC\nGTTAAC\nGTTAUC",
    "sequential": "3 12\nHomo_sapie\nACGTAC\nGT-AAC\nPan\nacgtac\ngttaac\nGorilla\nACCTNC\nGTTAUC",
    "dots": "3 12\rHomo_sapie\tACGTACGT-AAC\rPan\t........T...\rGorilla\t..C.N...T.U.\r",
    "Clustal": "\ufeffCLUSTAL W (1.83) multiple sequence alignment\n\n\n"
    "Homo_sapie  ACGTAC 6\nPan         ACGTAC 6\nGorilla     ACCTNC 6\n            ** * *\n\n"
    "Homo_sapie  GT-AAC 11\nPan         GTTAAC 12\nGorilla     GTTAUC 12\n\n",
    "Stockholm": "# STOCKHOLM 1.0\n"
    + "".join(f"{name} {row.replace('-', '.')}\n" for name, row in ROWS.items())
    + "//\n",
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file"):
        if not isinstance(content, str):
            pairs = content if isinstance(content[0], tuple) else enumerate(content)
            content = "".join(f">{title}\n{sequence}\n" for title, sequence in pairs)
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
        return path

    return save


def trained(path, **options):
    study = Study(load(path, **options))
    study.train(RelationalGLVQ(1))
    return study


def two_families(rng, length):
    first = dna(rng, length)
    founders = {"x": first, "y": mutated(rng, first, length // 10)}
    return founders, [(k, mutated(rng, text, 3)) for k, text in founders.items() for _ in range(5)]


@pytest.mark.parametrize("form", ALIGNMENTS)
def test_an_alignment_is_compared_site_by_site(saved, form):
    data = load(saved(ALIGNMENTS[form]))
    assert data.names == tuple(ROWS)
    assert data.matrix().tolist() == [[0, 0, 2], [0, 0, 2], [2, 2, 0]]


@pytest.mark.parametrize("form", ["strict", "Clustal"])
def test_an_alignment_that_is_cut_off_is_refused(saved, form):
    with pytest.raises(InputError, match=r"(PHYLIP|Clustal) alignment"):
        load(saved(ALIGNMENTS[form].rstrip()[:-5]))


def test_other_measures_see_an_alignment_as_they_should(saved):
    path, plain = saved(ALIGNMENTS["FASTA"]), [row.replace("-", "") for row in ROWS.values()]
    assert load(path, measure="hamming").matrix()[0].tolist() == [0, 0, 0.2]
    assert load(path, indel=2).matrix().tolist() == pairwise(plain, indel=2).tolist()
    assert list(load(path, aligned=False).objects.items) == plain


def test_the_default_suits_the_sequences(saved, rng):
    gene, genome, protein = dna(rng, 400), dna(rng, 12_000), dna(rng, 90, "ACDEFGHIKLMNPQRSTVWY")
    cases = [
        ("snps", [mutated(rng, gene, 9) for _ in range(5)]),
        ("identity", [mutated(rng, gene, 9, 4)[:350] for _ in range(5)]),
        ("snps", [mutated(rng, gene, 300) for _ in range(3)] * 4),
        ("identity", [gene, gene, reverse_complement(gene)]),
        ("identity", [dna(rng, 400) for _ in range(5)]),
        ("mash", [genome, genome[5:]]),
        ("edit", [dna(rng, 60) for _ in range(20)]),
        ("edit", [protein, protein[3:]]),
        ("snpshare", [protein, "---" + protein[3:]]),
        ("edit", ["A=a=B=b" * 20, "A=a=B=c" * 20]),
    ]
    found = [load(saved(sequences)).recipe.measure for _, sequences in cases]
    assert found == [measure for measure, _ in cases]


def test_columns_that_agree_in_part_are_asked_about(saved, rng):
    first = dna(rng, 600)
    path = saved([mutated(rng, first, 230) for _ in range(6)])
    with pytest.raises(ChoiceNeeded, match="alignment") as question:
        load(path)
    answers = (load(path, aligned=answer).recipe.measure for answer in question.value.choices)
    assert list(answers) == ["snps", "identity"]
    assert load(path, measure="snps").objects.aligned
    assert not load(path, measure="edit").objects.aligned
    with pytest.raises(InputError, match="one length"):
        load(saved([first, first[1:]]), aligned=True)


def test_a_mostly_unknown_sequence_is_excluded_and_named(saved, rng):
    founders, records = two_families(rng, 300)
    failed = "N" * 280 + founders["x"][280:]
    study = trained(saved([*records, ("x", failed)]))
    assert study.data.active.tolist() == [True] * 10 + [False]
    assert study.classify([founders["x"], failed]).verdicts == ("x", "poorly measured")


def test_new_sequences_are_fitted_into_a_saved_alignment(saved, rng, tmp_path):
    founders, records = two_families(rng, 600)
    gapped = [(title, text[:50] + "---" + text[50:]) for title, text in records]
    trained(saved(gapped)).save(tmp_path / "a.study")
    study, y = explorer.Study.open(tmp_path / "a.study"), founders["y"]
    new = [y[:50] + "---" + y[50:], y, reverse_complement(y), dna(rng, 30) + y[:99] + "GG" + y[99:]]
    for source in (saved(new, "new"), new, saved(new[:1], "one")):
        cases = study.classify(source)
        assert set(cases.classes) == {"y"}
        assert {hits.dissimilarities[0] for hits in cases.find_hits()} == {3}
    cases = study.classify([y, dna(rng, 500)])
    assert cases.unlike_anything.tolist() == [False, True] and (cases.rows[1] == 603).all()
    assert "Case 2 cannot be fitted" in " ".join(cases.notes)
    study.add_objects(saved([("short", y[100:]), ("stranger", dna(rng, 500))], "more"))
    study.save(tmp_path / "a.study")
    data = explorer.Study.open(tmp_path / "a.study").data
    assert data.matrix()[10, 5:10].max() <= 3 and data.matrix()[11, :11].min() == 603
    assert painter_for(data).picture(10, 0, 300) and painter_for(data).picture(0, 10, 300)


def test_edit_distance_sees_the_insertions_of_a_new_case_in_an_alignment(saved, rng):
    founders, records = two_families(rng, 300)
    new = [founders["x"][:99] + "GGGGG" + founders["x"][99:]]
    rows = trained(saved(records), measure="edit").classify(new).rows
    np.testing.assert_array_equal(rows, pairwise(new, [text for _, text in records]))


def test_new_cases_lose_their_gaps_if_the_study_has_none(saved, rng):
    founders, records = two_families(rng, 300)
    study = trained(saved(records), measure="edit", aligned=False)
    gapped = "--" + founders["x"]
    for source in (saved([gapped], "new"), [gapped], saved([gapped], "folder/a").parent):
        assert study.classify(source).hits(0).dissimilarities[0] == 3


def test_titles_that_repeat_are_classes_and_new_reads_show_their_identity(saved, rng):
    _, records = two_families(rng, 800)
    lineage = "Bacteria;Firmicutes;{};".format
    records = [(lineage(title), text[at:]) for at, (title, text) in enumerate(records)]
    study = trained(saved(records))
    assert study.data.labels == tuple(title for title, _ in records)
    assert study.data.names[5] == "y #6" and set(study.data.metadata["phylum"]) == {"Firmicutes"}
    read = mutated(rng, records[0][1][300:700], 2)
    cases = study.classify(saved([("read", reverse_complement(read))], "new"))
    assert cases.classes == (lineage("x"),)
    sheet = {cells.title: cells.values for cells in brief_case_sheet(cases).columns}
    assert list(sheet["identity"]) == ["99.50%"]


def test_one_repeated_title_makes_no_classes(saved):
    data = load(saved([(title, "ACGT" * at) for at, title in enumerate("abcdea", 1)]))
    assert data.names == ("a #1", "b", "c", "d", "e", "a #6") and not data.labels


def test_assemblies_are_compared_whatever_the_order_and_strand_of_their_contigs(saved, rng):
    _, records = two_families(rng, 3000)
    for at, (title, text) in enumerate(records):
        folder = saved([text[:700], text[700:2000], text[2000:]], f"all/{title}_{at}.fna").parent
    study, text = trained(folder, label_column="name: part 1"), records[7][1]
    contigs = [text[2000:], reverse_complement(text[:700]), text[700:2000]]
    cases = study.classify(saved(contigs, "new.fna"))
    assert (cases.names, cases.classes) == (("new",), ("y",))
    assert (cases.hits(0).objects[0], cases.hits(0).dissimilarities[0]) == (7, 0)
    texts = [text for _, text in records]
    np.testing.assert_array_equal(load(folder, measure="edit").matrix(), pairwise(texts))
    caption = painter_for(study.data).picture(0, None, 300).layers[-1]
    assert "3,000 bases, 3 contigs" in str(caption)


def test_the_picture_of_a_long_sequence_shows_a_single_snp_on_either_strand(saved, rng):
    gene = dna(rng, 9000)
    read = reverse_complement(mutated(rng, gene[4000:], 1))
    data = load(saved([gene, read, gene[4000:]]))
    with_snp, without = (painter_for(data).picture(at, 0, 300).layers[0].pixels for at in (1, 2))
    assert (with_snp != without).any(axis=2).sum() == 1


def test_a_study_of_an_earlier_format_keeps_its_compressor(saved, rng):
    plasmid = dna(rng, 12_000)
    data = load(saved([plasmid, plasmid[1:] + "AA"]), measure="ncd")
    copy = Objects("sequences", [mutated(rng, plasmid, 1)])
    assert to_training(data, copy)[0, 0] < 0.05 < 0.9 < to_training(with_facts(data), copy)[0, 0]


def test_slow_alignments_offer_k_mers(saved, rng):
    objects = load(saved([dna(rng, 300), dna(rng, 200)])).objects
    kind = explorer.data.kinds.kind_of(objects)
    assert kind.quicker(objects, recipe_for(objects)).measure == "mash"


def test_the_16s_reads_get_their_genus(reference):
    folder = reference / "data" / "jobs" / "16s"
    study = Study(load(folder / "library.fasta", folder / "library_genus.tsv"))
    study.train(RelationalGLVQ())
    cases = study.classify(folder / "unknowns.fasta")
    assert list(cases.classes) == [name.split("_")[0] for name in cases.names]
    assert len(load(folder / "example_train_set.fa.gz").labels) == 100
