from dataclasses import replace

import pytest

import explorer
from explorer.charts.encoding import CLASS, PROTOTYPE, encode
from explorer.charts.words.descriptions import field_summary, object_class
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.palette import ClassStyle, automatic_style, class_styles_of
from tests.samples import blobs


def colours(study, key):
    encoding = encode(key, study.data, study.readout, False)
    return {name: encoding.colour(code) for code, name in enumerate(encoding.names)}


def test_a_cluster_keeps_its_colour_when_it_is_named_and_when_it_becomes_a_class():
    study = explorer.Study(blobs())
    study.train(explorer.SupportVectorClustering(metric="precomputed"))
    study.set_look("C1", "#ff00ff")
    before = list(colours(study, PROTOTYPE).values())
    for index, name in enumerate("zyx"):
        study.name_prototype(index, name)
    named = colours(study, PROTOTYPE)
    assert list(named.values()) == before and named["z"] == "#ff00ff"
    study.tune(sigma=1e3)
    assert study.readout.names == ("z + y + x",)
    study.undo()
    study.turn_into_classes()
    assert colours(study, CLASS) == named


def test_an_automatic_look_never_repeats_a_chosen_one():
    class_styles = class_styles_of("abc", {"c": ClassStyle(*automatic_style(0))})
    assert (
        class_styles[1:] == [automatic_style(1), automatic_style(0)] and len(set(class_styles)) == 3
    )


def test_mislabelled_replicates_are_one_doubt_and_are_relabelled_together():
    data = blobs()
    groups = tuple(f"g{at // 3}" for at in range(len(data)))
    study = explorer.Study(replace(data, groups=groups, labels=("palm",) * 3 + data.labels[3:]))
    [doubt] = study.worth_a_look()
    assert (doubt.title, doubt.objects) == ("g0 may be class gut", (0, 1, 2))
    assert doubt.reason == (
        "Its 3 replicates are labelled class palm, but they look more like class gut."
    )
    doubt.fix(study)
    assert study.data.labels == data.labels


def test_failed_spectra_do_not_hide_each_other(reference):
    data = explorer.load(reference / "data/raw/maldi_isolates.csv", label_column="isolate")
    isolated_objects = [s for s in explorer.Study(data).worth_a_look() if s.kind == "stray"]
    names = {data.names[s.objects[0]] for s in isolated_objects}
    assert {"170408F07", "170408F08", "220408H17", "220408H19", "220408H20"} <= names
    assert len(names) <= 8


@pytest.mark.parametrize(("gut", "remedies"), [(2, ["Relabel"] * 2), (3, ["Relabel all 4"])])
def test_a_whole_group_is_relabelled_only_on_a_majority(gut, remedies):
    data = blobs()
    members = [*range(gut), *[at for at, c in enumerate(data.labels) if c == "palm"][: 4 - gut]]
    groups = tuple("mixed" if at in members else f"g{at}" for at in range(len(data)))
    study = explorer.Study(replace(data, groups=groups, labels=("palm",) * gut + data.labels[gut:]))
    assert [doubt.remedy for doubt in study.worth_a_look()] == remedies


@pytest.mark.parametrize(
    ("name", "said"), [("7", "class 7"), ("class 7", "class 7"), ("classic", "class classic")]
)
def test_a_class_is_called_a_class_once(name, said):
    labels = tuple(name if label == "gut" else label for label in blobs().labels)
    study = explorer.Study(blobs(labels=("palm", *labels[1:])))
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    assert study.worth_a_look()[0].title == f"s000 may be {said}"
    assert [object_class(study.data, 1, None, brief) for brief in (False, True)] == [said, name]
    assert field_summary(study.readout, study.readout.winners[1]).endswith(f"them in {said}.")


def test_keeping_is_a_saved_undo_step_that_outdates_nothing(tmp_path):
    study = explorer.Study(blobs(labels=("palm", *blobs().labels[1:])))
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    study.test_groups(permutations=99)
    [doubt] = study.worth_a_look()
    study.keep_as_is(doubt)
    study.save(tmp_path / "a.study")
    study = explorer.Study.open(tmp_path / "a.study")
    state = study.state
    assert study.worth_a_look() == state.outdating(state.trained) == []
    assert state.outdating(state.evidence[0]) == []
    study.undo()
    assert [each.title for each in study.worth_a_look()] == [doubt.title]


def test_a_kept_label_outlasts_another_measure_but_not_another_label():
    data = blobs(labels=("palm", *blobs().labels[1:]))
    study = explorer.Study(data)
    study.keep_as_is(*study.worth_a_look())
    study.use_data(replace(data, dissimilarities=DenseMatrix(2 * data.matrix())))
    assert study.worth_a_look() == []
    study.relabel(0, "tongue")
    assert [each.objects for each in study.worth_a_look()] == [(0,)]


def test_keeping_one_idle_prototype_leaves_the_others_listed():
    study = explorer.Study(blobs())
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    for _ in range(3):
        study.add_prototype([0])
    first, *others = study.worth_a_look()
    study.keep_as_is(first)
    assert first.kind == others[0].kind == "idle"
    assert [each.title for each in study.worth_a_look()] == [each.title for each in others]
