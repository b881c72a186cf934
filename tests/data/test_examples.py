import subprocess
import sys

import numpy as np
import pytest
from scipy.ndimage import shift
from sklearn.datasets import load_digits

from explorer import HierarchicalClustering, InputError, Study
from explorer.data.examples import EXAMPLES, load_example


@pytest.fixture(scope="module")
def digits():
    return load_example("digits")


def test_the_digits_are_scikit_learns_as_black_ink_on_white(digits):
    bundled = load_digits()
    assert digits.title == EXAMPLES["digits"].title
    assert digits.labels == tuple(map(str, bundled.target))
    assert digits.objects.items.dtype == np.uint8
    np.testing.assert_allclose(digits.objects.items, 255 * (1 - bundled.images / 16), atol=0.5)


def test_two_digits_are_compared_at_their_best_shift(digits):
    images = np.pad(load_digits().images, ((0, 0), (1, 1), (1, 1)))
    steps = [np.array([down, right]) / 4 for down in (-1, 0, 1) for right in (-1, 0, 1)]
    for first, second in [(0, 1), (1500, 20), (700, 1796)]:
        least = min(
            np.linalg.norm(
                shift(images[first], step, order=1) - shift(images[second], -step, order=1)
            )
            for step in steps
        )
        assert digits.matrix()[first, second] == pytest.approx(least, rel=1e-4)


def test_the_digits_are_not_euclidean_but_neighbours_share_their_class(digits):
    matrix, codes = digits.matrix(), digits.classes.codes
    np.testing.assert_array_equal(matrix, matrix.T)
    assert np.mean(codes[(matrix + 1e9 * np.eye(len(codes))).argmin(axis=1)] == codes) > 0.98
    centring = np.eye(300) - 1 / 300
    eigenvalues = np.linalg.eigvalsh(-centring @ matrix[:300, :300] ** 2 @ centring)
    assert -eigenvalues[eigenvalues < 0].sum() > 0.05 * np.abs(eigenvalues).sum()


def test_an_unknown_example_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="digits"):
        load_example("letters")


def test_small_data_opens_without_heavy_imports(tmp_path):
    np.savetxt(tmp_path / "small.txt", 1 - np.eye(50))
    script = (
        "import sys, explorer; explorer.load(sys.argv[1]); explorer.load_example('digits');"
        "print(*{'numba', 'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, tmp_path / "small.txt"]
    assert subprocess.check_output(command, text=True).strip() == ""


@pytest.mark.parametrize("key", ["lakes", "bands", "pulses", "spectra", "melodies"])
def test_an_example_is_marked_as_synthetic_and_its_measure_finds_the_classes(key):
    data = load_example(key)
    assert "synthetic" in data.title and data.notes[0] == EXAMPLES[key].source
    assert Study(data).health().nearest_neighbour_accuracy.value > 0.8


def test_the_outbreak_has_its_sample_sheet_and_three_planted_chains():
    data = load_example("outbreak")
    assert "synthetic" in data.title and list(data.metadata) == ["date", "place", "source"]
    study = Study(data)
    study.train(HierarchicalClustering(**EXAMPLES["outbreak"].settings))
    assert study.readout.field_sizes.tolist() == [36, 16, 8]
