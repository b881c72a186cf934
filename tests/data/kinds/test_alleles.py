"""Allele numbers are the same or different, never near or far."""

import hashlib
import zlib

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from explorer import InputError, load
from explorer.data.choices import ChoiceNeeded
from explorer.data.importing import Importer
from explorer.data.recipes.replaying import to_training
from explorer.data.tables.alleles import new_alleles
from explorer.data.tables.layout import table_from_rows

RANDOM = np.random.default_rng(0)
LOCI = ["adk", "fumC", "gyrB", "icd", "mdh", "purA", "recA"]
TYPES = np.array([10, 131, 69, 73, 95, 1193, 38, 12])
PROFILES = pd.DataFrame(RANDOM.choice([1, 2, 4, 53, 410], (8, 7)), TYPES, LOCI).rename_axis("ST")
ISOLATES = PROFILES.iloc[np.arange(12) % 8].reset_index().set_axis([f"i{n}.fa" for n in range(12)])
CALLS = ISOLATES[LOCI]
CORE = pd.concat([CALLS] * 5, axis=1).set_axis([f"g-{n}.fasta" for n in range(35)], axis=1)
PLAIN_MLST = "".join(
    "\t".join([name, "ecoli", str(row.ST), *(f"{at}({row[at]})" for at in LOCI)]) + "\n"
    for name, row in ISOLATES.iterrows()
)


@pytest.fixture
def opened(tmp_path):
    def open_text(text, **options):
        (tmp_path / "table").write_text(text)
        return load(tmp_path / "table", **options)

    return open_text


def differing(first, second):
    return np.round(cdist(first, second, "hamming") * first.shape[1])


def tabbed(frame, key):
    return frame.to_csv(sep="\t", index_label=key)


@pytest.mark.parametrize(
    "text",
    [
        tabbed(ISOLATES, "isolate"),
        tabbed(ISOLATES.rename(columns={"ST": "Sequence type"}), "id"),
        tabbed(CALLS.assign(year=range(2001, 2013), **{"ST (MLST)": ISOLATES.ST}), "id"),
        tabbed(ISOLATES.assign(SCHEME="ecoli")[["SCHEME", "ST", *LOCI]], "FILE"),
        PLAIN_MLST,
        tabbed(CALLS, "FILE"),
        tabbed(CORE, "FILE"),
    ],
    ids=["isolates", "in words", "PubMLST", "mlst legacy", "mlst", "FILE", "chewBBACA"],
)
def test_isolates_differ_by_their_count_of_differing_loci(opened, text):
    data = opened(text)
    assert data.names == tuple(CALLS.index)
    np.testing.assert_allclose(
        data.matrix(), differing(CALLS, CALLS) * data.objects.items.shape[1] / 7
    )
    assert any("allele numbers" in note for note in data.notes)


def test_a_list_of_profiles_is_named_by_its_types(opened):
    data = opened(tabbed(PROFILES.assign(clonal_complex=["CC10", "CC131"] * 4), "ST"))
    assert data.names == tuple(map(str, TYPES)) and data.labels == ("CC10", "CC131") * 4
    np.testing.assert_allclose(data.matrix(), differing(PROFILES, PROFILES))


def test_the_type_can_be_the_class_and_new_isolates_are_matched_by_allele(opened):
    data = opened(tabbed(ISOLATES, "id"), label_column="ST")
    assert data.labels == tuple(ISOLATES.ST.astype(str))
    new = ISOLATES[:3].assign(adk=999)
    found = to_training(data, opened(tabbed(new, "id")).objects)
    np.testing.assert_allclose(found, differing(new[LOCI], CALLS))


@pytest.mark.parametrize("mark", ["LNF", "PLOT3", "0", "-", "-3", "? (failed)", "4?", "4,53"])
def test_a_locus_without_a_call_is_skipped_and_an_inferred_allele_counts(opened, mark):
    marked = CORE.astype(str)
    marked.iloc[2, 3], marked.iloc[2, 20] = mark, f"INF-{CORE.iloc[2, 20]}"
    rest = CORE.drop(columns=CORE.columns[3])
    found = opened(tabbed(marked, "FILE")).matrix()[2]
    np.testing.assert_allclose(found, differing(rest, rest)[2])


def test_assemblies_that_share_no_allele_differ_at_every_locus(opened):
    unrelated = CALLS * 0 + np.arange(1, 85).reshape(12, 7)
    np.testing.assert_allclose(opened(tabbed(unrelated, "FILE")).matrix(), 7 - 7 * np.eye(12))


def test_an_isolate_that_is_listed_twice_is_reported(tmp_path):
    calls = np.random.default_rng(0).integers(1, 3, (20, 40))
    frame = pd.DataFrame(calls, [f"SRR{at % 19}" for at in range(20)]).add_prefix("lmo")
    frame.to_csv(path := tmp_path / "twice.csv", index_label="genome")
    with pytest.raises(ChoiceNeeded, match="SRR0"):
        load(path, content="alleles")


def test_a_stray_word_among_alleles_is_refused(opened):
    slipped = ISOLATES.astype(str)
    slipped.loc["i4.fa", "icd"] = "5e"
    with pytest.raises(InputError, match=r'Line 6 has "5e" .* "icd"'):
        opened(tabbed(slipped, "id"))


def test_isolates_of_two_schemes_are_refused(opened):
    with pytest.raises(InputError, match=r"line 13 has other loci"):
        opened(PLAIN_MLST + "x.fa\tsaureus\t5" + "\tarcC(1)" * 7 + "\n")


@pytest.mark.parametrize(
    ("key", "titles", "values"),
    [
        ("ST", ["Carex", "Juncus", "Poa", "Salix"], RANDOM.integers(1, 9, (12, 4))),
        ("ST", ["sp1", "sp2", "sp3", "sp4"], RANDOM.integers(1, 9, (12, 4))),
        ("FILE", ["f1", "f2", "f3", "f4"], RANDOM.integers(1, 900, (12, 4))),
        ("FILE", LOCI[:4], RANDOM.integers(0, 3, (12, 4))),
        ("FILE", LOCI[:4], RANDOM.normal(9, 1, (12, 4))),
        ("id", LOCI[:4], RANDOM.integers(1, 9, (12, 4))),
    ],
)
def test_counts_and_measurements_stay_quantities(opened, key, titles, values):
    data = opened(tabbed(pd.DataFrame(values, list("abcdefghijkl"), titles), key))
    assert not data.objects.levels
    np.testing.assert_allclose(data.objects.items, values)


def lineages(titles):
    """Three lineages of four isolates, each a few alleles from its founder."""
    random = np.random.default_rng(1)
    calls = random.integers(1, 60, (3, len(titles))).repeat(4, axis=0)
    calls[random.random(calls.shape) < 0.05] += 60
    return pd.DataFrame(calls, [f"iso{n}" for n in range(12)], titles)


TAGS = [f"lmo{n:04}" for n in range(40)]


@pytest.mark.parametrize(
    ("key", "titles", "spell"),
    [
        ("genome", TAGS, str),
        ("#Strain", [f"Gene_{n}" for n in range(5)], str),
        ("sample", [f"EC_{n}" for n in range(40)], str),
        ("sample", list("abcdefgh"), lambda call: str(zlib.crc32(b"%d" % call))),
        ("sample", list("abcdefgh"), lambda call: hashlib.sha1(b"%d" % call).hexdigest()),
        ("FILE", TAGS, lambda call: f"~{call - 60}" if call > 60 else str(call)),
    ],
    ids=["locus tags", "GrapeTree", "any titles", "CRC32", "SHA-1", "novel"],
)
def test_profiles_are_known_by_their_calls_and_new_ones_match_by_text(opened, key, titles, spell):
    calls = lineages(titles)
    data = opened(tabbed(calls.map(spell), key))
    assert (data.content, data.names) == ("alleles", tuple(calls.index))
    np.testing.assert_array_equal(data.matrix(), differing(calls, calls))
    new = opened(tabbed(calls.map(spell).iloc[:3:-1, ::-1], key), content="alleles")
    np.testing.assert_array_equal(to_training(data, new.objects), differing(calls[:3:-1], calls))


def test_columns_beside_the_loci_are_metadata(opened):
    calls = lineages(TAGS)
    before = pd.DataFrame({"Perc. Good Targets": 99, "Complex Type": 7, "Contigs": 80}, calls.index)
    data = opened(tabbed(before.join(calls).assign(year=2020, country="PT"), "Sample ID"))
    assert data.compared_columns == tuple(TAGS)
    assert {"Complex Type", "Contigs", "year", "country"} <= set(data.metadata)


def test_poorly_called_isolates_are_kept_and_named(opened):
    calls = lineages(TAGS)
    calls.iloc[0, :2] = calls.iloc[1, :3] = calls.iloc[2] = 0
    data = opened(tabbed(calls, "FILE"))
    (note,) = (note for note in data.notes if "95%" in note)
    assert len(data) == 12 and '"iso1"' in note and '"iso2"' in note and "iso0" not in note
    assert np.delete(data.matrix()[2], 2).min() > 30


def test_numbers_that_could_be_alleles_or_counts_are_asked_about(opened):
    calls = lineages(TAGS)
    calls.iloc[:, :24] = np.arange(1, 289).reshape(12, 24)
    with pytest.raises(ChoiceNeeded, match="alleles"):
        opened(tabbed(calls, "sample"))
    assert opened(tabbed(calls, "sample"), content="alleles").content == "alleles"


@pytest.mark.parametrize(
    ("title", "values"),
    [
        ("Q{}", RANDOM.choice([3, 4, 4, 4, 5], (80, 40))),
        ("gene{}", RANDOM.poisson(RANDOM.gamma(1, 200, 40), (80, 40))),
        ("Otu{:04}", RANDOM.poisson(0.3, (80, 40))),
        ("locus{}", RANDOM.integers(0, 3, (80, 40))),
    ],
    ids=["answers", "expression", "taxa", "genotypes"],
)
def test_other_whole_numbers_are_no_alleles(tmp_path, title, values):
    frame = pd.DataFrame(values, columns=[title.format(n) for n in range(40)])
    (tmp_path / "table").write_text(tabbed(frame.rename(index="s{}".format), "sample"))
    understood = Importer(tmp_path / "table").understand()
    assert understood.content != "alleles" and "allele" not in str(understood.question)


@pytest.mark.parametrize(("measure", "expected"), [("alleles", 1), ("gower", 0)])
def test_a_novel_allele_is_no_call_only_in_studies_that_took_it_so(opened, measure, expected):
    as_saved = {"unknown": "skip"} if measure == "gower" else {}
    data = opened(tabbed(ISOLATES, "id"), measure=measure, **as_saved)
    first, *others = map(str, CALLS.iloc[0])
    table = table_from_rows("table", [(2, [f"~{first}", *others])], ".", LOCI)
    assert to_training(data, new_alleles(table, range(7), data))[0, 0] == expected
