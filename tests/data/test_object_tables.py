"""Tables of features, counts, spectra, series and strings, and their ids, classes and groups."""

import numpy as np
import pandas as pd
import pytest

from explorer import InputError, load
from explorer.data.choices import ChoiceNeeded
from explorer.data.importing import Importer, ImportOptions

VALUES = np.random.default_rng(0).normal(5, 1, (12, 3)).round(4)
NAMES = ("001", "1e5", "NA", "3.10", "=1+1", "<b>x</b>", "Tromsø", *"abcde")
CLASSES = ("x",) * 6 + ("y",) * 6
FRAME = pd.DataFrame(VALUES, columns=["length", "width", "mass_g"])
WAVES = np.sin(np.arange(30) / 4 + VALUES[:, :1] * 3).round(4)
OTUS = (
    "# Constructed from biom file\n#OTU ID\tS1\tS2\tS3\ttaxonomy\n"
    "7\t0\t3\t1\tk__B; g__Vibrio; s__\n9\t5\t0\t2\tk__B; g__Bacillus\n"
)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def understood(saved):
    def understand(table, **options):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        return Importer(saved(text)).understand(ImportOptions(**options))

    return understand


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), ("\t", ".")])
@pytest.mark.parametrize("title", ["", "Kernels of 2024\n\n", "# exported\n"])
def test_ids_stay_as_typed_and_a_numeric_class_is_no_feature(saved, separator, decimal, title):
    frame = FRAME.assign(label=[1] * 6 + [2] * 6).set_axis(pd.Index(NAMES, name="id"))
    data = load(saved(title + frame.to_csv(sep=separator, decimal=decimal)))
    assert (data.names, data.labels) == (NAMES, ("1",) * 6 + ("2",) * 6)
    assert data.objects.kind == "features"
    np.testing.assert_array_equal(data.objects.items, VALUES)


def test_a_numeric_feature_is_the_class_only_when_asked_for(understood):
    frame = FRAME.assign(legs=[2, 4] * 6)
    assert understood(frame).label_column == "" and understood(frame).roles["legs"] == "compare"
    assert understood(frame, label_column="legs").objects.features == tuple(FRAME)


def test_the_user_picks_among_several_classes_and_the_rest_are_categories(understood):
    frame = FRAME.assign(site=CLASSES, colour=["red", "blue", ""] * 4)
    assert set(understood(frame).question.choices) == {"site", "colour"}
    with pytest.raises(ChoiceNeeded):
        understood(frame).finish()
    objects = understood(frame, label_column="site").objects
    assert objects.levels == {3: ("blue", "red")}
    np.testing.assert_array_equal(objects.items[:3, 3], [1, 0, np.nan])


def test_replicates_inside_the_classes_become_groups(understood):
    frame = FRAME.assign(isolate=CLASSES, PatientID=np.repeat([1, 2, 3, 4], 3))
    found = understood(frame)
    assert (found.label_column, found.group_column) == ("isolate", "PatientID")
    assert found.objects.features == tuple(FRAME) and found.guessed
    assert understood(frame, group_column="").finish().groups is None
    assert understood(FRAME.assign(label=CLASSES, replicate=[1, 2, 3] * 4)).group_column == ""


def test_a_square_table_of_features_is_no_matrix(understood):
    found = understood(",x,y,z\na,5,1,2\nb,7,3,3\nc,2,9,4\n")
    assert found.content == "features" and "matrix" in found.contents


def test_samples_in_columns_are_swapped_and_taxonomy_names_the_features(understood):
    found = understood(OTUS)
    assert (found.content, found.transposed) == ("counts", True)
    assert found.objects.features == ("Vibrio", "Bacillus")
    assert [found.grid.cell(0, at) for at in range(3)] == ["S1", "0", "5"]
    assert understood(OTUS, transpose=False).size == 2


def test_orientation_follows_the_names_of_the_labels(saved):
    table = saved(FRAME.set_axis([f"f{at}" for at in range(12)]).to_csv())
    data = load(table, saved("id,label\nmass_g,b\nwidth,a\nlength,a\n", "labels.csv"))
    assert data.labels == ("a", "a", "b")
    np.testing.assert_array_equal(data.objects.items, VALUES.T)


def test_spectra_get_their_masses_in_rising_order(understood):
    objects = understood(
        pd.DataFrame(WAVES + 1).rename(columns=lambda at: f"mz{900 - at}.5")
    ).objects
    assert (objects.kind, objects.positions[0]) == ("spectra", 871.5)
    np.testing.assert_allclose(objects.items, WAVES[:, ::-1] + 1)


def test_ucr_series_end_where_their_padding_starts(understood):
    rows = np.column_stack([[1, 2] * 6, WAVES])
    rows[0, 21:] = np.nan
    data = understood(pd.DataFrame(rows).to_csv(header=False, index=False, na_rep="NaN")).finish()
    assert data.objects.kind == "series" and len(data.classes.names) == 2
    np.testing.assert_array_equal(data.objects.items[0][:, 0], WAVES[0, :20])


def test_a_long_table_in_any_order_gives_series_with_channels(understood):
    rows = [(f"s{i}", t, CLASSES[i], WAVES[i, t], -WAVES[i, t]) for i, t in np.ndindex(12, 30)]
    frame = pd.DataFrame(rows, columns=["id", "time", "label", "u", "v"])
    data = understood(frame.sample(frac=1, random_state=0)).finish()
    at = data.names.index("s7")
    assert (len(data), data.labels[at], data.objects.features) == (12, "y", ("u", "v"))
    np.testing.assert_array_equal(data.objects.items[at], np.column_stack([WAVES[7], -WAVES[7]]))


def test_a_measure_selects_the_content_that_it_fits(saved):
    assert load(saved(FRAME.to_csv(index=False)), measure="dtw").objects.kind == "series"


def test_case_is_folded_for_dna_only(understood):
    table = "id,label,sequence\na,x,{}\nb,y,{}\n"
    assert understood(table.format("acgt", "AC-GT")).objects.items == ["ACGT", "ACGT"]
    assert understood(table.format("A=a", "a=B")).objects.items == ["A=a", "a=B"]
    assert not understood(table.format("A=a", "a=B")).guessed


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("s3,1,2,3", '"s3" appears twice, in line 5 and line 14'),
        ("z,1,oops,3", 'Line 14 has "oops" where a number'),
        ("z,1,inf,3", 'Line 14 has "inf"'),
        ("z,1,2", "Line 14 has fewer cells"),
        ("z,1,2,3,4", "Line 14 has 5 cells"),
    ],
)
def test_a_faulty_row_is_refused_with_its_place(understood, row, message):
    text = FRAME.rename(index="s{}".format).to_csv(index_label="id", lineterminator="\n")
    with pytest.raises(InputError, match=message):
        understood(f"{text}{row}\n")


@pytest.mark.parametrize(
    ("file", "content", "size", "label", "group"),
    [
        ("data/raw/chromosomes.csv", "sequences", 4400, "label", ""),
        ("data/raw/promoters.csv", "sequences", 106, "label", ""),
        ("data/raw/globins.fasta", "sequences", 630, "", ""),
        ("data/raw/gunpoint.tsv", "series", 200, "column 1", ""),
        ("data/raw/maldi_isolates.csv", "spectra", 400, "isolate", "bio_replicate"),
        ("data/raw/micromass.csv", "spectra", 571, "label", ""),
        ("data/raw/seeds.csv", "features", 210, "variety", ""),
        ("data/shapes/r15.csv", "features", 600, "label", ""),
    ],
)
def test_real_files_need_no_options(reference, file, content, size, label, group):
    found = Importer(reference / file).understand()
    assert (found.content, found.size, found.question) == (content, size, None)
    assert (found.label_column, found.group_column) == (label, group)


def test_a_quantity_to_predict_is_neither_class_nor_feature(understood):
    found = understood(FRAME.assign(target=VALUES[:, 0] * 2))
    assert (found.label_column, found.objects.features) == ("", tuple(FRAME))


@pytest.mark.parametrize("classes", ["x,x,y,y", "0,0,1,1"])
def test_a_row_of_classes_shows_that_objects_are_columns(understood, classes):
    rows = "".join(f"{name},1.5,{at},3,4.5\n" for at, name in enumerate("uvwxyz"))
    data = understood(f"Sample,a,b,c,d\nLabel,{classes}\n{rows}").finish()
    assert (data.names, data.labels) == (tuple("abcd"), tuple(classes.split(",")))
    assert data.objects.features == tuple("uvwxyz")


def test_a_cut_off_file_of_series_is_refused(understood):
    with pytest.raises(InputError, match="Line 12 has fewer cells"):
        understood(pd.DataFrame(WAVES).to_csv(header=False, index=False)[:-50])
