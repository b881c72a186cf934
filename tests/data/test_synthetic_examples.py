import pytest

import explorer
from explorer.data.examples import EXAMPLES


@pytest.mark.parametrize("key", ["bands", "pulses", "spectra", "melodies"])
def test_an_example_is_marked_as_synthetic_and_its_measure_finds_the_classes(key):
    data = explorer.load_example(key)
    assert "synthetic" in data.title and data.notes[0] == EXAMPLES[key].source
    assert explorer.Study(data).health().nearest_neighbour_accuracy.value > 0.8
