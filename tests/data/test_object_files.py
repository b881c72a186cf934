"""FASTA, ARFF, BIOM, arrays and folders; attaching them to a matrix; and damage."""

import io
import json
import random
from collections import Counter
from contextlib import suppress

import h5py
import numpy as np
import pytest
from PIL import Image

from explorer import Cancelled, InputError, load
from explorer.data import child_process
from explorer.data.attaching import with_objects
from explorer.data.choices import ChoiceNeeded
from explorer.data.importing import Importer, ImportOptions
from tests.data.specimens import rewrite

COUNTS = np.array([[0, 5], [3, 0], [1, 2]])
BIOM = {
    "matrix_type": "sparse",
    "rows": [{"id": "7", "metadata": {"taxonomy": ["k__B", "g__Vibrio"]}}, {"id": "9"}],
    "columns": [{"id": name, "metadata": None} for name in "abc"],
    "data": [[1, 0, 5], [0, 1, 3], [0, 2, 1], [1, 2, 2]],
}


def bundle(**arrays):
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def hdf5_biom():
    with h5py.File(buffer := io.BytesIO(), "w") as stored:
        stored["observation/ids"], stored["sample/ids"] = [b"7", b"9"], [b"a", b"b", b"c"]
        matrix = {"data": [5, 3, 1, 2], "indices": [1, 0, 0, 1], "indptr": [0, 1, 2, 4]}
        for key, values in matrix.items():
            stored[f"sample/matrix/{key}"] = values
    return buffer.getvalue()


FILES = {
    "HDF5": hdf5_biom(),
    "FASTA": b"> b first one\nAC-G\ntt\n\n>a\nACGA\n>z\nGG\n",
    "ARFF": b"% c\n@RELATION r\n@attribute 'a b' real\n@attribute c {u,v}\n@attribute k {1,2}\n"
    b"@data\n1.5,u,1\n?,v,2\n{0 3,2 2}\n",
    "channels": b"@relation r\n@attribute s relational\n@attribute t0 numeric\n@end s\n"
    b"@attribute k {p,q}\n@data\n'1,2,3\\n4,5,6',p\n'1,2,?\\n4,7,?',q\n",
    "BIOM": json.dumps(BIOM).encode(),
    "npz": bundle(X=COUNTS, y=[1, 1, 2], ids=list("abc")),
    "features": b"id,u,v,label\na,1.5,2,x\nb,3,,x\nc,4,1,y\nd,0,7,y\ne,2,2.5,y\nf,9,1,x\n",
    "OTUs": b"#OTU ID\tS1\tS2\tS3\ttaxonomy\n7\t0\t3\t1\tk__B; g__V\n9\t5\t0\t2\tk__B\n",
    "strings": b"id,label,sequence\na,x,ACGT\nb,y,AGGT\nc,y,TTGA\n",
    "long": b"id,time,u\n"
    + b"".join(b"s%d,%d,%d.5\n" % (i, t, i * t) for i, t in np.ndindex(3, 5)),
}


@pytest.fixture
def file(tmp_path):
    def write(content, name="objects"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        rewrite(tmp_path / name, content)
        return tmp_path / name

    return write


def test_fasta_is_unwrapped_and_loses_its_gaps_and_small_letters(file):
    data = load(file(FILES["FASTA"]))
    assert (data.names, data.objects.items) == (("b", "a", "z"), ["ACGTT", "ACGA", "GG"])
    assert data.metadata["description"][0] == "first one"


def test_arff_has_its_class_last_and_may_be_sparse_or_relational(file):
    data = load(file(FILES["ARFF"]))
    assert (data.labels, data.objects.levels) == (("1", "2", "2"), {1: ("u", "v")})
    np.testing.assert_array_equal(data.objects.items, [[1.5, 0], [np.nan, 1], [3, 0]])
    data = load(file(FILES["channels"]))
    assert (data.labels, data.objects.items[1].tolist()) == (("p", "q"), [[1, 4], [2, 7]])


def test_biom_and_arrays_give_a_row_for_each_sample(file):
    for path in (file(FILES["HDF5"], "hdf5"), file(FILES["npz"], "npz"), file(FILES["BIOM"])):
        data = load(path)
        assert (data.names, data.objects.items.tolist()) == (("a", "b", "c"), COUNTS.tolist())
    assert data.objects.features == ("Vibrio", "9")


def test_a_folder_of_photos_is_reduced_and_its_subfolders_are_classes(file, tmp_path):
    for name in ("cat/a.jpg", "cat/b.png", "dog/c.jpg"):
        Image.new("RGB", (1024, 512), "red").save(file(b"", f"pets/{name}"))
    file(b"\0\1", "pets/cat/.DS_Store")
    data = load(tmp_path / "pets")
    assert (data.names, data.labels) == (("a", "b", "c"), ("cat", "cat", "dog"))
    assert {image.shape for image in data.objects.items} == {(128, 256, 3)}


def test_folders_of_spectra_and_of_any_files_are_told_apart(file, tmp_path):
    for name in "ab":
        file(b"mass intensity\n2001.5 7\n2000.5 3\n2002.5 1\n", f"spectra/{name}.txt")
    assert load(tmp_path / "spectra").objects.items[0][0].tolist() == [2000.5, 3]
    file(b"MThd\0\0\0\6", "any/a.mid")
    file(b"Some words.\r\n", "any/b.txt")
    with pytest.raises(ChoiceNeeded, match=r"a\.mid.*byte by byte"):
        load(tmp_path / "any")
    files = load(tmp_path / "any", content="texts").objects.items
    assert files == [b"MThd\0\0\0\6", "Some words.\n"]
    for name in "ab":
        file(b"A letter in plain words.", f"letters/{name}.txt")
    assert load(tmp_path / "letters").content == "texts"


def test_objects_are_attached_by_name_with_or_without_an_ending(file):
    matrix = load(file(b",a.fa,b,c\na.fa,0,1,2\nb,1,0,3\nc,2,3,0\n", "matrix"))
    data = with_objects(matrix, file(FILES["FASTA"]))
    assert data.objects.items == ["ACGA", "ACGTT", None]
    assert data.dissimilarities is matrix.dissimilarities
    assert '"c"' in data.notes[-2] and '"z"' in data.notes[-1]
    with pytest.raises(InputError, match="No name"):
        with_objects(matrix, file(FILES["OTUs"]))


@pytest.mark.parametrize("layout", [{}, {"chunks": (2,)}])
def test_a_garbled_text_length_is_refused_and_takes_none_of_our_memory(file, monkeypatch, layout):
    with h5py.File(buffer := io.BytesIO(hdf5_biom()), "r+") as stored:
        del stored["sample/ids"]
        ids = stored.create_dataset("sample/ids", data=[b"a", b"b", b"c"], **layout).id
        start = ids.get_chunk_info(1).byte_offset if layout else ids.get_offset()
    content = bytearray(buffer.getvalue())
    assert load(file(bytes(content))).names == ("a", "b", "c")
    content[start + 3] = 0x04
    monkeypatch.setattr(h5py.Dataset, "__getitem__", lambda *_: pytest.fail("The text was read."))
    with pytest.raises(InputError, match="damaged"):
        load(file(bytes(content)))


def test_attaching_ignores_letter_case_and_says_what_was_attached(file):
    matrix = load(file(b",a,B\na,0,1\nB,1,0\n", "matrix"))
    data = with_objects(matrix, file(b">b\nACGT\n>a\nAC\n", "first.fa"))
    assert data.objects.items == ["AC", "ACGT"] and '"b" to "B"' in data.notes[-1]
    data = with_objects(data, file(b">B\nACGT\n>a\nAC\n", "second.fa"))
    assert data.notes == (*matrix.notes, "Attached objects: 2 objects from second.fa.")


@pytest.mark.parametrize("name", FILES)
def test_reading_can_be_cancelled(file, name):
    def cancel(step):
        if step.fraction < 1:
            raise Cancelled

    with pytest.raises(Cancelled):
        Importer(file(FILES[name])).understand(progress=cancel)


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_opens_soundly_or_is_refused(file, name):
    generator = random.Random(name)
    pieces = [*(bytes([byte]) for byte in b",;\t \n\"'#->{.019x\0"), b"", b"NA", b"inf", b",,"]
    for _ in range(150):
        content = FILES[name]
        for _ in range(generator.randint(1, 3)):
            at, removed = generator.randrange(len(content) + 1), generator.choice([0, 1, 1, 9, 999])
            content = content[:at] + generator.choice(pieces) + content[at + removed :]
        options = ImportOptions(transpose=generator.choice([None, None, None, True]))
        try:
            data = Importer(file(content)).understand(options).finish()
        except InputError:
            continue
        assert data.matrix().shape == (len(set(data.names)),) * 2
        assert np.isfinite(data.matrix()).all()


def test_a_damaged_heap_of_names_is_refused_instead_of_read_forever(file, monkeypatch):
    monkeypatch.setattr(child_process, "SECONDS", 0.2)
    content = bytearray(FILES["HDF5"])
    content[content.index(b"GCOL") + 24] = 0
    with pytest.raises(InputError, match="damaged"):
        load(file(bytes(content)))


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("ending", ["png", "jpg", "tif", "txt"])
def test_a_folder_with_a_damaged_file_opens_soundly_or_is_refused(file, tmp_path, ending):
    generator, content = random.Random(ending), b"mass,height\n100,1.5\n101,7\n102,2\n103,4\n"
    if ending != "txt":
        Image.new("L", (8, 8), 90).save(path := tmp_path / f"whole.{ending}")
        content = path.read_bytes()
    for name in ("x/a", "y/b"):
        file(content, f"folder/{name}.{ending}")
    for _ in range(40):
        at, removed = generator.randrange(len(content)), generator.choice([1, 1, 999])
        garbled = content[:at] + generator.randbytes(1) + content[at + removed :]
        file(garbled, f"folder/y/c.{ending}")
        with suppress(InputError):
            assert np.isfinite(load(tmp_path / "folder").matrix()).all()


def test_public_files_of_objects_give_what_is_expected(reference):
    folder = reference / "formats"
    entries = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    entries = {name: entry for name, entry in entries.items() if "length" in entry}
    assert entries
    for name, entry in entries.items():
        data = load(folder / name)
        assert (data.objects.kind, len(data)) == (entry["kind"], entry["n"])
        if entry["kind"] == "series":
            assert {len(item) for item in data.objects.items} == {entry["length"]}
            assert Counter(data.labels) == entry["classes"]
        else:
            assert (data.names[0], data.names[-1]) == (entry["first"], entry["last"])
