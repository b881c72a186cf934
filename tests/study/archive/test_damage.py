import copy
import io
import json
import shutil
import zipfile
from contextlib import suppress

import numpy as np
import openpyxl
import pytest

import explorer
from explorer import InputError
from explorer.study.archive.reading import is_study, read_study
from explorer.study.archive.writing import write_study
from tests.study.archive.comparing import assert_same


@pytest.fixture
def path(snapshot, tmp_path):
    write_study(snapshot, tmp_path / "work.study")
    return tmp_path / "work.study"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def records_of(members):
    return [json.loads(line) for line in members["records.jsonl"].splitlines()]


def with_records(members, records):
    return members | {"records.jsonl": "\n".join(map(json.dumps, records))}


def assert_refused(path, words):
    before = path.read_bytes()
    with pytest.raises(InputError, match=words) as refusal:
        read_study(path)
    assert path.name in str(refusal.value)
    assert path.read_bytes() == before


def test_a_study_is_known_by_its_content_or_its_ending(path, tmp_path):
    np.savez(tmp_path / "matrix.npz", D=np.eye(2))
    openpyxl.Workbook().save(tmp_path / "book.xlsx")
    (tmp_path / "folder.study").mkdir()
    (tmp_path / "empty.STUDY").touch()
    shutil.copy(path, tmp_path / "download.zip")
    studies = {file.name for file in tmp_path.iterdir() if is_study(file)}
    assert studies == {"work.study", "empty.STUDY", "download.zip"}
    assert not is_study(tmp_path / "absent.csv")


def test_a_foreign_empty_or_absent_file_is_called_what_it_is(path):
    with path.open("wb") as stream:
        np.savez(stream, D=np.eye(2))
    assert_refused(path, "is not a study")
    rezip(path, {"study.json": '{"patients": 3}'})
    assert_refused(path, "is not a study")
    path.write_text("id,a,b\n")
    assert_refused(path, "is not a study")
    path.write_bytes(b"")
    assert_refused(path, "it is empty")
    with pytest.raises(InputError, match="There is no file"):
        read_study(path.with_name("absent.study"))


def test_a_study_from_a_newer_version_asks_for_an_update(path):
    rezip(path, {"study.json": '{"format": "prototype-explorer study", "version": 99}'})
    assert_refused(path, "newer version.*format 99.*Update")


def test_a_study_that_was_unpacked_and_zipped_again_opens(snapshot, path):
    rezip(path, dict(reversed(members_of(path).items())))
    assert_same(snapshot, read_study(path))


def test_a_study_that_is_cut_off_anywhere_is_called_damaged(path):
    whole = path.read_bytes()
    for length in np.linspace(40, len(whole) - 1, 40, dtype=int):
        path.write_bytes(whole[:length])
        assert_refused(path, "damaged")


def test_garbled_bytes_give_a_refusal_or_the_whole_study(snapshot, path):
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    landmarks = [at for at in range(len(whole)) if whole.startswith((b"PK", b"\x93NUMPY"), at)]
    for trial in range(150):
        garbled, length = bytearray(whole), rng.choice([1, 1, 4, 300])
        at = rng.choice(landmarks) + rng.integers(60) if trial % 2 else rng.integers(len(whole))
        garbled[at : at + length] = rng.bytes(length if trial % 7 else 0)
        path.write_bytes(garbled)
        try:
            assert_same(snapshot, read_study(path))
        except InputError:
            refused += 1
    assert refused > 90


def test_a_wrong_field_gives_a_refusal_or_a_study_that_works(path):
    members, rng, refused = members_of(path), np.random.default_rng(0), 0
    records = records_of(members)
    places = {(r["record"], name): at for at, r in enumerate(records) for name in r}
    for (kind, name), at in places.items():
        changed, old = copy.copy(records), records[at][name]
        near = [max(0, old - 1), old + 1] * 2 if type(old) is int else []
        wrong = [None, -1, 10**12, "x", [], old[1:] if isinstance(old, list) else 0.5, *near]
        changed[at] = records[at] | {name: wrong[rng.integers(len(wrong))]}
        rezip(path, with_records(members, changed))
        try:
            study = explorer.Study.of(read_study(path))
        except InputError:
            refused += 1
            continue
        with suppress(InputError):
            assert study.scores, (kind, name)
            assert np.isfinite(study.prototype_positions).all(), (kind, name)
    assert refused > len(places) * 0.7


def as_npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("arrays/int64.npy", lambda values: values + 1000),
        ("arrays/int32.npy", lambda values: -values),
        ("arrays/float64.npy", lambda values: values * np.nan),
        ("arrays/float64.npy", lambda values: values[:-1]),
        ("arrays/float64.npy", lambda values: values.astype(object)),
    ],
    ids=["too high", "negative", "not a number", "short", "pickled"],
)
def test_an_array_that_does_not_fit_is_refused(path, member, change):
    members = members_of(path)
    rezip(path, members | {member: as_npy(change(np.load(io.BytesIO(members[member]))))})
    assert_refused(path, "damaged")


def test_an_array_that_claims_to_be_huge_is_refused_before_memory_is_taken(path):
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), claim)
    rezip(path, members_of(path) | {"arrays/float64.npy": stream.getvalue()})
    assert_refused(path, "wrong length")


def test_an_outside_matrix_moves_with_its_study_and_is_named_when_it_is_wrong(snapshot, tmp_path):
    write_study(snapshot, tmp_path / "here" / "a.study", outside=tmp_path / "here" / "parts")
    path = (tmp_path / "here").rename(tmp_path / "there") / "a.study"
    assert_same(snapshot, read_study(path))
    first = snapshot.entries[0].state.base.matrix()
    [matrix] = (f for f in path.parent.glob("parts/*") if np.array_equal(np.load(f), first))
    matrix.write_bytes(matrix.read_bytes()[:-1] + b"\x01")
    assert_refused(path, "parts/.*has changed")
    matrix.unlink()
    assert_refused(path, "parts/.*is missing")
