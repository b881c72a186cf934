"""Allele numbers are the same or different, never near or far."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from explorer import InputError, load
from explorer.data.recipes.replaying import to_training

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
