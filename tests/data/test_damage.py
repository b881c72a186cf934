"""However a file is cut or garbled, the outcome is a sound dataset or a refusal."""

import io
import random
import struct
import zlib

import numpy as np
import pytest

from explorer import InputError, load
from tests.data.specimens import SPECIMENS, matlab_5, rewrite

D = np.array([[0, 1.5, 2, 4], [1.5, 0, 3, 5], [2, 3, 0, 6.25], [4, 5, 6.25, 0]])
SQUARE = b",a,b,c,d\na,0,1.5,2,4\nb,1.5,0,3,5\nc,2,3,0,6.25\nd,4,5,6.25,0\n"
PIECES = [
    *(bytes([byte]) for byte in b',;\t \n"#-.019eax\x00\xff'),
    *(b"", b"NA", b"inf", b"1e308", b"\n\n", b",,"),
]
ROUNDS = 120
SELF_DELIMITING = ["PHYLIP", "NEXUS", "Orange", "gzip", "QIIME 2", "workbook"]


def saved(save, *arrays, **named):
    buffer = io.BytesIO()
    save(buffer, *arrays, **named)
    return buffer.getvalue()


MATRICES = {
    "square": SQUARE,
    "R": b'Title\n"1";"2";"3"\n"1";1;0,5;NA\n"2";0,5;1;0,25\n"3";NA;0,25;1\n',
    "bare": b"0 1 2\n1 0 3\n2 3 0\n",
    "lower": b"a\nb\t1\nc\t2\t3\nd\t4\t5\t6\n",
    "upper": b"id,1,2,3\n1,,1,2\n2,,,3\n3,,,\n",
    "UTF-16": SQUARE.decode().encode("utf-16"),
    "npy": saved(np.save, D),
    "npz": saved(np.savez_compressed, D=D, ids=list("abcd"), y=[0, 0, 1, 1]),
    **SPECIMENS,
}


def damaged(content, generator):
    for _ in range(generator.randint(1, 4)):
        at = generator.randrange(len(content) + 1)
        removed = generator.choice([0, 0, 0, 1, 1, 1, 3, 9, len(content)])
        content = content[:at] + generator.choice(PIECES) + content[at + removed :]
    return content


def opens_soundly(*files, **options):
    try:
        data = load(*files, **options)
    except InputError:
        return False
    matrix = data.matrix()
    assert matrix.shape == (len(set(data.names)),) * 2
    assert np.isfinite(matrix).all() and (matrix >= 0).all()
    assert (matrix == matrix.T).all() and not matrix.diagonal().any()
    assert all(len(column) == len(data) for column in data.metadata.values())
    return True


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("name", MATRICES)
def test_a_damaged_matrix_opens_soundly_or_is_refused(tmp_path, name):
    generator, path = random.Random(name), tmp_path / "matrix"
    rewrite(path, MATRICES[name])
    assert opens_soundly(path, missing="drop")
    for _ in range(ROUNDS):
        rewrite(path, damaged(MATRICES[name], generator))
        missing = generator.choice([None, "drop", "shortest-path", "most-distant"])
        opens_soundly(path, missing=missing, kind=generator.choice([None, None, "similarity"]))


@pytest.mark.parametrize("name", ["square", "npy"])
def test_damaged_labels_open_soundly_or_are_refused(tmp_path, name):
    generator = random.Random(name)
    (tmp_path / "matrix").write_bytes(MATRICES[name])
    opened = 0
    for _ in range(ROUNDS):
        content = damaged(b'id,site,pH\nd,x,1\nc,"x",2\nb,y,3\na,y,4\n', generator)
        rewrite(tmp_path / "labels", content)
        opened += opens_soundly(tmp_path / "matrix", tmp_path / "labels")
    assert 0 < opened < ROUNDS


@pytest.mark.parametrize("name", ["square", "npy", "npz", *SELF_DELIMITING])
def test_a_cut_off_file_never_passes_for_a_smaller_matrix(tmp_path, name):
    for length in range(0, len(MATRICES[name]), 1 + len(MATRICES[name]) // 300):
        rewrite(tmp_path / "matrix", MATRICES[name][:length])
        if opens_soundly(tmp_path / "matrix"):
            np.testing.assert_array_equal(load(tmp_path / "matrix").matrix(), D)


def test_stray_bytes_after_a_packed_matlab_variable_do_not_hang(tmp_path):
    plain = matlab_5(False, D=1 - np.eye(800))
    packed = zlib.compress(plain[128:]) + bytes(8)
    (tmp_path / "matrix").write_bytes(plain[:128] + struct.pack("<II", 15, len(packed)) + packed)
    assert not opens_soundly(tmp_path / "matrix") or len(load(tmp_path / "matrix")) == 800
