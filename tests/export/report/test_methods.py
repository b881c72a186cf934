from dataclasses import replace
from pathlib import Path

import pytest

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.export.report.methods import methods
from explorer.export.report.references import cited_in
from tests.samples import blobs

DATA = blobs(spread=2.5)
GLVQ, GAS, SVC = (
    explorer.RelationalGLVQ,
    explorer.RelationalNeuralGas,
    explorer.SupportVectorClustering,
)


def text_of(study):
    return " ".join(methods(study))


@pytest.mark.parametrize(
    ("estimator", "said", "unsaid"),
    [
        (GLVQ(), ["Sato", "chosen by validation", "seed was 0"], ["reduced", "Seo"]),
        (
            GLVQ(2, geometry="squared", random_state=4),
            ["2 per class", "squared", "was 4"],
            ["chosen"],
        ),
        (GLVQ(1, geometry="rbf"), ["Gaussian", "kernel’s width was chosen"], ["number of"]),
        (GLVQ(1, cost="soft"), ["robust soft", "Seo"], ["Sato"]),
        (GLVQ(1, training="paper"), ["stochastic", "random start"], ["full-batch"]),
        (GLVQ(1, median=True), ["reduced to one object"], ["even mixture"]),
        (GLVQ(1, 3, "nearest"), ["its 3 nearest labelled objects"], ["minimise"]),
        (GAS(4), ["4 prototypes", "neural gas", "played no part"], ["Sato", "median"]),
        (GAS(4, median=True, training="paper"), ["Cottrell", "at random"], ["replaced"]),
        (GAS(4, n_exemplars=2), ["its 2 nearest objects"], ["Cottrell"]),
        (SVC(), ["without labels"], ["Ben-Hur", "by hand", "asked for"]),
        (SVC(outlier_share=0.1), ["Ben-Hur", "without labels"], ["by hand", "asked for"]),
        (
            SVC("criterion", 0.1, 3),
            ["J", "known classes", "analyst", "for 3 clusters"],
            ["without labels"],
        ),
    ],
)
def test_each_variant_is_described_as_it_was_trained(estimator, said, unsaid):
    study = explorer.Study(DATA)
    study.train(estimator)
    text = text_of(study)
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []


def test_a_tuned_clustering_no_longer_claims_an_automatic_width():
    study = explorer.Study(DATA)
    study.train(SVC(), on_map=True)
    study.tune(sigma=1.25)
    text = text_of(study)
    assert "σ = 1.25" in text and "set by hand" in text and "axes 1 and 2 of the PCoA" in text


def test_the_weighting_of_a_rare_class_is_disclosed():
    study = explorer.Study(DATA)
    study.train(GLVQ(1, geometry="given"))
    assert "rare classes" not in text_of(study)
    study.exclude(range(25))
    study.train(GLVQ(1, geometry="given"))
    assert "rare classes" in text_of(study)


def test_corrections_and_edits_are_disclosed():
    study = explorer.Study(DATA)
    study.exclude(1)
    study.relabel(0, DATA.labels[-1])
    study.train(GLVQ(2))
    study.delete_prototype(0)
    study.evaluate(folds=2, repeats=1, seed=5, baselines=False)
    text = text_of(study)
    assert f'excluded 1 object ("{DATA.names[1]}")' in text
    assert f'class of 1 object ("{DATA.names[0]}") was changed' in text
    assert "with 6 prototypes" in text and "edited by hand, which left 5" in text
    assert "(seed 5)" in text and "were not part of it" in text and "before any correction" in text
    assert "baselines" not in text


def test_the_preparation_and_the_measures_settings_are_stated():
    assert "baseline removed" in text_of(explorer.Study(explorer.load_example("spectra")))
    assert "(insertion or deletion: " in text_of(explorer.Study(explorer.load_example("bands")))


def test_only_what_is_cited_is_listed():
    study = explorer.Study(DATA)
    study.test_groups(permutations=99)
    years = [reference.partition(".")[0] for reference in cited_in(text_of(study))]
    assert years == ["Anderson MJ (2001)", "Anderson MJ (2006)", "Holm S (1979)"]


@pytest.mark.parametrize(("count", "mentions"), [(20, 1), (len(DATA), 0)])
def test_landmarks_are_named_once_and_only_if_training_used_them(count, mentions):
    study = explorer.Study(DATA)
    study.train(GLVQ(1, geometry="squared", n_landmarks=count))
    text = text_of(study)
    assert text.count("landmarks") == text.count("Williams and Seeger") == mentions


def test_a_model_from_before_another_measure_is_not_taken_for_the_current_one():
    study = explorer.Study(DATA)
    study.train(GAS(4, random_state=7))
    study.use_data(replace(DATA, dissimilarities=DenseMatrix(2 * DATA.matrix())))
    study.train(GLVQ(1, geometry="given"))
    text = text_of(study)
    assert "A nearest-prototype classifier with 3 prototypes" in text and "seed was 0" in text
    assert "were then" not in text


def test_added_objects_are_not_called_changed_labels_and_estimates_are_owned_up_to():
    study = explorer.Study.open(Path(__file__).parents[2] / "study" / "archive" / "format-2.study")
    assert "extended by 3 added objects" in text_of(study) and "changed" not in text_of(study)
    study.relabel(0, "palm")
    assert "After this training, the labels were changed" in text_of(study)
    study.history.go_to(21)
    assert study.data.recipe is None and "compared with 10 landmarks" in text_of(study)


def test_corrections_and_refining_are_told_in_their_order():
    study = explorer.Study(DATA)
    study.train(GLVQ(2))
    study.exclude(1)
    study.relabel(range(2, 7), DATA.labels[-1])
    study.refine()
    assert text_of(study).count("were changed") == 1
    assert (
        "the labels and the objects were changed to those described here. The prototypes were then "
        f"trained further from where they stood, on {len(DATA) - 1} labelled objects"
    ) in text_of(study)
    study.exclude(9)
    said = ["objects were changed. ", "trained further", "After the last training, the objects"]
    places = [text_of(study).index(words) for words in said]
    assert places == sorted(places)


def test_a_test_of_the_classes_keeps_its_column_when_clusters_become_the_classes():
    study = explorer.Study(replace(DATA, metadata={"body-site": DATA.labels}))
    study.test_groups(permutations=99)
    study.train(GAS(4))
    study.turn_into_classes()
    study.relabel(0, "other")
    assert 'The classes in "body-site" were compared' in text_of(study)
    assert "done before" not in text_of(study)
    [test] = study.state.evidence
    found = [study.state.latest(type(test.result), column) for column in ("", "body-site")]
    assert found == [None, test]
    study.use_class_column("body-site")
    study.relabel(0, "other")
    assert "done before the labels" in text_of(study)
