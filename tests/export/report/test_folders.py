import base64
import re

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.export.report.folders import Folders
from explorer.export.report.page import save_report


def folders_of(*names):
    return Folders(Dataset("", names, DenseMatrix(np.zeros((len(names),) * 2))))


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["/home/jo/a.fna", "/mnt/ref/b"], ["a.fna", "b"]),
        ([r"C:\Users\Jo Doe\a.fna", r"\\server\lab\b.fna", "D:/x/c"], ["a.fna", "b.fna", "c"]),
        (["~/a.fna", "../up/b.fna", "./c.fna"], ["a.fna", "b.fna", "c.fna"]),
        (["genomes/a.fna.gz", "genomes/b.fna.gz"], ["a.fna.gz", "b.fna.gz"]),
        (["lab/jo/a.fna", "ref/ncbi/b.fna"], ["a.fna", "b.fna"]),
        (
            ["/jo/s1/out/c.fa", "/jo/s2/out/c.fa", "/jo/d.fa"],
            ["s1/out/c.fa", "s2/out/c.fa", "d.fa"],
        ),
        (["/home/jo/a.fna", "a.fna"], ["jo/a.fna", "a.fna"]),
        ([r"C:\jo\a.fna", r"D:\jo\a.fna"], ["a.fna (2)", "a.fna (3)"]),
        (["s1/out/c.fa", "s2/out/c.fa"], None),
        (["A/Texas/1/2004", "A/Ohio/2/2004", "hCoV-19/USA/CA-1/2020|BA.2"], None),
        (["cats/1.png", "dogs/2.png"], None),
        (["+/+", "./1", "./.", "21/11/2021", "n/a"], None),
    ],
)
def test_names_lose_their_folders_and_stay_distinct(names, shown):
    folders = folders_of(*names)
    assert folders.removed_from(names) == (shown or names)
    assert folders.removed_from(shown or names) == (shown or names)
    sentence = 'Drop P1 on {}, or on "{}".'
    assert folders.removed_from(sentence.format(*names)) == sentence.format(*(shown or names))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("See /home/jo/My Data/x.csv and/or /tmp/y.csv.", "See x.csv and/or y.csv."),
        (r"From (C:\Users\Doe, Jo\OneDrive - Lab\x.xlsx)", "From (x.xlsx)"),
        ("/jo/x.fna is like A/Texas/1/2004", "x.fna is like A/Texas/1/2004"),
        ("file:///home/jo/x.csv", "x.csv"),
        (quoted("/home/jo/" + "long_folder/" * 8 + "x.fna"), '"x.fna"'),
        ("5 mg /day, 1 / (N * C), https://doi.org/10.1/a/b.html", None),
    ],
)
def test_a_path_in_a_sentence_loses_its_folders(text, shown):
    assert folders_of("a").removed_from(text) == (shown or text)


@pytest.mark.parametrize("folder", ["/Zq/Zq project/", "C:\\Zq\\Zq project\\", "Zq/Zq/"])
def test_no_text_or_figure_of_a_report_holds_a_folder(tmp_path, folder):
    points = np.random.default_rng(0).normal(size=(20, 2)) + np.repeat([0, 6], 10)[:, None]
    names = tuple(f"{folder}{'Zq' * 30}/genome{at}.fna" for at in range(20))
    labels = (f"{folder}one.lst",) * 10 + (f"{folder}two.lst",) * 10
    notes = (f"{quoted(names[3])} was there twice.",)
    matrix = DenseMatrix(cdist(points, points))
    study = explorer.Study(Dataset(f"{folder}mash.tsv", names, matrix, labels, notes=notes))
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    study.evaluate(folds=2)
    study.drop_prototype(0, 1)
    study.name_prototype(1, names[15], f"See {folder}notes.txt")
    study.exclude([2])
    save_report(study, tmp_path / "report.html")
    page, pictures = (tmp_path / "report.html").read_text("utf-8"), r'base64,([^"]+)'
    drawn = b"".join(map(base64.b64decode, re.findall(pictures, page))).decode(errors="ignore")
    words, lettering = re.sub(pictures, "", page), "".join(re.findall(">([^<]+)</text>", drawn))
    assert "Zq" not in words + lettering
    assert "on genome1.fna" in words and "See notes.txt" in words and "genome15.fna" in lettering
    assert study.data.names == names
