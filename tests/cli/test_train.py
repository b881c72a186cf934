import signal
import subprocess
import sys

import numpy as np
import pytest

import explorer
from explorer.cli import terminal
from explorer.cli.main import main
from explorer.cli.options import COMMANDS
from explorer.learning.evaluation.results import CrossValidation
from tests.samples import blobs, write_csv


@pytest.fixture
def files(tmp_path):
    matrix, labels = map(str, write_csv(blobs(spread=2.5), tmp_path))
    return [matrix, "--labels", labels, "-o", str(tmp_path / "a.study")]


def test_the_study_holds_the_model_the_map_and_the_evaluation(files):
    options = ["--per-class=2", "--exemplars=3", "--map=metric", "--accuracy", "--folds=2"]
    assert main(["train", *files, *options, "--repeats=1"]) == 0
    study = explorer.Study.open(files[-1])
    expected = explorer.RelationalGLVQ(2, 3).fit(study.data.matrix(), study.data.labels)
    assert np.array_equal(study.model.coefficients_, expected.coefficients_)
    assert "metric" in study.state.map_cache.projections and study.map_choice[0] == "metric"
    assert study.state.latest(CrossValidation).result.outcomes[0].name == "1. Classifier"


def test_without_labels_it_clusters_and_an_existing_study_is_kept(files, capsys):
    assert main(["train", files[0], *files[3:]]) == 0
    assert main(["train", *files]) == 2 and "--overwrite" in capsys.readouterr().err
    assert explorer.Study.open(files[-1]).state.trained.clusters
    assert main(["train", files[-1], *files[3:], "--overwrite"]) == 2
    assert main(["train", *files, "--overwrite", "--prototypes=4"]) == 0
    assert explorer.Study.open(files[-1]).model.n_prototypes == 4


def test_a_missing_folder_is_refused_before_the_work_and_a_log_gets_progress(
    files, capsys, monkeypatch
):
    monkeypatch.setattr(terminal, "_SECONDS_IN_LOG", -1)
    assert main(["train", *files[:4], files[4] + "/no/b.study"]) == 2
    assert capsys.readouterr().err.startswith("There is no folder")
    main(["train", *files])
    assert "Training the prototypes: " in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="no signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_traceback_and_no_file(files, tmp_path, stop):
    # A shell's background job ignores Ctrl-C, and would pass that on.
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "from explorer.cli import main, terminal; terminal._SECONDS_IN_LOG = 0; exit(main.main())"
    )
    arguments = ["train", *files, "--accuracy", "--repeats=100"]
    with subprocess.Popen([sys.executable, "-c", program, *arguments], stderr=-1, text=True) as run:
        next(line for line in run.stderr if "Evaluating" in line)
        run.send_signal(stop)
        rest = run.stderr.read()
    assert run.returncode == 130 and "Traceback" not in rest and "Stopped" in rest
    assert not [path for path in tmp_path.iterdir() if path.suffix != ".csv"]


def test_help_has_an_example_and_loads_no_library_and_no_command_loads_qt():
    program = f"""
import contextlib, importlib, sys
from explorer.cli.main import main
for command in {[*COMMANDS]}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
with contextlib.suppress(SystemExit):
    main(["--help"])
assert "numpy" not in sys.modules
for command in {[*COMMANDS]}:
    importlib.import_module("explorer.cli." + command)
assert "PySide6" not in sys.modules
"""
    shown = subprocess.run([sys.executable, "-c", program], stdout=-1, text=True, check=True).stdout
    assert all(f"example:\n  prototype-explorer {command} " in shown for command in COMMANDS)
