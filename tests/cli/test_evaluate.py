import json

import pytest

import explorer
from explorer.cli.main import main
from tests.samples import blobs, write_csv

DATA = blobs(spread=2.5)


@pytest.fixture
def evaluate(tmp_path, capsys):
    matrix, labels = map(str, write_csv(DATA, tmp_path))

    def run(*options):
        status = main(
            ["evaluate", matrix, "--labels", labels, "--folds=3", "--repeats=1", *options]
        )
        printed = capsys.readouterr()
        return printed.err if status == 2 else printed.out

    return run


@pytest.mark.parametrize(
    ("options", "estimator"),
    [
        (["--per-class", "gut=2, palm=1"], explorer.RelationalGLVQ({"gut": 2, "palm": 1})),
        (["--per-class=1", "--median"], explorer.RelationalGLVQ(1, median=True)),
        (["--per-class=2", "--cost=soft"], explorer.RelationalGLVQ(2, cost="soft")),
        (["--prototypes=4", "--exemplars=2"], explorer.RelationalNeuralGas(4, n_exemplars=2)),
    ],
)
def test_the_command_and_python_give_the_same_figures(evaluate, options, estimator):
    facts = json.loads(evaluate("--json", "--no-baselines", *options))
    result = explorer.Study(DATA).evaluate({"": estimator}, 3, 1, baselines=False)
    assert facts["accuracy"] == result.accuracy(result.outcomes[0]).mean
    assert facts["models"][0]["confusion"] == result.confusion(result.outcomes[0]).tolist()


def test_the_text_names_the_baselines_and_the_protocol(evaluate):
    text = evaluate("--per-class=1")
    assert "SVM (baseline)" in text and "Stratified 3-fold" in text and "Recall" in text


def test_other_questions_replace_the_accuracy_unless_it_is_asked_for(evaluate):
    facts = json.loads(evaluate("--json", "--permanova", "--paper-table", "--against-k"))
    assert facts.keys() == {"permanova", "paper_table", "against_k", "notes"}
    assert (facts["permanova"]["p"], facts["paper_table"]["glvq"]["k"]) == (0.001, [7, 5, 3, 1])
    assert "accuracy" in json.loads(evaluate("--json", "--permanova", "--accuracy"))


def test_a_setting_of_another_task_is_refused_by_name(evaluate):
    assert "--prototypes is no setting" in evaluate("--task=classify", "--prototypes=3")
    assert "no column" in evaluate("--permanova", "site")
