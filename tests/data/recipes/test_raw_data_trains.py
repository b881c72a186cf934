import pytest

import explorer

FILES = ["chromosomes.csv", "globins.fasta", "gunpoint.tsv", "maldi_isolates.csv"]
FILES += ["micromass.csv", "promoters.csv", "seeds.csv"]


@pytest.mark.parametrize("name", FILES)
def test_raw_objects_open_with_no_options_and_train_well(reference, name):
    folder = reference / "data" / "raw"
    labels = folder / "globins_labels.csv" if name == "globins.fasta" else None
    study = explorer.Study(explorer.load(folder / name, labels))
    study.set_aside_check()
    study.train(explorer.RelationalGLVQ())
    assert study.scores.check.value >= 0.7
