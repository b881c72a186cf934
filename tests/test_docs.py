"""The manual's examples run, its links lead somewhere, and its tutorial can be followed."""

import csv
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.cli import window
from explorer.cli.main import main
from explorer.cli.options import COMMANDS, window_parser
from tests.conftest import QT_PROBLEM
from tests.test_public_names import NAMES as PUBLIC_NAMES

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_A_CLUSTER = re.compile(r"tcp://|distributed\.")

N = 12
NAMES = [f"s{number:03}" for number in range(N)]
CLASSES = ["gut", "palm"] * (N // 2)
POINTS = np.random.default_rng(0).normal(size=(N, 3)) + 4 * (np.arange(N) % 2)[:, None]


def examples(page):
    """In their order: ("python", a block) or ("command", its arguments)."""
    found = []
    for language, block in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            found.append(("python", block))
        else:
            # Three spaces set off an explanation.
            lines = re.findall(r"^prototype-explorer(?= |$)(.*?)(?:   .*)?$", block, re.MULTILINE)
            found += [("command", line) for line in lines]
    return [example for example in found if not NEEDS_A_CLUSTER.search(example[1])]


def write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(
            [header, *rows]
        )


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """A small file under each name that the examples take for granted."""
    folder, rng = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    shutil.copytree(ROOT / "datasets", folder / "datasets")
    stems = {"gut": "ACGT" * 6, "palm": "GGTTCA" * 4}
    words = [
        "".join(rng.choice(list("ACGT")) if rng.random() < 0.2 else c for c in stems[label])
        for label in CLASSES
    ]
    write_table(
        folder / "strings.csv", ("id", "label", "sequence"), zip(NAMES, CLASSES, words, strict=True)
    )
    for name, prefix in (("reads.fasta", ""), ("new.fasta", "new-")):
        records = (f">{prefix}{one}\n{word}\n" for one, word in zip(NAMES, words, strict=True))
        (folder / name).write_text("".join(records), "utf-8")
    costs = zip("ACGT", 1 - np.eye(4), strict=True)
    write_table(folder / "costs.csv", ("symbol", *"ACGT"), ((one, *row) for one, row in costs))

    def named(values):
        return ((name, *row) for name, row in zip(NAMES, values, strict=True))

    write_table(folder / "distances.csv", ("", *NAMES), named(cdist(POINTS, POINTS)))
    np.save(folder / "D.npy", cdist(POINTS, POINTS))
    (folder / "moved").mkdir()
    shutil.copy(folder / "D.npy", folder / "moved")
    write_table(folder / "plots.csv", ("plot", *"abcde"), named(rng.poisson(4, (N, 5))))
    labels = [(label,) for label in CLASSES]
    write_table(folder / "samples.csv", ("id", "label"), enumerate(CLASSES, 1))
    write_table(folder / "samples.tsv", ("id", "body-site"), named(labels))
    masses = np.arange(2000, 20000, 10.0)
    for species, spot, reading in np.ndindex(2, 2, 2):
        file = folder / "plates" / f"species {species}" / f"spot {spot}" / f"{reading}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        peak = 100 * np.exp(-(((masses - 5000 * (1 + species)) / 20) ** 2))
        np.savetxt(file, np.c_[masses, peak + rng.random(len(masses))], "%.2f")

    study = explorer.Study(explorer.load(folder / "strings.csv"))
    study.train(explorer.RelationalGLVQ(1))
    study.save(folder / "work.study")
    return folder


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.stem)
def test_the_examples_run(page, users_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(users_files, tmp_path / "files"))
    # Of a command that opens the window, only the options are checked.
    monkeypatch.setattr(window, "run", lambda options: None)
    variables = {}
    for kind, text in examples(page):
        if kind == "python":
            exec(compile(text, page.name, "exec"), variables)
        else:
            assert main(shlex.split(text, comments=True)) == 0, text


@pytest.mark.skipif(bool(QT_PROBLEM), reason="needs the window")
def test_the_tutorial_can_be_followed_and_gives_the_pictures_in_the_manual(tmp_path):
    command = [sys.executable, "-m", "docs.tutorial.make", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, timeout=220)
    assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr.decode()
    shown = {file for page in PAGES for file, _ in links(page) if file.suffix == ".png"}
    assert {ROOT / "docs" / file.relative_to(tmp_path) for file in tmp_path.rglob("*.png")} == shown


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link within the project."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in targets]


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_to_a_file_and_a_heading():
    broken = [
        f"{page.name} links to {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_page_is_reachable_from_the_readme():
    reached = PAGES[:1]
    for page in reached:
        reached += {file for file, _ in links(page) if file in PAGES} - set(reached)
    assert set(reached) == set(PAGES)


def absent(words, page):
    return set(words) - set(re.findall(r"[\w-]+", (ROOT / "docs" / page).read_text("utf-8")))


def test_every_option_of_the_command_line_can_be_looked_up():
    helps = "".join(parser().format_help() for parser in (window_parser, *COMMANDS.values()))
    options = re.findall(r"^  (?:-\w[^,\n]*, )?(--[\w-]+)", helps, re.MULTILINE)
    assert "--labels" in options
    assert absent(options, "commands.md") == set()


def test_every_public_name_can_be_looked_up():
    names = [*explorer.__all__, *" ".join(PUBLIC_NAMES.values()).split()]
    assert absent(names, "python.md") == set()


def test_the_architecture_names_files_that_exist():
    text = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    files = [path.as_posix() for path in ROOT.glob("[et]*/**/*.py")]
    named = re.findall(r"`([\w/]+\.py)`", text)
    assert len(named) > 50
    assert [name for name in named if not any(file.endswith(f"/{name}") for file in files)] == []
