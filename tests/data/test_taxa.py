"""Tables of taxa: their layouts, ranks, depths and log-ratios, for known and new samples."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer import InputError, Study, load
from explorer.data.choices import ChoiceNeeded

RANDOM = np.random.default_rng(2)
SAMPLES = [f"S{at}" for at in range(6)]
GENERA = ["Blautia", "Blautia", "Dorea", "Dorea", "Vibrio", "Vibrio"]
LINEAGES = [
    f"k__Bacteria;p__P{at // 4};c__C;o__O;f__F;g__{genus};s__{genus}_{at}"
    for at, genus in enumerate(GENERA)
]
READS = pd.DataFrame(
    RANDOM.integers(1, 99, (6, 6)) * (1 - np.eye(6, dtype=int))[[1, 3, 5, 0, 2, 4]],
    LINEAGES,
    SAMPLES,
)
BY_GENUS = READS.groupby(GENERA).sum().T
OTUS = READS.assign(taxonomy=LINEAGES).set_axis([f"OTU{at}" for at in range(6)])
RANKED = OTUS.drop(columns="taxonomy").assign(Family="F", Genus=GENERA)
SEQUENCES = ["".join(RANDOM.choice(list("ACGT"), 60)) for _ in LINEAGES]


def bray_curtis(rows):
    shares = np.divide(rows, np.sum(np.asarray(rows), axis=1, keepdims=True))
    return cdist(shares, shares, "braycurtis")


def metaphlan(reads, tax_ids=True):
    shares = 100 * reads / reads.sum()
    parts = [lineage.split(";") for lineage in reads.index]
    ranks = [shares.groupby(["|".join(p[:depth]) for p in parts]).sum() for depth in range(1, 8)]
    table = pd.concat([*ranks, ranks[-1].rename(index="{}|t__SGB1".format)])
    if tax_ids:
        table.insert(0, "NCBI_tax_id", ["|".join("2" * (1 + n.count("|"))) for n in table.index])
        return "#mpa_v30\n" + table.to_csv(sep="\t", index_label="clade_name")
    return table.to_csv(sep="\t", index_label="ID")


def bracken():
    table = pd.DataFrame({"name": LINEAGES, "taxonomy_id": range(6), "taxonomy_lvl": "S"})
    for sample, reads in READS.reset_index(drop=True).items():
        table[f"{sample}.bracken_num"], table[f"{sample}.bracken_frac"] = reads, reads / reads.sum()
    return table.assign(name=[name[-7:] for name in LINEAGES]).to_csv(sep="\t", index=False)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="taxa.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


LAYOUTS = {
    "lineages": READS.to_csv(sep="\t"),
    "OTUs": OTUS.to_csv(index_label="#OTU ID", sep="\t"),
    "a column for each rank": RANKED.to_csv(),
    "bar plot": READS.T.assign(days=range(6), pH=6.5).to_csv(index_label="index"),
    "MetaPhlAn 2": metaphlan(READS, tax_ids=False),
    "MetaPhlAn 4": metaphlan(READS),
}


@pytest.mark.parametrize(
    "text",
    [*LAYOUTS.values(), bracken(), READS.set_axis(SEQUENCES).to_csv()],
    ids=[*LAYOUTS, "Bracken", "sequences"],
)
def test_every_layout_gives_the_same_samples(saved, text):
    data = load(saved(text))
    assert (data.names, data.content, len(data.compared_columns)) == (tuple(SAMPLES), "counts", 6)
    np.testing.assert_allclose(data.matrix(), bray_curtis(READS.T), atol=1e-6)


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_taxa_are_added_up_to_a_rank(saved, text):
    data = load(saved(text), rank="genus")
    assert data.compared_columns == ("Blautia", "Dorea", "Vibrio")
    np.testing.assert_allclose(data.matrix(), bray_curtis(BY_GENUS), atol=1e-6)


def test_a_rank_that_the_table_lacks_is_refused(saved):
    with pytest.raises(InputError, match='lineages have "family", "genus"'):
        load(saved(RANKED.to_csv()), rank="phylum")
    with pytest.raises(InputError, match="no lineages"):
        load(saved(bracken()), rank="genus")


def test_the_user_picks_one_of_mothurs_cut_offs(saved):
    lines = ["label\tGroup\tnumOtus\t" + "\t".join(OTUS.index)]
    for label, table in (("unique", READS.T), ("0.03", BY_GENUS)):
        lines += [
            "\t".join(map(str, [label, name, len(row), *row])) for name, row in table.iterrows()
        ]
    with pytest.raises(ChoiceNeeded) as asked:
        load(path := saved("\n".join(lines) + "\n"))
    assert asked.value.choices == {"unique": "6 OTUs", "0.03": "3 OTUs"}
    np.testing.assert_allclose(load(path, rank="0.03").matrix(), bray_curtis(BY_GENUS), atol=1e-6)


def test_shallow_samples_are_left_out_by_name(saved):
    least = READS.sum().sort_values().iloc[1]
    data = load(saved(READS.to_csv()), least_depth=least)
    assert data.names == tuple(READS.columns[READS.sum() >= least])
    assert READS.sum().idxmin() in " ".join(data.notes)
    with pytest.raises(InputError, match="whole counts"):
        load(saved(metaphlan(READS)), least_depth=10)


def test_the_centred_log_ratio_gives_aitchisons_distance(saved):
    logs = np.log(BY_GENUS.to_numpy(float))
    ratios = logs[:, :, None] - logs[:, None, :]
    expected = np.sqrt(np.square(ratios[:, None] - ratios[None]).sum(axis=(2, 3)) / (2 * 3))
    data = load(saved(READS.to_csv()), rank="genus", prepare=["clr"])
    np.testing.assert_allclose(data.matrix(), expected, atol=1e-6)
    assert np.isfinite(load(saved(READS.to_csv()), prepare=["clr"]).matrix()).all()


@pytest.mark.parametrize("layout", ["OTUs", "bar plot", "MetaPhlAn 4"])
def test_new_samples_are_added_up_and_prepared_like_the_known(saved, tmp_path, layout):
    labels = saved(
        "id,class\n" + "".join(f"{s},{'ab'[at % 2]}\n" for at, s in enumerate(SAMPLES)), "l"
    )
    study = Study(load(saved(LAYOUTS[layout]), labels, rank="genus", prepare=["clr"]))
    study.train(explorer.RelationalGLVQ(1))
    study.save(tmp_path / "taxa.study")
    study = Study.open(tmp_path / "taxa.study")
    # Another run has other OTUs, in another order.
    new = READS[["S4"]][::-1].set_axis(["new"], axis=1)
    table = new.assign(taxonomy=new.index).set_axis([f"ASV{at}" for at in range(6)])
    study.add_objects(saved(table.to_csv(index_label="#OTU ID", sep="\t"), "new.txt"))
    np.testing.assert_allclose(study.data.matrix()[6, :6], study.data.matrix()[4, :6], atol=1e-6)


def test_real_taxon_tables_need_only_their_class(reference):
    folder = reference / "data" / "jobs" / "vaginal"
    data = load(folder / "taxatable.txt", folder / "mapping.txt", "Community_group")
    assert (len(data), data.content, len(data.classes.names)) == (394, "counts", 5)
    data = load(reference / "data" / "jobs" / "diet_baseline.csv")
    assert (data.content, data.classes.names) == ("counts", ("Animal", "Plant")) and data.groups


@pytest.mark.parametrize("joined", [False, True])
def test_biom_adds_its_taxa_up_to_a_rank(tmp_path, joined):
    rows = [
        {"id": f"o{at}", "metadata": {"taxonomy": lineage if joined else lineage.split(";")}}
        for at, lineage in enumerate(LINEAGES)
    ]
    table = {"matrix_type": "dense", "rows": rows, "columns": [{"id": name} for name in SAMPLES]}
    (tmp_path / "t.biom").write_text(json.dumps(table | {"data": READS.values.tolist()}))
    objects = load(tmp_path / "t.biom", rank="genus").objects
    assert objects.features == tuple(BY_GENUS)
    np.testing.assert_array_equal(objects.items, BY_GENUS)


def test_the_ids_and_the_taxonomy_may_stand_in_any_column(tmp_path):
    table = READS.assign(taxonomy=LINEAGES, **{"OTU ID": range(901, 907)})
    table[["taxonomy", *SAMPLES, "OTU ID"]].to_csv(tmp_path / "first.csv", index=False)
    table[[*SAMPLES, "OTU ID", "taxonomy"]].to_csv(tmp_path / "last.csv", index=False)
    for name in ("first.csv", "last.csv"):
        np.testing.assert_array_equal(load(tmp_path / name, rank="genus").objects.items, BY_GENUS)
