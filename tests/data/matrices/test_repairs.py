"""What is checked and repaired in a matrix of any format, and how NumPy's files open."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_matrix, save_npz
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from explorer import Cancelled, InputError, RelationalGLVQ, Study, load
from explorer.core import memory
from explorer.data.choices import ChoiceNeeded
from explorer.data.matrices.repairs import extreme_pairs, lacks_diagonal, top_of

POINTS = np.random.default_rng(0).normal(size=(250, 3))  # More objects than one tile holds.
D = squareform(pdist(POINTS))
IDS = [f"s{number}" for number in range(len(D))]


@pytest.fixture
def opened(tmp_path):
    def open_matrix(matrix, **options):
        np.savez(tmp_path / "matrix.npz", D=matrix, ids=IDS[: len(matrix)])
        return load(tmp_path / "matrix.npz", **options)

    return open_matrix


def changed(value, *cells):
    matrix = D.copy()
    for cell in cells:
        matrix[cell] = value
    return matrix


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64"])
@pytest.mark.parametrize("order", "CF")
def test_a_clean_matrix_keeps_its_type_and_gets_no_note(opened, dtype, order):
    matrix = (D * 20).astype(dtype, order)
    data = opened(matrix)
    np.testing.assert_array_equal(data.matrix(), matrix, strict=True)
    assert data.notes == ()


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_asymmetry_is_averaged_and_its_largest_pair_named(opened, scale):
    matrix = (changed(9, (240, 3)) * scale).astype(np.float32)
    data = opened(matrix)
    np.testing.assert_allclose(data.matrix(), (matrix + matrix.T) / 2, rtol=1e-6)
    assert f'{(9 - D[3, 240]) * scale:.3g}, for "s3" and "s240"' in data.notes[0]


def test_small_whole_numbers_are_averaged_without_overflow(opened):
    assert opened(np.array([[0, 255], [254, 0]], np.uint8)).matrix()[0, 1] == 254.5


@pytest.mark.parametrize("half", [np.tril, np.triu])
@pytest.mark.parametrize("filler", [0, np.nan])
def test_one_triangle_opens_as_the_full_matrix(opened, half, filler):
    np.testing.assert_array_equal(opened(np.where(half(D) > 0, D, filler)).matrix(), D)


def test_a_pair_with_one_direction_takes_it_for_both(opened):
    data = opened(changed(np.nan, (1, 2), (249, 0)))
    np.testing.assert_array_equal(data.matrix(), D)
    assert "2 pairs" in data.notes[0]


@pytest.mark.parametrize("top", [1, 100])
def test_similarities_are_subtracted_from_their_diagonal(opened, top):
    data = opened(top * np.exp(-D))
    np.testing.assert_allclose(data.matrix(), top - top * np.exp(-D))
    assert data.kind == "similarity"
    assert f"d = {top} - s" in data.notes[0]


def test_a_linear_kernel_gives_euclidean_distances(opened):
    np.testing.assert_allclose(opened(POINTS @ POINTS.T).matrix(), D, atol=1e-9)


def test_the_stated_kind_overrides_the_diagonal(opened):
    similar = np.exp(-D) - np.eye(len(D))
    np.testing.assert_allclose(opened(similar, kind="similarity").matrix(), 1 - np.exp(-D))
    np.testing.assert_allclose(opened(np.exp(-D), kind="distance").matrix(), similar)


def test_rounding_below_zero_and_on_the_diagonal_is_cleared(opened):
    data = opened(changed(-1e-16, (1, 2), (2, 1), (5, 5)))
    np.testing.assert_array_equal(data.matrix(), changed(0, (1, 2), (2, 1)))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (changed(0.5, (7, 7)), 'diagonal has 0.5 for "s7"'),
        (changed(-1, (4, 200), (200, 4)), r'"s4" and "s200" is negative \(-1\)'),
        (changed(-0.1, (200, 4)), r'"s4" and "s200" is negative \(-0.1\)'),
        (changed(np.inf, (200, 4)), r'"s200" and "s4" \(row 201\) is infinite'),
        (changed(np.nan, (4, 9), (9, 4)), 'no value for 1 pair, starting with "s4" and "s9"'),
        (D[:, :7], "not a square matrix.* 250 by 7"),
        (D.astype(complex), "real numbers"),
        (D[:3, :3].astype(object), "pickled"),
    ],
)
def test_a_faulty_matrix_is_refused_with_its_place(opened, matrix, message):
    with pytest.raises(InputError, match=message):
        opened(matrix)


def with_gaps(n, share, seed):
    gaps = squareform(np.random.default_rng(seed).random(n * (n - 1) // 2) < share)
    return np.where(gaps, np.nan, D[:n, :n] ** 2), gaps


@pytest.mark.parametrize("share", [0.02, 0.9])
def test_gaps_are_filled_by_shortest_paths_and_known_values_stay(opened, share):
    matrix, gaps = with_gaps(120, share, 0)
    expected = np.where(gaps, shortest_path(np.nan_to_num(matrix)), matrix)
    np.testing.assert_allclose(opened(matrix, missing="shortest-path").matrix(), expected)


def test_gaps_can_count_as_most_distant(opened):
    matrix, gaps = with_gaps(20, 0.1, 0)
    assert set(opened(matrix, missing="most-distant").matrix()[gaps]) == {np.nanmax(matrix)}


@pytest.mark.parametrize("seed", range(10))
def test_dropping_keeps_as_many_objects_as_brute_force(opened, seed):
    matrix, gaps = with_gaps(10, 0.2, seed)
    subsets = (subset for size in range(10, 0, -1) for subset in combinations(range(10), size))
    most = next(len(subset) for subset in subsets if not gaps[np.ix_(subset, subset)].any())
    data = opened(matrix, missing="drop")
    kept = [IDS.index(name) for name in data.names]
    assert len(kept) == most
    np.testing.assert_array_equal(data.matrix(), matrix[np.ix_(kept, kept)])


def test_an_unconnected_object_leaves_the_other_remedies(opened):
    with pytest.raises(ChoiceNeeded, match="No chain") as refusal:
        opened(changed(np.nan, np.s_[3, :], np.s_[:, 3]), missing="shortest-path")
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (copy.option, list(copy.choices)) == ("missing", ["drop", "most-distant"])


def test_arrays_are_found_under_other_names(tmp_path):
    arrays = {"xy": POINTS, "pairs": pdist(POINTS), "taxa": IDS, "target": np.arange(250.0) % 2}
    np.savez_compressed(tmp_path / "bundle.npz", **arrays)
    data = load(tmp_path / "bundle.npz")
    np.testing.assert_array_equal(data.matrix(), D)
    assert (data.names, data.classes.names) == (tuple(IDS), ("0", "1"))
    assert load(tmp_path / "bundle.npz", label_column="").labels is None


def test_a_file_is_recognised_by_content_whatever_its_name(tmp_path):
    with (tmp_path / "matrix.csv").open("wb") as file:
        np.save(file, D.astype(">f8"))
    data = load(tmp_path / "matrix.csv")
    np.testing.assert_array_equal(data.matrix(), D, strict=True)
    assert data.names[:2] == ("1", "2")


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda path: np.savez(path, one=D, two=D), 'could be the matrix: "one", "two"'),
        (lambda path: np.savez(path, D=D, y=[1, 2]), '"y" has the shape'),
        (lambda path: save_npz(path, csr_matrix(D[:3, :3])), "sparse"),
        (lambda path: path.mkdir(), "folder"),
        (lambda path: None, "There is no file"),
    ],
)
def test_an_unusable_bundle_is_refused(tmp_path, save, message):
    save(tmp_path / "bundle.npz")
    with pytest.raises(InputError, match=message):
        load(tmp_path / "bundle.npz")


@pytest.mark.parametrize("option", ["measure", "kind", "missing", "label_column"])
def test_an_option_that_cannot_apply_is_refused(opened, option):
    with pytest.raises(InputError, match='"cosine"'):
        opened(D, **{option: "cosine"})


def test_a_matrix_too_large_for_memory_is_refused(opened, monkeypatch):
    monkeypatch.setattr(memory, "installed_bytes", lambda: D.nbytes)
    with pytest.raises(InputError, match="too large"):
        opened(D)


def test_progress_rises_and_can_cancel(tmp_path):
    np.savetxt(tmp_path / "matrix.txt", np.exp(-changed(np.nan, (4, 9), (9, 4))))
    steps = []
    load(tmp_path / "matrix.txt", missing="drop", progress=steps.append)
    fractions = np.array([step.fraction for step in steps])
    assert len(set(fractions)) > 5
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == 1

    def cancel(step):
        raise Cancelled

    with pytest.raises(Cancelled):
        load(tmp_path / "matrix.txt", progress=cancel)


@pytest.mark.parametrize(
    "other", [np.random.default_rng(1).random(D.shape), D / 5], ids=["p", "SE"]
)
def test_halves_that_hold_different_quantities_need_a_triangle(opened, other):
    mixed = np.tril(D) + np.triu(other, 1)
    with pytest.raises(ChoiceNeeded, match="triangle"):
        opened(mixed)
    np.testing.assert_array_equal(opened(mixed, triangle="lower").matrix(), D)
    np.testing.assert_array_equal(opened(mixed.T, triangle="upper").matrix(), D)
    np.testing.assert_allclose(opened(mixed, triangle="average").matrix(), (mixed + mixed.T) / 2)


def test_two_noisy_directions_of_one_quantity_are_averaged_unasked(opened):
    noisy = D * np.random.default_rng(1).uniform(0.7, 1.3, D.shape)
    np.testing.assert_allclose(opened(noisy).matrix(), (noisy + noisy.T) / 2)


RATINGS = "name,a,b,c\na,,,\nb,6.5,,\nc,2,3,\n"


@pytest.mark.parametrize(("options", "top"), [({"kind": "similarity"}, 7), ({"top": 9}, 9)])
def test_ratings_are_subtracted_from_the_top_of_their_own_scale(tmp_path, options, top):
    (tmp_path / "ratings.csv").write_text(RATINGS)
    data = load(tmp_path / "ratings.csv", **options)
    assert data.matrix()[0].tolist() == [0, top - 6.5, top - 2] and top_of(data) == top
    assert extreme_pairs(data) == (("a", "b", 6.5), ("a", "c", 2))
    with pytest.raises(InputError, match=r"reach 6\.5"):
        load(tmp_path / "ratings.csv", top=5)


def test_without_a_diagonal_values_are_distances_unless_the_name_casts_doubt(tmp_path):
    for name in ("ratings.csv", "rated_similarity.csv"):
        (tmp_path / name).write_text(RATINGS)
    data = load(tmp_path / "ratings.csv")
    assert lacks_diagonal(data) and extreme_pairs(data)[0] == ("a", "c", 2)
    with pytest.raises(ChoiceNeeded, match=r'alike\. The closest pair is then "a" and "b"'):
        load(tmp_path / "rated_similarity.csv")


def test_new_similarities_use_the_top_of_the_saved_study(tmp_path):
    (tmp_path / "ratings.csv").write_text(RATINGS)
    (tmp_path / "labels.csv").write_text("name,class\na,x\nb,x\nc,y\n")
    (tmp_path / "new.csv").write_text("name,a,b,c\nd,2,3,8.5\n")
    study = Study(load(tmp_path / "ratings.csv", labels=tmp_path / "labels.csv", top=9))
    study.train(RelationalGLVQ(1))
    study.save(tmp_path / "rated.study")
    cases = Study.open(tmp_path / "rated.study").classify(tmp_path / "new.csv")
    assert list(cases.classes) == ["y"] and any("d = 9 - s" in note for note in cases.notes)
