"""One small matrix, as each format writes it."""

import gzip
import io
import zipfile

import h5py
import numpy as np
from openpyxl import Workbook
from scipy.io import savemat

NAMES = ("a", "b", "c", "d")
D = np.array([[0, 1.5, 2, 4], [1.5, 0, 3, 5], [2, 3, 0, 6.25], [4, 5, 6.25, 0]])
TABLE = [["", *NAMES], *([name, *row] for name, row in zip(NAMES, D.tolist(), strict=True))]
ORDERED = [(NAMES[i], NAMES[j], D[i, j]) for i in range(4) for j in range(4)]
PAIRS = [(a, b, value) for a, b, value in ORDERED if a < b]
UUID = "0a1b2c3d-0000-4000-8000-00000000abcd"


def text(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def qza(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{UUID}/metadata.yaml", "type: DistanceMatrix\n")
        for name, content in files.items():
            archive.writestr(f"{UUID}/data/{name}", content)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    book.save(buffer)
    return buffer.getvalue()


def matlab_5(compressed=True, **variables):
    buffer = io.BytesIO()
    savemat(buffer, variables, do_compression=compressed)
    return buffer.getvalue()


def matlab_7_3(matrix, names):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", userblock_size=512) as file:
        file["D"] = matrix.T
        cells = []
        for at, name in enumerate(names):
            cell = file.create_dataset(f"#refs#/{at}", data=[[ord(c)] for c in name], dtype="u2")
            cell.attrs["MATLAB_class"] = np.bytes_("char")
            cells.append(cell.ref)
        file.create_dataset("names", data=[cells], dtype=h5py.ref_dtype)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + buffer.getvalue()[128:]


BELOW = "a\nb\t1.5\nc\t2\t3\nd\t4\t5\t6.25\n"
LOWER = "a 0\nb 1.5 0\nc 2 3 0\nd 4 5 6.25 0\n"
TEXTS = {
    "PHYLIP": "   4\n" + text(TABLE[1:], "  "),
    "PHYLIP wrapped": "4\na 0 1.5\n 2 4\nb 1.5 0\n 3 5\nc 2 3\n 0 6.25\nd 4 5\n 6.25 0\n",
    "PHYLIP lower": "4\n" + LOWER,
    "PHYLIP upper": "4\na 1.5 2 4\nb 3 5\nc 6.25\nd\n",
    "Mash triangle": "\t4\n" + BELOW,
    "Mash table": "#query" + text(TABLE),
    "Mash dist": text((b, a, value, 0, "9/1000") for a, b, value in ORDERED),
    "FastANI": text((a, b, 100 - value, 800, 900) for a, b, value in ORDERED),
    "FastANI matrix": "4\na\nb\t98.5\nc\t98\t97\nd\t96\t95\t93.75\n",
    "Clustal": "#\n# Percent Identity Matrix\n\n"
    + text(([f"   {at + 1}:", NAMES[at], *100 - D[at]] for at in range(4)), " "),
    "Clustal from the web": "Percent Identity  Matrix\n"
    + text(([f"{at + 1}:", NAMES[at], *100 - D[at]] for at in range(4)), " "),
    "Orange": "4\taxis=1\trow_labels\n" + LOWER.replace(" ", "\t"),
    "Orange 2": "4 labelled\n" + BELOW,
    "Orange asymmetric": "4\tasymmetric\tcol_labels\na\tb\tc\td\n" + text(D),
    "MEGA": "#mega\n!Title: Nei's D;\n!Format DataType=Distance\n NTaxa=4;\n"
    "[1] #a\n[2] #b\n[3] #c\n[4] #d\n[ 1 2 3 ]\n[1] [0.1]\n[2] 1.5\n[3] 2 3\n[4] 4 5 6.25\n",
    "MEGA upper": "#MEGA\nTITLE: old\n!Format DataFormat=UpperRight;\n"
    "#a_{x}\n#b_{x}\n#c_{y}\n#d_{y}\n1.5 2 4\n3 5\n6.25\n",
    "NEXUS": "#NEXUS\n[it's; [nested]\n]\nbegin distances; dimensions ntax=4;\nmatrix\n"
    + LOWER.replace("a", "'a'")
    + ";\nend;\n",
    "NEXUS without labels": "#nexus\nBEGIN TAXA; DIMENSIONS NTAX = 4; TAXLABELS a b\n'c' d; END;\n"
    "BEGIN DISTANCES; FORMAT triangle = upper nodiagonal labels=no; MATRIX 1.5 2 4 3 5 6.25; END;",
    "NEXUS interleaved": "#nexus\nbegin distances; dimensions ntax=4; format interleave;\n"
    "matrix\na 0\nb 1.5 0\nc 2 3\nd 4 5\n\nc 0\nd 6.25 0;\nend;",
    "pairs": text(PAIRS, " "),
    "pairs in both directions": text(ORDERED, ","),
    "pairs with decimal commas": "from;to;km\n" + text(PAIRS, ";").replace(".", ","),
    "pairs from R": '"","Var1","Var2","value"\n'
    + text(((f'"{at}"', f'"{a}"', f'"{b}"', v) for at, (a, b, v) in enumerate(ORDERED, 1)), ","),
    "pairs from pandas": ",,0\n" + text(ORDERED, ","),
    "pairs of similarities": "x,y,similarity\n" + text(((a, b, 100 - v) for a, b, v in PAIRS), ","),
    "dRep": "genome1,genome2,p,similarity,dist\n"
    + text(((a, b, 0.5, 1 - value, value) for a, b, value in ORDERED), ","),
    "titled similarities": "Percent identity\n,a,b,c,d\na\nb,98.5\nc,98,97\nd,96,95,93.75\n",
}
SPECIMENS = {
    **{name: content.encode() for name, content in TEXTS.items()},
    "gzip": gzip.compress(text(TABLE).encode(), mtime=0),
    "QIIME 2": qza({"distance-matrix.tsv": text(TABLE)}),
    "workbook": workbook(Sheet=TABLE),
    "workbook of pairs": workbook(Sheet=[("one", "other", "distance"), *PAIRS]),
    "MATLAB 5": matlab_5(D=D, names=np.array(NAMES, object), k=3),
    "MATLAB 5 uncompressed": matlab_5(False, D=D, names=np.array(NAMES, object)),
    "MATLAB structure": matlab_5(result={"pairs": D[np.triu_indices(4, 1)], "taxa": NAMES}),
    "MATLAB 7.3": matlab_7_3(D, NAMES),
}


def rewrite(path, content):
    """Write a new file: on ext4, overwriting one waits for the disk, which takes milliseconds."""
    path.unlink(missing_ok=True)
    path.write_bytes(content)
