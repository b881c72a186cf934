"""Model files as they were released, and damaged ones. Run this module to write the samples."""

import copy
import io
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer import InputError
from explorer.charts.words.new_cases import case_sheet
from explorer.data.objects import picked
from explorer.study.archive.reading import is_model, is_study
from tests.study.archive.test_damage import as_npy, members_of, records_of, rezip, with_records
from tests.study.test_handing_over import METHODS, N, objects_of, study_of

# The kind of data, its measure and the method of each.
SAMPLES = {
    "table": ("features", None, "deciding cases"),
    "clusters": ("gaps", "gower", "clusters"),
    "images": ("images", "appearance", "affinity"),
}
FILES = {name: Path(__file__).with_name(f"format-3-{name}.model") for name in SAMPLES}


def new_cases(name):
    return picked(objects_of(SAMPLES[name][0]), np.arange(N, N + 6))


def test_the_released_files_decide_as_they_did():
    cases = {name: explorer.open_model(FILES[name]).classify(new_cases(name)) for name in SAMPLES}
    assert cases["table"].classes == ("a", "b", "c") * 2 and cases["table"].confidence[0] > 0.5
    for name in ("clusters", "images"):
        assert len(set(cases[name].winners[:3])) == 3
        assert cases[name].classes[:3] == cases[name].classes[3:]
    assert max(cases["images"].readout.data.objects.items[0].shape) == 96


def test_a_model_and_a_study_are_told_apart_by_their_content(tmp_path):
    model = shutil.copy(FILES["table"], tmp_path / "download.zip")
    study = shutil.copy(Path(__file__).with_name("format-1.study"), tmp_path / "wrong.model")
    assert is_model(model) and is_study(study) and not (is_study(model) or is_model(study))
    with pytest.raises(InputError, match="is a model file"):
        explorer.Study.open(model)
    with pytest.raises(InputError, match="is a whole study"):
        explorer.open_model(study)


def test_a_newer_foreign_or_cut_off_file_is_called_what_it_is(tmp_path):
    path, whole = tmp_path / "a.model", FILES["table"].read_bytes()
    rezip(path, {"study.json": '{"format": "prototype-explorer model", "version": 99}'})
    with pytest.raises(InputError, match="newer version"):
        explorer.open_model(path)
    path.write_text("id,a,b\n")
    with pytest.raises(InputError, match="is not a model"):
        explorer.open_model(path)
    for length in np.linspace(40, len(whole) - 1, 20, dtype=int):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"model .a\.model. is damaged"):
            explorer.open_model(path)


def test_a_model_file_cannot_refer_to_another_file(tmp_path):
    members = members_of(FILES["table"])
    link = {"record": "outside array", "path": "other.npy", "bytes": 1, "sha256": "0"}
    rezip(tmp_path / "a.model", with_records(members, [link, *records_of(members)]))
    with pytest.raises(InputError, match="unknown kind"):
        explorer.open_model(tmp_path / "a.model")


def damaged(members, rng):
    """The file with each field wrong in turn, and then each pool of arrays."""
    records = records_of(members)
    for (_, name), at in {(r["record"], n): at for at, r in enumerate(records) for n in r}.items():
        changed, old = copy.copy(records), records[at][name]
        near = [max(0, old - 1), old + 1] * 2 if type(old) is int else []
        wrong = [None, -1, 10**12, "x", [], old[1:] if isinstance(old, list) else 0.5, *near]
        changed[at] = records[at] | {name: wrong[rng.integers(len(wrong))]}
        yield with_records(members, changed)
    for name in members.keys() - {"study.json", "records.jsonl"}:
        values = np.load(io.BytesIO(members[name]))
        for wrong in (values[::-1], values[:-1], values.astype(object), values * np.nan):
            yield members | {name: as_npy(wrong)}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_wrong_field_gives_a_refusal_or_a_model_that_works(name, tmp_path, seed=0):
    path, new, opened = tmp_path / "a.model", new_cases(name), []
    for members in damaged(members_of(FILES[name]), np.random.default_rng(seed)):
        rezip(path, members)
        opened.append(False)
        with suppress(InputError):
            assert case_sheet(explorer.open_model(path).classify(new))
            opened[-1] = True
    assert np.mean(opened) < 0.3


if __name__ == "__main__":
    for name, (kind, measure, method) in SAMPLES.items():
        study = study_of(kind, measure)[0]
        study.exclude([0])
        learner = METHODS[method]()
        study.train(learner.set_params(n_clusters=3) if method == "clusters" else learner)
        study.export_model(FILES[name], overwrite=True)
