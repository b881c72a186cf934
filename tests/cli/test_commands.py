import json
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

import explorer
from explorer.cli.main import main
from explorer.cli.options import EXEMPLAR_COUNT, HOLDS, MAPS
from explorer.data.new_cases.arrival import Holds
from explorer.learning.maps.projection import ALL_MAPS
from explorer.study.comparison import Selection
from tests.samples import blobs, write_csv


@pytest.fixture
def files(tmp_path):
    return [str(path) for path in write_csv(blobs(), tmp_path)]


def test_info_gives_the_facts_as_text_and_as_json(files, capsys):
    assert main(["info", files[0], "--labels", files[1]]) == 0
    assert "Classes: gut (30), palm (30), tongue (30)" in capsys.readouterr().out
    main(["info", files[0], "--labels", files[1], "--json"])
    facts = json.loads(capsys.readouterr().out)
    assert facts["objects"] == 90 and facts["health"]["nearest_neighbour_accuracy"]["value"] == 1


@pytest.mark.parametrize("name", ["out.csv", "out.phylip", "out.lsmat", "out.npz"])
def test_convert_computes_a_matrix_that_opens_again(tmp_path, name):
    (tmp_path / "words.fasta").write_text(">a\nACGT\n>b\nAGT\n>c\nTTTTTT\n")
    arguments = [str(tmp_path / "words.fasta"), "-o", str(tmp_path / name), "--set", "indel=2.5"]
    assert main(["convert", *arguments]) == 0
    data = explorer.load(tmp_path / name)
    assert data.names == ("a", "b", "c")
    assert np.array_equal(data.matrix(), [[0, 2.5, 8], [2.5, 0, 9.5], [8, 9.5, 0]])


def test_convert_never_overwrites_its_input(files, capsys):
    assert main(["convert", files[0], "--labels", files[1], "-o", files[1]]) == 2
    assert "is an input" in capsys.readouterr().err
    assert explorer.load(*files).labels == blobs().labels


def test_a_refusal_is_a_sentence_that_names_the_option(tmp_path, capsys):
    (tmp_path / "gaps.csv").write_text(",a,b,c\na,0,1,NA\nb,1,0,2\nc,NA,2,0")
    assert main(["info", str(tmp_path / "gaps.csv")]) == 2
    assert "--missing" in capsys.readouterr().err
    assert main(["info", str(tmp_path / "gaps.csv"), "--missing", "shortest-path"]) == 0


def test_commands_do_not_import_qt(files):
    code = (
        "import sys; from explorer.cli.main import main; "
        "sys.exit(main(['info', sys.argv[1]]) or 'PySide6' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, files[0]], capture_output=True).returncode == 0
    )


def test_cluster_finds_the_groups_and_writes_them_as_a_label_table(files, tmp_path, capsys):
    output = tmp_path / "clusters.csv"
    assert main(["cluster", files[0], "--labels", files[1], "--json", "-o", str(output)]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["sizes"] == [30, 30, 30] and facts["scores"]["adjusted_rand_index"] == 1
    written = explorer.load(files[0], labels=output, label_column="cluster")
    assert written.classes.codes.tolist() == facts["labels"]


@pytest.mark.parametrize("setting", [["--sigma", "0"], ["-C", "0.001"], ["--sigma", "criterion"]])
def test_cluster_refuses_a_bad_setting_with_a_sentence(files, capsys, setting):
    assert main(["cluster", files[0], *setting]) == 2
    assert setting[0].strip("-").lower() in capsys.readouterr().err.lower()


def test_a_saved_study_is_read_with_its_edits(tmp_path, capsys):
    study = explorer.Study(blobs())
    study.exclude(range(10))
    study.relabel(range(10, 30), "liver")
    study.save(tmp_path / "work.study")
    main(["info", str(tmp_path / "work.study"), "--json"])
    assert json.loads(capsys.readouterr().out)["classes"] == {"liver": 20, "palm": 30, "tongue": 30}
    main(["convert", str(tmp_path / "work.study"), "-o", str(tmp_path / "kept.npz")])
    assert np.array_equal(explorer.load(tmp_path / "kept.npz").matrix(), blobs().matrix()[10:, 10:])


@pytest.mark.parametrize("command", [["cluster"], ["convert"], ["classify", "--needs"]])
def test_an_output_of_no_format_is_refused_before_anything_is_read(command, tmp_path, capsys):
    assert main([*command, str(tmp_path / "absent.csv"), "-o", str(tmp_path / "out.doc")]) == 2
    assert "out.doc" in capsys.readouterr().err


def test_a_mistyped_option_is_refused_on_one_line(files, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["evaluate", files[0], "--folds", "ten"])
    [line] = capsys.readouterr().err.splitlines()
    assert "--folds" in line and "prototype-explorer evaluate --help" in line


def test_the_options_offer_every_map_and_every_form_of_new_cases():
    assert (tuple(ALL_MAPS), get_args(Holds)) == (MAPS, HOLDS)
    assert Selection().exemplar_count == EXEMPLAR_COUNT


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("evaluate --exemplars 0", "--exemplars is 0. Give a whole number of 1 or more."),
        ("evaluate --permanova --seed -1", "The seed is -1."),
        ("evaluate --permanova site", 'There is no column "site". There are "class".'),
        ("evaluate --vectors", "Learning on the features needs a table"),
        ("info --kind far", "--kind cannot be"),
        ("cluster -o .", "The output “.” is a folder."),
    ],
)
def test_a_refusal_speaks_of_what_was_typed(files, capsys, words, said):
    assert main([*words.split(), "--labels", files[1], files[0]]) == 2
    assert capsys.readouterr().err.startswith(said)


def test_set_points_to_the_option_that_was_meant(files, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["info", files[0], "--set", "label_column=1"])
    assert "use --label-column" in capsys.readouterr().err
