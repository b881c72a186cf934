"""New cases in any file give the rows that they would have had among the known objects."""

import json
from itertools import permutations
from uuid import UUID
from zipfile import ZipFile

import h5py
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import explorer
from explorer.data.choices import ChoiceNeeded
from explorer.data.new_cases.reading import read_new_cases

POINTS = np.random.default_rng(0).normal(size=(15, 4)).round(3) + np.arange(15)[:, None] % 2
NAMES = [f"s-{at}" for at in range(12)] + ["007", "=1+1", "new c"]
WHOLE = pd.DataFrame(cdist(POINTS, POINTS), NAMES, NAMES)
OLD, NEW, NEEDED = NAMES[:12], NAMES[12:], np.array([1, 4, 5, 8, 11])
EXPECTED = WHOLE.to_numpy()[12:, NEEDED]
TABLE = WHOLE.loc[NEW, OLD]


@pytest.fixture
def save(tmp_path):
    def saved(content, name="new.csv", **options):
        path = tmp_path / name
        if isinstance(content, str):
            path.write_text(content)
        else:
            (content.to_excel if name.endswith("xlsx") else content.to_csv)(path, **options)
        return path

    return saved


@pytest.fixture
def matrix(save):
    return explorer.load(save(WHOLE.loc[OLD, OLD], "known.csv"))


def read(source, data, holds=None, needed=NEEDED):
    return read_new_cases(source, data, needed, holds)


def pairs(table):
    return table.stack().rename_axis(["query", "reference"]).rename("distance")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TABLE, {}),
        (TABLE.T, {}),
        (TABLE.iloc[:, ::-1], {"sep": ";", "decimal": ","}),
        (TABLE.iloc[:, NEEDED], {"sep": "\t", "index_label": False}),
        (TABLE.iloc[:, NEEDED].T, {"index_label": "id"}),
        (TABLE.rename(columns=lambda name: name.replace("-", ".")), {}),
        (TABLE.rename(index={"=1+1": "'=1+1"}), {"name": "new.xlsx", "startrow": 2, "startcol": 1}),
        (pairs(TABLE), {}),
        (pairs(TABLE).to_frame().assign(**{"": ""}), {}),
        (TABLE.assign(id=NEW), {"index": False}),
        (TABLE.T.assign(id=OLD, remarks="checked"), {"index": False}),
        (pairs(TABLE.T), {"header": False, "sep": "\t"}),
        (pairs(WHOLE), {}),
        (pairs(WHOLE.where(np.tri(15, k=-1, dtype=bool))).dropna(), {}),
        (WHOLE, {"sep": "\t"}),
        (WHOLE.where(np.tri(15, dtype=bool)), {}),
        (WHOLE.loc[NEW], {}),
        (WHOLE[OLD], {}),
    ],
)
def test_dissimilarities_are_matched_by_name_in_every_layout(save, matrix, table, options):
    arrival = read(save(table, **options), matrix)
    assert arrival.names == tuple(NEW)
    np.testing.assert_allclose(arrival.rows, EXPECTED)


@pytest.mark.parametrize("shape", [lambda t: t, lambda t: t.T, pairs, lambda t: pairs(t.T)])
@pytest.mark.parametrize("case", [0, 2])
def test_one_case_is_enough(save, matrix, shape, case):
    arrival = read(save(shape(TABLE.iloc[[case]])), matrix)
    assert arrival.names == (NEW[case],)
    np.testing.assert_allclose(arrival.rows, EXPECTED[[case]])


def test_mash_output_needs_no_header(save, matrix):
    lines = (f"{a}\t{b}\t{value}\t0\t5/1000\n" for (a, b), value in pairs(TABLE.T).items())
    np.testing.assert_allclose(read(save("".join(lines)), matrix).rows, EXPECTED)


def test_arrays_and_frames_serve_as_files_do(matrix):
    for source in (TABLE.to_numpy(), EXPECTED.tolist(), TABLE.iloc[:, ::-1], TABLE.T):
        np.testing.assert_allclose(read(source, matrix).rows, EXPECTED)


def test_unknown_columns_are_named_and_labels_kept(save, matrix):
    arrival = read(save(TABLE.assign(stranger=1.0, label=["a", "b", ""])), matrix)
    assert any('"stranger"' in note for note in arrival.notes)
    assert arrival.labels == ("a", "b", "")


def test_a_gap_matters_only_where_it_is_needed(save, matrix):
    np.testing.assert_allclose(read(save(TABLE.assign(**{"s-0": np.nan})), matrix).rows, EXPECTED)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop(columns="s-4"), 'lacks 1 of them: "s-4"'),
        (TABLE.assign(**{"s-4": [1, np.nan, 1]}), r'"=1\+1" to "s-4" has no value'),
        (pairs(TABLE).drop(("007", "s-5")), '"007" to "s-5" has no value'),
        (TABLE.assign(**{"s-4": [1, "far", 1]}), '"far" where a number'),
        (TABLE.assign(**{"s-4": -1}), "negative"),
        (TABLE.rename(columns={"s-0": "s-1"}), "twice"),
        (TABLE / 100, "same unit"),
        (WHOLE * 3, "not the study's"),
        (10 - WHOLE, "are similarities"),
        (WHOLE.loc[OLD, OLD], "no new case"),
        (pd.DataFrame(POINTS, columns=list("abcd")), "ready matrix"),
    ],
)
def test_faults_are_refused_by_name(save, matrix, table, message):
    with pytest.raises(explorer.InputError, match=message):
        read(save(table), matrix)


def test_similarities_are_converted_like_the_known_ones(save):
    data = explorer.load(save(100 - WHOLE.loc[OLD, OLD], "known.csv"))
    for table in (100 - TABLE, 100 - WHOLE, WHOLE):
        np.testing.assert_allclose(read(save(table), data).rows, EXPECTED)
    for source in (save(TABLE), TABLE.to_numpy()):
        with pytest.raises(ChoiceNeeded):
            read(source, data)
        np.testing.assert_allclose(read(source, data, "dissimilarities").rows, EXPECTED)


def test_a_kernel_needs_its_diagonal(save):
    kernel = pd.DataFrame(POINTS @ POINTS.T, NAMES, NAMES)
    data = explorer.load(save(kernel.loc[OLD, OLD], "known.csv"))
    np.testing.assert_allclose(read(save(kernel), data).rows, EXPECTED)
    with pytest.raises(explorer.InputError, match="against itself"):
        read(save(kernel.loc[NEW, OLD]), data)


def test_fastani_leaves_out_what_is_too_distant(save):
    data = explorer.load(save(100 - WHOLE.loc[OLD, OLD], "known.csv"))
    kept = pairs(100 - TABLE).drop(("007", "s-1"))
    arrival = read(save("".join(f"{a}\t{b}\t{v}\t9\t10\n" for (a, b), v in kept.items())), data)
    assert arrival.rows[0, 0] >= EXPECTED.max()
    np.testing.assert_allclose(arrival.rows[1:], EXPECTED[1:])


def known_table(kind):
    rng = np.random.default_rng(1)
    wave = np.sin(np.arange(30) / 4 + rng.random((12, 1))).round(4)
    columns = {
        "features": pd.DataFrame(POINTS[:12] * [1, 100, 1, 1], columns=list("abcd")),
        "mixed": pd.DataFrame({"age": POINTS[:12, 0], "colour": ["red", "red", "blue"] * 4}),
        "counts": pd.DataFrame(rng.poisson(2, (12, 8))).add_prefix("OTU"),
        "spectra": pd.DataFrame(wave + 1, columns=[f"mz{2000 + at}" for at in range(30)]),
        "series": pd.DataFrame(wave).add_prefix("t"),
        "sequences": pd.DataFrame({"sequence": ["".join(rng.choice([*"ACGT"], 20)) for _ in OLD]}),
        "strings": pd.DataFrame({"bands": ["".join(rng.choice([*"Aa=B"], 20)) for _ in OLD]}),
        "texts": pd.DataFrame({"text": [f"report {at} of a case {at % 3}" for at in range(12)]}),
    }[kind]
    return columns.assign(label=["x", "y"] * 6).set_axis(pd.Index(OLD, name="id"))


KINDS = ["features", "mixed", "counts", "spectra", "series", "sequences", "strings", "texts"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [[3], [3, 6], list(range(12))])
def test_raw_objects_replay_the_recipe(save, kind, rows):
    table = known_table(kind)
    data, new = explorer.load(save(table, "known.csv")), table.iloc[rows]
    expected = data.matrix()[np.ix_(rows, NEEDED)]
    arrival = read(save(new), data)
    assert (arrival.names, arrival.labels) == (tuple(new.index), tuple(new.label))
    bare = new.drop(columns="label")
    for rows_read in (
        arrival.rows,
        read(save(bare, index=False), data).rows,
        read(save(bare, "new.xlsx"), data).rows,
        read(new, data).rows,
    ):
        np.testing.assert_allclose(rows_read, expected, atol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_study_of_raw_objects_also_takes_dissimilarities(save, kind):
    data = explorer.load(save(known_table(kind), "known.csv"))
    table = pd.DataFrame(data.matrix()[:3], NEW, OLD)
    for source in (table, table.T, pairs(table)):
        np.testing.assert_allclose(read(save(source), data).rows, table.iloc[:, NEEDED], atol=1e-6)


def test_features_go_by_name_whichever_way_round(save):
    table = known_table("features")
    data, new = explorer.load(save(table, "known.csv")), table.iloc[[2], [3, 1, 0, 2]]
    arrival = read(save(new.assign(weight=3.5)), data)
    assert any('"weight"' in note for note in arrival.notes)
    for rows in (
        arrival.rows,
        read(save(new.T), data).rows,
        read(table.iloc[2, :4].to_numpy(float), data).rows,
    ):
        np.testing.assert_allclose(rows, data.matrix()[[2]][:, NEEDED], atol=1e-6)
    with pytest.raises(explorer.InputError, match='lack the columns "b"'):
        read(save(new.drop(columns="b")), data)
    lacking = read(save(new.assign(b=np.nan)), data)
    assert lacking.rows.min() > 0 and any('for "b"' in note for note in lacking.notes)


@pytest.mark.parametrize("labelled", [True, False])
def test_series_without_a_header_may_lack_their_class(save, labelled):
    table = known_table("series").drop(columns="label")
    table.insert(0, "class", [1, 2] * 6)
    data = explorer.load(save(table, "known.csv", header=False, index=False))
    arrival = read(save(table.iloc[[5], int(not labelled) :], header=False, index=False), data)
    assert arrival.labels == (("2",) if labelled else None)
    np.testing.assert_allclose(arrival.rows, data.matrix()[[5]][:, NEEDED], atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "titles"), [("series", ["time", "level"]), ("counts", ["species", "count"])]
)
def test_one_object_in_a_long_table(save, kind, titles):
    wide = known_table(kind).drop(columns="label")
    wide = wide.set_axis(range(30), axis=1) if kind == "series" else wide
    long = wide.stack().rename_axis(["id", titles[0]]).rename(titles[1])
    data = explorer.load(save(long, "known.csv"))
    arrival = read(save(long[long != 0].loc[["s-3"]]), data)
    assert arrival.names == ("s-3",)
    np.testing.assert_allclose(arrival.rows, data.matrix()[[3]][:, NEEDED], atol=1e-6)


def test_sequences_are_spelt_as_the_known_ones_are(save):
    table = known_table("sequences")
    data, text = explorer.load(save(table, "known.csv")), table.sequence.iloc[4].lower()
    for source in (save(f">q\n{text[:5]}--{text[5:]}\n", "new.fa"), [text], {"q": text}):
        np.testing.assert_allclose(read(source, data).rows, data.matrix()[[4]][:, NEEDED])


@pytest.mark.parametrize("ending", ["png", "csv", "txt"])
def test_one_file_of_a_folder_is_one_object(tmp_path, ending):
    rng = np.random.default_rng(2)
    for at in range(12):
        path = tmp_path / "known" / "ab"[at // 6] / f"{at}.{ending}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if ending == "png":
            Image.fromarray(rng.integers(255, size=(9, 9), dtype=np.uint8)).save(path)
        elif ending == "csv":
            np.savetxt(path, np.c_[2000 + np.arange(40), rng.random(40)], delimiter=",")
        else:
            path.write_text(" ".join(rng.choice(["some", "plain", "words", "here"], 30)))
    data = explorer.load(tmp_path / "known")
    arrival = read(path, data)
    assert arrival.names == ("11",)
    np.testing.assert_allclose(arrival.rows[0, :-1], data.matrix()[11, NEEDED[:-1]], atol=1e-6)
    assert read(tmp_path / "known", data).labels == data.labels


def test_rows_of_numbers_that_could_be_either_are_not_guessed(save):
    data = explorer.load(save(known_table("features"), "known.csv"))
    with pytest.raises(ChoiceNeeded):
        read(POINTS, data, needed=NEEDED[:4])
    assert read(POINTS, data, "objects", NEEDED[:4]).objects is not None


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("table", [TABLE, TABLE.iloc[:1]])
def test_the_columns_of_a_list_of_pairs_may_have_any_order(save, matrix, table, order, header):
    listing = pairs(table).reset_index().iloc[:, list(order)]
    arrival = read(save(listing, index=False, header=header), matrix)
    assert arrival.names == tuple(table.index)
    np.testing.assert_allclose(arrival.rows, EXPECTED[: len(table)])


def test_a_remark_beside_one_case_is_not_its_name(save, matrix):
    arrival = read(save(TABLE.iloc[[2]].T.assign(remarks="checked")), matrix)
    assert arrival.names == (NEW[2],)


def images(top, dtype):
    """The last three are dark."""
    pixels = np.random.default_rng(3).random((12, 9, 9)) * top
    pixels[9:] /= 4
    return pixels.astype(dtype)


@pytest.mark.parametrize(("top", "dtype"), [(1, float), (17, int), (4096, "u2"), (256, "u1")])
def test_new_images_get_the_shades_of_the_known_ones(tmp_path, top, dtype):
    pixels = images(top, dtype)
    np.savez(tmp_path / "known.npz", X=pixels)
    np.savez(tmp_path / "new.npz", X=pixels[9:].astype(float))
    data = explorer.load(tmp_path / "known.npz")
    for source in (tmp_path / "new.npz", pixels[9:], pixels[9:].tolist()):
        np.testing.assert_allclose(read(source, data).rows, data.matrix()[9:, NEEDED], atol=1e-6)


def test_new_images_in_another_unit_are_refused_and_brighter_ones_noted(tmp_path):
    np.savez(tmp_path / "known.npz", X=(pixels := images(1, float)))
    data = explorer.load(tmp_path / "known.npz")
    assert "count as black or white" in read(1.2 * pixels, data).notes[0]
    with pytest.raises(explorer.InputError, match="same unit"):
        read(255 * pixels, data)


def write_biom(path, table, version):
    """Like real tables, it lists only the features that its samples have."""
    table = table.loc[:, table.any()]
    if version == "JSON":
        rows, columns = ([{"id": name} for name in axis] for axis in (table.columns, table.index))
        content = {"matrix_type": "dense", "rows": rows, "columns": columns}
        return path.write_text(json.dumps(content | {"data": table.T.to_numpy().tolist()}))
    with h5py.File(path, "w") as stored:
        stored["observation/ids"], stored["sample/ids"] = list(table.columns), list(table.index)
        for key in ("data", "indices", "indptr"):
            stored[f"sample/matrix/{key}"] = getattr(csr_array(table.to_numpy()), key)


def packed(path):
    with ZipFile(archive := path.with_suffix(".qza"), "w") as stored:
        stored.write(path, f"{UUID(int=7)}/data/{path.name}")
    return archive


@pytest.mark.parametrize("version", ["JSON", "HDF5"])
@pytest.mark.parametrize("wrapped", [lambda path: path, packed])
@pytest.mark.parametrize("rows", [[3], [3, 6]])
def test_new_samples_come_as_biom_without_the_taxa_they_lack(tmp_path, version, wrapped, rows):
    table = known_table("counts").drop(columns="label")
    table.iloc[rows, 2] = 0
    write_biom(tmp_path / "known.biom", table, version)
    write_biom(tmp_path / "new.biom", table.iloc[rows, ::-1], version)
    data = explorer.load(tmp_path / "known.biom")
    arrival = read(wrapped(tmp_path / "new.biom"), data)
    assert arrival.names == tuple(table.index[rows])
    np.testing.assert_allclose(arrival.rows, data.matrix()[np.ix_(rows, NEEDED)], atol=1e-6)


def test_new_dissimilarities_come_in_a_qiime_archive(save, matrix):
    source = packed(save(WHOLE, "distance-matrix.tsv", sep="\t"))
    np.testing.assert_allclose(read(source, matrix).rows, EXPECTED)


def test_taxa_of_one_genus_are_never_mixed_up(save):
    def biom(name, counts):
        rows = [{"id": id, "metadata": {"taxonomy": [f"g__{id[0]}"]}} for id in counts]
        columns = [{"id": f"{name}{at}"} for at in range(len(counts["B1"]))]
        content = {"matrix_type": "dense", "rows": rows, "columns": columns}
        return save(json.dumps(content | {"data": list(counts.values())}), name)

    data = explorer.load(biom("known", {"A1": [5, 0], "A2": [0, 7], "B1": [1, 2]}))
    arrival = read(biom("new", {"A2": [7], "B1": [2]}), data, needed=np.arange(2))
    np.testing.assert_allclose(arrival.rows, data.matrix()[[1]])
    for counts, message in (({"B1": [2], "B2": [1]}, '"B"'), ({"B1": [2], "C1": [9]}, "lack")):
        with pytest.raises(explorer.InputError, match=message):
            read(biom("new", counts), data, needed=np.arange(2))
